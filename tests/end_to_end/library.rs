//! A simulation from Rust, and the kit for testing a device.

use serde::Serialize;
use swarm_sim::{
    Context, Device, DeviceId, Encounter, Error, Hook, Metric, Model, Simulation, Time, json,
};

use crate::test_dir::TestDir;

/// Tells each peer how many it has met, and adds that peer's count to every weight.
#[derive(Serialize)]
struct Counter {
    model: Model,
    met: u8,
}

impl Device for Counter {
    type Settings = ();
    type Message = u8;

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model().filled_like(0.0), met: 0 }
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        self.met += 1;
        assert!(self.met < 3, "too much company");
        cx.send(encounter.peer, self.met);
    }

    fn on_message(&mut self, _: &mut Context<Self>, _: DeviceId, met: u8) {
        self.model = &self.model + f32::from(met);
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

fn counters() -> Simulation {
    Simulation::new()
        .device::<Counter>(())
        .regression_samples((0..10).map(|x| (vec![x as f32], 0.0)))
        .set("network.bits_per_second", 8)
        .encounter("ann", "bob", 5.0, 10.0)
        .encounter("bob", "cy", 20.0, 3.0)
}

#[test]
fn a_test_steps_through_states_and_messages() {
    let mut run = counters().start().unwrap();
    assert_eq!((run.events().len(), run.now()), (6, Time::ZERO));
    let opening = run.step();
    assert_eq!(opening.iter().map(|event| &*event.device).collect::<Vec<_>>(), ["ann", "bob"]);
    assert_eq!((&opening[0].sent[0].content, opening[0].sent[0].bytes), (&json!(1), 1));
    assert_eq!(
        (run.device::<Counter>("bob").met, run.model("bob"), run.messages()),
        (1, vec![0.0; 2], &[][..])
    );

    let last = run
        .step_until(|event| event.device == "cy" && matches!(event.hook, Hook::OnMessage { .. }));
    assert!(last.to_string().starts_with("21 s, device cy: on_message from bob: 2\n"), "{last}");
    let tripled = &run.device::<Counter>("cy").model * 3.0;
    assert_eq!(run.numbers(&tripled), [6.0; 2]);

    let results = run.finish();
    assert_eq!((results.model("bob"), results.messages_delivered), (Some(&[2.0; 2][..]), 4));
    assert_eq!(results.state("bob").unwrap()["met"], 2);
    assert_eq!(results.digest, counters().threads(1).run().unwrap().digest);
}

#[test]
#[should_panic(expected = "device bob, encounter 2, 30 s: ")]
fn a_hook_that_panics_fails_the_test_with_its_place() {
    counters().encounter("bob", "dee", 30.0, 1.0).start().unwrap().step_to_end();
}

#[test]
fn the_library_gives_what_the_command_does() {
    let dir = TestDir::of_four().with("evaluation", json!({ "every_encounters": 2 }));
    let printed = dir.run("--set seed=5");
    let results = Simulation::from_file(dir.path("scenario.json")).set("seed", 5).run().unwrap();
    assert_eq!(results.digest, printed["digest"]);
    assert_eq!(results.metric(Metric::Accuracy), printed["metrics"]["accuracy"].as_f64());
    let indices: Vec<_> = results.evaluations.iter().map(|each| each.encounter_index).collect();
    assert_eq!(indices, [0, 2, 4, 6]);
    let scored: Vec<_> =
        results.evaluations[0].scores(Metric::Loss).map(|(label, _)| label).collect();
    assert_eq!(scored, ["ann", "bob", "cy", "dee"]);
}

#[test]
fn labels_that_a_threshold_separates_are_learned_from_memory() {
    let samples = (0..50).map(|at| (vec![if at % 2 == 0 { -1.0 } else { 1.0 }], at % 2));
    let simulation = Simulation::new().labelled_samples(samples).encounter(0, 1, 0.0, 1.0);
    let results = simulation
        .set("algorithm.kind", "local")
        .set("training", json!({ "epochs": 20, "learning_rate": 1 }))
        .run();
    assert_eq!(results.unwrap().metric(Metric::Accuracy), Some(1.0));
}

#[test]
fn a_refusal_has_its_key_and_remedy_apart() {
    let refused = counters().set("training.rho", 0.5).run();
    let Err(Error::BadInput(fault)) = refused else { panic!() };
    assert_eq!((fault.key(), fault.remedy()), (Some("training.rho"), Some("remove it")));
}

#[test]
fn bad_input_is_an_error_that_names_its_place() {
    let cases = [
        (counters().set("network.latency", 1), "latency_seconds"),
        (counters().encounter("cy", "cy", 0.0, 1.0), "to itself"),
        (counters().encounter("ann", "cy", f64::NAN, 1.0), "0 or more"),
        (counters().encounter("ann", "cy", 1.0, f64::INFINITY), "292 years"),
        (counters().set("data.dataset", "digits"), "data: cannot go with"),
        (counters().labelled_samples([(vec![1.0], 0), (vec![], 1)]), "number 1 has 0 features"),
        (
            counters().regression_samples([(vec![1.0], 0.0), (vec![1.0], f32::NAN)]),
            "number 1 holds a NaN",
        ),
        (counters().threads(0), "threads"),
        (counters().set("network.latency_seconds", Some(f32::NAN)), "give a finite number"),
        (Simulation::new().device::<Counter>(()), "who meets whom"),
    ];
    for (simulation, words) in cases {
        let error = simulation.run().unwrap_err();
        assert!(
            matches!(&error, Error::BadInput(fault) if fault.to_string().contains(words)),
            "{words}: {error}"
        );
    }
}

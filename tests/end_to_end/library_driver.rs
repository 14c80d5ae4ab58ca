//! From Rust, a run is recorded, read, cancelled, resumed, swept and spread as by the commands.

use std::sync::mpsc;

use swarm_sim::{
    Cancel, Context, Device, Error, Grid, Metric, Model, Moment, RecordedRun, Simulation,
    SweepPoint, Value, Workers, json,
};

use crate::assertions::{assert_contains, assert_has};
use crate::test_dir::TestDir;

fn of(dir: &TestDir) -> Simulation {
    Simulation::from_file(dir.path("scenario.json"))
}

/// Long enough to report its progress many times.
fn long() -> TestDir {
    TestDir::of_four()
        .on_graph("star", 8)
        .with("algorithm", json!({ "kind": "fedavg", "rounds": 400, "fraction": 1.0 }))
        .with("recording", json!({ "checkpoint_every_steps": 200 }))
}

fn cancelled_part_way(simulation: Simulation) -> Simulation {
    let cancel = Cancel::new();
    simulation.cancel_with(&cancel).on_progress(move |progress| {
        if progress.share > 0.0 {
            cancel.cancel();
        }
    })
}

fn digests(points: &[SweepPoint]) -> Vec<Value> {
    points.iter().map(|point| json!(point.run.as_ref().unwrap().digest())).collect()
}

#[test]
fn the_commands_read_what_the_library_records_and_the_other_way_round() {
    let dir = TestDir::of_four().with("evaluation", json!({ "every_encounters": 2 }));
    let (printed, store) = (dir.run(""), dir.path("swarm-sim.db"));
    let recorded = of(&dir).record(&store).unwrap();
    assert_eq!((recorded.id(), recorded.digest()), (2, printed["digest"].as_str()));
    assert_eq!(dir.json("runs")[1], recorded.summary());
    assert_eq!(
        Vec::from_iter(RecordedRun::all(&store).unwrap().iter().map(RecordedRun::id)),
        [1, 2]
    );

    let run = RecordedRun::open(&store, 1).unwrap();
    assert_eq!(run.summary(), printed);
    assert_eq!(run.metric(Metric::Accuracy), printed["metrics"]["accuracy"].as_f64());
    let rows = run.metrics().unwrap().into_iter().filter(|row| row.metric == "loss");
    assert_eq!(Vec::from_iter(rows.map(|row| row.encounter_index)), [0, 2, 4, 6]);
    let state = dir.json("state 2 --device bob --at 3");
    assert_eq!(run.state("bob", Moment::At(3)).unwrap(), state["state"]);
    let exported = dir.model("2 --device bob --at 3");
    let weights = run.model("bob", Moment::At(3)).unwrap();
    assert_eq!(weights[6 * 5..][..5], exported["0.bias"]);
    assert_ne!(weights, run.model("bob", Moment::End).unwrap());
    let again = Simulation::from_run(&run).run().unwrap();
    assert_eq!(again.digest, printed["digest"]);
    assert_eq!(again.model("bob").unwrap(), run.model("bob", Moment::End).unwrap());
}

#[test]
fn progress_rises_to_the_end_and_names_the_run() {
    let (dir, (sender, receiver)) = (long(), mpsc::channel());
    let simulation = of(&dir).on_progress(move |progress| sender.send(progress).unwrap());
    simulation.record(dir.path("runs.db")).unwrap();
    let told = Vec::from_iter(receiver);
    assert!(told.len() > 1 && told.is_sorted_by_key(|progress| progress.share), "{told:?}");
    let last = told.last().unwrap();
    assert_eq!((last.run, last.share, last.round), (Some(1), 1.0, Some(400)));
}

#[test]
fn a_dry_runs_progress_reaches_the_end() {
    let (dir, (sender, receiver)) = (long(), mpsc::channel());
    of(&dir).dry_run().on_progress(move |progress| sender.send(progress).unwrap()).run().unwrap();
    let last = receiver.into_iter().last().unwrap();
    assert_eq!((last.share, last.round), (1.0, Some(400)));
}

#[test]
fn a_typo_in_an_own_algorithms_settings_stops_a_sweep_before_any_point() {
    #[derive(serde::Serialize)]
    struct Idle(Model);

    #[derive(Default, serde::Serialize, serde::Deserialize)]
    #[serde(default)]
    struct Settings {
        trust: f64,
    }

    impl Device for Idle {
        type Settings = Settings;
        type Message = ();

        fn new(cx: &mut Context<Self>) -> Self {
            Self(cx.initial_model())
        }

        fn model(&self) -> &Model {
            &self.0
        }
    }

    let dir = TestDir::of_four();
    let grid = Grid::new().vary("algorithm.trsut", [0.5]);
    let swept = of(&dir).device::<Idle>(Settings::default()).sweep(dir.path("runs.db"), grid);
    assert_contains(&swept.err().unwrap().to_string(), &["algorithm.trsut", "\"trust\""]);
    assert!(!dir.path("runs.db").exists());
}

#[test]
fn a_cancelled_run_is_resumed_to_the_same_digest_by_the_library_and_by_the_command() {
    let dir = long();
    let (digest, store) = (dir.run("--db whole.db")["digest"].clone(), dir.path("swarm-sim.db"));
    assert_eq!(cancelled_part_way(of(&dir)).run().unwrap_err(), Error::Interrupted);
    for _ in 0..2 {
        assert_eq!(cancelled_part_way(of(&dir)).record(&store).unwrap_err(), Error::Interrupted);
    }
    assert_eq!(dir.json("resume 1")["digest"], digest);
    let broken = RecordedRun::latest(&store).unwrap();
    assert_eq!((broken.is_finished(), broken.digest()), (false, None));
    let changed = Simulation::from_run(&broken).set("seed", 2).resume().unwrap_err();
    assert!(changed.to_string().contains("where an input file is"), "{changed}");
    for _ in 0..2 {
        let resumed = Simulation::from_run(&broken).threads(1).resume().unwrap();
        assert_eq!((resumed.id(), resumed.digest()), (2, digest.as_str()));
    }
}

#[test]
fn a_sweep_has_the_commands_points_and_goes_on_where_it_was_cancelled() {
    let (dir, grid) = (TestDir::of_four(), Grid::new().vary("algorithm.kind", ["gossip", "local"]));
    let (grid, store) = (grid.seeds(2), dir.path("swarm-sim.db"));
    let cancelled = cancelled_part_way(of(&dir)).threads(1).sweep(&store, grid.clone());
    assert_eq!(cancelled.unwrap_err(), Error::Interrupted);
    assert_eq!(RecordedRun::all(&store).unwrap().len(), 1);
    let (sender, receiver) = mpsc::channel();
    let simulation = of(&dir).on_progress(move |progress| sender.send(progress.point).unwrap());
    let points = simulation.sweep(&store, grid).unwrap();
    assert_eq!(receiver.iter().max(), Some(3));
    assert_eq!(RecordedRun::all(&store).unwrap().len(), 4);

    let words = "sweep scenario.json --vary algorithm.kind=gossip,local --seeds 2";
    let column = |printed: &Value, pointer| {
        let points = printed["points"].as_array().unwrap().iter();
        Vec::from_iter(points.map(|point| point.pointer(pointer).unwrap().clone()))
    };
    let anew = dir.json(&format!("{words} --db other.db"));
    assert_eq!(digests(&points), column(&anew, "/run/digest"));
    assert_eq!(Vec::from_iter(points.iter().map(|it| json!(it.label))), column(&anew, "/label"));
    assert_eq!(column(&dir.json(words), "/action"), ["skipped"; 4]);
}

#[test]
#[cfg(unix)]
fn workers_give_the_commands_digest_with_and_without_a_store() {
    let dir = TestDir::of_four();
    let (digest, worker) = (dir.run("")["digest"].clone(), crate::remote::Worker::start(&dir, ""));
    let on_worker = || of(&dir).threads(0).workers(Workers::at([&worker.address]));
    assert_eq!(on_worker().run().unwrap().digest, digest);
    let recorded = on_worker().record(dir.path("runs.db")).unwrap();
    assert_eq!(recorded.digest(), digest.as_str());
    assert!(recorded.summary()["counters"]["bytes_to_workers"].as_u64() > Some(0));
}

#[test]
fn a_memory_budget_changes_no_digest() {
    let dir = TestDir::lengthy();
    let recorded = of(&dir).memory_bytes(100_000).record(dir.path("runs.db")).unwrap();
    assert_eq!(recorded.digest(), dir.run("")["digest"].as_str());
    assert!(recorded.summary()["counters"]["bytes_spilled"].as_u64() > Some(0));
}

#[test]
fn a_dry_run_has_the_commands_digest_and_no_model_or_score() {
    let dir = TestDir::of_four();
    let (printed, store) = (dir.run("--dry-run"), dir.path("runs.db"));
    let results = of(&dir).dry_run().run().unwrap();
    assert_has(&printed, json!({ "digest": results.digest, "bytes_sent": results.bytes_sent }));
    assert_eq!((results.model("ann"), results.metric(Metric::Accuracy)), (None, None));
    assert!(results.state("ann").is_some());
    let points = of(&dir).dry_run().sweep(&store, Grid::new()).unwrap();
    assert_eq!(digests(&points), [printed["digest"].clone()]);

    let real = of(&dir).record(&store).unwrap();
    let error = Simulation::from_run(&real).dry_run().resume().unwrap_err();
    assert_contains(&error.to_string(), &["remove dry_run()"]);
}

#[test]
fn bad_requests_are_refused_before_a_store_is_made() {
    let dir = TestDir::of_four();
    let store = dir.path("runs.db");
    let sweep = |grid| of(&dir).sweep(&store, grid).map(drop);
    let cases = [
        (of(&dir).encounter("a", "b", 0.0, 1.0).record(&store).map(drop), "given in code"),
        (of(&dir).record(dir.path("trace.csv")).map(drop), "an input"),
        (of(&dir).workers(Workers::at(["a b"])).record(&store).map(drop), "a host and a port"),
        (of(&dir).resume().map(drop), "from_run"),
        (sweep(Grid::new().seeds(0)), "seeds"),
        (sweep(Grid::new().variant("nameless")), "nameless"),
        (sweep(Grid::new().vary("training.learning_rate", [0.1, f64::NAN])), "finite"),
        (RecordedRun::latest(&store).map(drop), "runs.db"),
    ];
    for (result, words) in cases {
        let error = result.unwrap_err();
        assert!(error.exit_status() == 2 && error.to_string().contains(words), "{words}: {error}");
    }
    assert!(!store.exists());
}

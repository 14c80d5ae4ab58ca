//! Users' devices get the same warnings, and can add to them.

use std::marker::PhantomData;

use serde::Serialize;
use swarm_sim::{
    App, Context, Device, DeviceId, Encounter, Error, Model, Outline, Plan, Simulation,
    WarningKind, json,
};

/// Device 0 asks device 1 before it ends a round, and gets no answer.
#[derive(Serialize)]
struct Asker {
    model: Model,
}

impl Device for Asker {
    type Settings = ();
    type Message = u8;

    fn plan(_: &(), _: &Outline) -> Result<Plan, String> {
        Ok(Plan::default().with_rounds(3).with_independent_starts())
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model() }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        self.model = &self.model * 1.0;
        cx.warn(WarningKind::Algorithm, "there is no quorum");
        if cx.id() == DeviceId(0) {
            cx.send(DeviceId(1), 7);
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

#[test]
fn a_run_in_which_all_wait_says_who_waits_for_whom() {
    let pair = Simulation::new().set("topology", json!({ "kind": "complete", "devices": 2 }));
    let warnings = pair.device::<Asker>(()).run().unwrap().warnings;
    let kinds: Vec<_> = warnings.iter().map(|warning| warning.kind).collect();
    assert_eq!(kinds, [WarningKind::Short, WarningKind::NoLearning, WarningKind::Algorithm]);
    let short = &warnings[0].message;
    assert!(short.contains("0 of 3 rounds") && short.ends_with(", 0 waits for 1"), "{short}");
    assert_eq!(warnings[2].message, "there is no quorum");
}

/// Sends each peer an `M`.
#[derive(Serialize)]
struct Greeter<M> {
    model: Model,
    #[serde(skip)]
    message: PhantomData<M>,
}

impl<M: Serialize + Default + 'static> Device for Greeter<M> {
    type Settings = ();
    type Message = M;

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), message: PhantomData }
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        cx.send(encounter.peer, M::default());
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

fn among_gossip<M: Serialize + Default + 'static>(members: &[&str]) -> Simulation {
    let group = json!({ "devices": members, "algorithm": { "kind": "greeter" } });
    Simulation::new()
        .app(App::new().device::<Greeter<M>>("greeter"))
        .encounter("ann", "bob", 0.0, 1.0)
        .set("algorithm", json!({ "kind": "gossip" }))
        .set("groups", json!({ "mine": group }))
}

#[test]
fn groups_that_cannot_read_each_others_messages_are_refused() {
    let Err(Error::BadInput(refusal)) = among_gossip::<u8>(&["ann"]).run() else { panic!() };
    assert_eq!(refusal.key(), Some("groups.mine.algorithm"));
    assert!(refusal.to_string().contains("types of message"));
    assert_eq!(among_gossip::<u8>(&["ann", "bob"]).run().unwrap().messages_delivered, 2);
}

#[test]
fn a_device_that_should_be_silent_may_not_signal_to_another_algorithm() {
    let Err(error) = among_gossip::<()>(&["ann"]).run() else { panic!() };
    assert!(error.to_string().contains("it sent a message to bob"), "{error}");
}

#[test]
fn a_silent_group_cannot_join_a_server() {
    let loners = json!({ "devices": ["ann"], "algorithm": { "kind": "local" } });
    let simulation = Simulation::new()
        .app(App::new().device::<crate::probe::Probe>("probe"))
        .encounter("ann", "bob", 0.0, 1.0)
        .set("algorithm", json!({ "kind": "probe", "script": {}, "servers": 1 }))
        .set("groups", json!({ "loners": loners }));
    let Err(Error::BadInput(refusal)) = simulation.run() else { panic!() };
    assert_eq!(refusal.key(), Some("groups.loners.algorithm"));
    assert!(refusal.to_string().contains("types of message"));
}

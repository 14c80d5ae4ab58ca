//! The parameter server (Li et al., 2014), with stale synchronous parallelism (Ho et al., 2013)
//! and its relatives.
//!
//! ```text
//! each shard ── its run of θ ──► worker, once it may start a step: g = the mean gradient of its batches
//! each shard ◄── its run of g ──
//! before anyone pulls: θ ← θ + s (optimizer(θ, the mean of the waiting g) − θ)
//! ```
//!
//! s is those gradients' part of a round's batches: 1 under `bsp`, and 1/N for one push of N
//! workers'. Under `dsp` they can be several rounds' worth, and are then applied so many times.
//! Hogwild gives each push a whole step; here a sample counts the same in every mode, so that modes
//! compare at one learning rate. A worker goes through its share in a new order each epoch.
//!
//! The first server also coordinates. With more shards, that adds two latencies to a step: their
//! receipts for a push, and its orders. A worker that is off holds the others up as a slow one
//! would, and one that is gone is left out.

mod clocks;
mod coordinator;
mod messages;
mod redistribution;
mod roster;
mod settings;
mod shard;
mod worker;

use device_api::{Context, Device, DeviceId, Encounter, Model, Outline, Plan, Presence};
use diagnostic::Diagnostic;
use serde::Serialize;

use self::coordinator::Coordinator;
use self::messages::Message;
use self::settings::{Settings, SyncMode};
use self::shard::Shard;
use self::worker::Worker;

/// A worker or a server. A worker's beacon is its number of samples.
#[derive(Serialize)]
pub struct ParameterServer(Role);

#[derive(Serialize)]
#[serde(untagged)]
enum Role {
    Worker(Box<Worker>),
    Coordinator(Box<Coordinator>),
    FurtherShard {
        #[serde(flatten)]
        shard: Box<Shard>,
        /// It never has a whole model but the first.
        #[serde(skip)]
        start: Model,
    },
}

impl ParameterServer {
    /// Has the coordinator, if this is it, do something and then go on from there.
    fn coordinate(
        &mut self,
        cx: &mut Context<Self>,
        action: impl FnOnce(&mut Coordinator, &mut Context<Self>),
    ) {
        if let Role::Coordinator(coordinator) = &mut self.0 {
            action(coordinator, cx);
            coordinator.carry_on(cx);
        }
    }
}

impl Device for ParameterServer {
    type Settings = Settings;
    type Message = Message;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        settings.plan(outline)
    }

    fn new(cx: &mut Context<Self>) -> Self {
        let model = cx.initial_model();
        Self(if cx.id().index() < cx.devices() {
            cx.advertise(cx.samples().len());
            Role::Worker(Box::new(Worker::new(cx, model)))
        } else if cx.is_server() {
            Role::Coordinator(Box::new(Coordinator::new(cx, model)))
        } else {
            Role::FurtherShard { shard: Box::new(Shard::new(cx, &model)), start: model }
        })
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        self.coordinate(cx, Coordinator::start);
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        self.coordinate(cx, |coordinator, cx| coordinator.admit(cx, encounter.peer));
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        match &mut self.0 {
            Role::Worker(worker) => worker.work_on(cx, tag),
            _ => self.coordinate(cx, Coordinator::admit_all),
        }
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Message) {
        let first_server = DeviceId(cx.devices() as u32);
        match (&mut self.0, message) {
            (Role::Worker(worker), message) => worker.on_message(cx, from, message),
            (Role::Coordinator(coordinator), message) => coordinator.on_message(cx, from, message),
            (Role::FurtherShard { shard, .. }, Message::Push(part)) => {
                cx.send_reliably(first_server, Message::Receipt(part.step));
                shard.take_push(from, part);
            }
            (Role::FurtherShard { shard, .. }, Message::Orders(orders)) => {
                for order in orders {
                    if let Some(weights) = shard.carry_out(cx, order) {
                        cx.send_reliably(first_server, Message::Snapshot(weights));
                    }
                }
            }
            (Role::FurtherShard { .. }, _) => unreachable!("it gets only pushes and orders"),
        }
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, to: DeviceId, _: Message) {
        if to.index() < cx.devices() {
            self.coordinate(cx, |coordinator, cx| coordinator.remove(cx, to));
        }
    }

    fn on_presence(&mut self, cx: &mut Context<Self>, device: DeviceId, presence: Presence) {
        match (&mut self.0, presence) {
            (Role::Worker(worker), _) => worker.push_if_complete(cx),
            (_, Presence::On) => self.coordinate(cx, |it, cx| it.admit(cx, device)),
            (_, Presence::Gone) => self.coordinate(cx, |it, cx| it.remove(cx, device)),
            _ => {}
        }
    }

    fn model(&self) -> &Model {
        match &self.0 {
            Role::Worker(worker) => &worker.model,
            Role::Coordinator(coordinator) => &coordinator.model,
            Role::FurtherShard { start, .. } => start,
        }
    }
}

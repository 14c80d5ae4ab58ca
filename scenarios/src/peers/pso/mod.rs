//! Particle swarm optimisation (Kennedy and Eberhart, 1995; with Shi and Eberhart's inertia, 1998).
//!
//! A particle is a whole weight vector x with a velocity v. Fitness is the loss.
//!
//! ```text
//! a ◄── gbest ──► b, and for each one received:
//! v ← ωv + αr₁(pbest − x) + βr₂(gbest − x) − η∇f(x)        x ← x + v
//! ```
//!
//! `hybrid` trains x before that step. In `multi` a device's particles take several steps, and it
//! then trains its gbest, keeping the result if it is better. `master` has a server.
//!
//! There is no global best, only the best that a device has heard of, and that is its model.
//! Losses on different data cannot be compared, so it scores a received best on its own data first.

mod coefficient;
mod master;
mod settings;
mod swarm;

use device_api::{Context, Device, DeviceId, Encounter, Model, Outline, Plan, Presence, Samples};
use diagnostic::Diagnostic;
use serde::Serialize;

use self::master::{Master, divide_samples};
use self::settings::{Settings, Variant};
use self::swarm::Swarm;
use crate::pace::await_next_round;
use crate::waiting::WaitingRound;

/// What a swarm's devices send.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// A gbest or, on its way to a server, a pbest.
    Best(Model),
    /// A device's part of the server's samples.
    Samples(Samples),
}

/// A device with particles, or their server.
#[derive(Serialize)]
pub struct Pso(Role);

#[derive(Serialize)]
#[serde(untagged)]
enum Role {
    Device {
        #[serde(flatten)]
        swarm: Swarm,
        #[serde(skip)]
        for_server: Option<Samples>,
    },
    Server(Master),
}

impl Device for Pso {
    type Settings = Settings;
    type Message = Message;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        crate::refuse_compression_momentum(outline)?;
        crate::unsuited::refuse_rules(outline, "a swarm follows its best particle")?;
        crate::unsuited::refuse_privacy(outline, "a swarm chooses by exact losses")?;
        settings.plan(outline)
    }

    fn new(cx: &mut Context<Self>) -> Self {
        if cx.is_server() {
            return Self(Role::Server(Master::new(cx)));
        }
        let (own, for_server) = cx.server().map(|_| divide_samples(cx)).unzip();
        let own = own.unwrap_or_else(|| cx.samples());
        Self(Role::Device { swarm: Swarm::new(cx, own), for_server })
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        let Role::Device { for_server, .. } = &mut self.0 else {
            return await_next_round(cx, None, 0);
        };
        match cx.server().zip(for_server.take()) {
            Some((server, samples)) => cx.send_reliably(server, Message::Samples(samples)),
            None => cx.settings().pace.start(cx),
        }
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        if let Role::Server(master) = &mut self.0 {
            master.on_encounter(cx);
        } else if cx.planned_rounds().is_none() {
            cx.send(encounter.peer, Message::Best(self.model().clone()));
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        if let Role::Server(master) = &mut self.0 {
            master.take_timer(cx, tag);
        } else if cx.settings().pace.tick(cx, tag)
            && let Some(peer) = cx.random_neighbour()
        {
            cx.send(peer, Message::Best(self.model().clone()));
        }
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Message) {
        match (&mut self.0, message) {
            (Role::Server(master), message) => master.on_message(cx, from, message),
            (Role::Device { swarm, .. }, Message::Best(theirs)) => {
                swarm.take_best(cx, theirs);
                if cx.server() == Some(from) {
                    cx.send_reliably(from, Message::Best(swarm.pbest().clone()));
                }
            }
            (Role::Device { .. }, Message::Samples(_)) => {}
        }
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, to: DeviceId, _: Message) {
        if let Role::Server(master) = &mut self.0 {
            master.stop_waiting_for(cx, to);
        }
    }

    fn on_presence(&mut self, cx: &mut Context<Self>, device: DeviceId, presence: Presence) {
        if let (Role::Server(master), Presence::Gone) = (&mut self.0, presence) {
            master.stop_waiting_for(cx, device);
        }
    }

    fn model(&self) -> &Model {
        match &self.0 {
            Role::Device { swarm, .. } => &swarm.gbest.position,
            Role::Server(master) => &master.gbest,
        }
    }
}

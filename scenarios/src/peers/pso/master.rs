//! The server of the variant `master`.
//!
//! ```text
//! server ◄── a share of its samples ── each device, once
//! server ── gbest ──► each device: `local_steps` swarm steps
//! server ◄── pbest ──    gbest ← Adam(of the pbests and the last gbest, the best on those samples)
//! ```
//!
//! The devices never use the samples that they hand over, so the server judges on held-out data. A
//! round waits for every device that is on.

use std::collections::BTreeMap;

use device_api::{Context, DeviceId, Model, Optimizer, Samples, TrainOptions};
use serde::Serialize;

use super::swarm::Best;
use super::{Message, Pso};
use crate::pace::await_next_round;
use crate::pooling::pooled;
use crate::reach::await_a_return;
use crate::waiting::{Waiting, WaitingRound};

#[derive(Serialize)]
pub(super) struct Master {
    pub gbest: Model,
    rounds_ended: u64,
    /// Whether a round is due, and nobody is in reach.
    is_alone: bool,
    samples: Samples,
    /// Those that have come since the last round ended.
    #[serde(skip)]
    new_samples: Vec<Samples>,
    awaited: Waiting,
    /// By sender, since a late one may be followed by another. The messages are recorded anyway.
    #[serde(skip)]
    pbests: BTreeMap<DeviceId, Model>,
    #[serde(skip)]
    has_refined: bool,
}

/// This device's samples, as those that it keeps and those that the server gets.
pub(super) fn divide_samples(cx: &mut Context<Pso>) -> (Samples, Samples) {
    let all = cx.samples().shuffled(&mut cx.random());
    let given = (cx.settings().server_fraction.unwrap_or(0.1) * all.len() as f64).ceil() as usize;
    let kept = (all.len() - given).max(1);
    (all.range(0..kept), all.range(kept..all.len()))
}

impl Master {
    pub fn new(cx: &mut Context<Pso>) -> Self {
        let (gbest, samples) = (cx.initial_model(), cx.samples());
        let (rounds_ended, is_alone, new_samples, awaited, pbests, has_refined) =
            Default::default();
        Self { gbest, rounds_ended, is_alone, samples, new_samples, awaited, pbests, has_refined }
    }

    pub fn on_encounter(&mut self, cx: &mut Context<Pso>) {
        if self.is_alone {
            cx.cancel_timers(0);
            self.begin_round(cx);
        }
    }

    pub fn on_message(&mut self, cx: &mut Context<Pso>, from: DeviceId, message: Message) {
        match message {
            Message::Samples(theirs) => self.new_samples.push(theirs),
            Message::Best(pbest) => {
                self.pbests.insert(from, pbest);
                self.stop_waiting_for(cx, from);
            }
        }
    }
}

impl WaitingRound<Pso> for Master {
    fn awaited(&mut self) -> &mut Waiting {
        &mut self.awaited
    }

    fn begin_round(&mut self, cx: &mut Context<Pso>) {
        let mut devices = cx.neighbours();
        // Without a period, empty rounds would all pass in one instant.
        self.is_alone = devices.is_empty() && cx.settings().pace.period_seconds.is_none();
        if self.is_alone {
            await_a_return(cx, 0);
            return;
        }
        // Those who are served first through a shared uplink are the likeliest to reply in time.
        cx.random().shuffle(&mut devices);
        for &device in &devices {
            cx.send_reliably(device, Message::Best(self.gbest.clone()));
        }
        self.wait_for(cx, &devices);
    }

    fn end_round(&mut self, cx: &mut Context<Pso>) {
        if !self.new_samples.is_empty() {
            let new = pooled(&std::mem::take(&mut self.new_samples), |share| share);
            self.samples = self.samples.join(&new);
        }
        let mut candidates: Vec<_> = std::mem::take(&mut self.pbests).into_values().collect();
        // The first of equals wins: the refined best, and among devices a random one.
        cx.random().shuffle(&mut candidates);
        if self.has_refined && !candidates.is_empty() {
            candidates.insert(0, self.gbest.clone());
        }
        let scored = candidates.into_iter().map(|it| Best::scored(cx, it, &self.samples));
        let best = scored.reduce(|mut best, rival| {
            best.keep_better(&rival);
            best
        });
        if let Some(best) = best {
            let mut options = TrainOptions::default().samples(&self.samples);
            if cx.training().update_rule() == Optimizer::Sgd {
                options = options.optimizer(ADAM);
            }
            self.gbest = cx.train_with(&best.position, &options);
            self.has_refined = true;
        }
        self.rounds_ended += 1;
        cx.end_round();
        await_next_round(cx, cx.settings().pace.period_seconds, self.rounds_ended);
    }
}

/// With PyTorch's defaults, for a scenario whose `sgd` describes the particles' gradient term.
const ADAM: Optimizer =
    Optimizer::Adam { beta1: 0.9, beta2: 0.999, epsilon: 1e-8, decoupled: false };

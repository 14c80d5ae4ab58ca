//! One server's range of the weights.

use std::collections::BTreeMap;
use std::ops::Range;

use device_api::{Context, DeviceId, Keys, Model, Stepper, Tensor};
use serde::Serialize;

use super::ParameterServer;
use super::messages::{Gradient, Message, Order, StepId, Update};

/// The weights that each server holds of so many. Each has as many trained ones, which are its load.
pub(super) fn ranges(cx: &Context<ParameterServer>, weights: usize) -> Vec<Range<usize>> {
    let (shards, trained) = (cx.servers().len(), cx.model_outline().trained());
    let start = |shard: usize| {
        let position = trained.runs().flatten().nth(trained.len() * shard / shards);
        if shard == 0 { 0 } else { position.unwrap_or(weights) }
    };
    (0..shards).map(|shard| start(shard)..start(shard + 1)).collect()
}

#[derive(Serialize)]
pub(super) struct Shard {
    pub weights: Tensor,
    #[serde(flatten)]
    stepper: Stepper,
    #[serde(skip)]
    range: Range<usize>,
    /// Gradients that have arrived and are not yet applied.
    #[serde(skip)]
    pushes: BTreeMap<StepId, Tensor>,
    /// For the workers that exchange only some of these weights.
    #[serde(skip)]
    keys: BTreeMap<DeviceId, Keys>,
}

impl Shard {
    pub fn new(cx: &Context<ParameterServer>, model: &Model) -> Self {
        let range = ranges(cx, model.elements()).swap_remove(cx.id().index() - cx.devices());
        let (stepper, pushes, keys) = Default::default();
        Self { weights: model.slice(range.clone()), stepper, range, pushes, keys }
    }

    pub fn take_push(&mut self, worker: DeviceId, Gradient { gradient, step, .. }: Gradient) {
        let gradient = match self.keys.get(&worker) {
            Some(keys) => self.weights.filled_like(0.0).put(keys, &gradient),
            None => gradient,
        };
        self.pushes.insert(step, gradient);
    }

    /// Gives a snapshot if the order asks for one.
    pub fn carry_out(&mut self, cx: &mut Context<ParameterServer>, order: Order) -> Option<Tensor> {
        match order {
            Order::Restrict(worker, keys) => {
                self.keys.insert(worker, keys.within(self.range.clone()));
            }
            Order::Serve(worker, assignment) => {
                let picked = self.keys.get(&worker).map(|keys| self.weights.pick(keys));
                let weights = picked.unwrap_or_else(|| self.weights.clone());
                cx.send_reliably(worker, Message::Pull(weights, assignment));
            }
            Order::Apply(update) => self.apply(cx, &update),
            Order::Discard(step) => drop(self.pushes.remove(&step)),
            Order::Report => return Some(self.weights.clone()),
        }
        None
    }

    fn apply(&mut self, cx: &mut Context<ParameterServer>, update: &Update) {
        let take = |&(step, samples): &(StepId, u64)| {
            (samples as f64, self.pushes.remove(&step).expect("every shard has had the push"))
        };
        let pushes: Vec<_> = update.pushes.iter().map(take).collect();
        let gradient = match &pushes[..] {
            [(_, only)] if cx.means_are_plain() => only.clone(),
            _ => Tensor::weighted_mean(pushes.iter().map(|(samples, push)| (*samples, push))),
        };
        let mut left = update.share;
        while left > 0.0 {
            let old = &self.weights;
            let stepped = cx.apply_gradient(&mut self.stepper, old, &gradient, update.epochs);
            // Scaling the step, and not the gradient, means the same for any optimizer and decay.
            self.weights = if left < 1.0 {
                Tensor::combine([(left, &stepped), (-left, old), (1.0, old)])
            } else {
                stepped
            };
            left -= 1.0;
        }
    }
}

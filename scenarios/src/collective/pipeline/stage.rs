//! One device's layers, and the order in which it works on them.

use std::collections::{BTreeMap, VecDeque};

use device_api::{
    Context, DeviceId, ForwardPass, KeptState, Model, Part, Samples, Stepper, Tensor, Time,
};
use serde::Serialize;

use super::feeder::{Feeder, Header};
use super::{Activations, Message, Pipeline, Schedule, settings, stages};
use crate::collective::reduction::{Reduction, Tally};
use crate::collective::routing::route;

#[derive(Serialize)]
pub(super) struct Stage {
    stage: usize,
    rounds: u64,
    weights: Tensor,
    optimizer: Stepper,
    #[serde(skip)]
    part: Part,
    /// Only the first stage's is used.
    #[serde(skip)]
    feeder: Feeder,
    #[serde(skip)]
    flow: Flow,
    #[serde(skip)]
    reduction: Reduction,
}

/// The micro-batches around a stage. It takes them in a fixed order, whenever they arrive.
#[derive(Default)]
struct Flow {
    activations: BTreeMap<u64, Activations>,
    gradients: BTreeMap<u64, Option<Tensor>>,
    next_forward: u64,
    /// Those that have gone forward and not yet back. Each pass holds the weights that it used.
    stash: VecDeque<(Header, Samples, Option<ForwardPass>)>,
    /// Whether all of those must come back before another goes forward.
    is_draining: bool,
    /// The sum of the batch's samples' gradients so far, and how many they are.
    sum: Option<(Tensor, usize)>,
    /// The last of the batch whose gradients the replicas are summing.
    summing: Option<Header>,
}

impl Stage {
    pub fn new(cx: &mut Context<Pipeline>, model: &Model) -> Self {
        let (replica, stage) = (cx.id().index() / stages(cx), cx.id().index() % stages(cx));
        let part = cx.layer_part(settings::cut(cx.model_outline(), stages(cx)).swap_remove(stage));
        let (pattern, replicas) = (cx.settings().pattern, cx.settings().replicas as usize);
        Self {
            stage,
            rounds: 0,
            weights: part.weights_of(model),
            optimizer: Stepper::default(),
            part,
            feeder: Feeder::default(),
            flow: Flow::default(),
            reduction: Reduction::new(pattern.unwrap_or_default(), replicas, replica),
        }
    }

    pub fn start(&mut self, cx: &mut Context<Pipeline>) {
        let share = Message::Samples { stage: self.stage, samples: cx.samples() };
        match self.stage {
            0 => self.take(cx, share),
            stage => route(cx, DeviceId(cx.id().0 - stage as u32), share),
        }
    }

    pub fn take(&mut self, cx: &mut Context<Pipeline>, message: Message) {
        match message {
            Message::Samples { stage, samples } => {
                match (self.feeder.add(stage, samples, stages(cx)), cx.settings().replicas) {
                    (None, _) => {}
                    (all, 1) => self.feeder.most = all,
                    (Some(all), _) => route(cx, server(cx), Message::Count(all as u32)),
                }
            }
            Message::Count(most) => self.feeder.most = Some(most as usize),
            Message::Forward(input) => _ = self.flow.activations.insert(input.header.number, input),
            Message::Backward { number, gradient } => {
                _ = self.flow.gradients.insert(number, gradient)
            }
            Message::AllReduce(transfer) => self.reduction.take(transfer),
            Message::Report { .. } => {}
        }
        self.work(cx);
    }

    /// Does the next piece of work if its input is here, and then lets waiting messages in.
    pub fn work(&mut self, cx: &mut Context<Pipeline>) {
        let done = match self.flow.summing {
            Some(header) => self.update(cx, header),
            None if self.is_forward_due(cx) => self.forward(cx),
            None => self.backward(cx),
        };
        if done.is_some() {
            cx.set_timer(Time::ZERO, 0);
        }
    }

    fn is_forward_due(&self, cx: &Context<Pipeline>) -> bool {
        let has_room = match cx.settings().schedule {
            Schedule::GPipe => true,
            Schedule::PipeDream => self.flow.stash.len() < stages(cx) - self.stage,
        };
        has_room && !self.flow.is_draining
    }

    fn forward(&mut self, cx: &mut Context<Pipeline>) -> Option<()> {
        let (header, targets, pass) = if self.stage == 0 {
            let (header, batch) = self.feeder.next(cx)?;
            let pass = (!batch.is_empty()).then(|| cx.forward(&self.part, &self.weights, &batch));
            (header, batch.targets(), pass)
        } else {
            let Activations { header, values, targets } =
                self.flow.activations.remove(&self.flow.next_forward)?;
            (header, targets, values.map(|it| cx.forward_from(&self.part, &self.weights, &it)))
        };
        if self.stage + 1 < stages(cx) {
            let values = pass.as_ref().map(|pass| pass.output().clone());
            let output = Activations { header, values, targets: targets.clone() };
            route(cx, DeviceId(cx.id().0 + 1), Message::Forward(output));
        }
        self.flow.next_forward += 1;
        self.flow.is_draining = match cx.settings().schedule {
            Schedule::GPipe => header.ends_batch,
            Schedule::PipeDream => header.ends_round,
        };
        self.flow.stash.push_back((header, targets, pass.map(|pass| pass.one_of(header.pieces))));
        Some(())
    }

    fn backward(&mut self, cx: &mut Context<Pipeline>) -> Option<()> {
        let (header, targets, pass) = self.flow.stash.front()?;
        let (header, samples) = (*header, targets.len());
        let gradient = if self.stage + 1 < stages(cx) {
            self.flow.gradients.remove(&header.number)?
        } else {
            pass.as_ref().map(|pass| cx.loss_gradient(pass.output(), targets))
        };
        let gradients = pass.as_ref().zip(gradient).map(|(pass, it)| cx.backward(pass, &it));
        self.flow.stash.pop_front();
        self.flow.is_draining &= !self.flow.stash.is_empty();
        if self.stage > 0 {
            let gradient = gradients.as_ref().and_then(|gradients| gradients.input.clone());
            let message = Message::Backward { number: header.number, gradient };
            route(cx, DeviceId(cx.id().0 - 1), message);
        }
        if let Some(mean) = gradients.map(|gradients| gradients.weights) {
            self.flow.sum = Some(match self.flow.sum.take() {
                None => (&mean * samples as f32, samples),
                Some((sum, before)) => {
                    (Tensor::combine([(1.0, &sum), (samples as f32, &mean)]), before + samples)
                }
            });
        }
        if header.ends_batch {
            let nothing = || (self.weights.filled_like(0.0), 0);
            let (sum, samples) = self.flow.sum.take().unwrap_or_else(nothing);
            self.reduction.begin(&sum, Tally { samples, ..Tally::default() });
            self.flow.summing = Some(header);
        }
        Some(())
    }

    fn update(&mut self, cx: &mut Context<Pipeline>, header: Header) -> Option<()> {
        let (mean, _) = self.reduction.advance(cx, |cx, replica, transfer| {
            let peer = DeviceId((replica * stages(cx) + self.stage) as u32);
            route(cx, peer, Message::AllReduce(transfer));
        })?;
        self.flow.summing = None;
        let epochs = header.epochs as f64;
        self.weights = cx.apply_gradient(&mut self.optimizer, &self.weights, &mean, epochs);
        if header.ends_round {
            self.end_round(cx);
        }
        Some(())
    }

    fn end_round(&mut self, cx: &mut Context<Pipeline>) {
        self.rounds += 1;
        if cx.training().optimizer_state == KeptState::Reset {
            self.optimizer = Stepper::default();
        }
        if cx.id().index() < stages(cx) {
            let (round_and_stage, weights) = ((self.rounds, self.stage), self.weights.clone());
            route(cx, server(cx), Message::Report { round_and_stage, weights });
        }
    }
}

fn server(cx: &Context<Pipeline>) -> DeviceId {
    cx.server().expect("the plan has a server")
}

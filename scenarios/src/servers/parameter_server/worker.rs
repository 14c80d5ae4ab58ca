//! A device that computes the batches that it is assigned.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use device_api::{Context, DeviceId, Keys, Model, Presence, Samples, Stepper, Tensor, Time};
use serde::Serialize;

use super::messages::{
    Assignment, Batch, Gradient, Message, Offer, Request, StepId, Totals, Upload,
};
use super::shard::ranges;
use super::{ParameterServer, SyncMode};

/// Samples as a run of batches, which is the same on their owner and on its backup.
struct Share {
    samples: Samples,
    batch_size: usize,
    /// The epoch that was last drawn from, and its order.
    shuffled: Option<(u64, Samples)>,
}

impl Share {
    fn new(samples: Samples, batch_size: usize) -> Self {
        Self { samples, batch_size, shuffled: None }
    }

    fn batches_per_epoch(&self) -> u64 {
        self.samples.len().div_ceil(self.batch_size).max(1) as u64
    }

    fn samples_of(&mut self, cx: &Context<ParameterServer>, batch: Batch) -> Samples {
        let each = self.batches_per_epoch();
        let (epoch, start) = (batch.index / each, (batch.index % each) as usize * self.batch_size);
        self.shuffled.take_if(|(known, _)| *known != epoch);
        let (_, order) = self.shuffled.get_or_insert_with(|| {
            let mut random = cx.shared_random(epoch).substream(batch.owner.0.into());
            (epoch, self.samples.shuffled(&mut random))
        });
        order.range(start..start + self.batch_size)
    }
}

/// With `dsp`, a worker's steps since it pulled.
#[derive(Default)]
struct LocalSteps {
    taken: u64,
    /// When the last began.
    began: Time,
    /// The gradient of the last, while the worker waits for an answer.
    last: Option<Gradient>,
    /// The mean gradient of those before it.
    earlier: Option<Gradient>,
}

/// The step that is under way.
#[derive(Default)]
struct Current {
    assignment: Option<Rc<Assignment>>,
    /// What has come of the weights for it, by shard.
    pulled: BTreeMap<DeviceId, Tensor>,
    unstarted: VecDeque<Batch>,
    done: Option<Gradient>,
    /// `None` if it is to push without asking.
    local: Option<LocalSteps>,
}

#[derive(Serialize)]
pub(super) struct Worker {
    pub model: Model,
    steps_done: u64,
    /// For local steps, and for private layers.
    #[serde(flatten)]
    stepper: Stepper,
    /// Its own, and any backup or inheritance.
    #[serde(skip)]
    shares: BTreeMap<DeviceId, Share>,
    /// With `colocate`, the weights that it exchanges.
    #[serde(skip)]
    keys: Option<Keys>,
    #[serde(skip)]
    current: Current,
    /// Its team's gradients, which can come before its own assignment does.
    #[serde(skip)]
    handed_over: BTreeMap<(StepId, DeviceId), Gradient>,
}

impl Worker {
    pub fn new(cx: &Context<ParameterServer>, model: Model) -> Self {
        let batch_size = cx.training().batch_size.of(u32::MAX as usize);
        let shares = BTreeMap::from([(cx.id(), Share::new(cx.samples(), batch_size))]);
        let (stepper, current, handed_over) = Default::default();
        Self { model, steps_done: 0, stepper, shares, keys: None, current, handed_over }
    }

    pub fn on_message(&mut self, cx: &mut Context<ParameterServer>, from: DeviceId, it: Message) {
        match it {
            Message::Pull(weights, assignment) => self.take_pull(cx, from, weights, assignment),
            Message::Help(assignment) => {
                self.adopt(assignment);
                self.begin_step(cx);
            }
            Message::Admitted(step) if Some(step) == self.step() => self.enter_barrier(cx),
            Message::TurnedDown(step, batches) if Some(step) == self.step() => {
                self.step_locally(cx);
                self.current.unstarted.extend(batches);
                self.work_on(cx, step);
            }
            Message::Admitted(_) | Message::TurnedDown(..) => {}
            Message::Handover(part) => {
                self.handed_over.insert((part.step, from), part);
                self.push_if_complete(cx);
            }
            Message::Offer(offer) => {
                let spared = self.spare(offer);
                cx.send_reliably(from, Message::Spared(offer, spared));
            }
            Message::Collect => {
                let own = &self.shares[&cx.id()];
                let nanos = cx.training_time(&self.model).nanos() / own.batches_per_epoch();
                let (samples, batch_size) = (own.samples.clone(), own.batch_size);
                let batch_time = Time::from_nanos(nanos);
                let upload = Upload { samples, owner: cx.id(), batch_size, batch_time };
                cx.send_reliably(from, Message::Upload(upload));
            }
            Message::Deal(own, backup) => {
                if let Some(own) = own {
                    self.shares.insert(cx.id(), Share::new(own, self.shares[&cx.id()].batch_size));
                }
                backup.into_iter().for_each(|share| self.keep(share));
            }
            Message::Sparse => self.keys = Some(self.shares[&cx.id()].samples.touched_weights()),
            Message::Inheritance(share) => self.keep(share),
            _ => unreachable!("servers get all other messages"),
        }
    }

    fn keep(&mut self, share: Upload) {
        self.shares.insert(share.owner, Share::new(share.samples, share.batch_size));
    }

    fn step(&self) -> Option<StepId> {
        self.current.assignment.as_ref().map(|assignment| assignment.step)
    }

    /// Abandons any step under way.
    fn adopt(&mut self, assignment: Rc<Assignment>) {
        self.handed_over.retain(|&(step, _), _| step >= assignment.step);
        self.current = Current { assignment: Some(assignment), ..Current::default() };
    }

    fn take_pull(
        &mut self,
        cx: &mut Context<ParameterServer>,
        shard: DeviceId,
        weights: Tensor,
        assignment: Rc<Assignment>,
    ) {
        let step = Some(assignment.step);
        if step > self.step() {
            self.adopt(assignment);
        }
        if step == self.step() {
            self.current.pulled.insert(shard, weights);
        }
        if self.current.pulled.len() == cx.servers().len() {
            let weights = Tensor::join(std::mem::take(&mut self.current.pulled).values());
            self.model = match &self.keys {
                Some(keys) => self.model.put(keys, &weights),
                None => weights,
            };
            let asks = cx.settings().sync == SyncMode::Dsp;
            self.current.local =
                asks.then(|| LocalSteps { began: cx.now(), ..LocalSteps::default() });
            self.begin_step(cx);
        }
    }

    fn begin_step(&mut self, cx: &mut Context<ParameterServer>) {
        let Some(assignment) = &self.current.assignment else { return };
        self.current.unstarted.extend(&assignment.batches);
        self.work_on(cx, assignment.step);
    }

    /// One batch a hook, so that it hears of an offer or a restart between any two, and before it
    /// pushes.
    pub fn work_on(&mut self, cx: &mut Context<ParameterServer>, step: StepId) {
        if Some(step) != self.step() {
            return;
        }
        let Some(batch) = self.current.unstarted.pop_front() else { return self.finish_step(cx) };
        let share = self.shares.get_mut(&batch.owner).expect("it is assigned only what it holds");
        let (samples, start) = (share.samples_of(cx, batch), cx.now());
        let gradient = cx.gradient_on(&self.model, &samples);
        let totals =
            Totals { samples: samples.len() as u64, batches: 1, batch_time: cx.now() - start };
        let part = Gradient { gradient, step, totals };
        self.current.done =
            self.current.done.take().into_iter().chain([part]).reduce(Gradient::joined);
        cx.set_timer(Time::ZERO, step);
    }

    /// Gives up the last batches of a share, for as long as the helper would end each sooner.
    fn spare(&mut self, offer: Offer) -> Vec<Batch> {
        let mut spared = Vec::new();
        while let Some(done) = self.current.done.as_ref().filter(|done| done.step == offer.step)
            && offer.batch_time * (spared.len() as u64 + 1)
                < done.totals.batch_time * self.current.unstarted.len() as u64
            && let Some(last) =
                self.current.unstarted.iter().rposition(|it| it.owner == offer.owner)
        {
            spared.extend(self.current.unstarted.remove(last));
        }
        spared
    }

    fn finish_step(&mut self, cx: &mut Context<ParameterServer>) {
        let Some(part) = self.current.done.take() else { return };
        self.steps_done += 1;
        let Some((local, coordinator)) = self.current.local.as_mut().zip(cx.server()) else {
            return self.hand_in(cx, part);
        };
        local.taken += 1;
        let took = cx.now() - local.began;
        let request = Request { step: part.step, steps_taken: local.taken, took };
        local.last = Some(part);
        cx.send_reliably(coordinator, Message::Request(request));
    }

    fn step_locally(&mut self, cx: &mut Context<ParameterServer>) {
        let Current { local: Some(local), assignment: Some(assignment), .. } = &mut self.current
        else {
            return;
        };
        let Some(last) = local.last.take() else { return };
        local.began = cx.now();
        self.model =
            cx.apply_gradient(&mut self.stepper, &self.model, &last.gradient, assignment.epochs);
        local.earlier = local.earlier.take().into_iter().chain([last]).reduce(Gradient::joined);
    }

    fn enter_barrier(&mut self, cx: &mut Context<ParameterServer>) {
        let steps =
            self.current.local.take().into_iter().flat_map(|local| [local.earlier, local.last]);
        if let Some(part) = steps.flatten().reduce(Gradient::joined) {
            self.hand_in(cx, part);
        }
    }

    fn hand_in(&mut self, cx: &mut Context<ParameterServer>, part: Gradient) {
        let Some(assignment) = self.current.assignment.clone() else { return };
        if !cx.model_outline().private.is_empty() {
            let stepped = cx.apply_gradient(
                &mut self.stepper,
                &self.model,
                &part.gradient,
                assignment.epochs,
            );
            self.model = self.model.with_private_of(&stepped);
        }
        if assignment.team[0] != cx.id() {
            return cx.send_reliably(assignment.team[0], Message::Handover(part));
        }
        assignment.team[1..].iter().for_each(|&member| cx.watch(member));
        self.handed_over.insert((part.step, cx.id()), part);
        self.push_if_complete(cx);
    }

    /// Pushes once it has the gradient of all in its team that are not gone.
    pub fn push_if_complete(&mut self, cx: &mut Context<ParameterServer>) {
        let Some(Assignment { step, team, .. }) = self.current.assignment.as_deref() else {
            return;
        };
        let is_in = |&member: &DeviceId| {
            self.handed_over.contains_key(&(*step, member)) || cx.presence(member) == Presence::Gone
        };
        if !team.iter().all(is_in) {
            return;
        }
        let parts = team.iter().filter_map(|&member| self.handed_over.remove(&(*step, member)));
        let Some(part) = parts.reduce(Gradient::joined) else { return };
        for (server, range) in cx.servers().zip(ranges(cx, part.gradient.elements())) {
            let slice = part.gradient.slice(range.clone());
            let picked = self.keys.as_ref().map(|keys| slice.pick(&keys.within(range)));
            let gradient = picked.unwrap_or(slice);
            cx.send_reliably(server, Message::Push(Gradient { gradient, ..part }));
        }
    }
}

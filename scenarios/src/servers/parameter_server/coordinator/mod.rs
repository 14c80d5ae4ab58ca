//! The first server: it assigns steps, and tells all shards what to apply and whom to serve.

mod barrier;
mod dropping;
mod membership;
mod stealing;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use device_api::{Context, DeviceId, Model, Tensor, Time};
use serde::Serialize;

use super::clocks::Clocks;
use super::messages::{Assignment, Batch, Message, Order, StepId, Totals, Update, Upload};
use super::roster::Roster;
use super::shard::Shard;
use super::{ParameterServer, SyncMode};

/// A step from its assignment until its push is applied.
struct Step {
    team: Rc<[DeviceId]>,
    batches: Vec<Batch>,
    purpose: Purpose,
    began: Time,
    /// The pushes that its weights had seen.
    version: u64,
    shards_awaited: usize,
    totals: Totals,
    /// The helpers that have offered, each with the owner of the share.
    offers: Vec<(DeviceId, DeviceId)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Regular,
    Restart,
    Help,
}

#[derive(Serialize)]
pub(super) struct Coordinator {
    /// All shards' weights as the last round ended; with one shard, as they are.
    pub model: Model,
    #[serde(flatten)]
    shard: Shard,
    #[serde(flatten)]
    progress: Progress,
    #[serde(skip)]
    state: State,
}

#[derive(Default, Serialize)]
struct Progress {
    rounds_ended: u64,
    pushes_applied: u64,
    batches_stolen: u64,
    steps_restarted: u64,
    workers_dropped: u64,
    local_steps: u64,
}

#[derive(Default)]
struct State {
    roster: Roster,
    clocks: Clocks,
    steps_assigned: StepId,
    under_way: BTreeMap<StepId, Step>,
    /// By worker, since float addition is not associative.
    unapplied: BTreeMap<(DeviceId, StepId), Step>,
    /// The first step that `specsync` has not checked for staleness.
    unchecked: StepId,
    /// The batches applied towards the next round's end.
    batches_applied: u64,
    /// Those assigned since pushes were last applied.
    batches_assigned: u64,
    samples_applied: u64,
    samples_held: u64,
    /// Those whose samples must come before any are redistributed, and what has come.
    uploads_awaited: BTreeSet<DeviceId>,
    uploads: BTreeMap<DeviceId, Upload>,
    /// For the end of this hook.
    orders: Vec<Order>,
    snapshots: BTreeMap<DeviceId, VecDeque<Tensor>>,
}

impl State {
    fn epochs(&self) -> f64 {
        self.samples_applied as f64 / self.samples_held as f64
    }
}

impl Coordinator {
    pub fn new(cx: &Context<ParameterServer>, model: Model) -> Self {
        let (progress, state) = Default::default();
        Self { shard: Shard::new(cx, &model), model, progress, state }
    }

    pub fn on_message(&mut self, cx: &mut Context<ParameterServer>, from: DeviceId, it: Message) {
        match it {
            Message::Push(part) => {
                let step = part.step;
                if let Some(under_way) = self.state.under_way.get_mut(&step) {
                    under_way.totals = part.totals;
                }
                self.shard.take_push(from, part);
                self.take_receipt(cx, step);
            }
            Message::Receipt(step) => self.take_receipt(cx, step),
            Message::Request(request) => self.answer_request(cx, from, request),
            Message::Snapshot(weights) => self.take_snapshot(cx, from, weights),
            Message::Upload(upload) => self.take_upload(cx, upload),
            Message::Spared(offer, batches) => self.take_spared(cx, offer, batches),
            _ => unreachable!("workers and further shards get all other messages"),
        }
        self.carry_on(cx);
    }

    /// Ends every hook: serves whoever may start a step, and sends the orders out.
    pub fn carry_on(&mut self, cx: &mut Context<ParameterServer>) {
        let released = self.state.clocks.release(cx.settings());
        self.start_steps(cx, released);
        let orders = std::mem::take(&mut self.state.orders);
        for shard in cx.servers().skip(1).filter(|_| !orders.is_empty()) {
            cx.send_reliably(shard, Message::Orders(orders.clone()));
        }
        for order in orders {
            if let Some(weights) = self.shard.carry_out(cx, order) {
                self.take_snapshot(cx, cx.id(), weights);
            }
        }
        if cx.servers().len() == 1 {
            self.model = self.shard.weights.clone();
        }
    }

    fn is_finished(&self, cx: &Context<ParameterServer>) -> bool {
        self.progress.rounds_ended == cx.settings().rounds
    }

    /// A step is finished once every shard has its part, so that no order ever has to wait.
    fn take_receipt(&mut self, cx: &mut Context<ParameterServer>, id: StepId) {
        let Some(step) = self.state.under_way.get_mut(&id) else {
            return self.state.orders.push(Order::Discard(id));
        };
        step.shards_awaited -= 1;
        if step.shards_awaited > 0 {
            return;
        }
        let Some(step) = self.state.under_way.remove(&id) else { return };
        let took = (step.purpose == Purpose::Regular).then(|| cx.now() - step.began);
        let team: Vec<_> =
            step.team.iter().copied().filter(|&it| self.state.roster.works(it)).collect();
        for &worker in &team {
            let member = self.state.roster.member(worker);
            (member.step, member.idle_since) = (None, cx.now());
            member.batch_time = step.totals.batch_time;
            self.state.clocks.finish(cx.settings(), worker, took);
        }
        self.state.unapplied.insert((step.team[0], id), step);

        let mut released = self.state.clocks.release(cx.settings());
        if cx.settings().sync == SyncMode::Fssp {
            self.penalize(cx, &team, &mut released);
        }
        self.start_steps(cx, released);
        team.into_iter().for_each(|worker| self.offer_help(cx, worker));
    }

    fn start_steps(&mut self, cx: &mut Context<ParameterServer>, mut workers: Vec<DeviceId>) {
        if !workers.is_empty() && !self.is_finished(cx) {
            self.apply_pushes(cx);
        }
        if workers.is_empty() || self.is_finished(cx) {
            return;
        }
        let (merges, mut random) = (cx.settings().merge_pushes, cx.random());
        let team_of = |worker: DeviceId| if merges { cx.host_of(worker) } else { worker.0 };
        // Who pushes for a host, and who is served first through a shared uplink, is random.
        random.shuffle(&mut workers);
        workers.sort_by_key(|&worker| team_of(worker));
        let mut teams: Vec<_> = workers.chunk_by(|&a, &b| team_of(a) == team_of(b)).collect();
        random.shuffle(&mut teams);
        for team in teams {
            self.serve(cx, team.into(), Purpose::Regular);
        }
        if cx.settings().sync == SyncMode::SpecSync {
            self.restart_stale_steps(cx);
        }
    }

    /// Pushes wait until someone is about to pull, and are then one step of the optimizer. That
    /// makes `bsp`, and `ssp` without staleness, exactly SGD on the joined batch.
    fn apply_pushes(&mut self, cx: &mut Context<ParameterServer>) {
        let (state, progress) = (&mut self.state, &mut self.progress);
        let steps = std::mem::take(&mut state.unapplied);
        if steps.is_empty() {
            return;
        }
        let batches: u64 = steps.values().map(|step| step.totals.batches).sum();
        let round = state.roster.round_batches.max(1);
        // Without local steps, they are more than a round's only if some of their workers have gone.
        let batches =
            if cx.settings().sync == SyncMode::Dsp { batches } else { batches.min(round) };
        state.orders.push(Order::Apply(Update {
            pushes: steps.iter().map(|(&(_, id), step)| (id, step.totals.samples)).collect(),
            share: (batches as f64 / round as f64) as f32,
            epochs: state.epochs(),
        }));
        for step in steps.values() {
            cx.note_staleness(progress.pushes_applied - step.version);
            state.samples_applied += step.totals.samples;
        }
        progress.pushes_applied += steps.len() as u64;
        state.batches_assigned = 0;
        state.batches_applied += batches;
        while state.batches_applied >= round && progress.rounds_ended < cx.settings().rounds {
            state.batches_applied -= round;
            progress.rounds_ended += 1;
            state.orders.push(Order::Report);
        }
    }

    fn serve(&mut self, cx: &Context<ParameterServer>, team: Rc<[DeviceId]>, purpose: Purpose) {
        let (step, epochs, mut all) = (self.state.steps_assigned, self.state.epochs(), Vec::new());
        for &worker in &*team {
            self.state.roster.member(worker).version = self.progress.pushes_applied;
            let batches = self.state.roster.draw(worker);
            all.extend(&batches);
            let assignment = Assignment { step, batches, team: Rc::clone(&team), epochs };
            self.state.orders.push(Order::Serve(worker, Rc::new(assignment)));
        }
        self.state.batches_assigned += all.len() as u64;
        self.open_step(cx, team, all, purpose);
    }

    fn open_step(
        &mut self,
        cx: &Context<ParameterServer>,
        team: Rc<[DeviceId]>,
        batches: Vec<Batch>,
        purpose: Purpose,
    ) {
        let State { roster, steps_assigned, under_way, .. } = &mut self.state;
        team.iter().for_each(|&worker| roster.member(worker).step = Some(*steps_assigned));
        let step = Step {
            version: roster.member(team[0]).version,
            team,
            batches,
            purpose,
            began: cx.now(),
            shards_awaited: cx.servers().len(),
            totals: Totals::default(),
            offers: Vec::new(),
        };
        under_way.insert(*steps_assigned, step);
        *steps_assigned += 1;
    }

    /// Gives a step's batches back, and tells who had them.
    fn cancel_step(&mut self, id: StepId) -> Rc<[DeviceId]> {
        let Some(step) = self.state.under_way.remove(&id) else { return Rc::new([]) };
        self.state.roster.put_back(&step.batches);
        self.state.orders.push(Order::Discard(id));
        step.team
    }

    /// A step restarts once at most, or a slow worker would never finish one.
    fn restart_stale_steps(&mut self, cx: &Context<ParameterServer>) {
        let threshold = cx.settings().threshold.map_or(cx.devices() as u64, u64::from);
        while let Some((&id, step)) = self.state.under_way.range(self.state.unchecked..).next()
            && self.progress.pushes_applied - step.version > threshold
        {
            self.state.unchecked = id + 1;
            if step.purpose == Purpose::Regular {
                let team = self.cancel_step(id);
                self.serve(cx, team, Purpose::Restart);
                self.progress.steps_restarted += 1;
            }
        }
    }

    fn take_snapshot(&mut self, cx: &mut Context<ParameterServer>, shard: DeviceId, it: Tensor) {
        let snapshots = &mut self.state.snapshots;
        snapshots.entry(shard).or_default().push_back(it);
        if snapshots.values().filter(|queue| !queue.is_empty()).count() == cx.servers().len() {
            let slices: Vec<_> = snapshots.values_mut().filter_map(VecDeque::pop_front).collect();
            self.model = Tensor::join(&slices);
            cx.end_round();
        }
    }
}

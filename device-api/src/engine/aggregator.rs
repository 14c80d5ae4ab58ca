//! What becomes of a mean that has a received tensor in it: the scenario's rule, a server's noise, and the
//! device's private layers. Every algorithm's means come here, so none has to know of these.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use jobs::Draw;
use keyed_random::Random;

use super::rules::{Circumstances, Points};
use super::{Accountant, Facts, Role};
use crate::tensor::kinds::Terms;
use crate::tensor::means::{by_reference, facts_of_sum};
use crate::tensor::sparse::filled_for_mean;
use crate::{Aggregation, DeviceId, Model, Rule, Tensor};

/// The hook that is running.
pub struct Turn {
    /// Its device, and a stream of its own.
    pub draw: Draw,
    /// `None` while the device is being made.
    pub model: Option<Model>,
    /// How much of the run lies behind.
    pub progress: f64,
}

/// The shares that a rule gave some received tensors.
pub struct Verdict {
    pub shares: Tensor,
    /// The sender of each, with its position in `shares`.
    pub senders: Vec<(usize, DeviceId)>,
}

/// A device, and the kind of tensor that it averages: whether weights or an update, and where in the model.
type Place = (u32, [bool; 2], Option<u32>, usize);

#[derive(Default)]
pub struct Aggregator {
    /// `None` for the plain mean.
    pub rule: Option<Rc<Aggregation>>,
    /// `Some` if servers add noise.
    pub central: Option<Rc<RefCell<Accountant>>>,
    pub seed: u64,
    /// The number of the first server.
    pub devices: u32,
    pub turn: Option<Turn>,
    /// Those of the running hook.
    pub verdicts: Vec<Verdict>,
    /// Whether a rule has been applied.
    pub has_acted: bool,
    /// Whether it has ever had enough tensors, without copies of the device's own.
    pub has_had_enough: bool,
    /// The latest of each sender, the oldest first.
    caches: BTreeMap<Place, VecDeque<(DeviceId, Tensor)>>,
    last_changes: BTreeMap<Place, Tensor>,
}

impl Aggregator {
    fn turn(&mut self) -> &mut Turn {
        self.turn.as_mut().expect("a mean is taken in a hook")
    }

    fn next_draw(&mut self) -> Draw {
        self.turn().draw = self.turn().draw.part(0);
        self.turn().draw
    }

    pub fn is_plain(&self) -> bool {
        self.rule.is_none() && self.central.is_none()
    }

    /// Frees what devices keep for their rules.
    pub fn finish(&mut self) {
        (self.caches, self.last_changes, self.turn) = Default::default();
    }

    /// The weights add up to 1.
    #[track_caller]
    pub(crate) fn mean(&mut self, terms: &Terms) -> Tensor {
        let is_server = self.turn().draw.device >= self.devices;
        match (self.rule.clone(), self.central.clone().filter(|_| is_server)) {
            (Some(rule), _) => self.aggregate(&rule, terms, true),
            (None, Some(accountant)) => self.noisy_mean(&mut accountant.borrow_mut(), terms),
            (None, None) => keeping_private(Tensor::combine(terms.iter().copied()), terms),
        }
    }

    /// The device's model where `like` lies, if that is anywhere.
    fn model_at(&mut self, like: &Tensor) -> Option<Tensor> {
        let start = like.facts().start? as usize;
        Some(self.turn().model.as_ref()?.slice(start..start + like.elements()))
    }

    /// What the terms are changes to: the device's own among them, its model, or nothing.
    fn centre(&mut self, terms: &Terms) -> Tensor {
        let first = terms[0].1;
        let of_model = || first.role().may_hold_weights().then(|| self.model_at(first)).flatten();
        own_of(terms).cloned().or_else(of_model).unwrap_or_else(|| first.filled_like(0.0))
    }

    /// Clips each device's change, and adds the noise that hides the one whose terms weigh most.
    fn noisy_mean(&mut self, accountant: &mut Accountant, terms: &Terms) -> Tensor {
        let (centre, clip_norm, devices) =
            (self.centre(terms), accountant.settings.clip_norm as f32, self.devices);
        let device_of = |tensor: &Tensor| tensor.sender().filter(|it| it.0 < devices);
        let mut weights = BTreeMap::<_, f32>::new();
        for &(weight, tensor) in terms {
            device_of(tensor)
                .into_iter()
                .for_each(|device| *weights.entry(device).or_default() += weight.abs());
        }
        weights.retain(|&device, _| accountant.spend(device, 1.0, 1) == 1);
        let (filled, job_log) = (filled(terms), centre.job_log());
        let bounded = |(weight, tensor): (f32, Tensor)| match device_of(&tensor) {
            None => (weight, tensor),
            Some(device) if weights.contains_key(&device) => {
                (weight, tensor.exposed(false).clipped(Some(&centre), clip_norm))
            }
            Some(_) => (weight, tensor.exposed(false).with_plain_trained(&centre.plain_trained())),
        };
        let bounded = job_log.for_free(|| Vec::from_iter(filled.into_iter().map(bounded)));
        let (mean, draw) = (Tensor::combine(by_reference(&bounded)), self.next_draw());
        let deviation = weights.into_values().fold(0.0, f32::max) * accountant.deviation();
        keeping_private(job_log.for_free(|| mean.with_noise(deviation, draw)), terms)
    }

    #[track_caller]
    pub fn aggregate(&mut self, rule: &Aggregation, given: &Terms, may_cache: bool) -> Tensor {
        let filled = filled(given);
        let terms = by_reference(&filled);
        let (facts, centre, own) = (facts_of_sum(&terms), self.centre(&terms), own_of(&terms));
        let place = (
            self.turn().draw.device,
            [matches!(facts.role, Role::Weights(_)), facts.role == Role::Update],
            facts.start,
            centre.elements(),
        );
        // BALANCE has the device's own as its centre alone.
        let is_point = |term: &&(f32, Tensor)| {
            rule.kind != Rule::Balance || own.is_none() || term.1.sender().is_some()
        };
        let (mut weights, mut tensors): (Vec<_>, Vec<_>) =
            filled.iter().filter(is_point).cloned().unzip();
        let senders = Vec::from_iter(tensors.iter().map(Tensor::sender));
        if let [sender] = Vec::from_iter(senders.iter().flatten().copied())[..]
            && may_cache
            && own.is_some()
            && !rule.suits_pairs()
        {
            let newest =
                tensors.iter().find(|it| it.sender().is_some()).expect("it has a sender").bare();
            let cache = self.caches.entry(place).or_default();
            cache.retain(|it| it.0 != sender);
            cache.drain(..(cache.len() + 1).saturating_sub(rule.cache_len()));
            tensors.extend(cache.iter().rev().map(|it| it.1.clone()));
            weights.resize(tensors.len(), 0.0);
            cache.push_back((sender, newest));
        }
        // A device that has heard from too few to outvote the bad ones trusts itself.
        let padding = own.filter(|_| may_cache && tensors.len() < rule.safe_len());
        self.has_had_enough |= padding.is_none();
        if let Some(own) = padding {
            tensors.resize(rule.safe_len(), own.clone());
            weights.resize(tensors.len(), 0.0);
        }
        let points = Points {
            centre: centre.plain_trained(),
            others: tensors.iter().map(Tensor::plain_trained).collect(),
        };
        let last_change = self.last_changes.remove(&place);
        let model = (rule.kind == Rule::Balance && !facts.role.may_hold_weights())
            .then(|| self.model_at(&centre))
            .flatten();
        let around = Circumstances {
            weights,
            last_change: last_change.as_ref(),
            model_norm: &|| model.as_ref().unwrap_or(&centre).norm(),
            progress: self.turn().progress,
        };
        let (trained, shares) =
            points.aggregate(rule, around, || Random::new(self.seed, "buckets", self.next_draw()));
        if rule.kind == Rule::CenteredClipping && own.is_none() {
            self.last_changes.insert(place, &trained - &points.centre);
        }
        self.has_acted = true;
        for (shares, members) in shares {
            let sender = |(at, &member): (usize, &usize)| Some((at + 1, (*senders.get(member)?)?));
            let senders = Vec::from_iter(members.iter().enumerate().filter_map(sender));
            self.verdicts.extend((!senders.is_empty()).then_some(Verdict { shares, senders }));
        }
        let operands = Vec::from_iter(terms.iter().map(|it| it.1));
        keeping_private(
            assembled(&terms, facts, &trained, &tensors).descended_from(&operands),
            &terms,
        )
    }
}

/// The first that was not received, if any other was.
fn own_of<'a>(terms: &Terms<'a>) -> Option<&'a Tensor> {
    let tensors = || terms.iter().map(|it| it.1);
    tensors().find(|it| it.sender().is_none()).filter(|_| tensors().any(|it| it.sender().is_some()))
}

#[track_caller]
fn filled(terms: &Terms) -> Vec<(f32, Tensor)> {
    filled_for_mean(terms)
        .unwrap_or_else(|| terms.iter().map(|&(weight, it)| (weight, it.clone())).collect())
}

fn keeping_private(mean: Tensor, terms: &Terms) -> Tensor {
    own_of(terms).map_or_else(|| mean.clone(), |own| mean.with_private_of(own))
}

/// Running statistics become the median of those that are finite, which is as robust as any rule.
fn assembled(terms: &Terms, facts: Facts, trained: &Tensor, all: &[Tensor]) -> Tensor {
    let Some(keys) = facts.kinds.as_ref().map(|kinds| kinds.layout.statistics.clone()) else {
        return trained.job_log().alias(trained, facts);
    };
    let result = Tensor::assemble(terms, facts, true, trained);
    let carries = |it: &&Tensor| {
        !keys.is_empty() && it.kinds().is_some_and(|kinds| kinds.statistics.is_some())
    };
    let others = Vec::from_iter(all.iter().filter(carries).map(|it| it.pick_flat(&keys)));
    let Some(centre) = others.first().map(|it| it.filled_like(1.0)) else { return result };
    result.put_flat(&keys, &Points { centre, others }.median(), result.facts())
}

//! The three kinds of element in a model, and how arithmetic treats each.
//!
//! Only trained elements are computed with. Running statistics become a convex mean of the
//! operands', and frozen elements keep the bits that one operand has.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::facts::{Facts, Role};
use super::statistics::{self, Share, Term};
use super::{Keys, Tensor};
use jobs::Op;

/// Which of a tensor's positions are of which kind.
#[derive(Debug)]
pub(crate) struct Layout {
    pub trained: Keys,
    pub statistics: Keys,
    pub frozen: Keys,
}

impl Layout {
    /// `None` if all `len` elements are trained.
    pub fn new(len: usize, statistics: Keys, frozen: Keys) -> Option<Rc<Self>> {
        let trained = Keys::outside([&statistics, &frozen], len);
        (trained.len() < len).then(|| Rc::new(Self { trained, statistics, frozen }))
    }
}

/// A tensor's layout, and what it holds where nothing is trained.
#[derive(Clone, Debug)]
pub(crate) struct Kinds {
    pub layout: Rc<Layout>,
    /// `None` if it carries none.
    pub statistics: Option<Share>,
    /// `None` if it holds no frozen elements, as an update.
    pub frozen: Option<Frozen>,
}

/// Where a tensor's frozen elements come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Frozen {
    /// From numbers that a device made a model of, so they must be sent.
    Own,
    /// From the start, which every device has.
    Shared,
}

impl Kinds {
    pub fn of_model(layout: Rc<Layout>, frozen: Frozen) -> Self {
        Self { layout, statistics: Some(Share::MODEL), frozen: Some(frozen) }
    }

    pub fn emptied(self) -> Self {
        Self { statistics: None, frozen: None, ..self }
    }

    /// Of the elements at `keys`.
    pub(super) fn picked(&self, keys: &Keys) -> Option<Self> {
        let Layout { statistics, frozen, .. } = &*self.layout;
        let layout = Layout::new(keys.len(), statistics.among(keys), frozen.among(keys))?;
        Some(Self { layout, ..*self })
    }

    /// Of these tensors, end to end.
    pub(super) fn joined(parts: &[&Tensor]) -> Option<Self> {
        let (mut statistics, mut frozen, mut len) = (Vec::new(), Vec::new(), 0);
        let (mut shares, mut sources) = (Vec::new(), Vec::new());
        for part in parts {
            if let Some(Self { layout, statistics: share, frozen: source }) = part.kinds() {
                statistics.extend(layout.statistics.runs().map(|it| it.start + len..it.end + len));
                frozen.extend(layout.frozen.runs().map(|it| it.start + len..it.end + len));
                shares.extend((!layout.statistics.is_empty()).then_some(share));
                sources.extend((!layout.frozen.is_empty()).then_some(source));
            }
            len += part.elements();
        }
        let layout = Layout::new(len, Keys::from_iter(statistics), Keys::from_iter(frozen))?;
        let statistics = shares.into_iter().reduce(|first, other| other.and(first)).flatten();
        Some(Self { layout, statistics, frozen: sources.into_iter().min().flatten() })
    }

    /// How many elements that are not trained must travel with it.
    fn others_sent(&self) -> usize {
        let frozen = self.frozen.filter(|&source| source == Frozen::Own);
        self.statistics.map_or(0, |_| self.layout.statistics.len())
            + frozen.map_or(0, |_| self.layout.frozen.len())
    }
}

/// The operands of a job, each with its coefficient.
pub(crate) type Terms<'a> = [(f32, &'a Tensor)];

/// For the engine's message path, which changes trained elements alone.
#[doc(hidden)]
impl Tensor {
    /// How many of its elements are trained ones.
    #[inline]
    pub fn trained_len(&self) -> usize {
        self.kinds().map_or(self.elements(), |kinds| kinds.layout.trained.len())
    }

    /// Its size in a message, uncompressed.
    #[inline]
    pub fn whole_bits(&self) -> u64 {
        32 * (self.trained_len() + self.kinds().map_or(0, |kinds| kinds.others_sent())) as u64
    }

    /// Its trained elements, end to end.
    pub fn trained(&self) -> Self {
        self.trained_of(self)
    }

    /// Those, as numbers that have nothing to do with weights.
    pub fn plain_trained(&self) -> Self {
        match self.kinds() {
            Some(kinds) => self.pick_flat(&kinds.layout.trained),
            None if self.role() == Role::Plain => self.bare(),
            None => self.job_log().alias(self, Facts::plain(self.elements())),
        }
    }

    /// This tensor with those in their place.
    pub fn with_plain_trained(&self, trained: &Self) -> Self {
        self.with_trained(|facts| self.job_log().alias(trained, facts)).descended_from(&[self])
    }

    /// The elements of a whole `model` that match the trained ones of this slice from `start`.
    pub fn trained_in(&self, model: &Self, start: usize) -> Self {
        if self.elements() == model.elements() {
            return self.trained_of(model);
        }
        let slice = Keys::from_iter(std::iter::once(start..start + self.elements()));
        self.trained_of(&model.pick_flat(&slice))
    }

    fn trained_of(&self, other: &Self) -> Self {
        self.kinds().map_or_else(|| other.bare(), |kinds| other.pick_flat(&kinds.layout.trained))
    }

    /// This tensor with the trained elements that `compute` gives, with the facts that it is given.
    pub fn with_trained(&self, compute: impl FnOnce(Facts) -> Self) -> Self {
        let facts = self.facts();
        let Some(Kinds { layout, .. }) = &facts.kinds else { return compute(facts) };
        let trained = compute(Facts::plain(layout.trained.len()));
        self.put_flat(&layout.trained, &trained, facts.clone())
    }

    /// The same numbers as what `facts` say.
    pub fn copied_as(&self, facts: Facts) -> Self {
        self.job_log().make(Op::Combine(smallvec![1.0]), &[self], 0, facts)
    }
}

impl Tensor {
    /// This model with the running statistics of `other`: for a server that steps along a history of
    /// updates, and wants the latest statistics. A model that has none comes back as it is.
    ///
    /// # Panics
    /// If the lengths differ.
    #[track_caller]
    pub fn with_statistics_of(&self, other: &Self) -> Self {
        Self::alike(&[self, other]);
        let carried = other.kinds().filter(|kinds| kinds.statistics.is_some());
        let Some(Kinds { layout, .. }) = carried.filter(|it| !it.layout.statistics.is_empty())
        else {
            return self.clone();
        };
        let mut facts = self.facts();
        facts.kinds.iter_mut().for_each(|it| it.statistics = it.statistics.or(Some(Share::WHOLE)));
        self.put_flat(&layout.statistics, &other.pick_flat(&layout.statistics), facts)
            .descended_from(&[self])
    }

    /// Lets `compute` make a result of the operands' trained elements, and adds the other kinds.
    /// `is_linear` says whether the coefficients are all that happens to the operands.
    pub(crate) fn by_kind(
        terms: &Terms,
        facts: Facts,
        is_linear: bool,
        compute: impl FnOnce(&[&Self], Facts) -> Self,
    ) -> Self {
        let operands: SmallVec<[&Self; 4]> = terms.iter().map(|&(_, tensor)| tensor).collect();
        let Some(layout) = facts.kinds.as_ref().map(|kinds| Rc::clone(&kinds.layout)) else {
            return compute(&operands, facts).descended_from(&operands);
        };
        let picks: Vec<Self> = operands.iter().map(|it| it.pick_flat(&layout.trained)).collect();
        let trained = compute(&Vec::from_iter(&picks), Facts::plain(layout.trained.len()));
        Self::assemble(terms, facts, is_linear, &trained).descended_from(&operands)
    }

    /// A tensor with these trained elements, and the other kinds from `terms`.
    pub(crate) fn assemble(terms: &Terms, facts: Facts, is_linear: bool, trained: &Self) -> Self {
        let layout = Rc::clone(&facts.kinds.as_ref().expect("it has several kinds").layout);
        let (job_log, is_update) = (trained.job_log(), facts.role == Role::Update);
        let holder = terms.iter().find_map(|&(_, it)| Some((it.kinds()?.frozen?, it)));
        let holder = holder.filter(|_| !is_update);
        let plain = Facts::plain(facts.len as usize);
        let mut rest = match holder {
            Some((_, holder)) => holder.bare(),
            None => job_log.fill(plain.clone(), 0.0),
        };
        let mean = statistics_mean(terms, is_update).filter(|_| !layout.statistics.is_empty());
        if let Some((parts, _)) = &mean
            && !matches!(parts[..], [(_, only)] if only.id() == rest.id())
        {
            let (weights, picks): (SmallVec<_>, Vec<_>) =
                parts.iter().map(|&(share, it)| (share, it.pick_flat(&layout.statistics))).unzip();
            let mean = match &picks[..] {
                [only] => only.clone(),
                _ => {
                    job_log.make(Op::Combine(weights), &Vec::from_iter(&picks), 0, picks[0].facts())
                }
            };
            rest = rest.put_flat(&layout.statistics, &mean, plain);
        }
        let is_whole = |share: Share| share.is_whole || is_update && !is_linear;
        let statistics = mean.map(|(_, share)| Share { is_whole: is_whole(share), ..share });
        let frozen = holder.map(|(source, _)| source);
        let kinds = Some(Kinds { layout: Rc::clone(&layout), statistics, frozen });
        rest.put_flat(&layout.trained, trained, Facts { kinds, ..facts })
    }

    /// The kinds of Σ coefficient × term if summing all elements alike is right for each of them.
    pub(super) fn kinds_of_flat_sum(terms: &Terms, facts: &Facts) -> Option<Kinds> {
        let kinds = facts.kinds.clone().filter(|kinds| kinds.layout.frozen.is_empty())?;
        let (parts, share) = statistics_mean(terms, facts.role == Role::Update)?;
        let agrees = |(part, term): (&(f32, _), &(f32, _))| (part.0 - term.0).abs() < 1e-6;
        (parts.len() == terms.len() && parts.iter().zip(terms).all(agrees))
            .then_some(Kinds { statistics: Some(share), ..kinds })
    }
}

/// The operands whose statistics count, each with its weight, and the result's share.
fn statistics_mean<'a>(
    terms: &Terms<'a>,
    gives_update: bool,
) -> Option<(Vec<(f32, &'a Tensor)>, Share)> {
    let carrier = |&(coefficient, tensor): &(f32, &'a Tensor)| {
        let own = tensor.kinds()?.statistics?;
        let share = Share { weight: coefficient * own.weight, ..own };
        let is_update = tensor.role() == Role::Update;
        Some((Term { share, is_update, age_steps: tensor.age_steps() }, tensor))
    };
    let (carriers, tensors): (Vec<_>, Vec<_>) = terms.iter().filter_map(carrier).unzip();
    let (weights, share) = statistics::mean_of(&carriers, gives_update)?;
    Some((weights.into_iter().zip(tensors).filter(|&(weight, _)| weight > 0.0).collect(), share))
}

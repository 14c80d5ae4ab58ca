//! Some of a tensor's elements.

use std::ops::Range;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::facts::Facts;
use super::kinds::Kinds;
use super::{Scalar, Tensor};
use crate::engine::payload::serialize_handle;
use jobs::Op;

/// A set of positions in a tensor, collected from ranges in any order.
///
/// In a message, a lone position costs 32 bits and a run of them 64.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Keys(Arc<[Range<u32>]>);

impl Keys {
    /// How many positions there are.
    pub fn len(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The runs of consecutive positions, ascending.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|run| run.start as usize..run.end as usize)
    }

    /// Those that lie in `slice`, counted from its start.
    pub fn within(&self, slice: Range<usize>) -> Self {
        let moved = |at: usize| at.min(slice.end).saturating_sub(slice.start);
        self.runs().map(|run| moved(run.start)..moved(run.end)).collect()
    }

    /// The positions below `len` that are in neither set.
    pub(crate) fn outside(sets: [&Self; 2], len: usize) -> Self {
        let both: Self = sets.into_iter().flat_map(Self::runs).collect();
        let starts = std::iter::once(0).chain(both.runs().map(|run| run.end));
        let ends = both.runs().map(|run| run.start).chain([len]);
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }

    /// Those that are among `keys`, counted as in a tensor of the elements at `keys` alone.
    pub(crate) fn among(&self, keys: &Self) -> Self {
        let (mut places, mut before) = (Vec::new(), 0);
        for run in keys.runs() {
            let first = self.0.partition_point(|own| own.end as usize <= run.start);
            let moved = |at: u32| before + (at as usize).clamp(run.start, run.end) - run.start;
            let touching = self.0[first..].iter().take_while(|own| (own.start as usize) < run.end);
            places.extend(touching.map(|own| moved(own.start)..moved(own.end)));
            before += run.len();
        }
        places.into_iter().collect()
    }

    #[track_caller]
    fn assert_fit(&self, tensor: &Tensor) {
        let (end, len) = (self.0.last().map_or(0, |run| run.end), tensor.elements());
        assert!(end as usize <= len, "a tensor of {len} elements has none at position {}", end - 1);
    }
}

impl FromIterator<Range<usize>> for Keys {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ranges: I) -> Self {
        let narrow = |at| u32::try_from(at).expect("no tensor has that many elements");
        let ranges = ranges.into_iter().filter(|range| !range.is_empty());
        let mut runs: Vec<_> = ranges.map(|range| narrow(range.start)..narrow(range.end)).collect();
        runs.sort_unstable_by_key(|run| run.start);
        runs.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            if touches {
                earlier.end = earlier.end.max(later.end);
            }
            touches
        });
        Self(runs.into())
    }
}

impl Serialize for Keys {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bits = || self.0.iter().map(|run| 32 * run.len().min(2) as u64).sum();
        serialize_handle(serializer, format_args!("{} keys", self.len()), None, bits)
    }
}

/// Cutting and joining. None of these takes simulated time.
impl Tensor {
    /// The elements in `range`.
    ///
    /// # Panics
    /// If it goes beyond the tensor.
    #[track_caller]
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end, "the range {range:?} ends before it starts");
        if range == (0..self.elements()) {
            return self.clone();
        }
        let start = self.facts().start.map(|start| start + range.start as u32);
        self.picked(&Keys::from_iter([range]), start)
    }

    /// The element at `position`.
    #[track_caller]
    pub fn element(&self, position: usize) -> Scalar {
        let keys = Keys::from_iter(std::iter::once(position..position + 1));
        keys.assert_fit(self);
        Scalar(self.pick_flat(&keys))
    }

    /// The elements at `keys`, end to end.
    ///
    /// # Panics
    /// If a key is beyond the tensor.
    #[track_caller]
    pub fn pick(&self, keys: &Keys) -> Self {
        self.picked(keys, None)
    }

    /// This tensor with `values` at `keys`: the reverse of [`Tensor::pick`]. A model keeps its frozen
    /// elements, and takes running statistics only from what was picked from a model or an update.
    ///
    /// # Panics
    /// If a key is beyond the tensor, or there is not one value for each.
    #[track_caller]
    pub fn put(&self, keys: &Keys, values: &Self) -> Self {
        keys.assert_fit(self);
        let (wanted, given) = (keys.len(), values.elements());
        assert!(wanted == given, "cannot put {given} values at {wanted} keys");
        let mut facts = Facts { age: self.facts().age.older(values.facts().age), ..self.facts() };
        let mut values = values.bare();
        if let Some(Kinds { layout, statistics, frozen: source }) = &mut facts.kinds {
            let offered = values.kinds().and_then(|kinds| kinds.statistics);
            let (frozen, replaced) = (layout.frozen.among(keys), layout.statistics.among(keys));
            let frozen = frozen.runs().filter(|_| source.is_some());
            let kept = replaced.runs().filter(|_| statistics.is_some() && offered.is_none());
            let kept: Keys = frozen.chain(kept).collect();
            if !kept.is_empty() {
                let own = self.pick_flat(keys).pick_flat(&kept);
                values = values.put_flat(&kept, &own, Facts::plain(given));
            }
            *statistics =
                statistics.or(offered.filter(|_| replaced.len() == layout.statistics.len()));
        }
        self.put_flat(keys, &values, facts).descended_from(&[self])
    }

    /// These tensors, end to end.
    ///
    /// # Panics
    /// If there are none.
    #[track_caller]
    pub fn join<'a>(tensors: impl IntoIterator<Item = &'a Self>) -> Self {
        let tensors: Vec<&Self> = tensors.into_iter().collect();
        let first = *tensors.first().expect("a join needs at least one tensor");
        if tensors.len() == 1 {
            return first.clone();
        }
        let Facts { mut age, mut role, mut start, .. } = first.facts();
        let mut len = 0;
        for other in tensors.iter().map(|tensor| tensor.facts()) {
            let follows = |start: &u32| other.start.map(u64::from) == Some(u64::from(*start) + len);
            (role, start) = (role.or(other.role), start.filter(follows));
            (age, len) = (age.older(other.age), len + u64::from(other.len));
        }
        let kinds = Kinds::joined(&tensors);
        let facts = Facts { age, role, start, kinds, ..Facts::plain(len as usize) };
        first.job_log().make(Op::Join, &tensors, 0, facts).joined_from(&tensors)
    }

    #[track_caller]
    fn picked(&self, keys: &Keys, start: Option<u32>) -> Self {
        keys.assert_fit(self);
        let Facts { age, role, kinds, .. } = self.facts();
        let kinds = kinds.and_then(|kinds| kinds.picked(keys));
        let facts = Facts { age, role, start, kinds, ..Facts::plain(keys.len()) };
        let picked = self.job_log().make(Op::Pick(Arc::clone(&keys.0)), &[self], 0, facts);
        picked.descended_from(&[self]).part_of(self, Some(keys))
    }

    /// The elements at `keys` as plain numbers.
    pub(crate) fn pick_flat(&self, keys: &Keys) -> Self {
        self.job_log().make(Op::Pick(Arc::clone(&keys.0)), &[self], 0, Facts::plain(keys.len()))
    }

    /// [`Tensor::put`] with no regard to kinds.
    pub(crate) fn put_flat(&self, keys: &Keys, values: &Self, facts: Facts) -> Self {
        self.job_log().make(Op::Put(Arc::clone(&keys.0)), &[self, values], 0, facts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Payload;

    #[test]
    fn ranges_in_any_order_become_ascending_runs() {
        let keys = Keys::from_iter([7..8, 2..4, 5..5, 0..3, 4..5]);
        assert_eq!(keys.runs().collect::<Vec<_>>(), [0..5, 7..8]);
        assert_eq!((keys.len(), Payload::of(&keys).bits), (6, 96));
        assert_eq!(keys.within(3..8).runs().collect::<Vec<_>>(), [0..2, 4..5]);
        assert!(keys.within(5..7).is_empty());
    }

    #[test]
    fn keys_have_a_complement_and_places_among_others() {
        let keys = Keys::from_iter([0..5, 7..8]);
        assert_eq!(Keys::outside([&keys, &keys.within(0..2)], 10), Keys::from_iter([5..7, 8..10]));
        // The others are 3, 4, 5, 7 and 8.
        assert_eq!(keys.among(&Keys::from_iter([3..6, 7..9])), Keys::from_iter([0..2, 3..4]));
    }
}

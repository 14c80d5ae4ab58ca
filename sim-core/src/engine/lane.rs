//! A priority queue for events that mostly come in the order of their times.

use std::cmp::{Ordering, Reverse};
use std::collections::{BinaryHeap, VecDeque};

/// Ordered by its fields in turn. No two entries of a lane have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub nanos: u64,
    pub turn: u64,
    pub tie: u64,
}

pub(super) struct Entry<T> {
    pub key: Key,
    pub item: T,
}

/// Events of one kind mostly have one delay. Those only queue up, and each instant's are sorted at once,
/// which costs a fraction of a heap. The heap takes the others.
pub(super) struct Lane<T> {
    /// By time.
    queue: VecDeque<Entry<T>>,
    /// How many at its front are of one instant, and sorted.
    sorted: usize,
    heap: BinaryHeap<Reverse<Entry<T>>>,
}

impl<T> Default for Lane<T> {
    fn default() -> Self {
        Self { queue: VecDeque::new(), sorted: 0, heap: BinaryHeap::new() }
    }
}

impl<T> Lane<T> {
    pub fn len(&self) -> usize {
        self.queue.len() + self.heap.len()
    }

    #[inline]
    pub fn push(&mut self, entry: Entry<T>) {
        let is_in_order =
            self.queue.back().is_none_or(|last| match entry.key.nanos.cmp(&last.key.nanos) {
                Ordering::Equal => self.sorted < self.queue.len(),
                later => later.is_gt(),
            });
        if is_in_order { self.queue.push_back(entry) } else { self.heap.push(Reverse(entry)) }
    }

    /// The first entry's time, which takes no sorting.
    pub fn first_nanos(&self) -> Option<u64> {
        let fronts = [self.queue.front(), self.heap.peek().map(|it| &it.0)];
        fronts.into_iter().flatten().map(|entry| entry.key.nanos).min()
    }

    pub fn peek(&mut self) -> Option<&Entry<T>> {
        if self.is_queue_first() { self.queue.front() } else { self.heap.peek().map(|it| &it.0) }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Entry<T>> {
        if !self.is_queue_first() {
            return self.heap.pop().map(|it| it.0);
        }
        self.sorted -= 1;
        self.queue.pop_front()
    }

    /// Entries of the current instant that have yet to leave, in order.
    pub fn rest_of_instant(&self) -> impl ExactSizeIterator<Item = &T> {
        self.queue.range(..self.sorted).map(|entry| &entry.item)
    }

    pub fn retain(&mut self, keep: impl Fn(&Entry<T>) -> bool) {
        self.queue.retain(&keep);
        self.heap.retain(|it| keep(&it.0));
        self.sorted = 0;
    }

    fn is_queue_first(&mut self) -> bool {
        let Some(nanos) = self.queue.front().map(|entry| entry.key.nanos) else { return false };
        let rival = self.heap.peek().map(|it| it.0.key);
        if rival.is_some_and(|rival| rival.nanos < nanos) {
            return false;
        }
        if self.sorted == 0 {
            self.sorted = self.queue.iter().take_while(|entry| entry.key.nanos == nanos).count();
            if self.sorted > self.queue.as_slices().0.len() {
                self.queue.make_contiguous();
            }
            self.queue.as_mut_slices().0[..self.sorted].sort_unstable();
        }
        rival.is_none_or(|rival| self.queue[0].key < rival)
    }
}

impl<T> Ord for Entry<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl<T> PartialOrd for Entry<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Entry<T> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<T> Eq for Entry<T> {}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use keyed_random::Random;

    use super::*;

    #[test]
    fn entries_leave_in_the_order_of_a_sorted_set() {
        for seed in 0..200 {
            let mut random = Random::shared(seed, "lane");
            let (mut lane, mut set, mut now) = (Lane::default(), BTreeSet::new(), 0);
            for tie in 0..1000 {
                match random.below(100) {
                    0 => {
                        lane.retain(|entry| !entry.key.tie.is_multiple_of(3));
                        set.retain(|key: &Key| !key.tie.is_multiple_of(3));
                    }
                    1..52 => {
                        let delay = if random.below(4) == 0 { random.below(4) } else { 2 };
                        let key =
                            Key { nanos: now + delay as u64, turn: random.below(5) as u64, tie };
                        lane.push(Entry { key, item: () });
                        set.insert(key);
                    }
                    52..60 => assert_eq!(lane.peek().map(|it| it.key), set.first().copied()),
                    _ => {
                        now = set.first().map_or(now, |key| key.nanos);
                        assert_eq!(lane.pop().map(|it| it.key), set.pop_first());
                    }
                }
                let first = set.first().map(|key| key.nanos);
                assert_eq!((lane.first_nanos(), lane.len()), (first, set.len()));
            }
        }
    }
}

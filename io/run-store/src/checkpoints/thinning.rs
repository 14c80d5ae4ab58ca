//! Which checkpoints go when they outgrow their budget.

use std::sync::Arc;

/// A stored checkpoint.
pub(crate) struct StoredCheckpoint {
    pub number: u32,
    pub jobs: u64,
    pub bytes: u64,
    /// Shared with whoever may still read it.
    pub pins: Arc<()>,
}

pub(crate) struct Thinning {
    pub budget_bytes: u64,
    /// Oldest first.
    pub kept: Vec<StoredCheckpoint>,
}

impl Thinning {
    /// Takes out checkpoints until the rest fit, and returns their numbers. The newest always stays.
    ///
    /// The longest gap bounds the work of a rebuild, so the one that leaves the shortest gap goes
    /// first. The second newest goes last, since a resume falls back on it.
    pub fn thin(&mut self) -> Vec<u32> {
        let mut gone = Vec::new();
        while self.kept.iter().map(|kept| kept.bytes).sum::<u64>() > self.budget_bytes {
            let newest = self.kept.len() - 1;
            let gap = |place: usize| {
                self.kept[place + 1].jobs - place.checked_sub(1).map_or(0, |at| self.kept[at].jobs)
            };
            let free = (0..newest).filter(|&place| Arc::strong_count(&self.kept[place].pins) == 1);
            let Some(place) = free.min_by_key(|&place| (place + 1 == newest, gap(place))) else {
                break;
            };
            gone.push(self.kept.remove(place).number);
        }
        gone
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn thinning(jobs: &[u64], budget_bytes: u64) -> Thinning {
        let kept =
            |(number, &jobs)| StoredCheckpoint { number, jobs, bytes: 10, pins: Arc::default() };
        Thinning { budget_bytes, kept: (0..).zip(jobs).map(kept).collect() }
    }

    #[test]
    fn the_checkpoint_that_leaves_the_shortest_gap_goes_first() {
        // Without 0, 1 or 2 the gap is 50, 20 or 40 jobs; then without 0 or 2 it is 60 or 50.
        assert_eq!(thinning(&[40, 50, 60, 90, 91], 30).thin(), [1, 2]);
    }

    #[test]
    fn the_newest_and_a_pinned_one_stay_whatever_the_budget() {
        let mut thinning = thinning(&[10, 20, 30, 40], 0);
        let _pin = Arc::clone(&thinning.kept[1].pins);
        assert_eq!(thinning.thin(), [0, 2]);
    }
}

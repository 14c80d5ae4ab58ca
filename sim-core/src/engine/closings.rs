//! The order in which encounters close.

use device_api::Time;
use encounter_traces::Encounter;

/// The trace gives it beforehand, which spares a heap of all that are open.
pub(super) struct Closings<'a> {
    rows: &'a [Encounter],
    /// Indexes, by end and then by index.
    order: std::vec::IntoIter<u32>,
}

impl<'a> Closings<'a> {
    pub fn new(rows: &'a [Encounter]) -> Self {
        let mut order = Vec::from_iter(0..rows.len() as u32);
        order.sort_by_cached_key(|&index| rows[index as usize].end_nanos);
        Self { rows, order: order.into_iter() }
    }

    /// When the next one closes, if it is among the first `opened`. If it is not, it opens before any closes.
    pub fn next_time(&self, opened: u32) -> Option<Time> {
        let index = *self.to_come().first().filter(|&&index| index < opened)?;
        Some(Time::from_nanos(self.rows[index as usize].end_nanos))
    }

    /// Takes what [`Closings::next_time`] has just announced.
    pub fn pop(&mut self) -> u32 {
        self.order.next().expect("a closing was announced")
    }

    pub fn to_come(&self) -> &[u32] {
        self.order.as_slice()
    }
}

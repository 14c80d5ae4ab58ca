//! An encounter's own rate and latency.

use foldhash::HashMap;

/// What a trace says of one encounter's link. The scenario's `network` has whatever is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link {
    /// From the encounter's `a` to its `b`, and back.
    pub bits_per_second: [Option<f64>; 2],
    /// Either way.
    pub latency_seconds: Option<f64>,
}

impl Link {
    /// As it is seen from the other end.
    #[must_use]
    pub fn reversed(mut self) -> Self {
        self.bits_per_second.reverse();
        self
    }
}

/// Numbers the distinct links from 1, so that equal rows stay equal.
#[derive(Default)]
pub(crate) struct Links {
    pub all: Vec<Link>,
    numbers: HashMap<[Option<u64>; 3], u32>,
}

impl Links {
    pub fn number(&mut self, link: Link) -> u32 {
        let Link { bits_per_second: [there, back], latency_seconds } = link;
        if link == Link::default() {
            return 0;
        }
        *self
            .numbers
            .entry([there, back, latency_seconds].map(|it| it.map(f64::to_bits)))
            .or_insert_with(|| {
                self.all.push(link);
                self.all.len() as u32
            })
    }

    pub fn reversed(&mut self, number: u32) -> u32 {
        number.checked_sub(1).map_or(0, |place| self.number(self.all[place as usize].reversed()))
    }
}

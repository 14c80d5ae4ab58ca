//! A checked list of encounters.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::labels::Labels;
use crate::limits::DEVICES_MAX;
use crate::{Link, MapPosition, TraceError};

pub(crate) const SECOND_NANOS: u64 = 1_000_000_000;

/// A link between two devices, from a start to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Encounter {
    /// One device. In a trace that was read or generated, the one with the lower number.
    pub a: u32,
    /// The other device.
    pub b: u32,
    /// When the link opens, counted from the trace's first start.
    pub start_nanos: u64,
    /// When it closes: not before it opens, and below `i64::MAX`.
    pub end_nanos: u64,
    /// Which of its trace's [links](Trace::link) it has; 0 for none.
    pub link: u32,
}

impl Encounter {
    /// How long the link is open.
    pub fn duration_nanos(self) -> u64 {
        self.end_nanos - self.start_nanos
    }

    pub(crate) fn between(one: u32, other: u32, start_nanos: u64, end_nanos: u64) -> Self {
        Self { a: one.min(other), b: one.max(other), start_nanos, end_nanos, link: 0 }
    }

    pub(crate) fn pair(self) -> u64 {
        u64::from(self.a) << 32 | u64::from(self.b)
    }

    /// Sorts by start, then `a`, then `b`, then end.
    pub(crate) fn time_order(&self) -> (u128, u64) {
        (u128::from(self.start_nanos) << 64 | u128::from(self.pair()), self.end_nanos)
    }

    /// Sorts by `a`, then `b`, then start, then end.
    pub(crate) fn pair_order(&self) -> (u128, u64) {
        (u128::from(self.pair()) << 64 | u128::from(self.start_nanos), self.end_nanos)
    }
}

/// Devices, numbered from 0, and their encounters.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub(crate) labels: Labels,
    pub(crate) encounters: Vec<Encounter>,
    pub(crate) links: Vec<Link>,
    pub(crate) positions: Vec<MapPosition>,
}

impl Trace {
    pub(crate) fn of(labels: Labels, encounters: Vec<Encounter>) -> Self {
        Self { labels, encounters, links: Vec::new(), positions: Vec::new() }
    }

    /// A trace of devices `0..devices`, each labelled by its number.
    ///
    /// Times are kept as given. Encounters are sorted by start, and equal starts keep their order.
    pub fn new(devices: usize, mut encounters: Vec<Encounter>) -> Result<Self, TraceError> {
        if devices > DEVICES_MAX {
            return Err(TraceError::in_key("devices", format!("must be at most {DEVICES_MAX}")));
        }
        for (position, encounter) in encounters.iter().enumerate() {
            let Encounter { a, b, start_nanos, end_nanos, link } = *encounter;
            let problem = if a.max(b) as usize >= devices {
                format!("names device {}, but there are {devices}, numbered from 0", a.max(b))
            } else if a == b {
                format!("links device {a} to itself")
            } else if link > 0 {
                "names a link of another trace".to_owned()
            } else if end_nanos < start_nanos {
                "ends before it starts".to_owned()
            } else if end_nanos >= i64::MAX as u64 {
                "ends after 292 years, which is the end of simulated time".to_owned()
            } else {
                continue;
            };
            return Err(TraceError::Encounter { position, problem });
        }
        encounters.sort_by_key(|encounter| encounter.start_nanos);
        Ok(Self::of(Labels::Numbers(devices), encounters))
    }

    /// As an encounter CSV of these rows would give: two labels, a start and a duration in seconds.
    /// Unlike there, time counts from zero, and equal starts keep their order.
    pub fn of_rows(rows: &[(String, String, f64, f64)]) -> Result<Self, TraceError> {
        let distinct: BTreeSet<&str> = rows.iter().flat_map(|(a, b, ..)| [&**a, &**b]).collect();
        let (labels, _) = Labels::sort(distinct.into_iter().map(Box::from).collect());
        let mut encounters = Vec::with_capacity(rows.len());
        for (position, (a, b, start, duration)) in rows.iter().enumerate() {
            let problem = if a == b {
                format!("links {a:?} to itself; name two devices")
            } else if !(*start >= 0.0 && *duration >= 0.0) {
                "needs a start and a duration of 0 or more".to_owned()
            } else {
                let [a, b] = [a, b].map(|label| labels.find(label).expect("every label is listed"));
                let start_nanos = to_nanos(*start);
                let end_nanos = start_nanos.saturating_add(to_nanos(*duration));
                encounters.push(Encounter::between(a, b, start_nanos, end_nanos));
                continue;
            };
            return Err(TraceError::Encounter { position, problem });
        }
        let checked = Self::new(labels.count(), encounters)?;
        Ok(Self { labels, ..checked })
    }

    /// Devices with these distinct labels, which meet nobody.
    pub fn of_devices(labels: Vec<String>) -> Self {
        Self::of(Labels::sort(labels.into_iter().map(Box::from).collect()).0, Vec::new())
    }

    /// The encounters in start order. An encounter's position is its index.
    ///
    /// Equal starts go by the file's `index` if it has one, and else by `a`, then `b`, then end.
    pub fn encounters(&self) -> &[Encounter] {
        &self.encounters
    }

    /// The rate and the latency of one of its encounters.
    pub fn link(&self, encounter: &Encounter) -> Link {
        encounter.link.checked_sub(1).map_or_else(Link::default, |place| self.links[place as usize])
    }

    /// Where devices were at evenly spaced moments, by time. Only moving devices give any.
    pub fn positions(&self) -> &[MapPosition] {
        &self.positions
    }

    /// How many devices there are, counting those that meet nobody.
    pub fn devices(&self) -> usize {
        self.labels.count()
    }

    /// What the file calls a device. Devices are numbered in the natural order of their labels.
    ///
    /// # Panics
    /// If there is no such device.
    pub fn label(&self, device: u32) -> Cow<'_, str> {
        self.labels.get(device)
    }

    /// The device with this label.
    pub fn device(&self, label: &str) -> Option<u32> {
        self.labels.find(label)
    }

    /// When the last link closes; 0 in an empty trace.
    pub fn end_nanos(&self) -> u64 {
        self.encounters.iter().map(|encounter| encounter.end_nanos).max().unwrap_or(0)
    }
}

pub(crate) fn to_nanos(seconds: f64) -> u64 {
    (seconds * SECOND_NANOS as f64).round() as u64
}

pub(crate) fn to_seconds(nanos: u64) -> f64 {
    nanos as f64 / SECOND_NANOS as f64
}

//! Turns positions that hold until the next into encounters.

use foldhash::HashMap;

use super::grid::{Cell, Grid};
use super::space::{Point, difference, dot};
use crate::limits::{ENCOUNTERS_MAX, LINKS_MAX};
use crate::{Encounter, TraceError};

/// Follows devices as they move. A pair is in contact from the first time that it is seen within
/// range to the first time that it is seen out of it.
///
/// A step costs in proportion to the devices that moved and their neighbours.
pub(crate) struct Proximity {
    range_meters: f64,
    positions: Vec<Option<Point>>,
    grid: Grid,
    moved: Vec<u32>,
    /// Each device's peers in range, ascending, and since when.
    open: Vec<Vec<(u32, u64)>>,
    open_pairs: usize,
    closed: Vec<Encounter>,
}

impl Proximity {
    /// What a device takes here before it has any contact.
    pub const DEVICE_BYTES: usize = 72;

    pub fn new(devices: usize, range_meters: f64, is_flat: bool) -> Self {
        Self {
            range_meters,
            positions: vec![None; devices],
            grid: Grid::new(range_meters, is_flat),
            moved: Vec::new(),
            open: vec![Vec::new(); devices],
            open_pairs: 0,
            closed: Vec::new(),
        }
    }

    /// Moves a device, or takes it away. Its contacts change at the next [`Proximity::update_contacts`].
    pub fn place(&mut self, device: u32, point: Option<Point>) {
        let before = std::mem::replace(&mut self.positions[device as usize], point);
        if before != point {
            self.moved.push(device);
            self.grid.shift(device, before, point);
        }
    }

    /// Opens and closes the contacts of the devices that moved.
    pub fn update_contacts(&mut self, now_nanos: u64) -> Result<(), TraceError> {
        self.check_crowds()?;
        let (mut near, mut gone) = (Vec::new(), Vec::new());
        while let Some(device) = self.moved.pop() {
            self.find_near(device, &mut near);
            let peers = self.open[device as usize].iter();
            gone.clear();
            gone.extend(peers.filter(|(peer, _)| near.binary_search(peer).is_err()));
            memory_limit::reserve(&mut self.closed, gone.len()).map_err(|shortage| {
                let complaint = format!("gives encounters that need {shortage}. Shorten the range");
                TraceError::in_key("range_meters", complaint)
            })?;
            for &(peer, since_nanos) in &gone {
                self.open[device as usize].retain(|&(other, _)| other != peer);
                self.open[peer as usize].retain(|&(other, _)| other != device);
                self.open_pairs -= 1;
                self.closed.push(Encounter::between(device, peer, since_nanos, now_nanos));
            }
            for &peer in &near {
                if self.open_one_way(device, peer, now_nanos) {
                    self.open_one_way(peer, device, now_nanos);
                    self.open_pairs += 1;
                }
            }
            if self.open_pairs > LINKS_MAX || self.open_pairs + self.closed.len() > ENCOUNTERS_MAX {
                return Err(too_many());
            }
        }
        Ok(())
    }

    /// How many encounters have ended.
    pub fn closed(&self) -> usize {
        self.closed.len()
    }

    /// Refuses crowds with too many pairs before they are listed one by one.
    fn check_crowds(&self) -> Result<(), TraceError> {
        const CROWD: usize = 1000;
        if self.moved.len() < CROWD.max(self.grid.cells.len() / 4) {
            return Ok(());
        }
        // All devices in a cube of four sevenths of the range are in contact.
        let mut squares = HashMap::<Cell, usize>::default();
        let crowded = self.grid.cells.values().filter(|members| members.len() >= CROWD).flatten();
        for point in crowded.filter_map(|&device| self.positions[device as usize]) {
            *squares.entry(self.grid.cell(point.map(|meters| 3.5 * meters))).or_default() += 1;
        }
        let pairs: usize = squares.values().map(|count| count * (count - 1) / 2).sum();
        if pairs > LINKS_MAX {
            return Err(too_many());
        }
        let (new, bytes_each) =
            (pairs.saturating_sub(self.open_pairs), 2 * size_of::<(u32, u64)>());
        TraceError::check_memory("range_meters", new, "more contacts at once", bytes_each)
    }

    /// Closes the contacts that are still open, and gives all of them in time order.
    pub fn finish(mut self, end_nanos: u64) -> Vec<Encounter> {
        for (device, peers) in (0..).zip(&self.open) {
            let later = peers.iter().filter(|&&(peer, _)| peer > device);
            let close = |&(peer, since)| Encounter::between(device, peer, since, end_nanos);
            self.closed.extend(later.map(close));
        }
        self.closed.sort_unstable_by_key(Encounter::time_order);
        self.closed
    }

    fn open_one_way(&mut self, device: u32, peer: u32, now_nanos: u64) -> bool {
        let peers = &mut self.open[device as usize];
        let place = peers.binary_search_by_key(&peer, |&(other, _)| other).err();
        place.inspect(|&place| peers.insert(place, (peer, now_nanos))).is_some()
    }

    fn find_near(&self, device: u32, near: &mut Vec<u32>) {
        near.clear();
        let Some(point) = self.positions[device as usize] else { return };
        let in_range = |other: Point| {
            let apart = difference(point, other);
            dot(apart, apart) <= self.range_meters * self.range_meters
        };
        self.grid.for_each_near(point, |peer| {
            if peer != device && self.positions[peer as usize].is_some_and(in_range) {
                near.push(peer);
            }
        });
        near.sort_unstable();
    }
}

pub(super) fn too_many() -> TraceError {
    let complaint = format!(
        "gives more than {LINKS_MAX} contacts at once or {ENCOUNTERS_MAX} in all. Shorten the range"
    );
    TraceError::in_key("range_meters", complaint)
}

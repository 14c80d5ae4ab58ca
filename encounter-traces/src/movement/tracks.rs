//! Where a file says that its devices are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Movement, Point, Proximity, Space, WithFixed, WithMovement, crossings};
use crate::labels::Labels;
use crate::{Encounter, Trace, TraceError, TraceSettings};

#[derive(Clone, Copy)]
pub(crate) struct Fix {
    pub nanos: u64,
    pub point: Point,
}

/// A time for which one device is there without a break.
pub(crate) struct Visit {
    pub device: u32,
    /// At least one, in order. Two of one time are a jump.
    pub fixes: Vec<Fix>,
    /// It stays at the last fix until then.
    pub until_nanos: u64,
}

pub(crate) struct Tracks {
    /// By device, and then by time.
    pub visits: Vec<Visit>,
    pub space: Space,
    /// Whether a device moves evenly from one fix to the next, or stays until then.
    pub interpolates: bool,
    pub end_nanos: u64,
}

impl Tracks {
    pub fn into_trace(
        mut self,
        mut labels: Labels,
        range_meters: f64,
        settings: &TraceSettings,
    ) -> Result<WithMovement, TraceError> {
        if let Some(WithFixed { labels: all, moving, fixed }) =
            WithFixed::new(&labels, self.space, settings)?
        {
            labels = all;
            self.visits.iter_mut().for_each(|visit| visit.device = moving[visit.device as usize]);
            self.visits.extend(fixed.into_iter().map(|(device, point)| Visit {
                device,
                fixes: vec![Fix { nanos: 0, point }],
                until_nanos: self.end_nanos,
            }));
            self.visits.sort_by_key(|visit| visit.device);
        }
        let range_meters = self.space.chord(range_meters);
        let encounters = match self.interpolates {
            true => crossings::find(&self, range_meters)?,
            false => self.compare_at_fixes(labels.count(), range_meters)?,
        };
        Ok((Trace::of(labels, encounters), Some(Box::new(self))))
    }

    pub(super) fn is_flat(&self) -> bool {
        self.visits.iter().flat_map(|visit| &visit.fixes).all(|fix| fix.point[2] == 0.0)
    }

    fn compare_at_fixes(
        &self,
        devices: usize,
        range_meters: f64,
    ) -> Result<Vec<Encounter>, TraceError> {
        let mut proximity = Proximity::new(devices, range_meters, self.is_flat());
        // Each visit's next fix and its time. After the last comes its end.
        let firsts = self
            .visits
            .iter()
            .enumerate()
            .map(|(number, visit)| Reverse((visit.fixes[0].nanos, number, 0)));
        let mut due = BinaryHeap::from_iter(firsts);
        while let Some(Reverse((now, number, place))) = due.pop() {
            let Visit { device, fixes, until_nanos } = &self.visits[number];
            proximity.place(*device, fixes.get(place).map(|fix| fix.point));
            let next = fixes.get(place + 1).map_or(*until_nanos, |fix| fix.nanos);
            if next > now {
                due.push(Reverse((next, number, place + 1)));
            }
            if due.peek().is_none_or(|Reverse((next, ..))| *next > now) {
                proximity.update_contacts(now)?;
            }
        }
        Ok(proximity.finish(self.end_nanos))
    }

    /// The point at a time between two fixes of different times.
    pub(super) fn between(&self, from: Fix, to: Fix, nanos: u64) -> Point {
        let share = (nanos - from.nanos) as f64 / (to.nanos - from.nanos) as f64;
        self.space.along(from.point, to.point, share)
    }
}

impl Movement for Tracks {
    fn space(&self) -> Space {
        self.space
    }

    fn follow(&self, device: u32) -> Box<dyn FnMut(u64) -> Option<Point> + '_> {
        let [first, end] =
            [device, device + 1].map(|it| self.visits.partition_point(|visit| visit.device < it));
        let visits = &self.visits[first..end];
        Box::new(move |nanos| {
            let visit = visits.get(visits.partition_point(|visit| visit.until_nanos < nanos))?;
            let place = visit.fixes.partition_point(|fix| fix.nanos <= nanos);
            let from = visit.fixes[place.checked_sub(1)?];
            let to = visit.fixes.get(place).filter(|_| self.interpolates);
            Some(to.map_or(from.point, |&to| self.between(from, to, nanos)))
        })
    }
}

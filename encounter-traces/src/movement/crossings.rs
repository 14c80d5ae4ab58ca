//! Works out when devices that move evenly between their fixes come into range and leave it.
//!
//! Each way is cut into short straight pieces. When one begins, it is compared with the pieces that
//! are under way nearby, so any two that overlap in time are compared once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::grid::Grid;
use super::proximity::too_many;
use super::space::{difference, dot};
use super::{Fix, Point, Space, Tracks, Visit};
use crate::limits::{ENCOUNTERS_MAX, LINKS_MAX, POSITIONS_MAX};
use crate::{Encounter, TraceError};

/// Keeps rounding from breaking the contact of two that go side by side at just the range.
const RANGE_SQUARED_SLACK: f64 = 1.0 + 1e-9;
/// Crossings are rounded to this, which hides the slack.
const GRAIN_NANOS: u64 = 1000;

#[derive(Clone, Copy)]
struct Piece {
    from: Fix,
    to: Fix,
}

impl Piece {
    fn at(&self, nanos: u64) -> Point {
        let share =
            (nanos - self.from.nanos) as f64 / (self.to.nanos - self.from.nanos).max(1) as f64;
        Space::Straight.along(self.from.point, self.to.point, share)
    }

    fn middle(&self) -> Point {
        Space::Straight.along(self.from.point, self.to.point, 0.5)
    }

    /// When it is in range of one that began no later.
    fn meets(&self, other: &Self, range_squared: f64) -> Option<[u64; 2]> {
        let (start, end) = (self.from.nanos, self.to.nanos.min(other.to.nanos));
        let first = difference(self.from.point, other.at(start));
        let last = difference(self.at(end), other.at(end));
        let (starts_near, ends_near) =
            (dot(first, first) <= range_squared, dot(last, last) <= range_squared);
        if starts_near && ends_near {
            return Some([start, end]);
        }
        // The squared distance is a parabola in the share of the common time.
        let change = difference(first, last);
        let (a, b, c) =
            (dot(change, change), dot(first, change), dot(first, first) - range_squared);
        let (closest, discriminant) = (-b / a, b * b - a * c);
        let passes = discriminant >= 0.0 && (0.0..=1.0).contains(&closest);
        if !(starts_near || ends_near || passes) {
            return None;
        }
        let time = |sign: f64| {
            let share = closest + sign * discriminant.max(0.0).sqrt() / a;
            let nanos = start + (share.clamp(0.0, 1.0) * (end - start) as f64) as u64;
            ((nanos + GRAIN_NANOS / 2) / GRAIN_NANOS * GRAIN_NANOS).clamp(start, end)
        };
        Some([
            if starts_near { start } else { time(-1.0) },
            if ends_near { end } else { time(1.0) },
        ])
    }
}

pub(super) fn find(tracks: &Tracks, range_meters: f64) -> Result<Vec<Encounter>, TraceError> {
    let piece_meters = piece_meters(tracks, range_meters)?;
    let range_squared = range_meters * range_meters * RANGE_SQUARED_SLACK;
    // The middles of two pieces in range are at most this far apart.
    let mut grid = Grid::new(range_meters + piece_meters, tracks.is_flat());
    let mut coming = Vec::from_iter(
        tracks.visits.iter().map(|visit| pieces(tracks, visit, piece_meters).peekable()),
    );
    let mut current: Vec<Option<Piece>> = vec![None; coming.len()];
    // A visit that ends goes after all that begin at that time, which may meet it.
    let starts = (0..)
        .zip(&tracks.visits)
        .map(|(number, visit)| Reverse((visit.fixes[0].nanos, false, number)));
    let mut due: BinaryHeap<Reverse<(u64, bool, u32)>> = starts.collect();
    let (mut encounters, mut latest) = (Vec::<Encounter>::new(), HashMap::<u64, u32>::default());
    let mut found = Vec::new();
    while let Some(Reverse((_, _, number))) = due.pop() {
        let (own, device) = (number as usize, tracks.visits[number as usize].device);
        let next = coming[own].next();
        let before = std::mem::replace(&mut current[own], next);
        grid.shift(number, before.map(|it| it.middle()), next.map(|it| it.middle()));
        let Some(piece) = next else { continue };
        due.push(Reverse((piece.to.nanos, coming[own].peek().is_none(), number)));
        grid.for_each_near(piece.middle(), |other| {
            let theirs = current[other as usize].as_ref().filter(|_| other != number);
            if let Some([start, end]) = theirs.and_then(|theirs| piece.meets(theirs, range_squared))
            {
                found.push(Encounter::between(
                    device,
                    tracks.visits[other as usize].device,
                    start,
                    end,
                ));
            }
        });
        if latest.len() > LINKS_MAX || encounters.len() > ENCOUNTERS_MAX {
            return Err(too_many());
        }
        memory_limit::reserve(&mut encounters, found.len()).map_err(|shortage| {
            TraceError::in_key(
                "range_meters",
                format!("gives encounters that need {shortage}. Shorten the range"),
            )
        })?;
        for new in found.drain(..) {
            let place = latest.entry(new.pair()).or_insert(u32::MAX);
            match encounters.get_mut(*place as usize).filter(|old| old.end_nanos >= new.start_nanos)
            {
                Some(old) => old.end_nanos = old.end_nanos.max(new.end_nanos),
                None => {
                    *place = encounters.len() as u32;
                    encounters.push(new);
                }
            }
        }
    }
    encounters.sort_unstable_by_key(Encounter::time_order);
    Ok(encounters)
}

/// Longer pieces would each be compared with more others, and shorter ones would be more.
fn piece_meters(tracks: &Tracks, range_meters: f64) -> Result<f64, TraceError> {
    let ways = tracks.visits.iter().flat_map(|visit| visit.fixes.windows(2));
    let meters = ways
        .filter(|two| two[0].nanos < two[1].nanos)
        .map(|two| tracks.space.way(two[0].point, two[1].point));
    let (count, total) =
        meters.fold((1.0, 0.0), |(count, total), meters| (count + 1.0, total + meters));
    let longest = (2.0 * total / count)
        .max(range_meters / 8.0)
        .min(tracks.space.straight_within(range_meters / 1000.0));
    if total / longest > POSITIONS_MAX as f64 {
        let complaint = "is too short to follow devices over such distances. Raise it";
        return Err(TraceError::in_key("range_meters", complaint));
    }
    Ok(longest)
}

fn pieces<'a>(
    tracks: &'a Tracks,
    visit: &'a Visit,
    piece_meters: f64,
) -> impl Iterator<Item = Piece> + 'a {
    let ways =
        visit.fixes.windows(2).filter(|two| two[0].nanos < two[1].nanos).flat_map(move |two| {
            let (from, to, nanos) = (two[0], two[1], two[1].nanos - two[0].nanos);
            let count = ((tracks.space.way(from.point, to.point) / piece_meters).ceil() as u64)
                .clamp(1, nanos);
            let fix = move |part: u64| match from.nanos
                + (u128::from(nanos) * u128::from(part) / u128::from(count)) as u64
            {
                _ if part == 0 => from,
                _ if part == count => to,
                nanos => Fix { nanos, point: tracks.between(from, to, nanos) },
            };
            (0..count).map(move |part| Piece { from: fix(part), to: fix(part + 1) })
        });
    let last = visit.fixes[visit.fixes.len() - 1];
    ways.chain([Piece { from: last, to: Fix { nanos: visit.until_nanos, ..last } }])
}

//! When each device computed, sent and waited.

use std::collections::BTreeMap;

use device_api::DeviceId;
use schemars::JsonSchema;
use serde::Serialize;

use super::stragglers::{Pace, UsualPace};
use super::{Page, Place, Role, RunView, Straggling, json_list, nanos, seconds};
use crate::StoreError;

/// A window is narrowed until, at the run's mean rate, it holds about this many events.
const EVENTS_MAX: f64 = 20_000.0;
/// By default, a window holds about this many events for each device.
const EVENTS_PER_DEVICE: f64 = 16.0;
/// Work is stored by its end, so a piece that reaches very far beyond a window is not found.
const BLOCKS_SEARCHED_MAX: i64 = 8;
const WORK_SEARCHED_MAX: i64 = 100_000;
/// Intervals are joined over gaps of less than one part in this many of the window.
const RESOLUTION: i64 = 2000;

/// Devices over a window of simulated time, the busiest first.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Timeline {
    /// The window's start.
    pub from_seconds: f64,
    /// Its end.
    pub to_seconds: f64,
    /// The widest window that this run allows.
    pub span_seconds_max: f64,
    /// The number of devices.
    pub total: u32,
    /// The page, after the lane of the device that was asked for if that is not on it.
    pub lanes: Vec<Lane>,
}

/// One device over the window.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Lane {
    /// Its label.
    pub device: String,
    /// The starts and ends, in seconds, of its stretches of computing.
    pub computing: Vec<[f64; 2]>,
    /// Those of the stretches in which a message of its own was on its way.
    pub sending: Vec<[f64; 2]>,
    /// Those of the stretches in which it was off or gone.
    pub off: Vec<[f64; 2]>,
    /// How long it computed.
    pub computing_seconds: f64,
    /// How long it sent.
    pub sending_seconds: f64,
    /// How long it did either. It may do both at once, so this can be less than their sum.
    pub busy_seconds: f64,
    /// How long it was there, and did neither.
    pub waiting_seconds: f64,
    /// The mean length of its pieces of work or of its transfers, over the median device's,
    /// whichever is greater.
    pub slowness: Option<f64>,
    /// Why it holds others up, if it does.
    pub straggling: Vec<Straggling>,
    /// What sets it apart.
    #[serde(flatten)]
    pub role: Role,
}

/// A start and an end, in nanoseconds.
type Interval = [i64; 2];

/// Computing, and sending.
type Activity = [Vec<Interval>; 2];

impl RunView {
    /// A window of about `span_seconds` around `place`.
    pub fn timeline(
        &mut self,
        place: Place,
        span_seconds: Option<f64>,
        pinned: Option<DeviceId>,
        page: Page,
    ) -> Result<Timeline, StoreError> {
        self.run.check_history()?;
        let (total, whole) =
            (self.all_devices()?, self.run.reached().sim_seconds.max(place.sim_seconds));
        let seconds_per_event = self.run.sim_seconds / self.events()?;
        let span_seconds_max = whole.min(seconds_per_event * EVENTS_MAX);
        let span = span_seconds.unwrap_or(seconds_per_event * EVENTS_PER_DEVICE * f64::from(total));
        let span = nanos(span.min(span_seconds_max));
        let from = (place.time_ns - span / 2).min(nanos(whole) - span).max(0);
        let window = [from, from + span];

        let activities = self.activities(window)?;
        let nothing = Activity::default();
        let of = |device| activities.get(&device).unwrap_or(&nothing);
        let busy = |device| length(&joined(&of(device).concat(), window, 0));
        let mut order: Vec<u32> = activities.keys().copied().collect();
        order.sort_by_cached_key(|&device| -busy(device));
        let idle = (0..total).filter(|device| !activities.contains_key(device));
        let mut shown = page.of(order.into_iter().chain(idle));
        if let Some(DeviceId(pinned)) = pinned.filter(|pinned| !shown.contains(&pinned.0)) {
            shown.insert(0, pinned);
        }
        let labels = self.labels(shown.iter().copied())?;
        let absences = self.absences(&shown, window)?;
        let roles = self.roles(activities.keys().chain(&shown).copied(), place.sim_seconds)?;
        let pace = |device| {
            let [piece_of_work, transfer] = of(device).each_ref().map(|all| mean(all));
            Pace { cost: roles.cost(device), piece_of_work, transfer }
        };
        // A server's work is of another kind than the devices'.
        let is_device = |device: &u32| u64::from(*device) < self.run.devices;
        let usual =
            UsualPace::of(&Vec::from_iter(activities.keys().copied().filter(is_device).map(pace)));
        let lane = |device| {
            let off = absences.get(&device).map_or(&[][..], Vec::as_slice);
            let drawn = |all: &[Interval]| joined(all, window, span / RESOLUTION).into_iter();
            let ([work, messages], lasted) = (of(device), |all| length(&joined(all, window, 0)));
            Lane {
                device: labels.of(device),
                computing: drawn(work).map(|interval| interval.map(seconds)).collect(),
                sending: drawn(messages).map(|interval| interval.map(seconds)).collect(),
                off: drawn(off).map(|interval| interval.map(seconds)).collect(),
                computing_seconds: seconds(lasted(work)),
                sending_seconds: seconds(lasted(messages)),
                busy_seconds: seconds(busy(device)),
                waiting_seconds: seconds(
                    span - length(&joined(&[&work[..], messages, off].concat(), window, 0)),
                ),
                slowness: usual.slowness(pace(device)),
                straggling: if is_device(&device) {
                    usual.straggling(pace(device))
                } else {
                    Vec::new()
                },
                role: roles.of(device),
            }
        };
        let lanes = shown.into_iter().map(lane).collect();
        let [from_seconds, to_seconds] = window.map(seconds);
        Ok(Timeline { from_seconds, to_seconds, span_seconds_max, total, lanes })
    }

    /// Roughly how many messages or pieces of work the run has.
    fn events(&mut self) -> Result<f64, StoreError> {
        let sql = "SELECT max(last_change) FROM blocks WHERE run = ?1";
        let changes = self.number(sql, &[])?.unwrap_or(0) as u64;
        Ok(changes.max(self.run.messages.sent).max(1) as f64)
    }

    /// When these devices were off or gone, as far as that touches the window.
    fn absences(
        &mut self,
        devices: &[u32],
        [from, to]: Interval,
    ) -> Result<BTreeMap<u32, Vec<Interval>>, StoreError> {
        let sql = "SELECT json_group_array(json_array(device, time_ns, until_ns)) FROM (SELECT *, \
                lead(time_ns, 1, ?3) OVER (PARTITION BY device ORDER BY entry) AS until_ns \
                FROM presence WHERE run = ?1 AND time_ns < ?3 \
                AND device IN (SELECT value FROM json_each(?4))) \
            WHERE presence <> 'on' AND until_ns > ?2";
        let devices = json_list(devices.iter().copied());
        let mut absences = BTreeMap::<u32, Vec<Interval>>::new();
        for (device, start, end) in self.gathered(sql, &[from, to], &[&devices])? {
            absences.entry(device).or_default().push([start, end]);
        }
        Ok(absences)
    }

    /// Everything that takes time and touches the window, uncut.
    fn activities(&mut self, [from, to]: Interval) -> Result<BTreeMap<u32, Activity>, StoreError> {
        let sql = "SELECT json_group_array(json_array(device, start_ns, end_ns)) FROM ( \
            SELECT device, time_ns - busy_ns AS start_ns, time_ns AS end_ns FROM states \
                WHERE run = ?1 AND busy_ns > 0 AND block IN (SELECT block FROM blocks \
                    WHERE run = ?1 AND from_ns < ?3 AND until_ns > ?2 ORDER BY block LIMIT ?4) \
            UNION ALL SELECT * FROM (SELECT device, start_ns, end_ns FROM other_work \
                WHERE run = ?1 AND end_ns > ?2 ORDER BY end_ns LIMIT ?5)) \
            WHERE start_ns < ?3 AND end_ns > ?2";
        let numbers = [from, to, BLOCKS_SEARCHED_MAX, WORK_SEARCHED_MAX];
        let work: Vec<(u32, i64, i64)> = self.gathered(sql, &numbers, &[])?;
        let sql = "SELECT json_group_array(json_array(sender, sent_ns, ended_ns)) FROM messages \
            WHERE run = ?1 AND message >= ?2 AND message < ?3 AND ended_ns > max(?4, sent_ns)";
        let first = self.messages_until(from)? - EVENTS_MAX as i64;
        let until = self.messages_until(to - 1)?;
        let messages = self.gathered(sql, &[first, until, from], &[])?;
        let mut activities = BTreeMap::<u32, Activity>::new();
        for (kind, rows) in [work, messages].into_iter().enumerate() {
            for (device, start, end) in rows {
                activities.entry(device).or_default()[kind].push([start, end]);
            }
        }
        Ok(activities)
    }
}

/// Cut to the window, in order, and joined where they overlap or lie within `gap` of each other.
fn joined(intervals: &[Interval], [from, to]: Interval, gap: i64) -> Vec<Interval> {
    let mut all: Vec<_> = intervals.iter().map(|each| each.map(|t| t.clamp(from, to))).collect();
    all.sort_unstable();
    all.dedup_by(|next, last| {
        let touches = next[0] <= last[1] + gap;
        if touches {
            last[1] = last[1].max(next[1]);
        }
        touches
    });
    all
}

fn length(intervals: &[Interval]) -> i64 {
    intervals.iter().map(|[start, end]| end - start).sum()
}

fn mean(intervals: &[Interval]) -> Option<f64> {
    (!intervals.is_empty()).then(|| length(intervals) as f64 / intervals.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_cut_to_the_window_and_joined() {
        let all = [[30, 50], [0, 12], [11, 15], [12, 13], [17, 20]];
        assert_eq!(joined(&all, [10, 40], 0), [[10, 15], [17, 20], [30, 40]]);
        assert_eq!(joined(&all, [10, 40], 2), [[10, 20], [30, 40]]);
    }
}

//! Few enough positions to keep with a run, and draw.

use super::{Movement, Space};
use crate::Trace;
use crate::cut::Window;
use crate::labels::Labels;

/// The first so many devices are kept, at so many moments, in about so many positions.
const DEVICES_MAX: usize = 5000;
const MOMENTS_MAX: usize = 500;
const POSITIONS: usize = 50_000;
/// These moments tell how many devices are there at once.
const TRIAL_MOMENTS: usize = 20;

/// Where a device is at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MapPosition {
    /// When, on the trace's clock.
    pub nanos: u64,
    /// Which device.
    pub device: u32,
    /// Its first coordinate, or its longitude.
    pub x: f64,
    /// Its second, or its latitude.
    pub y: f64,
    /// Whether those are degrees, or meters.
    pub in_degrees: bool,
}

/// `uncut` has the labels that `movement` goes by.
pub(crate) fn thinned(
    movement: &dyn Movement,
    uncut: &Labels,
    trace: &Trace,
    window: Window,
) -> Vec<MapPosition> {
    let (end_nanos, space) = (trace.end_nanos(), movement.space());
    let at_moments = |moments: usize| {
        let step = end_nanos.div_ceil(moments as u64 - 1).max(1).next_multiple_of(1_000_000);
        let mut positions = Vec::new();
        for device in 0..trace.devices().min(DEVICES_MAX) as u32 {
            let Some(number) = uncut.find(&trace.label(device)) else { continue };
            let (mut replay, mut at) = (0, movement.follow(number));
            for nanos in (0..=end_nanos / step).map(|moment| moment * step) {
                let own_replay = nanos.saturating_sub(1) / window.length_nanos.max(1);
                if std::mem::replace(&mut replay, own_replay) != own_replay {
                    at = movement.follow(number);
                }
                if let Some(point) = at(window.start_nanos + nanos - replay * window.length_nanos) {
                    let ([x, y], in_degrees) = (space.coordinates(point), space == Space::Earth);
                    positions.push(MapPosition { nanos, device, x, y, in_degrees });
                }
            }
        }
        positions
    };
    let at_once = at_moments(TRIAL_MOMENTS).len().div_ceil(TRIAL_MOMENTS).max(1);
    let mut positions = at_moments((POSITIONS / at_once).clamp(2, MOMENTS_MAX));
    positions.sort_by_key(|position| position.nanos);
    positions
}

//! Encounters between random pairs at random times.

use keyed_random::Random;

use crate::{Encounter, TraceError, TraceSettings};

const MEETING_INTERVAL_SECONDS: f64 = 600.0;
const MEAN_DURATION_SECONDS: f64 = 60.0;
const SPAN_SECONDS_MAX: f64 = 4e9;

pub(super) fn generate(
    settings: &TraceSettings,
    devices: usize,
    seed: u64,
) -> Result<Vec<Encounter>, TraceError> {
    let Some(count) = settings.encounters else {
        let complaint = "is missing. The `random` generator needs their number";
        return Err(TraceError::in_key("encounters", complaint));
    };
    if devices < 2 && count > 0 {
        return Err(TraceError::in_key("devices", "is 1, and an encounter takes 2. Raise it"));
    }
    TraceError::check_memory("encounters", count, "encounters", size_of::<Encounter>())?;
    let encounters_per_device = 2.0 * count as f64 / devices as f64;
    let span_seconds = (settings.span_seconds)
        .unwrap_or((encounters_per_device * MEETING_INTERVAL_SECONDS).min(SPAN_SECONDS_MAX));
    let mean_seconds = settings.mean_duration_seconds.unwrap_or(MEAN_DURATION_SECONDS);

    // Running sums of exponential gaps, scaled to the span, are uniform times already in order.
    // The gaps are drawn twice, first for their total, so that they need not be stored.
    let mut gaps = Random::shared(seed, "trace starts");
    let mut same_gaps = gaps.clone();
    let total = (0..=count).fold(f64::MIN_POSITIVE, |sum, _| sum + same_gaps.exponential());
    let mut pairs = Random::shared(seed, "trace pairs");
    let mut durations = Random::shared(seed, "trace durations");
    let mut elapsed = 0.0;
    let mut encounters: Vec<Encounter> = (0..count)
        .map(|_| {
            elapsed += gaps.exponential();
            let start_nanos = whole_milliseconds(elapsed / total * span_seconds);
            let end_nanos =
                start_nanos + whole_milliseconds(durations.exponential() * mean_seconds);
            let one = pairs.below(devices);
            let other = (one + 1 + pairs.below(devices - 1)) % devices;
            Encounter::between(one as u32, other as u32, start_nanos, end_nanos)
        })
        .collect();
    for together in encounters.chunk_by_mut(|one, next| one.start_nanos == next.start_nanos) {
        together.sort_unstable_by_key(Encounter::time_order);
    }
    Ok(encounters)
}

/// In nanoseconds. Rounding up keeps files short without making encounters of no length.
fn whole_milliseconds(seconds: f64) -> u64 {
    (seconds * 1e3).ceil() as u64 * 1_000_000
}

//! A link's rate and latency, by the distance between its devices.

use super::Movement;
use crate::{Encounter, Link, Trace, TraceError, TraceSettings};

/// Of a generator.
pub(crate) const RANGE_METERS_DEFAULT: f64 = 10.0;

/// The mean distance is taken at the middles of so many equal parts of an encounter.
const PARTS: usize = 4;
/// Nearer than this, a signal gets no stronger.
const NEAREST_METERS: f64 = 1.0;
const ENCOUNTERS_AT_ONCE: usize = 1 << 18;

pub(crate) fn add_links(
    trace: &mut Trace,
    movement: &dyn Movement,
    settings: &TraceSettings,
) -> Result<(), TraceError> {
    let &TraceSettings { edge_bits_per_second, signal_meters_per_second, .. } = settings;
    if edge_bits_per_second.or(signal_meters_per_second).is_none() {
        return Ok(());
    }
    let range = settings.range_meters.unwrap_or(RANGE_METERS_DEFAULT);
    let exponent = settings.path_loss_exponent.unwrap_or(2.0);
    TraceError::check_memory("range_meters", trace.encounters.len(), "links", size_of::<Link>())?;
    for encounters in trace.encounters.chunks_mut(ENCOUNTERS_AT_ONCE) {
        for (meters, encounter) in mean_distances(encounters, movement).into_iter().zip(encounters)
        {
            // Shannon's capacity, for a signal that is as strong as the noise at the edge.
            let signal = libm::pow((range / meters.max(NEAREST_METERS)).max(1.0), exponent);
            let rate = edge_bits_per_second.map(|edge| edge * libm::log2(1.0 + signal));
            let latency_seconds = signal_meters_per_second.map(|speed| meters / speed);
            trace.links.push(Link { bits_per_second: [rate; 2], latency_seconds });
            encounter.link = trace.links.len() as u32;
        }
    }
    Ok(())
}

fn mean_distances(encounters: &[Encounter], movement: &dyn Movement) -> Vec<f64> {
    let mut asked = Vec::new();
    for encounter in encounters {
        for part in 0..PARTS as u64 {
            let nanos = encounter.start_nanos
                + encounter.duration_nanos() / (2 * PARTS as u64) * (2 * part + 1);
            asked
                .extend([(encounter.a, nanos, asked.len()), (encounter.b, nanos, asked.len() + 1)]);
        }
    }
    asked.sort_unstable();
    let mut points = vec![[0.0; 3]; asked.len()];
    for own in asked.chunk_by(|one, next| one.0 == next.0) {
        let mut at = movement.follow(own[0].0);
        for &(_, nanos, place) in own {
            points[place] = at(nanos).expect("a device in contact is there");
        }
    }
    let apart = |two: &[_]| movement.space().way(two[0], two[1]);
    points
        .chunks(2 * PARTS)
        .map(|own| own.chunks(2).map(apart).sum::<f64>() / PARTS as f64)
        .collect()
}

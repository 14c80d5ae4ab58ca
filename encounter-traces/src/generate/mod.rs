//! Synthetic traces.

mod mobility;
mod random_pairs;

use crate::labels::Labels;
use crate::movement::WithMovement;
use crate::{Generator, Trace, TraceError, TraceSettings};

/// The trace of checked settings that name a generator.
pub(crate) fn generate(settings: &TraceSettings, seed: u64) -> Result<WithMovement, TraceError> {
    let Some(devices) = settings.devices else {
        return Err(TraceError::in_key("devices", "is missing. A generator needs their number"));
    };
    match settings.generate {
        Some(Generator::Random) | None => {
            let encounters = random_pairs::generate(settings, devices, seed)?;
            Ok((Trace::of(Labels::Numbers(devices), encounters), None))
        }
        Some(kind) => mobility::generate(settings, kind, devices, seed),
    }
}

//! Algorithms in which all devices work on one model together.

pub mod all_reduce;
pub mod data_parallel;
pub mod hierarchical;
pub mod hogwild;
pub mod marsit;
pub mod pipeline;
mod prediction_tables;
mod progress;
mod reduction;
pub mod relay;
mod routing;
pub mod vertical;

use device_api::{Direction, Outline};
use diagnostic::{Diagnostic, diagnostic};

use crate::{refuse_compression_momentum, unsuited};

/// Refuses what an algorithm that passes samples through parts of the model cannot do.
fn check_passes_suffice(outline: &Outline) -> Result<(), Diagnostic> {
    if outline.model.has_running_statistics {
        return Err(diagnostic!(
            "model" => "this algorithm runs parts of the model, which does not move the running \
             statistics of batch normalisation"; "use group or layer normalisation"
        ));
    }
    let reason = "in this algorithm devices run parts of one model, and send activations";
    unsuited::refuse_rules(outline, reason)?;
    unsuited::refuse_privacy(outline, reason)?;
    unsuited::refuse_attacks(outline, reason)?;
    unsuited::refuse_private_layers(outline, reason)?;
    refuse_compression_momentum(outline)
}

/// For an algorithm whose server is only there to be scored.
fn refuse_direction(outline: &Outline) -> Result<(), Diagnostic> {
    if outline.compression.is_some_and(|compression| compression.direction() != Direction::Both) {
        return Err(diagnostic!(
            "compression.direction" => "in this algorithm devices send to each other, and not to a \
             server"; "remove it"
        ));
    }
    Ok(())
}

/// For an algorithm in which every step passes through every device.
fn refuse_a_missing_device(outline: &Outline) -> Result<(), Diagnostic> {
    if outline.lacks_devices {
        return Err(diagnostic!(
            "without.devices" => "every step of this algorithm needs every device, so none would end";
            "leave out only their data"
        ));
    }
    Ok(())
}

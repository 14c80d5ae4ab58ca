//! Algorithms with a server.

pub mod centralized;
pub mod easgd;
pub mod fedavg;
pub mod parameter_server;

use device_api::Outline;
use diagnostic::{Diagnostic, diagnostic};

/// For an algorithm in which only the server's start is ever used.
fn refuse_own_starts(outline: &Outline) -> Result<(), Diagnostic> {
    if outline.starts_differ {
        return Err(diagnostic!(
            "initial_weights.independent" => "in this algorithm all training starts from the \
             server's model"; "remove it"
        ));
    }
    Ok(())
}

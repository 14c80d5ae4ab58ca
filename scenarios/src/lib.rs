//! The built-in algorithms, one a file, written on the public `Device` API alone.
//! Each is registered under its name just as a user's own is.

mod abridged;
pub mod collective;
mod pace;
pub mod peers;
mod pooling;
mod reach;
pub mod servers;
mod waiting;

pub use pace::{Pace, Rounds};

use device_api::{Device, Outline};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;

#[derive(rust_embed::Embed)]
#[folder = "ready"]
struct Ready;

/// The name and content of each ready scenario, and of the trace that they use.
pub fn ready() -> impl Iterator<Item = (String, String)> {
    let names = Ready::iter().filter(|name| name.ends_with(".json") || name.ends_with(".csv"));
    names.filter_map(|name| {
        Some((name.to_string(), String::from_utf8(Ready::get(&name)?.data.into()).ok()?))
    })
}

/// Knows algorithms by name.
pub trait Registry: Sized {
    /// Makes `D` the algorithm of this name.
    fn add<D: Device<Settings: JsonSchema>>(self, name: &str) -> Self;
}

/// Adds every built-in algorithm.
pub fn register<R: Registry>(registry: R) -> R {
    collective::register(servers::register(peers::register(registry)))
}

/// Refuses the first of these keys of `algorithm` that is set.
fn refuse(keys: &[(&str, bool)], problem: &str) -> Result<(), Diagnostic> {
    match keys.iter().find(|(_, is_set)| *is_set) {
        Some((key, _)) => Err(Diagnostic::from(problem).at_key(key).within("algorithm")),
        None => Ok(()),
    }
}

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");

/// For an algorithm that sends whole models, partial sums or activations.
fn refuse_compression_momentum(outline: &Outline) -> Result<(), Diagnostic> {
    if outline.compression.is_some_and(|compression| compression.momentum().is_some()) {
        return Err(diagnostic!(
            "compression.momentum" => "is for the gradients and changes that a receiver adds to \
             its model, and this algorithm sends none"; "remove it, and set training.momentum"
        ));
    }
    Ok(())
}

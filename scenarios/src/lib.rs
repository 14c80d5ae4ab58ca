//! The built-in algorithms, one a file, written on the public `Device` API alone.
//! Each is registered under its name just as a user's own is.

mod abridged;
mod collective;
mod pace;
mod peers;
mod pooling;
mod reach;
mod servers;
mod unsuited;
mod waiting;

use device_api::{Device, Outline};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;

use self::collective::data_parallel::DataParallel;
use self::pace::{Pace, Rounds};
use self::peers::lock_step::LockStep;

#[derive(rust_embed::Embed)]
#[folder = "ready"]
struct Ready;

/// The name and content of each ready scenario, and of the traces that they use.
pub fn ready() -> impl Iterator<Item = (String, String)> {
    let names = Ready::iter().filter(|name| !name.ends_with(".md"));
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
    registry
        .add::<peers::local::Local>("local")
        .add::<peers::gossip::Gossip>("gossip")
        .add::<peers::decentralized_fedavg::DecentralizedFedAvg>("decentralized-fedavg")
        .add::<peers::oppcl::OppCl>("oppcl")
        .add::<peers::cached_gossip::CachedGossip>("cached-gossip")
        .add::<peers::epidemic::Epidemic>("epidemic")
        .add::<peers::push_sum::PushSum>("push-sum")
        .add::<LockStep<peers::d_psgd::DPsgd>>("d-psgd")
        .add::<LockStep<peers::gradient_tracking::GradientTracking>>("gradient-tracking")
        .add::<LockStep<peers::choco::Choco>>("choco")
        .add::<peers::ad_psgd::AdPsgd>("ad-psgd")
        .add::<peers::gossip_ring::GossipRing>("gossip-ring")
        .add::<peers::pso::Pso>("pso")
        .add::<servers::centralized::Centralized>("centralized")
        .add::<servers::fedavg::FedAvg>("fedavg")
        .add::<servers::parameter_server::ParameterServer>("parameter-server")
        .add::<servers::easgd::Easgd>("easgd")
        .add::<DataParallel<collective::all_reduce::AllReduce>>("all-reduce")
        .add::<DataParallel<collective::hierarchical::Hierarchical>>("hierarchical-all-reduce")
        .add::<DataParallel<collective::marsit::Marsit>>("marsit")
        .add::<collective::hogwild::Hogwild>("hogwild++")
        .add::<collective::pipeline::Pipeline>("pipeline")
        .add::<collective::vertical::Vertical>("vertical")
        .add::<collective::relay::Relay>("relay")
}

/// Refuses the first of these keys of `algorithm` that is set.
fn refuse(keys: &[(&str, bool)], problem: &str) -> Result<(), Diagnostic> {
    keys.iter().try_for_each(|&(key, is_set)| refuse_in("algorithm", key, is_set, problem))
}

fn refuse_in(section: &str, key: &str, is_set: bool, problem: &str) -> Result<(), Diagnostic> {
    if is_set { Err(Diagnostic::from(problem).at_key(key).within(section)) } else { Ok(()) }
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

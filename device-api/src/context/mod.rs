//! All that a hook can see and do.

mod arithmetic;
mod data;
mod messages;
mod parts;
mod place;
mod routes;
mod tensors;

use crate::Device;
use crate::engine::Simulator;

/// A device's window on the simulated world, for the length of one hook.
pub struct Context<'a, D: Device> {
    pub(crate) simulator: &'a mut dyn Simulator,
    pub(crate) settings: &'a D::Settings,
}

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
    settings: &'a D::Settings,
    /// Whether the trait's own empty hook has run, so that the device is unchanged.
    #[doc(hidden)]
    pub lacks_hook: bool,
}

impl<'a, D: Device> Context<'a, D> {
    #[doc(hidden)]
    pub fn new(simulator: &'a mut dyn Simulator, settings: &'a D::Settings) -> Self {
        Self { simulator, settings, lacks_hook: false }
    }
}

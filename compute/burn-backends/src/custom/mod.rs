//! Models that users write as burn modules.

mod binding;
mod generator;
mod registry;
mod tensors;
mod trial;

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use models::Initialization;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use registry::{FittedModule, Modules};

use crate::pass::Pass;

/// A burn module that a scenario can name as its `model`.
///
/// The module only describes the computation. Its parameters and running statistics are replaced
/// by a device's own before every pass, so it must keep no other state from one pass to the next.
pub trait CustomModel: Module + 'static {
    /// What the scenario gives as `model.settings`; `()` for nothing.
    type Settings: DeserializeOwned + Serialize + Send + Sync + 'static;

    /// Makes the module for samples of this shape and this many labels or values, or tells the
    /// scenario's author why it cannot.
    fn build(
        settings: &Self::Settings,
        shape: &[usize],
        outputs: usize,
        device: &Device,
    ) -> Result<Self, String>;

    /// Turns flat samples, `[batch, features]`, into `[batch, outputs]`, without a softmax.
    ///
    /// All randomness must come from `pass`.
    fn forward(&self, samples: Tensor<2>, pass: &mut Pass) -> Tensor<2>;

    /// The module's own loss, as a mean over the batch, in place of the scenario's.
    ///
    /// `targets` has the shape of `outputs`, and is one-hot for labels.
    fn loss(&self, outputs: Tensor<2>, targets: Tensor<2>) -> Option<Tensor<1>> {
        let _ = (outputs, targets);
        None
    }

    /// How the tensor of this name starts, in place of the initializer that it was built with.
    fn initialization(&self, tensor: &str) -> Option<Initialization> {
        let _ = tensor;
        None
    }

    /// Floating-point operations to predict one sample, for which devices are charged simulated
    /// time. The default, two for each weight, suits dense layers. With convolutions, recurrences or
    /// attention, `hardware.flops_per_second` is refused until this is implemented.
    fn forward_flops(&self) -> u64 {
        2 * self.num_params() as u64
    }
}

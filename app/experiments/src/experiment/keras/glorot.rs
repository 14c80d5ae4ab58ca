//! Keras's default start: Glorot and Bengio's uniform kernels, and biases of zero.

use jobs::Draw;
use keyed_random::Random;
use models::Initialization;
use native::Workload;

/// The layers that are neither dense nor convolutions start as they otherwise would.
pub(in crate::experiment) fn draw(workload: &Workload) -> Vec<f32> {
    let mut weights = workload.initial_weights(Draw::default()).to_vec();
    let mut random = Random::shared(workload.seed(), "glorot");
    let mut last_kernel = None;
    for (tensor, place) in workload.network().layout().tensors() {
        if let Some(layer) = tensor.name.strip_suffix("weight")
            && matches!(tensor.initialization, Initialization::Uniform(_))
            && let [outputs, inputs, ref window @ ..] = tensor.shape[..]
        {
            let fans = (inputs + outputs) * window.iter().product::<usize>();
            let bound = (6.0 / fans as f64).sqrt() as f32;
            weights[place].fill_with(|| (2.0 * random.unit_f32() - 1.0) * bound);
            last_kernel = Some(layer);
        } else if last_kernel.is_some() && tensor.name.strip_suffix("bias") == last_kernel {
            weights[place].fill(0.0);
        }
    }
    weights
}

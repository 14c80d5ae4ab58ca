//! Long sums. burn's `sum` adds in any order on adapters that have floating-point atomics, and its
//! `sum_dim` gives each sum to a single thread, whose loops Mesa's software driver silently ends
//! after 65,535 turns.

use burn::tensor::Tensor;
use jobs::JobError;
use models::Network;

const TERMS_FOR_EACH_THREAD: usize = 256;
const SOFTWARE_TERMS_MAX: usize = 60_000;

/// The sum of the elements, as a tree of short sums.
pub(super) fn total(mut vector: Tensor<1>) -> Tensor<1> {
    while let [len] = vector.dims()
        && len > TERMS_FOR_EACH_THREAD
    {
        let rows = len.div_ceil(TERMS_FOR_EACH_THREAD);
        let zeros = Tensor::zeros([rows * TERMS_FOR_EACH_THREAD], &vector.device());
        let padded = zeros.slice_assign(0..len, vector).reshape([rows, TERMS_FOR_EACH_THREAD]);
        vector = padded.sum_dim(1).flatten(0, 1);
    }
    vector.sum_dim(0)
}

/// The Euclidean norm.
pub(super) fn norm(vector: Tensor<1>) -> Tensor<1> {
    total(vector.square()).sqrt()
}

/// Refuses a batch for which Mesa's software driver would get burn's own sums wrong: those of a
/// bias's gradient or a batch's statistics run over every pixel or step of every sample.
pub(super) fn check_software_batch(network: &Network, samples: usize) -> Result<(), JobError> {
    let shapes = network.graph().nodes().iter().map(|node| &node.output[..]);
    let positions_max = shapes.map(positions).fold(positions(network.input()), usize::max);
    let samples_max = SOFTWARE_TERMS_MAX / positions_max;
    if samples <= samples_max {
        return Ok(());
    }
    Err(JobError(format!(
        "Mesa's software adapter cannot add up a batch of {samples} for this model; use at most \
         {samples_max}, a real GPU, or `--backend flex`"
    )))
}

fn positions(shape: &[usize]) -> usize {
    match *shape {
        [_channels, height, width] => height * width,
        [steps, _features] => steps,
        _ => 1,
    }
}

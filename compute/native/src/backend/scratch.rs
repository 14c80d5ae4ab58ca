//! Each thread's working memory. It grows to what the jobs need, so that a step allocates nothing.

use std::cell::RefCell;

use jobs::Floats;
use keyed_random::Random;

use crate::kernels::{Nonzeros, PatchGradients};

/// A buffer that starts on a cache line and only grows.
#[derive(Debug, Default)]
pub struct Buffer(Floats);

impl Buffer {
    /// `len` elements to overwrite. What they held is kept unless the buffer has to grow.
    pub fn sized(&mut self, len: usize) -> &mut [f32] {
        if self.0.len() < len {
            self.0 = Floats::filled(len, 0.0);
        }
        &mut self.0[..len]
    }

    /// `len` zeros.
    pub fn zeroed(&mut self, len: usize) -> &mut [f32] {
        let values = self.sized(len);
        values.fill(0.0);
        values
    }

    /// The first `len` elements, written earlier.
    pub fn written(&self, len: usize) -> &[f32] {
        &self.0[..len]
    }
}

/// Cuts `values` into equal parts.
#[inline(always)]
pub fn split<const N: usize>(values: &mut [f32]) -> [&mut [f32]; N] {
    let mut parts = values.chunks_exact_mut(values.len() / N);
    std::array::from_fn(|_| parts.next().expect("there are as many"))
}

/// All that a job works in.
#[derive(Debug, Default)]
pub struct Scratch {
    pub layers: Layers,
    pub order: Vec<u32>,
    pub gradient: Buffer,
    pub optimizer_state: Buffer,
}

impl Scratch {
    /// Lends `work` this thread's scratch.
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());
        SCRATCH.with_borrow_mut(work)
    }
}

/// What a pass over the layers works in.
#[derive(Debug, Default)]
pub struct Layers {
    /// The program's values.
    pub activations: Vec<Buffer>,
    pub saved: Vec<Saved>,
    /// See [`Program::gradient_buffers`](super::program::Program::gradient_buffers).
    pub gradients: Vec<Buffer>,
    pub shared: Shared,
}

/// What a stage keeps from its forward pass for its backward pass.
#[derive(Debug, Default)]
pub struct Saved {
    /// A dropout mask, the winning pixels of max pooling, means and variances, or an LSTM's steps.
    pub values: Buffer,
    /// Whether a dense layer's input had enough zeros to skip.
    pub sparse: bool,
    /// Where a dropout mask goes on, for a batch that is taken in pieces.
    pub random: Option<Random>,
}

/// Room that any stage may use while it runs.
#[derive(Debug, Default)]
pub struct Shared {
    pub nonzeros: Nonzeros,
    pub patch_gradients: PatchGradients,
    /// Weights in the order that a kernel wants.
    pub packed: Buffer,
    /// The gradient of one tensor.
    pub sums: Buffer,
    pub bias_sums: Buffer,
    pub channel_sums: [Vec<f64>; 2],
    /// Each token's row, and its position in the batch.
    pub order: Vec<[usize; 2]>,
    /// One sample each.
    pub images: [Buffer; 2],
}

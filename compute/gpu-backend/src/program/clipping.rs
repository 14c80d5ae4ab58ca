//! Clips each sample's gradient within a batch. The backward pass only measures, and the weights' gradients
//! are summed after it, with each row's error times its factor.

use models::{Node, Primitive};
use native::Workload;

use super::builder::Builder;
use crate::kernels::{Kernel, Place, THREADS};

/// Mesa's software driver cuts longer loops short.
const TURNS_MAX: usize = 50_000;

pub(super) struct RowClipping {
    /// Each row's squared norm, and then its factor.
    pub factors: Place,
    /// The kernels that wait for those.
    pub deferred: Vec<Kernel>,
}

/// Whether all that trains is in dense layers and convolutions.
pub(crate) fn clips_within_batches(workload: &Workload) -> bool {
    let is_measured = |node: &Node| {
        let (weight, positions) = match &node.primitive {
            Primitive::Dense { weight, .. } => (weight, &node.output[..node.output.len() - 1]),
            Primitive::Convolution { weight, is_depthwise: false, .. } => {
                (weight, &node.output[1..])
            }
            other => return !other.parameters().into_iter().any(|it| workload.is_trainable(it)),
        };
        let positions: usize = positions.iter().product();
        positions == 1 || (weight.len() / THREADS + 2) * (positions + 1) < TURNS_MAX
    };
    let graph = workload.network().graph();
    !graph.has_ties() && workload.objective().steps == 1 && graph.nodes().iter().all(is_measured)
}

impl Builder<'_> {
    pub(super) fn finish_clipping(&mut self) {
        let Some(RowClipping { factors, deferred }) = self.clipping.take() else { return };
        let code = "fn element(row: u32) {
            save(args.factors + row, min(1.0, job.clip_norm / (sqrt(load(args.factors + row)) + 1e-6)));
        }";
        self.kernels.push(Kernel::new("clip factors", code).each(1).argument("factors", factors));
        self.kernels.extend(deferred);
    }
}

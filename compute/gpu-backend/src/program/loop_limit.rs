//! Mesa's software driver silently ends a thread's loops after 65,535 turns in all. Most kernels
//! share long sums among threads; the models for which one does not are refused there.

use models::{Node, Primitive};
use native::Workload;

/// A thread makes up to three loops over a pooling window or over a sample's outputs.
const LOOP_MAX: usize = 20_000;
/// A compact product takes eight terms in each turn.
const TERMS_MAX: usize = 400_000;

/// Why a software adapter would get the model wrong, if it would.
pub(crate) fn too_long_for_software(workload: &Workload) -> Option<String> {
    let network = workload.network();
    let culprit = match workload.objective().width {
        outputs if outputs > LOOP_MAX => format!("the model has {outputs} outputs"),
        _ => network.graph().nodes().iter().find_map(long_node)?,
    };
    Some(format!("{culprit}, which is more than a software adapter can loop over"))
}

fn long_node(node: &Node) -> Option<String> {
    match &node.primitive {
        Primitive::MaxPool(window)
        | Primitive::AveragePool(window)
        | Primitive::Convolution { window, is_depthwise: true, .. } => {
            let area = window.size[0] * window.size[1];
            (area > LOOP_MAX).then(|| format!("{} pools {area} elements", node.place))
        }
        Primitive::Dense { .. } | Primitive::Recurrent(_) => {
            let terms = *node.input.last().max(node.output.last())?;
            (terms > TERMS_MAX).then(|| format!("{} sums {terms} terms", node.place))
        }
        Primitive::Product
        | Primitive::Softmax { .. }
        | Primitive::Repeat { .. }
        | Primitive::Sum { .. } => {
            let terms = *node.input.iter().chain(&node.output).max()?;
            (terms > LOOP_MAX).then(|| format!("{} sums {terms} terms", node.place))
        }
        _ => None,
    }
}

//! Mesa's software driver silently ends a thread's loops after 65,535 turns in all. Most kernels
//! share long sums among threads; the models for which one does not are refused there.

use models::Network;
use models::{Layer, LayerKind};

/// A thread makes up to three loops over a pooling window or over a sample's outputs.
const LOOP_MAX: usize = 20_000;
/// A compact product takes eight terms in each turn.
const TERMS_MAX: usize = 400_000;

/// Why a software adapter would get `network` wrong, if it would.
pub(crate) fn too_long_for_software(network: &Network) -> Option<String> {
    let culprit = match network.outputs() {
        outputs if outputs > LOOP_MAX => format!("the model has {outputs} outputs"),
        _ => long_layer(network.layers())?,
    };
    Some(format!("{culprit}, which is more than a software adapter can loop over"))
}

fn long_layer(layers: &[Layer]) -> Option<String> {
    layers.iter().find_map(|layer| match &layer.kind {
        LayerKind::MaxPool(window) | LayerKind::AveragePool(window) => {
            let area = window.size[0] * window.size[1];
            (area > LOOP_MAX).then(|| format!("{} pools {area} elements", layer.place))
        }
        LayerKind::Dense { .. } | LayerKind::Lstm(_) => {
            let terms = *layer.input.last().max(layer.output.last())?;
            (terms > TERMS_MAX).then(|| format!("{} sums {terms} terms", layer.place))
        }
        LayerKind::Residual { body, shortcut } => long_layer(body).or_else(|| long_layer(shortcut)),
        _ => None,
    })
}

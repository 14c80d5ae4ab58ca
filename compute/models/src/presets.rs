//! The ready-made models, as lists of layers over a flat sample.

use crate::spec::batch_norm_momentum;
use crate::{Activation, LayerSpec, ResnetNormalization};

const RELU: LayerSpec = LayerSpec::Relu {};
const POOL: LayerSpec = LayerSpec::MaxPool { kernel: 2, stride: None };
const FLATTEN: LayerSpec = LayerSpec::Flatten {};
const OUTPUT: LayerSpec = LayerSpec::Dense { units: None, bias: true };

fn dense(units: u32) -> LayerSpec {
    LayerSpec::Dense { units: Some(units), bias: true }
}

fn convolution(channels: u32, kernel: u32, padding: u32) -> LayerSpec {
    LayerSpec::Convolution { channels, kernel, stride: 1, padding, bias: true }
}

/// Reads a sample as an image: a table of rows has one channel, and so has a square number of features.
pub(crate) fn unflatten(shape: &[usize]) -> Option<LayerSpec> {
    let image = match *shape {
        [channels, height, width] => [channels, height, width],
        [height, width] => [1, height, width],
        [features] if features.isqrt().pow(2) == features => {
            [1, features.isqrt(), features.isqrt()]
        }
        _ => return None,
    };
    Some(LayerSpec::Reshape { shape: image.map(|size| size as u32).into() })
}

pub(crate) fn mlp(hidden: &[u32], activation: Activation, dropout: f64) -> Vec<LayerSpec> {
    let mut layers = Vec::new();
    for &units in hidden {
        layers.extend([dense(units), activation.into()]);
        layers.extend((dropout != 0.0).then_some(LayerSpec::Dropout { probability: dropout }));
    }
    layers.push(OUTPUT);
    layers
}

pub(crate) fn lenet() -> Vec<LayerSpec> {
    let features = [6, 16].map(|channels| [convolution(channels, 5, 0), RELU, POOL]);
    classifier(features.concat(), &[120, 84])
}

pub(crate) fn fedavg_cnn() -> Vec<LayerSpec> {
    let features = [32, 64].map(|channels| [convolution(channels, 5, 2), RELU, POOL]);
    classifier(features.concat(), &[512])
}

pub(crate) fn swarm_cnn() -> Vec<LayerSpec> {
    let features = [32, 64].map(|channels| {
        [convolution(channels, 3, 1), RELU, convolution(channels, 3, 0), RELU, POOL]
    });
    classifier(features.concat(), &[512])
}

pub(crate) fn resnet(blocks: u32, channels: u32, norm: ResnetNormalization) -> Vec<LayerSpec> {
    let normalized = |channels, kernel: u32, stride| {
        let norm = match norm {
            ResnetNormalization::Batch => LayerSpec::BatchNorm { momentum: batch_norm_momentum() },
            ResnetNormalization::Group => LayerSpec::GroupNorm { groups: 2 },
        };
        let padding = kernel / 2;
        vec![LayerSpec::Convolution { channels, kernel, stride, padding, bias: false }, norm]
    };
    let mut layers = normalized(channels, 3, 1);
    layers.push(RELU);
    for stage in 0..3 {
        let channels = channels.saturating_mul(1 << stage);
        for block in 0..blocks {
            let stride = if stage > 0 && block == 0 { 2 } else { 1 };
            let body = [normalized(channels, 3, stride), vec![RELU], normalized(channels, 3, 1)];
            let shortcut = if stride == 1 { Vec::new() } else { normalized(channels, 1, stride) };
            layers.extend([LayerSpec::Residual { layers: body.concat(), shortcut }, RELU]);
        }
    }
    layers.push(LayerSpec::GlobalAveragePool {});
    classifier(layers, &[])
}

fn classifier(mut features: Vec<LayerSpec>, hidden: &[u32]) -> Vec<LayerSpec> {
    features.push(FLATTEN);
    features.extend(mlp(hidden, Activation::Relu, 0.0));
    features
}

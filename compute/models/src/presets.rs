//! The ready-made models, as lists of layers over a flat sample.

use diagnostic::{Diagnostic, diagnostic};

use crate::spec::batch_norm_momentum;
use crate::{
    Activation, ConvolutionSpec, DenseSpec, LayerSpec, ModelSpec, Outputs, PoolSpec, RecurrentSpec,
    ResnetNormalization, Sides, TransformerSpec,
};

const RELU: LayerSpec = LayerSpec::Relu {};
const POOL: LayerSpec =
    LayerSpec::MaxPool(PoolSpec { kernel: Sides::Both(2), stride: None, padding: Sides::Both(0) });
const FLATTEN: LayerSpec = LayerSpec::Flatten {};
const OUTPUT: LayerSpec = dense_of(None);

/// The preset's name, if `spec` is one, and the layers that it stands for.
pub(crate) fn layer_list(
    spec: &ModelSpec,
    shape: &[usize],
    outputs: Outputs,
) -> Result<(Option<&'static str>, Vec<LayerSpec>), Diagnostic> {
    let on_images = |preset, layers: Vec<LayerSpec>| match image(shape) {
        Some(image) => {
            Ok((Some(preset), [vec![LayerSpec::Reshape { shape: image.into() }], layers].concat()))
        }
        None => Err(diagnostic!(
            "model ({preset}): it needs images, but samples have shape {shape:?}";
            "use `mlp`, or `layers` that start with a `reshape`"
        )
        .about("model")),
    };
    match *spec {
        ModelSpec::Linear {} => Ok((Some("linear"), mlp(&[], Activation::Relu, 0.0))),
        ModelSpec::Mlp { ref hidden, activation, dropout } => {
            Ok((Some("mlp"), mlp(hidden, activation, dropout)))
        }
        ModelSpec::Lenet {} => on_images("lenet", lenet()),
        ModelSpec::FedavgCnn {} => on_images("fedavg_cnn", fedavg_cnn()),
        ModelSpec::SwarmCnn {} => on_images("swarm_cnn", swarm_cnn()),
        ModelSpec::Resnet { blocks: blocks @ 1..=18, channels, normalization } => {
            on_images("resnet", resnet([3, blocks, channels], normalization, false))
        }
        ModelSpec::Resnet { .. } => Err(diagnostic!("model.blocks" => "give from 1 to 18")),
        ModelSpec::Resnet20 { normalization } => {
            on_images("resnet20", resnet([3, 3, 16], normalization, false))
        }
        ModelSpec::Resnet18 { normalization, imagenet_stem } => {
            on_images("resnet18", resnet([4, 2, 64], normalization, imagenet_stem))
        }
        ModelSpec::Vit { patch, features, blocks, heads, dropout } => {
            let [_, height, width] = image(shape).unwrap_or_default();
            if patch == 0 || height % patch != 0 || width % patch != 0 {
                return Err(diagnostic!(
                    "model.patch" => "images of {height}×{width} do not split into patches of {patch}";
                    "give a side that divides theirs"
                ));
            }
            let patches = (height / patch) * (width / patch);
            on_images("vit", vit([patch, patches, features, blocks.min(100), heads], dropout))
        }
        ModelSpec::Layers { ref layers } => Ok((None, layers.clone())),
        ModelSpec::CharLstm { units, layers, vocabulary } => Ok((
            Some("char_lstm"),
            char_lstm(units, layers.min(100), vocabulary, outputs.steps.is_some()),
        )),
        ModelSpec::Graph { .. } | ModelSpec::Torch { .. } => {
            Err(diagnostic!("model.path" => "its file has not been read"))
        }
        ModelSpec::Module { ref name, .. } => Err(diagnostic!(
            "model.name" => "no module `{name}` is registered"; "run the program that registers it"
        )),
    }
}

const fn dense_of(units: Option<u32>) -> LayerSpec {
    LayerSpec::Dense(DenseSpec { units, bias: true, tied_to: None, lora: None })
}

fn strided(channels: u32, sides: [u32; 3], bias: bool) -> LayerSpec {
    let ([kernel, stride, padding], dilation) = (sides.map(Sides::Both), Sides::ONE);
    LayerSpec::Convolution(ConvolutionSpec {
        channels,
        kernel,
        stride,
        padding,
        dilation,
        groups: 1,
        bias,
    })
}

fn convolution(channels: u32, kernel: u32, padding: u32) -> LayerSpec {
    strided(channels, [kernel, 1, padding], true)
}

/// Reads a sample as an image: a table of rows has one channel, and so has a square number of features.
fn image(shape: &[usize]) -> Option<[u32; 3]> {
    let image = match *shape {
        [channels, height, width] => [channels, height, width],
        [height, width] => [1, height, width],
        [features] if features.isqrt().pow(2) == features => {
            [1, features.isqrt(), features.isqrt()]
        }
        _ => return None,
    };
    Some(image.map(|size| size as u32))
}

fn mlp(hidden: &[u32], activation: Activation, dropout: f64) -> Vec<LayerSpec> {
    let mut layers = Vec::new();
    for &units in hidden {
        layers.extend([dense_of(Some(units)), activation.into()]);
        layers.extend(
            (dropout != 0.0)
                .then_some(LayerSpec::Dropout { probability: dropout, channels: false }),
        );
    }
    layers.push(OUTPUT);
    layers
}

fn lenet() -> Vec<LayerSpec> {
    let features = [6, 16].map(|channels| [convolution(channels, 5, 0), RELU, POOL]);
    classifier(features.concat(), &[120, 84])
}

fn fedavg_cnn() -> Vec<LayerSpec> {
    let features = [32, 64].map(|channels| [convolution(channels, 5, 2), RELU, POOL]);
    classifier(features.concat(), &[512])
}

fn swarm_cnn() -> Vec<LayerSpec> {
    let features = [32, 64].map(|channels| {
        [convolution(channels, 3, 1), RELU, convolution(channels, 3, 0), RELU, POOL]
    });
    classifier(features.concat(), &[512])
}

fn resnet(
    [stages, blocks, channels]: [u32; 3],
    norm: ResnetNormalization,
    has_imagenet_stem: bool,
) -> Vec<LayerSpec> {
    let normalized = |channels, kernel: u32, stride| {
        let norm = match norm {
            ResnetNormalization::Batch => LayerSpec::BatchNorm { momentum: batch_norm_momentum() },
            ResnetNormalization::Group => LayerSpec::GroupNorm { groups: 2 },
        };
        vec![strided(channels, [kernel, stride, kernel / 2], false), norm]
    };
    let mut layers =
        if has_imagenet_stem { normalized(channels, 7, 2) } else { normalized(channels, 3, 1) };
    layers.push(RELU);
    let [kernel, stride, padding] = [3, 2, 1].map(Sides::Both);
    layers.extend(has_imagenet_stem.then_some(LayerSpec::MaxPool(PoolSpec {
        kernel,
        stride: Some(stride),
        padding,
    })));
    for stage in 0..stages {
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

fn vit([patch, patches, features, blocks, heads]: [u32; 5], dropout: f64) -> Vec<LayerSpec> {
    let (hidden, activation) = (Some(features.saturating_mul(2)), Activation::Gelu);
    let block =
        TransformerSpec { heads, hidden, activation, norm_first: true, causal: false, dropout };
    let mut layers = vec![
        strided(features, [patch, patch, 0], true),
        LayerSpec::Reshape { shape: vec![features, patches] },
        LayerSpec::Transpose {},
        LayerSpec::ClassToken {},
        LayerSpec::Positions {},
    ];
    layers.extend((0..blocks).map(|_| LayerSpec::Transformer(block.clone())));
    layers.extend([LayerSpec::Step { index: 0 }, LayerSpec::LayerNorm {}, OUTPUT]);
    layers
}

fn char_lstm(units: u32, count: u32, vocabulary: Option<u32>, has_steps: bool) -> Vec<LayerSpec> {
    let lstm =
        |number| LayerSpec::Lstm(RecurrentSpec { units, sequence: has_steps || number < count });
    let embedding = LayerSpec::Embedding { vocabulary, units: 8 };
    [embedding].into_iter().chain((1..=count).map(lstm)).chain([OUTPUT]).collect()
}

fn classifier(mut features: Vec<LayerSpec>, hidden: &[u32]) -> Vec<LayerSpec> {
    features.push(FLATTEN);
    features.extend(mlp(hidden, Activation::Relu, 0.0));
    features
}

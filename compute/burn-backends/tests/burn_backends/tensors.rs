//! The names, shapes and starts that are found in a module.

use burn_backends::burn::module::{Initializer, Param};
use burn_backends::burn::nn::transformer::{
    TransformerEncoder, TransformerEncoderConfig, TransformerEncoderInput,
};
use burn_backends::burn::{self, nn, prelude::*};
use burn_backends::{BurnKind, CustomModel, Initialization, Pass};
use jobs::{Metric, Op};
use serde_json::Value as Json;

use crate::toy::*;

#[derive(Module, Debug)]
struct Assorted {
    table: nn::Embedding,
    blocks: Vec<nn::Linear>,
    norm: nn::BatchNorm,
    single: Param<Tensor<1>>,
    single_normal: Param<Tensor<1>>,
}

impl CustomModel for Assorted {
    type Settings = ();

    fn build(_: &(), _: &[usize], outputs: usize, device: &Device) -> Result<Self, String> {
        let xavier = nn::LinearConfig::new(20, outputs)
            .with_initializer(Initializer::XavierUniform { gain: 3.0 })
            .with_layout(nn::LinearLayout::Col)
            .with_bias(false);
        Ok(Self {
            table: nn::EmbeddingConfig::new(3, 2).init(device),
            blocks: vec![nn::LinearConfig::new(16, 20).init(device), xavier.init(device)],
            norm: nn::BatchNormConfig::new(20).init(device),
            single: Initializer::Uniform { min: -0.3, max: 0.3 }.init([1], device),
            single_normal: Initializer::Normal { mean: 0.0, std: 0.02 }.init([1], device),
        })
    }

    fn forward(&self, samples: Tensor<2>, _: &mut Pass) -> Tensor<2> {
        self.blocks[1].forward(self.norm.forward(self.blocks[0].forward(samples)))
    }
}

#[test]
fn tensors_are_named_and_shaped_as_in_pytorch_and_start_as_their_initializers_say() {
    use Initialization::{Constant, Normal, Uniform};
    let module = fit::<Assorted>(Json::Null).unwrap();
    let found: Vec<_> = (module.network().layout().tensors())
        .map(|(it, _)| (&*it.name, &it.shape[..], it.initialization, it.statistic))
        .collect();
    let expected: [(_, &[usize], _, _); _] = [
        ("table.weight", &[3, 2], Normal(1.0), false),
        // 1 / √16.
        ("blocks.0.weight", &[20, 16], Uniform(0.25), false),
        ("blocks.0.bias", &[20], Uniform(0.25), false),
        // 3 √(6 / (20 + 4)).
        ("blocks.1.weight", &[4, 20], Uniform(1.5), false),
        ("norm.weight", &[20], Constant(1.0), false),
        ("norm.bias", &[20], Constant(0.0), false),
        ("norm.running_mean", &[20], Constant(0.0), true),
        ("norm.running_var", &[20], Constant(1.0), true),
        ("single", &[1], Uniform(0.3), false),
        ("single_normal", &[1], Normal(0.02), false),
    ];
    assert_eq!(found, expected);

    // A backend builds the module anew, when its parameters are still lazy.
    let backend = backend(&module, BurnKind::Flex);
    let gradient = read(&run(&backend, gradient(8), &[&start(&backend)]));
    assert!(part(module.network(), &gradient, "blocks.1.weight").iter().all(|&it| it != 0.0));
    assert_eq!(part(module.network(), &gradient, "table.weight"), [0.0; 6]);
}

/// Reads a picture as a sequence of rows.
#[derive(Module, Debug)]
struct Sequences {
    encoder: TransformerEncoder,
    lstm: nn::Lstm,
    gru: nn::gru::Gru,
    output: nn::Linear,
}

impl CustomModel for Sequences {
    type Settings = ();

    fn build(_: &(), _: &[usize], outputs: usize, device: &Device) -> Result<Self, String> {
        Ok(Self {
            encoder: TransformerEncoderConfig::new(4, 8, 2, 1).with_dropout(0.0).init(device),
            lstm: nn::LstmConfig::new(4, 6, true).init(device),
            gru: nn::gru::GruConfig::new(6, 6, true).init(device),
            output: nn::LinearConfig::new(24, outputs).init(device),
        })
    }

    fn forward(&self, samples: Tensor<2>, _: &mut Pass) -> Tensor<2> {
        let rows = samples.reshape([-1, 4, 4]);
        let rows = self.encoder.forward(TransformerEncoderInput::new(rows.clone())) + rows * 4.0;
        let states = self.gru.forward(self.lstm.forward(rows, None).0, None);
        self.output.forward(states.flatten(1, 2))
    }
}

#[test]
fn the_default_cost_is_known_not_to_suit_recurrences() {
    assert!(fit::<Sequences>(Json::Null).unwrap().lacks_flops());
    assert!(!fit::<crate::example::GatedCnn>(serde_json::json!({})).unwrap().lacks_flops());
}

#[test]
fn burns_recurrent_and_attention_layers_learn_reproducibly() {
    let trained = [0, 1].map(|_| {
        let backend = backend(&fit::<Sequences>(Json::Null).unwrap(), BurnKind::Flex);
        let model = run(&backend, Op::Train(sgd(60, 8, 0)), &[&start(&backend)]);
        assert!(score(&backend, &model, Metric::Accuracy) > 0.9);
        read(&model)
    });
    assert!(trained[0] == trained[1]);
}

//! Models, their shapes and their errors.

use std::sync::Arc;

use models::data::{Features, Targets};
use models::{Initialization, Tensor};
use models::{ModelSpec, Network};
use native::{Loss, Workload};
use serde_json::{Value, json};

use crate::fixture::*;

const MNIST: [usize; 3] = [1, 28, 28];
const CIFAR: [usize; 3] = [3, 32, 32];

fn names(network: &Network) -> Vec<&str> {
    network.layout().tensors().map(|(tensor, _)| &*tensor.name).collect()
}

#[test]
fn presets_have_as_many_weights_as_in_pytorch() {
    for (spec, shape, weights) in [
        (json!({"kind": "linear"}), MNIST, 7850),
        (json!({"kind": "mlp", "hidden": [200, 200]}), MNIST, 199_210),
        (json!({"kind": "lenet"}), MNIST, 44_426),
        (json!({"kind": "fedavg_cnn"}), MNIST, 1_663_370),
        (json!({"kind": "swarm_cnn"}), CIFAR, 1_250_858),
        (json!({"kind": "resnet", "blocks": 3, "normalization": "group"}), CIFAR, 272_474),
        (json!({"kind": "resnet20", "normalization": "group"}), CIFAR, 272_474),
        // torchvision's has 11,689,512 for 1,000 labels, of which its last layer has 513 for each.
        (
            json!({"kind": "resnet18", "normalization": "group", "imagenet_stem": true}),
            CIFAR,
            11_689_512 - 990 * 513,
        ),
        // Patches, token, positions, blocks, normalisation and outputs.
        (json!({"kind": "vit"}), CIFAR, 49 * 128 + 128 + 65 * 128 + 4 * 132_480 + 256 + 1290),
    ] {
        assert_eq!(network(spec.clone(), &shape, 10).unwrap().len(), weights, "{spec}");
    }
}

#[test]
fn lenet_has_pytorchs_positions_whatever_shape_the_images_come_in() {
    for shape in [&MNIST[..], &[28, 28], &[784]] {
        let lenet = network(json!({"kind": "lenet"}), shape, 10).unwrap();
        let weights = Vec::from_iter(names(&lenet).into_iter().step_by(2));
        assert_eq!(weights, ["1.weight", "4.weight", "8.weight", "10.weight", "12.weight"]);
        assert_eq!(lenet.forward_flops(), 2 * (576 * 150 + 64 * 2400 + 256 * 120 + 120 * 84 + 840));
    }
}

#[test]
fn a_network_prints_as_a_table() {
    let table =
        network(json!({"kind": "mlp", "hidden": [20], "dropout": 0.5}), &[2, 3], 2).unwrap();
    let wanted = "\
layer  kind     shape  weights
       input    6
0      dense    20         140
1      relu     20
2      dropout  20
3      dense    2           42
182 weights, 320 operations to predict a sample";
    assert_eq!(table.to_string(), wanted);
}

#[test]
fn a_spec_reads_back_from_its_own_json_and_refuses_unknown_keys() {
    let spec =
        layers(json!([{"kind": "max_pool"}, {"kind": "residual", "layers": [{"kind": "dense"}]}]));
    let spec: ModelSpec = serde_json::from_value(spec).unwrap();
    assert_eq!(serde_json::from_value::<ModelSpec>(json!(spec)).unwrap(), spec);
    assert!(serde_json::from_value::<ModelSpec>(json!({"kind": "linear", "hidden": [1]})).is_err());
}

#[test]
fn shape_errors_name_the_layer_and_the_remedy() {
    let pool = json!({"kind": "max_pool", "kernel": 6});
    let widen = json!({"kind": "convolution", "channels": 4, "kernel": 1});
    let (huge, rows) = (u32::MAX, json!({"kind": "reshape", "shape": [28, 28]}));
    let cases: [(Value, &str, &str); 21] = [
        (json!([pool, {"kind": "dense"}]), "[1] (dense)", "flatten"),
        (json!([pool, pool]), "[1] (max_pool)", "smaller `kernel`"),
        (json!([{"kind": "flatten"}, widen]), "[1] (convolution)", "`reshape`"),
        (json!([{"kind": "reshape", "shape": [5]}]), "[0] (reshape)", "product is 784"),
        (json!([{"kind": "residual", "layers": [widen]}]), "[0] (residual)", "`shortcut`"),
        (
            json!([{"kind": "residual", "layers": [pool, pool]}]),
            "[0].layers[1] (max_pool)",
            "[1, 4, 4]",
        ),
        (json!([widen, {"kind": "group_norm", "groups": 3}]), "[1] (group_norm)", "multiple"),
        (json!([{"kind": "lstm", "units": 3}]), "[0] (lstm)", "[steps, features]"),
        (json!([{"kind": "dense", "units": 7}]), "[0] (dense)", "needs 10 outputs"),
        (json!([{"kind": "dense", "units": huge}]), "[0] (dense)", "smaller"),
        (
            json!([{"kind": "convolution", "channels": huge, "kernel": huge, "padding": huge}]),
            "[0] (convolution)",
            "use less",
        ),
        (
            json!([{"kind": "convolution", "channels": 3, "kernel": 1, "groups": 3}]),
            "[0] (convolution)",
            "multiples",
        ),
        (
            json!([{"kind": "convolution", "channels": 3, "kernel": 3, "dilation": [1, huge]}]),
            "[0] (convolution)",
            "smaller `kernel`",
        ),
        (json!([{"kind": "max_pool", "padding": 2}]), "[0] (max_pool)", "half its `kernel`"),
        (
            json!([{"kind": "concatenate", "branches": [[], [pool]]}]),
            "[0] (concatenate)",
            "differ only",
        ),
        (
            json!([rows, {"kind": "attention", "heads": 5}]),
            "[1] (attention)",
            "multiple of the `heads`",
        ),
        (json!([rows, {"kind": "step", "index": -29}]), "[1] (step)", "from -28 to 27"),
        (
            json!([{"kind": "dense"}, {"kind": "embedding", "vocabulary": 2, "units": 2}]),
            "[1] (embedding)",
            "first",
        ),
        (
            json!([{"kind": "dense"}, {"kind": "dense", "tied_to": "0"}]),
            "[1] (dense)",
            "is [10, 784]",
        ),
        (json!([{"kind": "dense", "tied_to": "0"}]), "[0] (dense)", "no earlier layer"),
        (json!([{"kind": "flatten"}]), ": no layer has weights", "dense"),
    ];
    for (list, place, remedy) in cases {
        let error = network(layers(list), &MNIST, 10).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("model.layers{place}")) && error.contains(remedy),
            "{error}"
        );
    }
}

#[test]
fn a_preset_that_does_not_fit_the_data_says_what_to_use() {
    for shape in [&[57][..], &[1, 8, 8]] {
        let error = network(json!({"kind": "lenet"}), shape, 2).unwrap_err().to_string();
        assert!(error.starts_with("model (lenet)") && error.contains("`mlp`"), "{error}");
    }
}

#[test]
fn frozen_layers_and_running_statistics_are_not_trainable() {
    // Ten layers apart, so that `1` must not also freeze `11`.
    let mut list = vec![
        json!({"kind": "relu"}),
        json!({"kind": "dense", "units": 2}),
        json!({"kind": "batch_norm"}),
    ];
    list.resize(11, json!({"kind": "relu"}));
    list.push(json!({"kind": "dense"}));
    let freeze = |frozen| frozen_workload(layers(json!(list)), regression(&[1], 1, 1), frozen);
    assert_eq!(freeze(&[]).unwrap().trainable(), [0..8, 12..15]);
    assert_eq!(freeze(&["1", "11.bias"]).unwrap().trainable(), [4..8, 12..14]);
    let error = freeze(&["0"]).unwrap_err().to_string();
    assert!(
        error.starts_with("training.frozen_layers: ") && error.ends_with("1, 2, 11"),
        "{error}"
    );
    assert!(freeze(&["1", "2", "11"]).unwrap_err().to_string().contains("nothing would train"));
}

#[test]
fn an_adapter_trains_alone_and_starts_as_no_change() {
    let spec = layers(json!([{"kind": "dense", "lora": {"rank": 2}}]));
    let workload = workload(spec, regression(&[3], 1, 1));
    assert_eq!(names(workload.network()), ["0.weight", "0.bias", "0.lora_a", "0.lora_b"]);
    assert_eq!(workload.trainable(), Vec::from_iter(Some(4..12)));
    assert_eq!(workload.initial_weights(DRAW)[10..], [0.0; 2]);
}

#[test]
fn tied_layers_cannot_be_cut_apart_and_are_saved_under_both_names() {
    let list = json!([{"kind": "tanh"}, {"kind": "dense", "bias": false}, {"kind": "tanh"},
        {"kind": "dense", "tied_to": "1", "bias": false}, {"kind": "dense"}]);
    let tied = network(layers(list), &[2], 2).unwrap();
    let weights = Vec::from_iter(tied.outline().layers.iter().map(|layer| layer.weights.clone()));
    assert_eq!(weights, [0..0, 0..4, 4..10]);
    let numbers = Vec::from_iter((0..10).map(|it| it as f32));
    let saved = tied.layout().to_safetensors(&numbers);
    let file = safetensors::SafeTensors::deserialize(&saved).unwrap();
    assert_eq!(file.tensor("3.weight").unwrap(), file.tensor("1.weight").unwrap());
    assert_eq!(tied.layout().from_safetensors(&saved).unwrap(), numbers);
}

#[test]
fn an_embedding_refuses_what_is_no_token() {
    let spec = layers(
        json!([{"kind": "embedding", "vocabulary": 3, "units": 2}, {"kind": "step"}, {"kind": "dense"}]),
    );
    let refusal = |data| frozen_workload(spec.clone(), data, &[]).err().map(|it| it.to_string());
    let ending_in = |last| {
        let features = Features::Floats(vec![0.0, 1.0, 2.0, last]);
        refusal(dataset(&[2], 1, features, Targets::Values(vec![0.0; 2])))
    };
    assert_eq!(ending_in(2.0), None);
    for last in [3.0, -1.0, 0.5] {
        assert!(ending_in(last).unwrap().contains(&format!("training sample 1 has {last}")));
    }
    assert!(refusal(pixels(&[2], 2, 2, 0)).unwrap().contains("pixels"));
}

#[test]
fn cross_entropy_is_refused_for_regression() {
    let network = network(json!({"kind": "linear"}), &[1], 1).unwrap();
    let result =
        Workload::new(network, regression(&[1], 1, 1), Arc::default(), Loss::CrossEntropy, &[], 1);
    assert!(result.unwrap_err().to_string().starts_with("training.loss: "));
}

#[test]
fn a_custom_network_needs_distinct_names() {
    let tensor = |name| Tensor::new(name, &[2, 3], Initialization::Normal(1.0));
    let custom = |second| Network::custom("mine", vec![tensor("a"), tensor(second)], &[4], 2, 0);
    assert_eq!(custom("b").unwrap().len(), 12);
    assert!(custom("a").unwrap_err().to_string().contains("two tensors are called `a`"));
}

//! Jobs that have no kernel, on layers that the `native` backend lacks.

use std::sync::Arc;

use burn_backends::{BurnBackend, BurnKind};
use gpu_backend::GpuOptions;
use jobs::{Backend, Draw, Op, Passage, SampleSet};
use serde_json::json;

use crate::fixture::{cnn, model, noise, numbers, open, resident, sgd, task, workload};

#[test]
fn passes_and_soft_targets_give_the_bits_of_flex() {
    let after_convolution = [
        json!({"kind": "batch_norm"}),
        json!({"kind": "layer_norm"}),
        json!({"kind": "residual", "layers": [{"kind": "tanh"}]}),
    ];
    let recurrent = workload(json!([
        {"kind": "reshape", "shape": [9, 9]}, {"kind": "lstm", "units": 4}, {"kind": "dense"},
    ]));
    for workload in after_convolution.map(cnn).into_iter().chain([recurrent]) {
        let gpu = open(&workload, GpuOptions::default());
        let flex = BurnBackend::new(Arc::clone(&workload), BurnKind::Flex, None).unwrap();
        let weights = resident(&gpu, &model(&workload));
        let layers = 0..workload.network().layers().len() as u32;
        let passage =
            Passage { layers, samples: Some(SampleSet::Share(0)), draw: Some(Draw::default()) };
        let mut distillation = sgd(0, 2, 3);
        distillation.terms.soft_targets = Some(0.5);
        // Three outputs for each of device 0's three samples.
        let outputs = noise(1, 9);
        let tasks = vec![
            task(Op::Forward(passage.clone()), [weights.clone()]),
            task(Op::Backward(passage), [weights.clone(), outputs.clone()]),
            task(Op::Train(distillation), [weights, outputs]),
        ];
        let run = |backend: &dyn Backend| numbers(&backend.run_batch(0, tasks.clone()).unwrap());
        assert_eq!(run(&gpu), run(&flex));
    }
}

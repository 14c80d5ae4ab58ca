//! Training users' modules, on every backend that is built in.

use std::thread;

use burn_backends::burn::{self, module::Param, nn, prelude::*};
use burn_backends::{BurnBackend, BurnKind, CustomModel, Initialization, Pass};
use jobs::{Backend, Floats, Metric, Op, Train, Value};
use serde_json::{Value as Json, json};

use crate::example::GatedCnn;
use crate::toy::*;

#[test]
fn the_example_learns_alike_on_every_backend() {
    let module = fit::<GatedCnn>(json!({"channels": 2})).unwrap();
    assert_eq!(module.settings(), &json!({"channels": 2, "dropout": 0.2, "smoothing": 0.1}));
    assert_eq!(module.network().forward_flops(), 2 * (4 * 9 * 16 + 32 * 4 + 4));
    let trained = KINDS.iter().map(|&kind| {
        let backend = backend(&module, kind);
        let model = run(&backend, Op::Train(sgd(30, 8, 0)), &[&start(&backend)]);
        assert_eq!(score(&backend, &model, Metric::Accuracy), 1.0, "{kind:?}");
        read(&model)
    });
    let trained: Vec<_> = trained.collect();
    trained.iter().for_each(|weights| assert_close(weights, &trained[0]));
}

#[test]
fn threads_and_fresh_builds_give_the_same_bits() {
    for &kind in KINDS {
        let train = |backend: &BurnBackend, device| {
            let model = run(backend, Op::Train(sgd(4, 8, device)), &[&start(backend)]);
            (read(&model), score(backend, &model, Metric::Loss))
        };
        let [first, second] = [0, 1].map(|_| backend(&fit::<GatedCnn>(Json::Null).unwrap(), kind));
        let alone: Vec<_> = (0..7).map(|device| train(&first, device)).collect();
        let together = thread::scope(|scope| {
            let second = &second;
            let threads: Vec<_> = (0..7).map(|it| scope.spawn(move || train(second, it))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Vec<_>>()
        });
        assert!(alone == together, "{kind:?}");
        assert!(alone[0] != alone[1]);
    }
}

/// What the `mlp` preset is with `"hidden": [5], "activation": "tanh", "dropout": 0.4`.
#[derive(Module, Debug)]
struct Twin {
    hidden: nn::Linear,
    output: nn::Linear,
}

impl CustomModel for Twin {
    type Settings = ();

    fn build(_: &(), _: &[usize], outputs: usize, device: &Device) -> Result<Self, String> {
        let linear = |inputs, units| nn::LinearConfig::new(inputs, units).init(device);
        Ok(Self { hidden: linear(16, 5), output: linear(5, outputs) })
    }

    fn forward(&self, samples: Tensor<2>, pass: &mut Pass) -> Tensor<2> {
        self.output.forward(pass.dropout(self.hidden.forward(samples).tanh(), 0.4))
    }
}

#[test]
fn a_module_trains_as_the_same_built_in_layers_do() {
    let module = fit::<Twin>(Json::Null).unwrap();
    assert!(!module.has_own_loss());
    let mlp = built_in(json!({"kind": "mlp", "hidden": [5], "activation": "tanh", "dropout": 0.4}));
    let layers = workload_on(dataset(), &mlp, &["0.bias".into()]);
    let layers = BurnBackend::new(layers, BurnKind::Flex, None).unwrap();
    let (from, op) = (start(&layers), Op::Train(Train { weight_decay: 0.1, ..sgd(7, 9, 3) }));
    let expected = run(&layers, op.clone(), &[&from]);
    for &kind in KINDS {
        let workload = workload_on(dataset(), module.network(), &["hidden.bias".into()]);
        let backend = BurnBackend::new(workload, kind, Some(&module)).unwrap();
        assert_close(&read(&start(&backend)), &read(&from));
        assert_close(&read(&run(&backend, op.clone(), &[&from])), &read(&expected));
        let loss = |backend| [score(backend, &expected, Metric::Loss)];
        assert_close(&loss(&backend), &loss(&layers));
    }
}

#[test]
fn a_backend_needs_the_module_of_its_network() {
    let (twin, other) = (fit::<Twin>(Json::Null).unwrap(), fit::<GatedCnn>(Json::Null).unwrap());
    for module in [None, Some(&other)] {
        let workload = workload_on(dataset(), twin.network(), &[]);
        assert!(BurnBackend::new(workload, BurnKind::Flex, module).is_err());
    }
}

/// Gives `offset` + `again`, which is `offset` itself, whatever the sample. `norm` sees a
/// constant 3, and `fixed` takes no gradient.
#[derive(Module, Debug)]
struct Constant {
    offset: Param<Tensor<1>>,
    again: Param<Tensor<1>>,
    fixed: Param<Tensor<1>>,
    norm: nn::BatchNorm,
}

impl CustomModel for Constant {
    type Settings = ();

    fn build(_: &(), _: &[usize], outputs: usize, device: &Device) -> Result<Self, String> {
        let offset = Param::from_tensor(Tensor::full([outputs], 0.5, device));
        let fixed = Param::from_tensor(Tensor::full([1], 3.0, device)).no_grad();
        Ok(Self {
            again: offset.clone(),
            offset,
            fixed,
            norm: nn::BatchNormConfig::new(1).init(device),
        })
    }

    fn forward(&self, samples: Tensor<2>, _: &mut Pass) -> Tensor<2> {
        let [batch, _] = samples.dims();
        self.norm.forward(self.fixed.val().unsqueeze::<2>().repeat_dim(0, batch));
        (self.offset.val() + self.again.val()).unsqueeze::<2>().repeat_dim(0, batch)
    }

    fn loss(&self, outputs: Tensor<2>, targets: Tensor<2>) -> Option<Tensor<1>> {
        Some((outputs * 2.0 - targets).square().sum_dim(1).mean())
    }
}

#[test]
fn an_own_loss_gives_the_gradient_and_the_score() {
    let module = fit::<Constant>(Json::Null).unwrap();
    assert!(module.has_own_loss());
    for &kind in KINDS {
        let backend = backend(&module, kind);
        let model = start(&backend);
        // Every output is 1, so one error is 1 and three are 2.
        assert_close(&[score(&backend, &model, Metric::Loss)], &[13.0]);
        assert_close(&[score(&backend, &model, Metric::Mae)], &[0.75]);
        // 2 × the mean error of 1.75, × 2 in the loss, × 2 uses of the one shared tensor.
        let gradient = read(&run(&backend, gradient(40), &[&model]));
        assert_close(&gradient, &[14.0, 14.0, 14.0, 14.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    }
}

#[test]
fn running_statistics_travel_with_the_model_and_are_not_optimized() {
    let module = fit::<Constant>(Json::Null).unwrap();
    for &kind in KINDS {
        let backend = backend(&module, kind);
        let decayed = |steps| Op::Train(Train { weight_decay: 0.5, ..sgd(steps, 8, 0) });
        let first = run(&backend, decayed(2), &[&start(&backend)]);
        let model = read(&run(&backend, decayed(1), &[&first]));
        let part = |name| part(module.network(), &model, name);
        // Three steps keep 0.9³ of the old statistics, and as much of a weight that only decays.
        assert_close(&part("norm.running_mean"), &[3.0 * (1.0 - 0.729)]);
        assert_close(&part("norm.running_var"), &[0.729]);
        assert_close(&part("norm.weight"), &[0.729]);
        assert_eq!(part("fixed"), [3.0]);
    }
}

/// Its gradient is its noise. It panics on a batch of seven.
#[derive(Module, Debug)]
struct Noisy {
    weights: Param<Tensor<2>>,
}

impl CustomModel for Noisy {
    type Settings = ();

    fn build(_: &(), _: &[usize], _: usize, device: &Device) -> Result<Self, String> {
        Ok(Self {
            weights: Param::from_tensor(Tensor::random([2500, 4], Default::default(), device)),
        })
    }

    fn forward(&self, samples: Tensor<2>, pass: &mut Pass) -> Tensor<2> {
        let [batch, _] = samples.dims();
        assert!(batch != 7, "seven is unlucky");
        (pass.noise(&self.weights.val()) * self.weights.val()).sum_dim(0).repeat_dim(0, batch)
    }

    fn loss(&self, outputs: Tensor<2>, _: Tensor<2>) -> Option<Tensor<1>> {
        Some(outputs.sum_dim(1).mean())
    }

    fn initialization(&self, tensor: &str) -> Option<Initialization> {
        (tensor == "weights").then_some(Initialization::Constant(2.0))
    }
}

#[test]
fn noise_is_standard_normal_in_training_and_absent_in_scoring() {
    let backend = backend(&fit::<Noisy>(Json::Null).unwrap(), BurnKind::Flex);
    let model = start(&backend);
    assert_eq!(read(&model), [2.0; 10_000]);
    assert_eq!(score(&backend, &model, Metric::Loss), 0.0);
    let noise = read(&run(&backend, gradient(1), &[&model]));
    assert_eq!(noise, read(&run(&backend, gradient(1), &[&model])));
    // The two means have standard errors of 0.01 and 0.014.
    let moment = |power| noise.iter().map(|it| it.powi(power)).sum::<f32>() / 1e4;
    assert!(moment(1).abs() < 0.04 && (moment(2) - 1.0).abs() < 0.06);
}

#[test]
fn a_panic_in_forward_fails_only_its_job() {
    let module = fit::<Noisy>(Json::Null).unwrap();
    for &kind in KINDS {
        let (backend, model) = (backend(&module, kind), Value::from(Floats::filled(10_000, 1.0)));
        let error = backend.run(task(gradient(7), &[&model])).unwrap_err();
        let said = format!("module `mine` on {} panicked: seven is unlucky (at ", backend.name());
        assert!(error.0.starts_with(&said) && error.0.contains("modules.rs:"), "{}", error.0);
        assert!(backend.run(task(gradient(8), &[&model])).is_ok());
    }
}

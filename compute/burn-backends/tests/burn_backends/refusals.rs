//! Mistakes in a module or its settings show when it is fitted.

use burn_backends::burn::module::{Initializer, Param};
use burn_backends::burn::{self, nn, prelude::*};
use burn_backends::{CustomModel, Modules, Pass};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::example::GatedCnn;
use crate::toy::*;

#[derive(Serialize, Deserialize)]
struct Settings {
    flaw: String,
}

#[derive(Module, Debug)]
struct Flawed {
    output: nn::Linear,
    constant: Tensor<1>,
    flaw: String,
}

impl CustomModel for Flawed {
    type Settings = Settings;

    fn build(
        settings: &Settings,
        _: &[usize],
        outputs: usize,
        device: &Device,
    ) -> Result<Self, String> {
        let linear = |inputs, units| nn::LinearConfig::new(inputs, units);
        let mut output = linear(16, outputs).init(device);
        let mut constant = Tensor::ones([1], device);
        match &*settings.flaw {
            "inputs" => output = linear(15, outputs).init(device),
            "outputs" => output = linear(16, 3).init(device),
            "huge" => output = linear(1 << 24, 1 << 24).init(device),
            "empty" => output = linear(16, 0).init(device),
            "frozen" => output = output.no_grad(),
            "lopsided" => {
                output.bias = Some(Initializer::Uniform { min: 0.0, max: 1.0 }.init([4], device))
            }
            "eager" => {
                output.bias =
                    Some(Param::from_tensor(Tensor::random([4], Default::default(), device)))
            }
            "random constant" => constant = constant.random_like(Default::default()),
            "build" => panic!("not today"),
            _ => {}
        }
        Ok(Self { output, constant, flaw: settings.flaw.clone() })
    }

    fn forward(&self, samples: Tensor<2>, pass: &mut Pass) -> Tensor<2> {
        let outputs = self.output.forward(samples) * self.constant.clone().unsqueeze();
        match &*self.flaw {
            "dropout" => nn::DropoutConfig::new(1e-9).init().forward(outputs),
            "noisy scores" if !pass.is_training() => outputs.random_like(Default::default()),
            "probability" => pass.dropout(outputs, 1.0),
            "squeeze" => outputs.squeeze(),
            "detached" => outputs.detach(),
            _ => outputs,
        }
    }

    fn loss(&self, outputs: Tensor<2>, _: Tensor<2>) -> Option<Tensor<1>> {
        match &*self.flaw {
            "long loss" => Some(outputs.flatten(0, 1)),
            "fickle loss" if outputs.dims()[0] > 1 => Some(outputs.mean()),
            _ => None,
        }
    }
}

#[test]
fn each_flaw_is_named_with_its_remedy() {
    assert!(fit::<Flawed>(json!({"flaw": "none"})).is_ok());
    for (flaw, words) in [
        ("inputs", "training on a batch of 3, each of shape [1, 4, 4], failed"),
        ("outputs", "`forward` gives [3, 3], but [batch, outputs] is [3, 4]"),
        ("squeeze", "on a batch of 1,"),
        ("huge", "weights; use 1 to"),
        ("empty", "`output.weight` has shape [0, 16]"),
        ("frozen", "nothing would train"),
        ("lopsided", "the start of `output.bias` cannot be drawn reproducibly"),
        ("eager", "`CustomModel::initialization`"),
        ("random constant", "Keep every random tensor in a `Param`"),
        ("build", "`build` panicked: not today"),
        ("dropout", "in training it draws from burn's random generator"),
        ("dropout", "Use `pass.dropout`"),
        ("noisy scores", "in scoring it draws from burn's random generator"),
        ("probability", "give one from 0 to below 1"),
        ("detached", "look for a `detach`"),
        ("long loss", "`loss` gives 12 numbers"),
        ("fickle loss", "for all or for none"),
    ] {
        let error = fit::<Flawed>(json!({ "flaw": flaw })).err().unwrap().to_string();
        assert!(
            error.starts_with("model (module `mine`): ") && error.contains(words),
            "{flaw}: {error}"
        );
    }
}

#[test]
fn bad_settings_name_their_key() {
    let error = |settings| fit::<GatedCnn>(settings).err().unwrap().to_string();
    assert_eq!(
        error(json!({"chanels": 2})),
        r#"model.settings.chanels: unknown key; did you mean "channels"?"#
    );
    assert!(error(json!({"dropout": "high"})).starts_with("model.settings.dropout: invalid type"));
    assert!(error(json!([1, 2, 3, 4])).starts_with("model.settings"));
    let missing = fit::<Flawed>(Json::Null).err().unwrap().to_string();
    assert_eq!(missing, "model.settings.flaw: missing; add it");
}

#[test]
fn a_module_can_refuse_a_data_set() {
    let error = Modules::default().add::<GatedCnn>("cnn").fit("cnn", &Json::Null, &[9], 2);
    assert_eq!(
        error.err().unwrap().to_string(),
        "model (module `cnn`): it needs images, but samples have shape [9]"
    );
}

#[test]
fn an_unknown_name_gets_the_registered_ones() {
    let error = |modules: &Modules, name| {
        modules.fit(name, &Json::Null, &SHAPE, 2).err().unwrap().to_string()
    };
    let mut modules = Modules::default();
    assert!(error(&modules, "cnn").contains("run the program that registers it"));
    modules.add::<GatedCnn>("gated_cnn").add::<Flawed>("flawed");
    assert!(error(&modules, "gated-cnn").ends_with("did you mean `gated_cnn`?"));
    assert_eq!(
        error(&modules, "vit"),
        "model.name: no module `vit` is registered; this program has `flawed`, `gated_cnn`"
    );
}

#[test]
#[should_panic(expected = "two modules are registered as `cnn`")]
fn a_name_is_registered_once() {
    Modules::default().add::<GatedCnn>("cnn").add::<Flawed>("cnn");
}

//! Users' modules by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use burn::tensor::Device;
use diagnostic::{Diagnostic, diagnostic};
use models::Network;
use serde_json::{Value, json};
use settings_file::{Document, nearest};

use super::binding::Template;
use super::generator::Generator;
use super::{CustomModel, tensors, trial};
use crate::learner::Model;
use crate::panics::caught;

type Fit = fn(&str, &Value, &[usize], usize) -> Result<FittedModule, Diagnostic>;
type MakeModel = dyn Fn(&Device) -> Result<Box<dyn Model>, Diagnostic> + Send + Sync;

/// The modules that a program has registered.
#[derive(Clone, Debug, Default)]
pub struct Modules(BTreeMap<String, Fit>);

/// A module that has been fitted to a data set and tried out.
#[derive(Clone)]
pub struct FittedModule {
    network: Network,
    settings: Value,
    has_own_loss: bool,
    lacks_flops: bool,
    make: Arc<MakeModel>,
}

impl Modules {
    /// Lets scenarios say `"model": {"kind": "module", "name": …}`.
    ///
    /// # Panics
    /// If the name is taken.
    pub fn add<M: CustomModel>(&mut self, name: &str) -> &mut Self {
        let earlier = self.0.insert(name.to_owned(), fit::<M>);
        assert!(earlier.is_none(), "two modules are registered as `{name}`; rename one");
        self
    }

    /// Builds the module `name` for samples of this shape and this many labels or values, and runs
    /// it on a few. Each line of an error starts with a scenario key.
    pub fn fit(
        &self,
        name: &str,
        settings: &Value,
        shape: &[usize],
        outputs: usize,
    ) -> Result<FittedModule, Diagnostic> {
        if let Some(fit) = self.0.get(name) {
            return fit(name, settings, shape, outputs);
        }
        let names: Vec<String> = self.0.keys().map(|name| format!("`{name}`")).collect();
        let remedy = match nearest(name, self.0.keys()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if names.is_empty() => {
                "run the program that registers it, as docs/custom-models.md shows".into()
            }
            None => format!("this program has {}", names.join(", ")),
        };
        Err(diagnostic!("model.name" => "no module `{name}` is registered"; "{remedy}"))
    }
}

impl FittedModule {
    /// Its tensors and cost, for the run's workload.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Its settings with their defaults filled in.
    pub fn settings(&self) -> &Value {
        &self.settings
    }

    /// Whether it brings a loss, in which case the workload's is not used.
    pub fn has_own_loss(&self) -> bool {
        self.has_own_loss
    }

    /// Whether it has the default cost of two operations a weight, although it has kernels,
    /// recurrences or attention, which use a weight many times.
    pub fn lacks_flops(&self) -> bool {
        self.lacks_flops
    }

    pub(crate) fn model(&self, device: &Device) -> Result<Box<dyn Model>, Diagnostic> {
        (self.make)(device)
    }
}

fn fit<M: CustomModel>(
    name: &str,
    settings: &Value,
    shape: &[usize],
    outputs: usize,
) -> Result<FittedModule, Diagnostic> {
    let document = Document::from_value(json!({ "model": { "settings": settings } }), "");
    let settings: M::Settings = document.resolve_unschemed("model.settings", &[])?;
    let resolved = serde_json::to_value(&settings).unwrap_or_default();
    let place = format!("model (module `{name}`)");
    let in_module = move |problem: Diagnostic| problem.at_key(&place).about("model");
    let sample_shape = shape.to_vec();
    let build = move |device: &Device| {
        caught(|| M::build(&settings, &sample_shape, outputs, device))
            .map_err(|panic| panic.after("`build` panicked: "))?
            .map_err(Diagnostic::from)
    };

    let generator = Generator::hold();
    let modules = generator.twice(|| build(&Device::flex())).map_err(&in_module)?;
    let describe = |tensors| {
        let flops = caught(|| modules[0].forward_flops());
        let flops = flops.map_err(|panic| in_module(panic.after("`forward_flops` panicked: ")))?;
        Network::custom(name, tensors, shape, outputs, flops)
    };
    // Sizes are checked while the parameters are still lazy, before any memory is taken.
    describe(tensors::list(&modules[0]).map_err(&in_module)?)?;
    let tensors =
        caught(|| tensors::examine(&modules, &generator)).flatten().map_err(&in_module)?;
    let network = describe(tensors)?;
    let is_reused = |tensor: &models::Tensor| {
        // As burn names the parts of its recurrent and attention layers.
        let mut fields = tensor.name.split('.');
        tensor.shape.len() > 2 || fields.any(|it| it == "hidden_transform" || it == "query")
    };
    let lacks_flops = network.forward_flops() == 2 * modules[0].num_params() as u64
        && network.layout().tensors().any(|(tensor, _)| is_reused(tensor));
    let templates = modules.map(|module| Template::new(module, &network));
    let has_own_loss =
        trial::run([&templates[0], &templates[1]], &network, &generator).map_err(&in_module)?;

    let described = network.clone();
    let make = Arc::new(move |device: &Device| {
        let _undisturbed = Generator::hold();
        Ok(Box::new(Template::new(build(device).map_err(&in_module)?, &described))
            as Box<dyn Model>)
    });
    Ok(FittedModule { network, settings: resolved, has_own_loss, lacks_flops, make })
}

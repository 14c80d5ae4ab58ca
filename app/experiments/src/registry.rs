//! The algorithms, modules and functions that a program knows by name.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;

use device_api::Device;
use native::Functions;
use schemars::JsonSchema;
use settings_file::Document;
use sim_core::algorithm;

use crate::backends::Modules;
use crate::code_fingerprint::{DEVICE, FUNCTION, METRIC, OwnCode};
use crate::own_metrics::{Better, Predictions, RegisteredMetric, score_name};
use crate::python_devices::Importer;
use crate::scenario::Registered;

/// What `swarm_sim::App` holds. Its methods are documented there.
#[derive(Clone)]
pub struct Registry {
    pub algorithms: Vec<Registered>,
    pub(crate) modules: Modules,
    pub(crate) functions: Functions,
    pub(crate) metrics: BTreeMap<String, RegisteredMetric>,
    pub(crate) own_code: OwnCode,
    pub(crate) importer: Option<Arc<dyn Importer>>,
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

impl scenarios::Registry for Registry {
    fn add<D: Device<Settings: JsonSchema>>(self, name: &str) -> Self {
        self.device_with_schema::<D>(name)
    }
}

impl Registry {
    pub fn new() -> Self {
        let (algorithms, modules, functions, metrics, own_code, importer) = Default::default();
        let built_in = scenarios::register(Self {
            algorithms,
            modules,
            functions,
            metrics,
            own_code,
            importer,
        });
        Self { own_code: OwnCode::default(), ..built_in }
    }

    pub fn device<D: Device>(self, name: &str) -> Self {
        let build = |document: &Document, key: &str, _| {
            document.resolve_unschemed(key, &["kind"]).map(algorithm::<D>)
        };
        self.register::<D>(Registered {
            name: name.to_owned(),
            recorded_name: name.to_owned(),
            schema: None,
            build: Arc::new(build),
        })
    }

    pub fn device_with_schema<D: Device<Settings: JsonSchema>>(self, name: &str) -> Self {
        let build = |document: &Document, key: &str, settings| {
            let settings = serde_json::from_value(settings)
                .map_err(|error| document.error(key, error.to_string()));
            settings.map(algorithm::<D>)
        };
        self.register::<D>(Registered {
            name: name.to_owned(),
            recorded_name: name.to_owned(),
            schema: Some(Arc::new(D::Settings::json_schema)),
            build: Arc::new(build),
        })
    }

    fn register<D: Device>(mut self, entry: Registered) -> Self {
        self.own_code.add(DEVICE, &entry.name, TypeId::of::<D>());
        self.algorithms.retain(|earlier| earlier.name != entry.name);
        self.algorithms.push(entry);
        self
    }

    #[cfg(feature = "flex")]
    pub fn module<M: burn_backends::CustomModel>(mut self, name: &str) -> Self {
        self.modules.on_burn.add::<M>(name);
        self.own_code.add(crate::code_fingerprint::MODULE, name, TypeId::of::<M>());
        self
    }

    #[track_caller]
    pub fn function(
        mut self,
        name: &str,
        function: impl Fn(&[&[f32]], &mut [f32]) + Send + Sync + 'static,
    ) -> Self {
        self.own_code.add(FUNCTION, name, function.type_id());
        assert!(
            self.functions.add(name, function),
            "two functions are called `{name}`; rename one"
        );
        self
    }

    #[track_caller]
    pub fn metric(
        mut self,
        name: &str,
        better: Better,
        function: impl Fn(&Predictions) -> f64 + Send + Sync + 'static,
    ) -> Self {
        if let Err(fault) = score_name(name) {
            panic!("{fault}");
        }
        self.own_code.add(METRIC, name, function.type_id());
        let earlier = self
            .metrics
            .insert(name.to_owned(), RegisteredMetric { better, compute: Arc::new(function) });
        assert!(earlier.is_none(), "two metrics are called `{name}`; rename one");
        self
    }

    #[track_caller]
    pub fn source(mut self, name: &str, text: &str) -> Self {
        assert!(
            self.own_code.declare(name, text),
            "no device, module, function or metric of yours is called `{name}`; register it before its source"
        );
        self
    }
}

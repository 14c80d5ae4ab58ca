//! What a run tells a worker about its jobs, and the backend that the worker makes of it.

use std::sync::Arc;

use device_api::{BatchSize, Loss};
use learning::data::{Dataset, Partition};
use learning::{Functions, Layout, ModelSpec, Workload};
use serde::{Deserialize, Serialize};
use workers::{Prepared, Workshop};

use crate::backends::{self, Basis, Modules};
use crate::{App, BackendName, BackendOptions, Experiment};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// All that a backend is made from, but for the data. No algorithm is in it: hooks never leave the run.
#[derive(Serialize, Deserialize)]
pub(crate) struct Assignment {
    version: String,
    backend: String,
    no_batching: bool,
    model: ModelSpec,
    layout: Layout,
    loss: Loss,
    frozen_layers: Vec<String>,
    seed: u64,
    functions: Vec<String>,
}

impl Assignment {
    pub fn text(experiment: &Experiment, backend: &str, no_batching: bool) -> String {
        let (scenario, materials) = (&experiment.scenario, &experiment.materials);
        let assignment = Self {
            version: VERSION.to_owned(),
            backend: backend.to_owned(),
            no_batching,
            model: scenario.model.clone(),
            layout: materials.workload.network().layout().clone(),
            loss: materials.workload.loss(),
            frozen_layers: scenario.training.frozen_layers.clone(),
            seed: materials.workload.seed(),
            functions: materials.functions.names().map(str::to_owned).collect(),
        };
        serde_json::to_string(&assignment).expect("it has only text for keys")
    }

    fn read(text: &str) -> Result<Self, String> {
        let malformed = |error| format!("the run's settings are malformed: {error}");
        // The version comes first, since another may describe its settings otherwise.
        let loose: serde_json::Value = serde_json::from_str(text).map_err(malformed)?;
        if let Some(theirs) = loose["version"].as_str().filter(|&theirs| theirs != VERSION) {
            return Err(format!(
                "it is swarm-sim {VERSION}, and the run {theirs}, which may round differently; use one \
                 version for both"
            ));
        }
        serde_json::from_value(loose).map_err(malformed)
    }
}

/// What a worker's program has to work with.
pub(crate) struct Bench {
    modules: Modules,
    functions: Functions,
    /// For the runs that ask for a GPU.
    gpu: BackendOptions,
}

impl Bench {
    pub fn new(app: &App, gpu: BackendOptions) -> Self {
        Self { modules: app.modules.clone(), functions: app.functions.clone(), gpu }
    }

    fn options(&self, assignment: &Assignment) -> Result<BackendOptions, String> {
        match BackendName::named(&assignment.backend) {
            Some(backend @ BackendName::Wgpu) => Ok(BackendOptions {
                backend,
                no_batching: assignment.no_batching,
                ..self.gpu.clone()
            }),
            Some(BackendName::Auto) | None => {
                Err(format!("it knows no backend `{}`", assignment.backend))
            }
            Some(backend) => Ok(BackendOptions { backend, ..BackendOptions::default() }),
        }
    }
}

impl Workshop for Bench {
    fn check(&self, settings: &str) -> Result<(), String> {
        let assignment = Assignment::read(settings)?;
        let lacks = |kind: &str, name: &str| {
            Err(format!(
                "it has no {kind} `{name}`; start the worker from the program that registers it, as \
                 `YOUR-PROGRAM worker`"
            ))
        };
        if let ModelSpec::Module { name, .. } = &assignment.model
            && !self.modules.contains(name)
        {
            return lacks("module", name);
        }
        let is_missing = |name: &&String| !self.functions.names().any(|own| own == *name);
        if let Some(name) = assignment.functions.iter().find(is_missing) {
            return lacks("function", name);
        }
        self.options(&assignment).map(drop)
    }

    fn open(
        &self,
        settings: &str,
        dataset: Arc<Dataset>,
        partition: Arc<Partition>,
        limit_bytes: u64,
    ) -> Result<Prepared, String> {
        let mut assignment = Assignment::read(settings)?;
        let (network, module) = backends::network(&self.modules, &mut assignment.model, &dataset)?;
        if *network.layout() != assignment.layout {
            return Err(
                "its model has other tensors; build the worker and the run from the same source"
                    .to_owned(),
            );
        }
        let model_bytes = 4 * network.len() as u64;
        if 2 * model_bytes > limit_bytes {
            return Err(format!(
                "training a model of {} MB does not fit its cache of {} MB; raise the worker's --cache",
                model_bytes.div_ceil(1_000_000),
                limit_bytes / 1_000_000
            ));
        }
        let Assignment { loss, seed, ref frozen_layers, .. } = assignment;
        let workload = Workload::new(network, dataset, partition, loss, frozen_layers, seed);
        let workload = workload.map_err(|error| error.to_string())?;
        let basis = Basis::new(&workload, module.as_ref(), &self.functions);
        let chosen = backends::choose(&basis, BatchSize::default(), &self.options(&assignment)?);
        let backend = chosen.map_err(|error| error.to_string())?.backend;
        Ok(Prepared { backend, workload: Arc::new(workload) })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(app: &App, version: &str) -> Result<(), String> {
        let assignment = Assignment {
            version: version.to_owned(),
            backend: "native".to_owned(),
            no_batching: false,
            model: serde_json::from_value(json!({ "kind": "linear" })).unwrap(),
            layout: Layout::default(),
            loss: Loss::CrossEntropy,
            frozen_layers: Vec::new(),
            seed: 0,
            functions: vec!["median".to_owned()],
        };
        Bench::new(app, BackendOptions::default()).check(&json!(assignment).to_string())
    }

    #[test]
    fn a_missing_function_and_another_version_are_refused_by_name() {
        let own = App::new().function("median", |_, _| ());
        assert_eq!(check(&own, VERSION), Ok(()));
        assert!(check(&App::new(), VERSION).unwrap_err().contains("no function `median`"));
        assert!(check(&own, "0.0.9").unwrap_err().contains("and the run 0.0.9"));
    }
}

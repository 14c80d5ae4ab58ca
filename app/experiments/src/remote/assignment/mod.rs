//! What a run tells a worker about its jobs, and the backend that the worker makes of it.

use std::sync::Arc;

use device_api::{BatchSize, Loss};
use models::data::{Dataset, Partition};
use models::{Layout, ModelSpec};
use native::{Functions, Workload};
use run_store::Fingerprint;
use serde::{Deserialize, Serialize};
use workers::{BackendFactory, Prepared};

use crate::backends::{self, Basis, Modules};
use crate::code_fingerprint::{
    FUNCTION, MODULE, changed, engine, kind_and_name, with_built_in_jobs,
};
use crate::{BackendName, BackendOptions, Error, Experiment, Registry};

/// All that a backend is made from, but for the data. No algorithm is in it: hooks never leave the run.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    /// The engine's hash. Every release reads this key first, and refuses another value than its own.
    version: String,
    fingerprint: Fingerprint,
    backend: String,
    no_batching: bool,
    model: ModelSpec,
    layout: Layout,
    loss: Loss,
    frozen_layers: Vec<String>,
    seed: u64,
}

impl Assignment {
    pub fn text(
        experiment: &Experiment,
        backend: &str,
        no_batching: bool,
    ) -> Result<String, Error> {
        let (scenario, loaded_inputs) = (&experiment.scenario, &experiment.loaded_inputs);
        let assignment = Self {
            version: engine(),
            fingerprint: experiment.code.fingerprint(backend)?,
            backend: backend.to_owned(),
            no_batching,
            model: scenario.model.clone(),
            layout: loaded_inputs.workload.network().layout().clone(),
            loss: loaded_inputs.workload.loss(),
            frozen_layers: scenario.training.frozen_layers.clone(),
            seed: loaded_inputs.workload.seed(),
        };
        Ok(serde_json::to_string(&assignment).expect("it has only text for keys"))
    }

    fn read(text: &str) -> Result<Self, String> {
        let malformed = |error| format!("the run's settings are malformed: {error}");
        // The version comes first, since another may describe its settings otherwise.
        let loose: serde_json::Value = serde_json::from_str(text).map_err(malformed)?;
        if let Some(theirs) = loose["version"].as_str().filter(|&theirs| theirs != engine()) {
            return Err(format!(
                "its engine is {}, and the run's {theirs}, which may compute differently; build both from \
                 the same source of swarm-sim",
                engine()
            ));
        }
        serde_json::from_value(loose).map_err(malformed)
    }
}

/// What a worker's program has to work with.
pub struct Bench {
    modules: Modules,
    functions: Functions,
    /// The hashes of those two, from before a new build could replace the executable.
    own_code: Fingerprint,
    /// For the runs that ask for a GPU.
    gpu: BackendOptions,
}

impl Bench {
    pub fn new(registry: &Registry, gpu: BackendOptions) -> Result<Self, Error> {
        let own_code = registry.own_code.of_jobs()?;
        Ok(Self {
            modules: registry.modules.clone(),
            functions: registry.functions.clone(),
            own_code,
            gpu,
        })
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

impl BackendFactory for Bench {
    fn check(&self, settings: &str) -> Result<(), String> {
        let assignment = Assignment::read(settings)?;
        for part in assignment.fingerprint.keys().filter(|part| !self.own_code.contains_key(*part))
        {
            if let (kind @ (MODULE | FUNCTION), name) = kind_and_name(part) {
                return Err(format!(
                    "it has no {kind} `{name}`; start the worker from the program that registers it, as \
                     `YOUR-PROGRAM worker`"
                ));
            }
        }
        let code = with_built_in_jobs(self.own_code.clone(), &assignment.backend);
        if let Some(parts) = changed(&assignment.fingerprint, &code) {
            return Err(format!(
                "it has other code for {parts}; start the worker from a copy of the run's own executable"
            ));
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
mod tests;

//! What a run tells a worker about its jobs, and the backend that the worker makes of it.

use std::sync::Arc;

use device_api::{BatchSize, Loss, Training};
use diagnostic::{Diagnostic, diagnostic};
use memory_limit::DecimalBytes;
use models::{Layout, ModelSpec};
use native::{Functions, Workload};
use run_store::Fingerprint;
use serde::{Deserialize, Serialize};
use workers::{BackendFactory, OpenBackend, Prepared};

use crate::backends::{self, BackendInputs, Modules};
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
    training: Training,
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
            loss: loaded_inputs.workload.objective().loss,
            training: scenario.training.clone(),
            seed: loaded_inputs.workload.seed(),
        };
        Ok(serde_json::to_string(&assignment).expect("it has only text for keys"))
    }

    fn read(text: &str) -> Result<Self, Diagnostic> {
        let malformed = |error| diagnostic!("the run's settings are malformed: {error}");
        // The version comes first, since another may describe its settings otherwise.
        let json: serde_json::Value = serde_json::from_str(text).map_err(malformed)?;
        if let Some(theirs) = json["version"].as_str().filter(|&theirs| theirs != engine()) {
            return Err(diagnostic!(
                "its engine is {}, and the run's {theirs}, which may compute differently", engine();
                "build both from the same source of swarm-sim"
            ));
        }
        serde_json::from_value(json).map_err(malformed)
    }
}

/// Makes a worker's backends, with the modules and functions that its program registers.
pub struct WorkerBackends {
    modules: Modules,
    functions: Functions,
    /// The hashes of those two, from before a new build could replace the executable.
    own_code: Fingerprint,
    /// For the runs that ask for a GPU.
    gpu: BackendOptions,
}

impl WorkerBackends {
    pub fn new(registry: &Registry, gpu: BackendOptions) -> Result<Self, Error> {
        let (mut modules, functions) = (registry.modules.clone(), registry.functions.clone());
        // A worker runs no code that a run names.
        modules.python = None;
        Ok(Self { modules, functions, own_code: registry.own_code.of_jobs()?, gpu })
    }

    fn check_code(
        &self,
        Assignment { fingerprint, backend, .. }: &Assignment,
    ) -> Result<(), Diagnostic> {
        for part in fingerprint.keys().filter(|part| !self.own_code.contains_key(*part)) {
            if let (kind @ (MODULE | FUNCTION), name) = kind_and_name(part) {
                return Err(diagnostic!(
                    "it has no {kind} `{name}`";
                    "start the worker from the program that registers it, as `YOUR-PROGRAM worker`; for \
                     Python, as `swarm-sim worker --import FILE.py`"
                ));
            }
        }
        match changed(fingerprint, &with_built_in_jobs(self.own_code.clone(), backend)) {
            Some(parts) => Err(diagnostic!(
                "it has other code for {parts}";
                "start the worker from a copy of the run's own executable"
            )),
            None => Ok(()),
        }
    }
}

impl BackendFactory for WorkerBackends {
    fn accept(&self, settings: &str, cache_bytes: u64) -> Result<OpenBackend, Diagnostic> {
        let assignment = Assignment::read(settings)?;
        self.check_code(&assignment)?;
        let Assignment { backend, no_batching, mut model, layout, loss, training, seed, .. } =
            assignment;
        let options = match BackendName::named(&backend) {
            Some(backend @ BackendName::Wgpu) => {
                BackendOptions { backend, no_batching, ..self.gpu.clone() }
            }
            Some(BackendName::Auto | BackendName::Torch) | None => {
                return Err(diagnostic!("it knows no backend `{backend}`"));
            }
            Some(backend) => BackendOptions { backend, ..BackendOptions::default() },
        };
        let model_bytes = (layout.len() as u64).saturating_mul(4);
        if model_bytes > cache_bytes / 2 {
            return Err(diagnostic!(
                "training a model of {} needs twice that, and does not fit its cache of {}",
                DecimalBytes(model_bytes), DecimalBytes(cache_bytes); "raise the worker's --cache"
            ));
        }
        let (modules, functions) = (self.modules.clone(), self.functions.clone());
        Ok(Box::new(move |dataset, partition, file| {
            let (network, module) =
                backends::network(&modules, &mut model, file, &dataset, Some(loss))?;
            if *network.layout() != layout {
                return Err(diagnostic!(
                    "its model has other tensors"; "build the worker and the run from the same source"
                ));
            }
            let workload =
                Workload::for_training(network, dataset, partition, loss, &training, seed)?;
            let inputs = BackendInputs::new(&workload, module.as_ref(), &functions);
            let chosen = backends::choose(&inputs, BatchSize::default(), &options)
                .map_err(Diagnostic::new)?;
            Ok(Prepared { backend: chosen.backend, workload: Arc::new(workload) })
        }))
    }
}

#[cfg(test)]
mod tests;

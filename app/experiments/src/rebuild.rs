//! Gets any model of a recorded run back.

use std::num::NonZeroUsize;
use std::sync::Arc;

use jobs::{Backend, Floats, ValueId};
use models::Layout;
use pools::{MemoryBudget, ThreadPool};
use run_store::{Provenance, Run, Store};
use serde_json::{Value, json};
use settings_file::Document;
use sim_core::{Lineage, Recipe};

use crate::code_fingerprint::{changed, with_built_in_jobs};
use crate::experiment::LoadedInputs;
use crate::running::{RecordedScenario, check_inputs, scenario_as_run, spill_for};
use crate::scenario::{Scenario, schema};
use crate::{BackendName, BackendOptions, Error, Registry};

/// How to redo a run's jobs.
pub struct Rebuilder<'a> {
    pub registry: &'a Registry,
    pub run: &'a Run,
    pub provenance: &'a Provenance,
    /// New places of input files, as `KEY.PATH=FILE`.
    pub moved: &'a [String],
    /// The GPUs, if the run was on any.
    pub adapters: &'a [usize],
    pub threads: NonZeroUsize,
}

pub struct Rebuilt {
    pub weights: Arc<Floats>,
    /// The jobs that were redone; zero if a checkpoint held the model.
    pub jobs: usize,
    pub warnings: Vec<String>,
}

/// A rebuilt model as a file for PyTorch.
pub fn to_safetensors(
    run: &Run,
    provenance: &Provenance,
    weights: &Floats,
) -> Result<Vec<u8>, Error> {
    let layout: Option<Layout> = serde_json::from_value(provenance.layout.clone()).ok();
    let layout = layout.filter(|layout| layout.len() == weights.len()).ok_or_else(|| {
        Error::failed(format!(
            "the model's layout in run {} is damaged; run its scenario again",
            run.id
        ))
    })?;
    Ok(layout.to_safetensors(weights))
}

impl Rebuilder<'_> {
    pub fn rebuild(&self, store: &mut Store, model: ValueId) -> Result<Rebuilt, Error> {
        self.rebuild_watched(store, model, &|_, _| true)
    }

    /// `progress` is as for [`Recipe::follow`].
    pub fn rebuild_watched(
        &self,
        store: &mut Store,
        model: ValueId,
        progress: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Rebuilt, Error> {
        if self.run.is_dry() {
            return Err(Error::bad_input(format!(
                "run {} was a dry run, and has no models; run its scenario without --dry-run",
                self.run.id
            )));
        }
        let (document, store_path) = (self.document()?, store.path().to_owned());
        let mut lineage = store.lineage(self.run, model)?;
        let (mut backend, mut warnings) = (None, Vec::new());
        loop {
            let set_aside = lineage.set_aside().len();
            let recipe = Recipe::find(model, &mut lineage)?;
            let jobs = recipe.jobs();
            let result = if jobs == 0 {
                lineage.load(model).map(Arc::new)
            } else {
                let backend = match &backend {
                    Some(backend) => backend,
                    None => backend.insert(self.backend(&document, &mut warnings)?),
                };
                let spill = spill_for(Some(&store_path), &MemoryBudget::of_this_machine());
                let mut pool =
                    ThreadPool::spilling(Arc::clone(backend), self.threads, Some(spill))?;
                recipe.follow(&mut lineage, &mut pool, progress)
            };
            if result.is_ok() || lineage.set_aside().len() == set_aside {
                warnings.extend(
                    lineage.set_aside().iter().map(|problem| format!("{problem}; did without it")),
                );
                return Ok(Rebuilt { weights: result?, jobs, warnings });
            }
        }
    }

    fn document(&self) -> Result<Document, Error> {
        let mut scenario = scenario_as_run(self.provenance);
        // Jobs name no algorithm, so any program can rebuild the run of any other.
        scenario["algorithm"] = json!({ "kind": "local" });
        let groups = scenario.get_mut("groups").and_then(Value::as_object_mut);
        for group in groups.into_iter().flatten().filter_map(|(_, group)| group.as_object_mut()) {
            group.shift_remove("algorithm");
        }
        RecordedScenario { run: self.run, moved: self.moved }.document(scenario)
    }

    /// The run's own backend on the run's own data.
    fn backend(
        &self,
        document: &Document,
        warnings: &mut Vec<String>,
    ) -> Result<Arc<dyn Backend>, Error> {
        let run = self.run;
        let needs_inputs = |problem: String| {
            Error::bad_input(format!(
                "{problem}\nRebuilding this model needs the files that run {} read. If one has moved, say \
                 where to, as in --set data.path=FILE.",
                run.id
            ))
        };
        let mut scenario: Scenario = document.resolve(&schema(&Registry::new().algorithms))?;
        let loaded_inputs = LoadedInputs::load(self.registry, document, &mut scenario)
            .map_err(|error| needs_inputs(error.to_string()))?;
        check_inputs(&loaded_inputs.inputs, &self.provenance.inputs)
            .map_err(|fault| needs_inputs(fault.into()))?;
        if json!(loaded_inputs.workload.network().layout()) != self.provenance.layout {
            return Err(Error::bad_input(format!(
                "this program's model differs from that of run {}; export with the program that made the run",
                run.id
            )));
        }
        let name = BackendName::named(&run.backend).ok_or_else(|| {
            Error::failed(format!(
                "run {} used the backend {:?}; upgrade swarm-sim",
                run.id, run.backend
            ))
        })?;
        let options = BackendOptions {
            backend: name,
            adapters: self.adapters.to_vec(),
            ..BackendOptions::default()
        };
        let backend = crate::backends::choose(
            &loaded_inputs.basis(),
            scenario.training.batch_size,
            &options,
        )?
        .backend;
        let code = with_built_in_jobs(self.registry.own_code.of_jobs()?, &run.backend);
        let difference = match changed(&run.fingerprint, &code) {
            Some(parts) => Some(format!("with other code for {parts}")),
            None => run.fingerprint.is_empty().then(|| format!("by swarm-sim {}", run.version)),
        };
        warnings.extend(difference.map(|how| {
            format!(
                "run {} was made {how}; only that program is sure to rebuild the same bits",
                run.id
            )
        }));
        if name != BackendName::Native && backend.hardware() != run.hardware {
            let (then, now) = (&run.hardware, backend.hardware());
            warnings.push(format!(
                "run {} was computed on {then}, and this on {now}: the last bits may differ",
                run.id
            ));
        }
        Ok(backend)
    }
}

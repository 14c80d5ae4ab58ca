//! Gets any model of a recorded run back.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use jobs::{Backend, Floats, ValueId};
use models::{Layout, ModelFile, ModelSpec};
use pools::{MemoryBudget, ThreadPool};
use run_store::{Provenance, Run, Store};
use serde_json::{Value, json};
use settings_file::Document;
use sim_core::{Lineage, Recipe, RunError, Wanted};

use crate::code_fingerprint::{changed, with_built_in_jobs};
use crate::experiment::{InputCache, LoadedInputs, hash_file, read_model_file};
use crate::format_1::RecordedDevices;
use crate::python_devices::PythonFunction;
use crate::running::{
    check_inputs, default_threads, recorded_document, scenario_as_run, spill_for,
};
use crate::scenario::{Scenario, schema};
use crate::{BackendName, BackendOptions, Error, Registry};

/// How to redo a run's jobs.
pub struct Rebuilder<'a> {
    pub registry: &'a Registry,
    pub run: &'a Run,
    /// New places of input files, as `KEY.PATH=FILE`.
    pub moved: &'a [String],
    /// The GPUs, if the run was on any.
    pub adapters: &'a [usize],
    pub threads: NonZeroUsize,
    /// Whether PyTorch may run the code in the file of the run's module.
    pub is_trusted: bool,
    /// As for [`Recipe::follow`].
    pub progress: &'a dyn Fn(usize, usize) -> bool,
}

pub struct Rebuilt {
    pub weights: Arc<Floats>,
    pub layout: Layout,
    /// That of a model with a frozen base.
    file: Option<Arc<ModelFile>>,
    /// The jobs that were redone; zero if a checkpoint held the model.
    pub jobs: usize,
    pub warnings: Vec<String>,
}

impl Rebuilt {
    /// With any frozen base.
    pub fn to_safetensors(&self) -> Vec<u8> {
        self.layout
            .to_safetensors_with(&self.weights, self.file.as_ref().map_or(&[], |file| &file.base))
    }
}

impl Registry {
    /// Also knows these functions. Of several with one name it takes the one that `run` was made with,
    /// or else the first.
    pub fn with_functions_for(self, run: &Run, known: Vec<PythonFunction>) -> Result<Self, Error> {
        let mut chosen = BTreeMap::new();
        for function in known {
            let code = Self::new().with_functions(vec![function.clone()])?.own_code.of_jobs()?;
            if changed(&run.fingerprint, &code).is_none() || !chosen.contains_key(&function.name) {
                chosen.insert(function.name.clone(), function);
            }
        }
        Ok(self.with_functions(chosen.into_values().collect())?)
    }
}

impl<'a> Rebuilder<'a> {
    pub fn new(registry: &'a Registry, run: &'a Run) -> Self {
        let threads = default_threads();
        Self {
            registry,
            run,
            moved: &[],
            adapters: &[],
            threads,
            is_trusted: false,
            progress: &|_, _| true,
        }
    }

    pub fn rebuild(&self, store: &mut Store, model: ValueId) -> Result<Rebuilt, Error> {
        self.check_has_models()?;
        let (provenance, id) = (store.provenance(self.run)?, self.run.id);
        let document = self.document(&provenance)?;
        let (mut weights, mut warnings) = (None, Vec::new());
        let recorded = RecordedDevices::of(store, self.run)?;
        let mut backend = || {
            let loaded = self.load(&document, &provenance, recorded.as_ref(), &mut warnings);
            loaded.map(|loaded| loaded.0)
        };
        let wanted = vec![Wanted { value: model, op: None }];
        let (jobs, set_aside) = self.deliver(store, wanted, &mut backend, &mut |_, floats| {
            weights = Some(floats);
            Ok(())
        })?;
        warnings.extend(set_aside);
        let weights = weights.expect("all that is wanted is delivered");
        let layout: Option<Layout> = serde_json::from_value(provenance.layout.clone()).ok();
        let layout = layout.filter(|it| it.len() == weights.len()).ok_or_else(|| {
            Error::failed(format!(
                "the model's layout in run {id} is damaged; run its scenario again"
            ))
        })?;
        let file =
            if layout.base_len() > 0 { self.model_file(&document, &provenance)? } else { None };
        Ok(Rebuilt { weights, layout, file, jobs, warnings })
    }

    pub(crate) fn check_has_models(&self) -> Result<(), Error> {
        if self.run.is_dry() {
            return Err(Error::bad_input(format!(
                "run {} was a dry run, and has no models; run its scenario without --dry-run",
                self.run.id
            )));
        }
        Ok(())
    }

    /// Gives `accept` each result with its position in `wanted`, and redoes no job twice. Returns the number
    /// of jobs, and a warning for each checkpoint that it did without. `backend` is called if one is needed.
    pub(crate) fn deliver(
        &self,
        store: &mut Store,
        wanted: Vec<Wanted>,
        backend: &mut dyn FnMut() -> Result<Arc<dyn Backend>, Error>,
        accept: &mut dyn FnMut(usize, Arc<Floats>) -> Result<(), RunError>,
    ) -> Result<(usize, Vec<String>), Error> {
        let (checkpoints, path) = (store.checkpoints(self.run)?, store.path().to_owned());
        let mut stretches = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (position, each) in wanted.into_iter().enumerate() {
            let stretch = checkpoints.partition_point(|&(_, jobs)| jobs <= each.value.job().0);
            stretches.entry(stretch).or_default().insert(position, each);
        }
        let (mut jobs, mut warnings, mut known_backend) = (0, Vec::new(), None);
        for mut due in stretches.into_values() {
            let mut lineage =
                store.lineage(self.run, due.values().next().expect("it has one").value)?;
            while !due.is_empty() {
                let (positions, targets): (Vec<_>, Vec<_>) = due.clone().into_iter().unzip();
                let set_aside = lineage.set_aside().len();
                let recipe = Recipe::find(&targets, &mut lineage)?;
                let own_jobs = recipe.jobs();
                let mut take = |at: usize, floats| {
                    due.remove(&positions[at]);
                    accept(positions[at], floats)
                };
                let result = if let (0, [Wanted { value, op: None }]) = (own_jobs, &targets[..]) {
                    lineage.load(*value).and_then(|floats| take(0, floats.into()))
                } else {
                    let backend = known_backend.take().map_or_else(&mut *backend, Ok)?;
                    let backend = Arc::clone(known_backend.insert(backend));
                    let spill = spill_for(Some(&path), &MemoryBudget::of_this_machine());
                    let mut pool = ThreadPool::spilling(backend, self.threads, Some(spill))?;
                    let progress = |done, all| (self.progress)(jobs + done, jobs + all);
                    recipe.follow(&mut lineage, &mut pool, &progress, &mut take)
                };
                if result.is_ok() || lineage.set_aside().len() == set_aside {
                    result?;
                    jobs += own_jobs;
                }
            }
            warnings.extend(
                lineage.set_aside().iter().map(|problem| format!("{problem}; did without it")),
            );
        }
        warnings.dedup();
        Ok((jobs, warnings))
    }

    pub(crate) fn document(&self, provenance: &Provenance) -> Result<Document, Error> {
        let mut scenario = scenario_as_run(provenance);
        // Jobs name no algorithm, so any program can rebuild the run of any other.
        scenario["algorithm"] = json!({ "kind": "local" });
        let groups = scenario.get_mut("groups").and_then(Value::as_object_mut);
        for group in groups.into_iter().flatten().filter_map(|(_, group)| group.as_object_mut()) {
            group.shift_remove("algorithm");
        }
        recorded_document(self.run, scenario, self.moved)
    }

    fn model_file(
        &self,
        document: &Document,
        provenance: &Provenance,
    ) -> Result<Option<Arc<ModelFile>>, Error> {
        let Scenario { model, .. } = document.resolve(&schema(&Registry::new().algorithms))?;
        let needs_file = |problem: &dyn std::fmt::Display| {
            Error::bad_input(format!(
                "{problem}\nThis model's frozen base is in the file that run {} read. If that has moved, say where \
                 to, as in --set model.path=FILE.",
                self.run.id
            ))
        };
        let found = model.path().map(hash_file).transpose().map_err(|error| needs_file(&error))?;
        match found
            .filter(|found| provenance.inputs.iter().all(|input| input.sha256 != found.sha256))
        {
            Some(other) => Err(needs_file(&format!("{} has changed.", other.path))),
            None => read_model_file(document, model.path()),
        }
    }

    /// The run's own backend on the run's own data.
    pub(crate) fn load(
        &self,
        document: &Document,
        provenance: &Provenance,
        recorded: Option<&RecordedDevices>,
        warnings: &mut Vec<String>,
    ) -> Result<(Arc<dyn Backend>, Scenario, LoadedInputs), Error> {
        let (run, id) = (self.run, self.run.id);
        let needs_inputs = |problem: String| {
            Error::bad_input(format!(
                "{problem}\nRebuilding this model needs the files that run {id} read. If one has moved, say \
                 where to, as in --set data.path=FILE."
            ))
        };
        let mut scenario: Scenario = document.resolve(&schema(&Registry::new().algorithms))?;
        let mut cache = InputCache::default();
        let inputs = recorded.map_or(&provenance.inputs[..], |it| {
            it.stand_in(provenance, &mut scenario, &mut cache)
        });
        let loaded_inputs = LoadedInputs::load(self.registry, document, &mut scenario, &mut cache)
            .map_err(|error| needs_inputs(error.to_string()))?;
        check_inputs(&loaded_inputs.inputs, inputs).map_err(|fault| needs_inputs(fault.into()))?;
        if json!(loaded_inputs.workload.network().layout()) != provenance.layout
            || loaded_inputs.contacts.devices() != run.devices as usize
        {
            return Err(Error::bad_input(format!(
                "this program's model differs from that of run {id}, or its devices do; export with the program that made the run"
            )));
        }
        if let ModelSpec::Torch { path, .. } = &scenario.model
            && !self.is_trusted
            && !crate::backends::has_started(&hash_file(path)?.sha256)
        {
            return Err(Error::bad_input(format!(
                "rebuilding this model would run the code in {}, and reading a store runs none; if you trust \
                 run {id}, add --trust",
                path.display()
            )));
        }
        let name = BackendName::named(&run.backend).ok_or_else(|| {
            Error::failed(format!("run {id} used the backend {:?}; upgrade swarm-sim", run.backend))
        })?;
        let adapters = self.adapters.to_vec();
        let options = BackendOptions { backend: name, adapters, ..BackendOptions::default() };
        let (inputs, batch_size) = (loaded_inputs.backend_inputs(), scenario.training.batch_size);
        let backend = crate::backends::choose(&inputs, batch_size, &options)?.backend;
        let code = with_built_in_jobs(self.registry.own_code.of_jobs()?, &run.backend);
        let difference = match changed(&run.fingerprint, &code) {
            Some(parts) => Some(format!("with other code for {parts}")),
            None => run.is_of_format_1().then(|| format!("by swarm-sim {}", run.version)),
        };
        warnings.extend(difference.map(|how| {
            format!("run {id} was made {how}; only that program is sure to rebuild the same bits")
        }));
        if name != BackendName::Native && backend.hardware() != run.hardware {
            let (then, now) = (&run.hardware, backend.hardware());
            warnings.push(format!(
                "run {id} was computed on {then}, and this on {now}: the last bits may differ"
            ));
        }
        Ok((backend, scenario, loaded_inputs))
    }
}

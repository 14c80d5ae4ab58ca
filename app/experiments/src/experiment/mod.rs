//! A scenario with all its inputs read and checked, ready to run.

pub(crate) mod algorithms;
mod catalog;
mod description;
pub(crate) mod evaluation_plan;
pub(crate) mod fleet;
mod input_cache;
mod keras;
mod length;
mod loaded_inputs;
mod notes;
mod poisoning;
mod privacy;

use std::path::Path;

use device_api::engine::Catalog;
use device_api::{DeviceId, Outline, Plan, Server};
use diagnostic::{Diagnostic, diagnostic};
pub use input_cache::InputCache;
use jobs::SampleSet;
pub use loaded_inputs::LoadedInputs;
pub(crate) use loaded_inputs::{data_error, hash_file, read_model_file};

use run_store::{DeviceRow, Input, ScoredOn, Scoring};
use serde_json::Value;
use settings_file::Document;
use sim_core::{
    Contacts, EvaluationPlan, Fleet, Outcome, Pool, Recorder, RunError, Simulation, Start,
};

pub(crate) use self::catalog::WorkloadCatalog;
use self::fleet::FleetBuilder;
use self::loaded_inputs::read_weights;
use crate::code_fingerprint::UsedCode;
use crate::scenario::{Models, Scenario, Scheme, schema};
use crate::{BackendOptions, ChosenBackend, Error, Registry};

/// A scenario with all its inputs read and checked. It can be run any number of times.
pub struct Experiment {
    /// With every default filled in.
    pub scenario: Scenario,
    pub loaded_inputs: LoadedInputs,
    pub plan: Plan,
    pub evaluation_plan: EvaluationPlan,
    /// Whether its jobs are only counted, and not computed.
    pub is_dry: bool,
    pub fleet: Fleet,
    pub code: UsedCode,
    start: Start,
}

impl Experiment {
    pub fn prepare(registry: &Registry, document: &Document, file: &Path) -> Result<Self, Error> {
        Self::prepare_with(registry, document, file, &mut InputCache::default())
    }

    pub fn prepare_with(
        registry: &Registry,
        document: &Document,
        file: &Path,
        cache: &mut InputCache,
    ) -> Result<Self, Error> {
        let registry = &registry.with_classes_of(document)?;
        let mut scenario: Scenario = document.resolve(&schema(&registry.algorithms))?;
        scenario
            .name
            .get_or_insert_with(|| file.file_stem().unwrap_or_default().to_string_lossy().into());
        let algorithm =
            algorithms::build(registry, document, "algorithm", &mut scenario.algorithm)?;
        let at_key = |fault| Error::from(document.locate(fault));
        let cadence = scenario.evaluation.cadence().map_err(at_key)?;
        let registry = &registry.with_metrics(document, &mut scenario.evaluation.metrics)?;
        let registry = &registry.with_functions_of(document, &mut scenario)?;
        let mut loaded_inputs = LoadedInputs::load(registry, document, &mut scenario, cache)?;
        // Not in `LoadedInputs`, since a recorded run is rebuilt on the guesses that it was run on.
        if let Some(question) = loaded_inputs.questions.first() {
            return Err(at_key(question.clone()));
        }

        let (contacts, has_labels) = (&loaded_inputs.contacts, loaded_inputs.has_labels());
        let training = scenario.training.clone();
        let mut outline =
            Outline::new(contacts.devices(), contacts.trace_end(), has_labels, training);
        outline.has_hosts = scenario.hosts.is_some();
        outline.trainings_differ = scenario.groups.values().any(|group| group.training.is_some());
        let initial = scenario.initial_weights.as_ref();
        outline.starts_differ = initial.is_some_and(|it| it.independent == Some(true));
        outline.largest_share = loaded_inputs.largest_share;
        outline.links_last = contacts.links_last();
        outline.server_is_on_trace = matches!(**contacts, Contacts::TraceWithServer(_));
        outline.lacks_devices = !loaded_inputs.left_out.devices.is_empty();
        outline.lacks_data = !loaded_inputs.without_data.is_empty();
        outline.model = loaded_inputs.workload.outline().clone();
        outline.compression = scenario.compression;
        add_protections(&mut outline, &scenario).map_err(at_key)?;
        let plan = algorithms::plan(&*algorithm, &outline, at_key)?;
        if outline.server_is_on_trace && plan.servers() > 1 {
            let problem = "the algorithm's other servers would reach every device at any time, \
                past the trace; remove it, or use no shards or aggregators";
            return Err(document.error("server.device", problem).into());
        }
        let mut names = servers(contacts, plan).map(|server| contacts.label(server));
        if let Some(name) = names.find(|name| contacts.device(name).is_some()) {
            return Err(at_key(diagnostic!(
                "algorithm" => "its server would have the same name as the device {name:?}";
                "rename that device in its file, or make it the server with server.device"
            )));
        }
        let builder =
            FleetBuilder { registry, document, loaded_inputs: &mut loaded_inputs, outline, plan };
        let fleet = builder.fleet(&mut scenario, algorithm)?;
        let has_server = plan.server.is_some();
        if has_server && (plan.personal_models || !scenario.training.private_layers.is_empty()) {
            scenario.evaluation.models.get_or_insert(Models::Devices);
        }
        let evaluation_plan = evaluation_plan::prepare(
            registry,
            &mut scenario,
            has_server,
            &fleet.group_of,
            &mut loaded_inputs,
        );
        let evaluation_plan = EvaluationPlan { cadence, ..evaluation_plan.map_err(at_key)? };
        evaluation_plan::check(&scenario, plan, &evaluation_plan, &loaded_inputs)
            .map_err(at_key)?;
        let start = start(document, &scenario, plan, &mut loaded_inputs)?;
        // A pipe cannot be read twice.
        if let Some(file) = std::fs::canonicalize(file).ok().filter(|file| file.is_file()) {
            loaded_inputs.inputs.push(Input { is_scenario: true, ..hash_file(&file)? });
        }
        let code = registry.own_code.used_by(&scenario);
        let is_dry = false;
        let mut experiment =
            Self { code, scenario, loaded_inputs, plan, evaluation_plan, is_dry, fleet, start };
        experiment.check_length().map_err(at_key)?;
        // What is left out must not lower the others' noise too.
        let mut noise_min = 0.0;
        if experiment.scenario.without.is_some()
            && experiment.scenario.privacy.is_some_and(|it| it.epsilon.is_some())
        {
            let mut whole = document.clone();
            whole.set("without=null")?;
            let privacy = Self::prepare_with(registry, &whole, file, cache)?.fleet.privacy;
            noise_min = privacy.and_then(|it| it.noise_multiplier).unwrap_or(0.0);
        }
        experiment.rehearse(noise_min).map_err(at_key)?;
        Ok(experiment)
    }

    /// Logs what was recognised in the inputs, and what was fixed.
    pub fn log_inputs(&self) {
        self.loaded_inputs.notes.iter().for_each(|note| tracing::info!("note: {note}"));
        self.loaded_inputs.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    }

    /// Makes it a dry run, which gives every time, message and byte, and computes nothing.
    pub fn dry(self) -> Result<Self, Error> {
        if self.scenario.stop.is_some_and(|stop| stop.score.is_some()) {
            return Err(Error::bad_input(diagnostic!(
            "stop.score" => "a dry run scores nothing";
            "remove it with --set stop.score=null, or run without --dry-run"
            )));
        }
        Ok(Self { is_dry: true, ..self })
    }

    /// The same world and samples, with other initial weights, batches and draws of the devices.
    pub(crate) fn reseeded(mut self, seed: u64) -> Self {
        let workload = self.loaded_inputs.workload.with_seed(seed);
        if self.scenario.initial_weights.as_ref().is_some_and(|it| it.scheme == Scheme::Keras) {
            self.start.weights = Some(keras::draw(&workload).into());
        }
        self.loaded_inputs.workload = workload.into();
        self
    }

    /// Sets up what will compute this experiment's jobs. A backend serves one run.
    pub fn backend(&self, options: &BackendOptions) -> Result<ChosenBackend, Error> {
        self.backend_for(1, options)
    }

    /// One that so many threads will call.
    pub(crate) fn backend_for(
        &self,
        threads: usize,
        options: &BackendOptions,
    ) -> Result<ChosenBackend, Error> {
        let mut inputs = self.loaded_inputs.backend_inputs();
        inputs.threads = threads;
        crate::backends::choose(&inputs, self.scenario.training.batch_size, options)
    }

    /// Runs it on `pool`, and tells `recorder` all that happens.
    pub fn simulate(
        &self,
        pool: &mut dyn Pool,
        recorder: &mut dyn Recorder,
    ) -> Result<Outcome, RunError> {
        self.simulation().run(pool, recorder)
    }

    /// The device or server with this label.
    pub fn device(&self, label: &str) -> Result<DeviceId, Error> {
        let contacts = self.contacts();
        let server = || servers(contacts, self.plan).find(|&each| self.label(each) == label);
        contacts.device(label).or_else(server).ok_or_else(|| {
            let first = self.label(DeviceId(0));
            Error::bad_input(format!(
                "there is no device {label:?}; name one by its label, such as {first:?}"
            ))
        })
    }

    pub fn contacts(&self) -> &Contacts {
        &self.loaded_inputs.contacts
    }

    pub fn label(&self, device: DeviceId) -> String {
        self.contacts().label(device)
    }

    /// The files that it has read.
    pub fn input_paths(&self) -> impl Iterator<Item = &Path> {
        self.loaded_inputs.inputs.iter().map(|input| Path::new(&input.path))
    }

    /// A run of it from the start.
    pub fn simulation(&self) -> Simulation<'_> {
        Simulation {
            seed: self.loaded_inputs.workload.seed(),
            contacts: &self.loaded_inputs.contacts,
            fleet: &self.fleet,
            plan: self.plan,
            start: self.start.clone(),
            training: self.scenario.training.clone(),
            catalog: Box::new(WorkloadCatalog::new(&self.loaded_inputs.workload)),
            network: self.scenario.network,
            stop: self.scenario.stop.unwrap_or_default(),
            evaluation_plan: &self.evaluation_plan,
            checkpoint_every_steps: self.scenario.recording.checkpoint_every_steps,
            resumption: None,
            is_dry: self.is_dry,
            is_transcribed: false,
        }
    }

    /// The number of devices in each of the fleet's groups.
    pub fn group_sizes(&self) -> Vec<u32> {
        let mut sizes = vec![0; self.fleet.groups.len()];
        self.fleet.group_of.iter().for_each(|&group| sizes[usize::from(group)] += 1);
        sizes
    }

    pub fn name(&self) -> &str {
        self.scenario.name.as_deref().unwrap_or_default()
    }

    /// That of the first split, and all else.
    pub fn scored_on(&self) -> (ScoredOn, Scoring) {
        let splits = self.scenario.evaluation.splits().iter();
        let mut further =
            Vec::from_iter(splits.map(|&split| {
                evaluation_plan::scored_on(&self.scenario, split, &self.loaded_inputs)
            }));
        let maximized =
            self.evaluation_plan.own_metrics.iter().filter(|metric| metric.is_maximized);
        (
            further.remove(0),
            Scoring {
                further,
                maximized: maximized.map(|it| it.name.clone()).collect(),
                is_of_devices: self.scenario.evaluation.models == Some(Models::Devices),
            },
        )
    }

    /// The scenario as it is recorded: it runs again as it stands, from any folder.
    pub fn resolved(&self) -> Result<Value, Error> {
        serde_json::to_value(&self.scenario)
            .map_err(|error| Error::bad_input(format!("the scenario cannot be recorded: {error}")))
    }

    /// The devices and what they hold, servers last.
    pub fn device_rows(&self) -> impl Iterator<Item = DeviceRow<'_>> {
        let LoadedInputs { contacts, workload, train_ids, .. } = &self.loaded_inputs;
        let (partition, catalog) = (workload.partition(), WorkloadCatalog::new(workload));
        let ids = |rows: &[u32]| rows.iter().map(|&row| train_ids[row as usize]).collect();
        (0..contacts.devices() + self.plan.servers()).map(move |device| {
            let holds_all =
                device == contacts.devices() && self.plan.server == Some(Server::WithAllData);
            let set = if holds_all { SampleSet::Pooled } else { SampleSet::Share(device as u32) };
            let rows = if holds_all { partition.train.all() } else { partition.train.of(device) };
            DeviceRow {
                label: contacts.label(DeviceId(device as u32)),
                samples: ids(rows),
                sample_rows: rows,
                held_out: ids(partition.held_out.of(device)),
                label_counts: catalog.label_counts(&set),
                goal_labels: partition.goal_labels.of(device),
                group: self.fleet.group(DeviceId(device as u32)).name.as_deref(),
                speed: self.fleet.speed(DeviceId(device as u32)),
            }
        })
    }
}

/// Checks those sections by themselves, before an algorithm's plan sees them.
fn add_protections(outline: &mut Outline, scenario: &Scenario) -> Result<(), Diagnostic> {
    scenario
        .aggregation
        .iter()
        .try_for_each(|it| it.check(outline.devices))
        .map_err(|fault| fault.within("aggregation"))?;
    scenario
        .privacy
        .iter()
        .try_for_each(|it| it.check())
        .map_err(|fault| fault.within("privacy"))?;
    (outline.aggregation, outline.privacy) =
        (scenario.aggregation.clone().filter(|it| !it.is_plain()), scenario.privacy);
    outline.attacking_group =
        scenario.attacks().find(|it| it.1.is_on_messages()).map(|it| it.0.clone());
    outline.poisoning_group =
        scenario.attacks().find(|it| it.1.is_on_data()).map(|it| it.0.clone());
    Ok(())
}

fn servers(contacts: &Contacts, plan: Plan) -> impl Iterator<Item = DeviceId> + use<> {
    (contacts.devices() as u32..).take(plan.servers()).map(DeviceId)
}

fn start(
    document: &Document,
    scenario: &Scenario,
    plan: Plan,
    loaded_inputs: &mut LoadedInputs,
) -> Result<Start, Error> {
    let initial = scenario.initial_weights.clone().unwrap_or_default();
    if initial.independent == Some(false) && plan.independent_starts {
        let problem = "this algorithm always gives each device its own start; remove it";
        return Err(document.error("initial_weights.independent", problem).into());
    }
    if initial.independent == Some(true) && plan.one_course && !plan.independent_starts {
        let problem = "in this algorithm all devices work on one model; remove it";
        return Err(document.error("initial_weights.independent", problem).into());
    }
    let independent = initial.independent.unwrap_or(plan.independent_starts);
    let shared = [
        ("initial_weights.path", initial.path.is_some()),
        ("initial_weights.scheme", initial.scheme == Scheme::Keras),
        ("pretrain", scenario.pretrain.is_some()),
    ];
    if let Some((key, _)) = shared.into_iter().find(|&(_, is_set)| is_set && independent) {
        let cause =
            if plan.independent_starts { "this algorithm" } else { "initial_weights.independent" };
        let problem =
            format!("makes one shared start, but {cause} gives each device its own; remove it");
        return Err(document.error(key, problem).into());
    }
    let mut weights =
        (initial.scheme == Scheme::Keras).then(|| keras::draw(&loaded_inputs.workload).into());
    if let Some(path) = &initial.path {
        if weights.is_some() {
            let problem = "no weights are drawn where initial_weights.path gives them; remove it";
            return Err(document.error("initial_weights.scheme", problem).into());
        }
        let (network, shape) =
            (loaded_inputs.workload.network(), &loaded_inputs.workload.dataset().shape);
        let read = |bytes: &[u8]| match keras::is_hdf5(bytes) {
            true => keras::read(bytes, network, shape),
            false => {
                let weights = network.layout().from_safetensors(bytes)?;
                network.layout().check_base(bytes, network.base()).map(|()| weights)
            }
        };
        weights = Some(read_weights(document, "initial_weights.path", path, read)?.into());
        loaded_inputs.inputs.push(hash_file(path)?);
    } else if let Some(path) = scenario.model.path().filter(|_| !independent && weights.is_none()) {
        let read = |bytes: &[u8]| loaded_inputs.workload.network().layout().from_safetensors(bytes);
        weights = Some(read_weights(document, "model.path", path, read)?.into());
    }
    let pretrain = scenario.pretrain.map(|pretrain| pretrain.options());
    Ok(Start { independent, weights, pretrain })
}

//! Reads what a scenario's jobs are computed from: the contacts, the data and the model.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use datasets::{DataError, DataSettings, Divided, LoadedData};
use device_api::{DeviceId, Loss};
use diagnostic::{Diagnostic, diagnostic};
use encounter_traces::{Trace, TraceError};
use jobs::Split;
use models::ModelFile;
use models::data::{Features, Goal, Shares, Targets};
use native::{Functions, Workload};
use run_store::Input;
use settings_file::Document;
use sha2::{Digest, Sha256};
use sim_core::{Contacts, LeftOut, ServedTrace};

use super::input_cache::{InputCache, Loaded};
use super::poisoning::Poisoning;
use crate::backends::{BackendInputs, FittedModule};
use crate::scenario::Scenario;
use crate::{Error, Registry};

/// A guess at what a topology takes in memory.
const LINK_BYTES_PER_DEVICE: usize = 64;
/// Less than a run takes for each device of the simplest algorithm.
const DEVICE_BYTES_MIN: usize = 500;
/// A training holds the weights that it starts from and those that it makes.
const MODEL_COPIES_MIN: usize = 2;

/// All that does not depend on the algorithm, and so all that rebuilding a model needs.
pub struct LoadedInputs {
    pub contacts: Arc<Contacts>,
    pub workload: Arc<Workload>,
    pub module: Option<FittedModule>,
    pub functions: Functions,
    /// The user's id of each training row.
    pub train_ids: Vec<u32>,
    pub left_out: LeftOut,
    pub poisoning: Poisoning,
    /// The devices whose training samples `without` has taken away.
    pub without_data: BTreeSet<DeviceId>,
    /// The training samples of the largest share, and of all, before that. Settings are judged by these.
    pub largest_share: usize,
    pub pooled: usize,
    pub data_seed: u64,
    /// Whether the samples or their splits depend on that seed.
    pub is_data_drawn: bool,
    pub inputs: Vec<Input>,
    /// What was recognised or decided on the user's behalf.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// What the user must settle before a run starts. Each begins with the key at fault.
    pub questions: Vec<Diagnostic>,
}

impl LoadedInputs {
    /// Also fills in the scenario's defaults that depend on the data.
    /// It reads no data set or trace that `cache` has.
    pub fn load(
        registry: &Registry,
        document: &Document,
        scenario: &mut Scenario,
        cache: &mut InputCache,
    ) -> Result<Self, Error> {
        let at_key = |fault| Error::from(document.locate(fault));
        let server = scenario.server.as_ref().and_then(|server| server.device.as_ref());
        let settings = (&scenario.trace, &scenario.topology, server);
        let load = || load_contacts(document, scenario, cache.own_trace.take());
        let contacts = cache.contacts.get_or_load(&settings, scenario.seed, load)?;
        check_devices(document, scenario, contacts.value.devices())?;
        let data_seed = scenario.data.seed();
        let load = || load_data(document, &scenario.data, data_seed, cache.own_samples.take());
        let data = cache.data.get_or_load(&scenario.data, data_seed, load)?;

        let label_of = |device: usize| contacts.value.label(DeviceId(device as u32));
        let set_aside = scenario.pretrain.map_or(0.0, |pretrain| pretrain.fraction);
        let (devices, seed) = (contacts.value.devices(), scenario.partition_seed());
        let divided = match cache.own_shares.take() {
            Some(ids) => Divided::as_recorded(&data.value, &ids, set_aside, seed),
            None => scenario.partition.divide(&data.value, devices, &label_of, set_aside, seed),
        };
        let mut divided = divided.map_err(|error| data_error(document, error))?;
        let without = scenario.without.clone().unwrap_or_default();
        let (left_out, without_data) = without.resolve(&contacts.value).map_err(at_key)?;
        let dealt = &divided.partition.train;
        let largest_share =
            (0..dealt.devices()).map(|device| dealt.of(device).len()).max().unwrap_or(0);
        let pooled = dealt.all().len();
        if !without_data.is_empty() {
            divided.partition.train = emptied(dealt, &without_data);
        }
        let own_notes = super::notes::on_leaving_out(scenario, !without_data.is_empty());
        let partition_inputs = hash_files(&divided.file)?;
        let mut questions = [&contacts.questions[..], &data.questions, &divided.questions].concat();
        let is_seed_used = divided.is_drawn || scenario.evaluation.devices.is_some();
        if scenario.partition.seed().is_some() && !is_seed_used {
            questions.push(diagnostic!(
            "partition.seed" => "this partition draws nothing";
            "remove it, or for the test split set data.seed"
            ));
        }

        let mut dataset = Arc::clone(&data.value.dataset);
        let poisoning =
            Poisoning::apply(scenario, &contacts.value, &mut dataset, &mut divided.partition)
                .map_err(at_key)?;
        let training = &mut scenario.training;
        let names_a_loss = training.loss.is_some();
        training.resolve(!matches!(dataset.goal, Goal::Values(_))).map_err(at_key)?;
        let file = read_model_file(document, scenario.model.path())?;
        let model_inputs = hash_files(scenario.model.path())?;
        let (network, module) = crate::backends::network(
            &registry.modules,
            &mut scenario.model,
            file,
            &dataset,
            training.loss,
        )
        .map_err(at_key)?;
        let weights = network.len();
        memory_limit::check(weights, MODEL_COPIES_MIN * size_of::<f32>()).map_err(|shortage| {
            at_key(diagnostic!(
            "model" => "training its {weights} weights needs {shortage}"; "make it smaller"
            ))
        })?;
        let (mut loss, partition) =
            (training.loss.unwrap_or(Loss::Mse), Arc::new(divided.partition));
        if module.as_ref().is_some_and(|module| module.has_own_loss) {
            let keys = [
                ("loss", names_a_loss),
                ("label_smoothing", training.label_smoothing.is_some()),
                ("class_weights", training.class_weights.is_some()),
            ];
            if let Some((key, _)) = keys.into_iter().find(|(_, is_set)| *is_set) {
                return Err(at_key(
                    diagnostic!("training.{key}" => "the module brings its own loss"; "remove it"),
                ));
            }
            if network.outputs() < dataset.goal.labels().len() {
                loss = Loss::BinaryCrossEntropy;
            }
            training.loss = None;
        }
        let workload =
            Workload::for_training(network, dataset, partition, loss, training, scenario.seed);
        let cause = module.as_ref().and_then(FittedModule::cause);
        let slower = Vec::from_iter(
            cause.map(|cause| format!("the model runs in PyTorch, which is slower, since {cause}")),
        );
        Ok(Self {
            contacts: Arc::clone(&contacts.value),
            workload: Arc::new(workload.map_err(at_key)?),
            module,
            functions: registry.functions.clone(),
            train_ids: data.value.sample_ids.train.clone(),
            left_out,
            poisoning,
            without_data,
            largest_share,
            pooled,
            data_seed,
            is_data_drawn: data.is_drawn,
            inputs: [&contacts.inputs[..], &data.inputs, &partition_inputs, &model_inputs].concat(),
            notes: [&contacts.notes[..], &data.notes, &own_notes].concat(),
            warnings: [&contacts.warnings[..], &data.warnings, &divided.warnings, &slower].concat(),
            questions,
        })
    }

    pub fn backend_inputs(&self) -> BackendInputs<'_> {
        BackendInputs::new(&self.workload, self.module.as_ref(), &self.functions)
    }

    /// The number of samples in a split, without an attack's copies.
    pub fn samples_in(&self, split: Split) -> usize {
        let made = if split == Split::Train { self.workload.partition().made_rows } else { 0 };
        self.workload.dataset().split(split).count - made as usize
    }

    /// The names of the labels, if a sample has one.
    pub fn labels(&self) -> &[String] {
        self.workload.dataset().goal.labels()
    }

    pub fn has_labels(&self) -> bool {
        !self.labels().is_empty()
    }
}

fn emptied(dealt: &Shares, devices: &BTreeSet<DeviceId>) -> Shares {
    let mut shares = Shares::default();
    for device in 0..dealt.devices() {
        let is_kept = !devices.contains(&DeviceId(device as u32));
        shares.push(dealt.of(device).iter().copied().filter(|_| is_kept));
    }
    shares
}

fn check_devices(document: &Document, scenario: &Scenario, devices: usize) -> Result<(), Error> {
    memory_limit::check(devices, DEVICE_BYTES_MIN).map_err(|shortage| {
        let key = if scenario.topology.is_some() { "topology" } else { "trace" };
        let fault =
            diagnostic!("{key}" => "its {devices} devices need at least {shortage}"; "use fewer");
        document.locate(fault).into()
    })
}

pub(crate) fn data_error(document: &Document, error: DataError) -> Error {
    match error {
        DataError::Setting(fault) => document.locate(fault).into(),
        _ => Error::new(error.is_bad_input(), error),
    }
}

fn load_data(
    document: &Document,
    settings: &DataSettings,
    seed: u64,
    own: Option<(Vec<Vec<f32>>, Targets)>,
) -> Result<Loaded<LoadedData>, Error> {
    let data = match own {
        Some((rows, targets)) => LoadedData::of_rows(&rows, targets, seed),
        None => settings.load(seed),
    };
    let data = data.map_err(|error| data_error(document, error))?;
    let no_change =
        data.no_change_mse.map(|mse| format!("predicting no change has a test mse of {mse:.6}"));
    let (dataset, ids) = (&data.dataset, &data.sample_ids);
    let samples = dataset.train.count + dataset.validation.count + dataset.test.count;
    let feature_bytes = if matches!(dataset.train.features, Features::Bytes(_)) { 1 } else { 4 };
    Ok(Loaded {
        inputs: hash_files(&data.files)?,
        notes: data.notes.iter().cloned().chain(no_change).collect(),
        warnings: data.warnings.clone(),
        questions: data.questions.clone(),
        // The seed picks the samples that leave the training file for another split.
        is_drawn: ids.train.len() != ids.in_training_file
            || matches!(settings, DataSettings::Synthetic(_)),
        bytes: samples * dataset.width() * feature_bytes,
        value: Arc::new(data),
    })
}

fn load_contacts(
    document: &Document,
    scenario: &Scenario,
    own: Option<Trace>,
) -> Result<Loaded<Contacts>, Error> {
    let of_trace = |error: TraceError| match error {
        // Its message names both the key and its flag, so only the file is put before it.
        TraceError::Setting(ref fault) => {
            let placed = document.locate(Diagnostic::worded(&error, None, fault.remedy()));
            fault.key().into_iter().fold(placed, Diagnostic::about).into()
        }
        _ => Error::from(error),
    };
    let served = |contacts| {
        with_server(contacts, scenario).map(Arc::new).map_err(|fault| document.locate(fault))
    };
    if let Some(trace) = own {
        let (inputs, notes, warnings, questions) = Default::default();
        let value = served(Contacts::Trace(trace))?;
        return Ok(Loaded { value, inputs, notes, warnings, questions, is_drawn: false, bytes: 0 });
    }
    match (&scenario.trace, &scenario.topology) {
        (Some(settings), None) => {
            check_devices(document, scenario, settings.devices.unwrap_or(0))?;
            let fetch = |name: &str| datasets::fetch_trace(name).map_err(Diagnostic::from);
            let loaded = settings.load(scenario.seed, &fetch).map_err(of_trace)?;
            if loaded.trace.devices() == 0 {
                let problem = "has no encounters, and so no devices; use another file, or say which \
                    devices exist with trace.devices";
                return Err(document.error("trace", problem).into());
            }
            Ok(Loaded {
                inputs: hash_files(&loaded.files)?,
                notes: loaded.notes,
                warnings: loaded.warning.into_iter().collect(),
                questions: loaded.questions,
                is_drawn: loaded.files.is_empty() && settings.seed.is_none(),
                bytes: size_of_val(loaded.trace.encounters()),
                value: served(Contacts::Trace(loaded.trace))?,
            })
        }
        (None, Some(settings)) => {
            check_devices(document, scenario, settings.devices().map_err(of_trace)?)?;
            let topology = settings.build(scenario.seed).map_err(of_trace)?;
            Ok(Loaded {
                inputs: hash_files(topology.file())?,
                notes: Vec::new(),
                warnings: topology.warning().map(str::to_owned).into_iter().collect(),
                questions: Vec::new(),
                is_drawn: topology.file().is_none(),
                bytes: topology.devices() * LINK_BYTES_PER_DEVICE,
                value: served(Contacts::Topology(topology))?,
            })
        }
        (Some(_), Some(_)) => {
            let problem = "cannot go with a trace; remove one of them (--set topology=null or --set trace=null does)";
            Err(document.error("topology", problem).into())
        }
        (None, None) => {
            let problem = "say who meets whom, as in \"trace\": { \"path\": \"encounters.csv\" } or \
                \"topology\": { \"kind\": \"ring\", \"devices\": 10 }";
            Err(document.error("trace", problem).into())
        }
    }
}

/// Makes one of a trace's devices the server, if the scenario says so.
fn with_server(contacts: Contacts, scenario: &Scenario) -> Result<Contacts, Diagnostic> {
    let Some(label) = scenario.server.as_ref().and_then(|server| server.device.as_ref()) else {
        return Ok(contacts);
    };
    let (Contacts::Trace(trace), label) = (contacts, label.to_string()) else {
        return Err(diagnostic!(
            "server.device" => "needs a trace; on a topology the server is always linked to every \
             device"
        ));
    };
    match trace.device(&label) {
        Some(_) if trace.devices() == 1 => {
            Err(diagnostic!("server.device" => "is the trace's only device"; "use another trace"))
        }
        Some(server) => Ok(Contacts::TraceWithServer(ServedTrace::new(trace, server))),
        None => Err(diagnostic!(
            "server.device" => "the trace has no device {label:?}";
            "name one by its label, such as {:?}", trace.label(0)
        )),
    }
}

pub(crate) fn read_model_file(
    document: &Document,
    path: Option<&Path>,
) -> Result<Option<Arc<ModelFile>>, Error> {
    path.map(|path| read_weights(document, "model.path", path, ModelFile::read).map(Arc::new))
        .transpose()
}

/// What `read` makes of the file of weights that `key` names.
pub(super) fn read_weights<T>(
    document: &Document,
    key: &str,
    path: &Path,
    read: impl FnOnce(&[u8]) -> Result<T, Diagnostic>,
) -> Result<T, Error> {
    let at_key = |problem: String| document.error(key, problem);
    let unreadable = |error| at_key(format!("cannot read {}: {error}", path.display()));
    let file = path.metadata().map_err(unreadable)?;
    // A device may never end, and a pipe could not be read again for its hash.
    if !file.is_file() {
        return Err(at_key(format!("{} is no plain file; name one", path.display())).into());
    }
    memory_limit::check(file.len() as usize, 1).map_err(|shortage| {
        at_key(format!("{} needs {shortage}; name another file", path.display()))
    })?;
    let bytes = std::fs::read(path).map_err(unreadable)?;
    Ok(read(&bytes).map_err(|error| at_key(format!("{}: {error}", path.display())))?)
}

fn hash_files(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Vec<Input>, Error> {
    paths.into_iter().map(|path| hash_file(path.as_ref())).collect()
}

/// The size and SHA-256 of a file as it lies on disk.
pub(crate) fn hash_file(path: &Path) -> Result<Input, Error> {
    let read = || -> io::Result<Input> {
        let mut file = BufReader::with_capacity(1 << 18, File::open(path)?);
        let (mut hasher, mut bytes) = (Sha256::new(), 0);
        while let chunk @ [_, ..] = file.fill_buf()? {
            let len = chunk.len();
            hasher.update(chunk);
            file.consume(len);
            bytes += len as u64;
        }
        let sha256 = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Input { path: path.to_string_lossy().into_owned(), bytes, sha256, is_scenario: false })
    };
    read().map_err(|error| Error::failed(format!("{}: {error}", path.display())))
}

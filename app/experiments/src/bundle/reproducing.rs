//! Runs a bundle's scenarios again.

use std::path::{Path, PathBuf};
use std::time::Instant;

use run_store::{Run, Store};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use settings_file::Document;

use super::unpacking::{place_of, unpack};
use super::{BundledRun, InputFile, Manifest, PRODUCTS};
use crate::code_fingerprint::changed;
use crate::comparison::Group;
use crate::experiment::{InputCache, hash_file};
use crate::loading::{Choice, Source};
use crate::python_devices::is_python;
use crate::running::{CheckpointOptions, ComputeOptions, Ended, Progress, Runner, Tally};
use crate::shell::DEFAULT_STORE;
use crate::sweep::absolute_paths;
use crate::{BackendName, Cancel, Error, Experiment, Registry};

/// Where to reproduce a bundle, and what it may do.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct ReproduceOptions {
    /// A new or empty folder; by default one of the bundle's name in the working folder.
    pub into: Option<PathBuf>,
    /// Whether its Python and its PyTorch modules may run.
    pub trust: bool,
    /// Files or folders in which to find the inputs that it only names.
    pub inputs: Vec<PathBuf>,
}

/// What came of a bundle.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reproduction {
    /// Whether every digest and every final score has come out again.
    pub is_reproduced: bool,
    /// Where the bundle, the store, the figure and the table are.
    pub folder: String,
    /// Its runs.
    pub runs: Vec<Reproduced>,
    /// The table and the files, for a terminal.
    #[serde(skip)]
    pub text: String,
}

/// One run of a bundle.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reproduced {
    /// Its row's.
    pub label: String,
    /// Its seed.
    pub seed: u64,
    /// The digest in the bundle.
    pub expected: String,
    /// The one that it has here.
    pub digest: String,
    /// If those or the final scores differ, what else does.
    pub cause: Option<String>,
}

impl Registry {
    pub fn reproduce(
        &self,
        bundle: &Path,
        options: &ReproduceOptions,
        (compute, cancel): (&ComputeOptions, &Cancel),
        progress: &dyn Fn(Tally),
    ) -> Result<Reproduction, Error> {
        let folder =
            options.into.clone().or(bundle.file_stem().map(PathBuf::from)).unwrap_or_default();
        let Manifest { report, rows, inputs, .. } = unpack(bundle, &folder)?;
        let real = std::fs::canonicalize(&folder)
            .map_err(|error| Error::failed(format!("{}: {error}", folder.display())))?;
        let mut registry = self.clone();
        if !options.trust {
            (registry.importer, registry.modules.python) = (None, None);
        }
        let all = Vec::from_iter(rows.iter().flat_map(|row| &row.runs));
        let scenarios =
            all.iter().map(|run| checked_scenario(&registry, run, &real, options.trust));
        let mut scenarios = scenarios.collect::<Result<Vec<_>, _>>()?.into_iter();
        find_inputs(&inputs, &real, &options.inputs)?;

        let (store, cache) = (folder.join(DEFAULT_STORE), &mut InputCache::default());
        let (mut groups, mut runs) = (Vec::new(), Vec::<Reproduced>::new());
        for row in &rows {
            let mut group = Group { label: row.label.clone(), runs: Vec::new() };
            for (bundled, path) in row.runs.iter().zip(&mut scenarios) {
                let (started, mut compute) = (Instant::now(), compute.clone());
                let experiment =
                    Source::read(&path, &[])?.prepare(&registry, &Choice::default(), cache)?;
                check_inputs(&experiment, bundled)?;
                if compute.backend.backend == BackendName::Auto {
                    compute.backend.backend =
                        BackendName::named(&bundled.backend).unwrap_or_default();
                }
                let (ended, all) = (runs.len(), all.len());
                let mut watcher = |it: Progress| {
                    progress(Tally { ended, all, share: (ended as f64 + it.share) / all as f64 })
                };
                let Ended { run, result, .. } = Runner::new(&compute, cancel.clone())?
                    .start_or_resume(
                        &experiment,
                        &store,
                        &CheckpointOptions::default(),
                        started,
                        &mut watcher,
                    )?;
                result?;
                let (expected, digest) =
                    (bundled.digest.clone(), run.digest.clone().unwrap_or_default());
                let cause = match digest == expected {
                    true => other_score(bundled, &run)
                        .map(|it| format!("{it}; {}", cause(bundled, &run))),
                    false => Some(cause(bundled, &run)),
                };
                runs.push(Reproduced {
                    label: row.label.clone(),
                    seed: experiment.scenario.seed,
                    expected,
                    digest,
                    cause,
                });
                group.runs.push(run);
            }
            groups.extend((!group.runs.is_empty()).then_some(group));
        }
        if groups.is_empty() {
            return Err(Error::bad_input(format!("{}: it has no runs", bundle.display())));
        }
        let text = report
            .compare(&mut Store::open(&store)?, groups, &PRODUCTS.map(|name| folder.join(name)))?
            .text;
        let is_reproduced = runs.iter().all(|run| run.cause.is_none());
        Ok(Reproduction { is_reproduced, folder: folder.display().to_string(), runs, text })
    }
}

/// The path of a run's scenario. Unless it is trusted, it may name no code, and no file outside `folder`.
fn checked_scenario(
    registry: &Registry,
    run: &BundledRun,
    folder: &Path,
    is_trusted: bool,
) -> Result<PathBuf, Error> {
    let refuse =
        |problem: String| Error::bad_input(format!("the bundle's {:?} {problem}", run.scenario));
    let path =
        place_of(&run.scenario, folder).ok_or_else(|| refuse("is no file in it".to_owned()))?;
    let source = Source::read(&path, &[])?;
    if source.is_from_swarm() {
        return Err(refuse("is no scenario".to_owned()));
    }
    if !is_trusted && names_code(Document::read(&path)?.get("").unwrap_or_default()) {
        return Err(refuse(format!(
            "would run code that came with it; read what is in {}, and if you trust its author, add --trust",
            folder.display()
        )));
    }
    let settings = source.settings(registry, &Choice::default()).map_err(|error| match folder.join("code").is_dir() {
        true => Error::bad_input(format!("{error}\nThe code that made it is in {}. If that is a crate, build it, and use its program.", folder.join("code").display())),
        false => error,
    });
    let mut settings = json!(settings?);
    settings["name"].take();
    for text in absolute_paths(&mut settings).into_iter().filter(|_| !is_trusted) {
        let known = Path::new(text).ancestors().find_map(|above| std::fs::canonicalize(above).ok());
        if !known.is_some_and(|known| known.starts_with(folder)) {
            return Err(refuse(format!(
                "would read {text}, outside its folder; if that is meant, add --trust"
            )));
        }
    }
    Ok(path)
}

/// This only words the refusal: the registry of a bundle that is not trusted can run no code at all.
fn names_code(value: &Value) -> bool {
    match value {
        Value::Object(members) => {
            members.get("kind") == Some(&json!("torch"))
                || members.iter().any(|(key, it)| key != "name" && names_code(it))
        }
        Value::Array(items) => items.iter().any(names_code),
        other => other.as_str().is_some_and(is_python),
    }
}

/// Copies in those that are not there, from among `given`.
fn find_inputs(inputs: &[InputFile], folder: &Path, given: &[PathBuf]) -> Result<(), Error> {
    let unreadable = |path: &Path, error| Error::bad_input(format!("{}: {error}", path.display()));
    let mut candidates = Vec::new();
    for path in given {
        candidates
            .extend(super::own_code::files_in(path).map_err(|error| unreadable(path, error))?);
    }
    let mut missing = Vec::new();
    for InputFile { name, bytes, sha256, place, .. } in inputs {
        let place = place.as_ref().filter(|place| place.starts_with("inputs/"));
        let Some(place) = place.and_then(|it| place_of(it, folder)).filter(|place| !place.exists())
        else {
            continue;
        };
        let is_it = |path: &&PathBuf| {
            path.metadata().is_ok_and(|it| it.len() == *bytes)
                && hash_file(path).is_ok_and(|it| it.sha256 == *sha256)
        };
        match candidates.iter().find(is_it) {
            Some(found) => {
                std::fs::create_dir_all(place.with_file_name(""))
                    .map_err(|error| unreadable(&place, error))?;
                crate::destination::save_with(&place, |file| {
                    std::io::copy(&mut std::fs::File::open(found)?, file).map(drop)
                })?;
            }
            None => missing.push(format!("{name:?} ({bytes} bytes, SHA-256 {sha256})")),
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    Err(Error::bad_input(format!(
        "the bundle only names {}; say where such files are with --inputs FOLDER",
        missing.join(", ")
    )))
}

fn check_inputs(experiment: &Experiment, bundled: &BundledRun) -> Result<(), Error> {
    let mut read = experiment.loaded_inputs.inputs.iter().filter(|input| !input.is_scenario);
    read.find(|input| !bundled.inputs.contains(&input.sha256)).map_or(Ok(()), |other| {
        Err(Error::bad_input(format!(
            "{}: its SHA-256 is not that of the bundle's input; get the right file",
            other.path
        )))
    })
}

/// A metric that NumPy computes may round otherwise on another machine.
fn other_score(bundled: &BundledRun, run: &Run) -> Option<String> {
    bundled.scores.iter().find_map(|(name, expected)| {
        let found = run.breakdown.all_metrics.get(name).copied().flatten();
        let [expected, found] =
            [*expected, found].map(|it| it.filter(|it| it.is_finite()).unwrap_or(f64::NAN));
        let is_same = (found - expected).abs() <= 1e-5 * expected.abs().max(1e-3)
            || found.is_nan() && expected.is_nan();
        (!is_same).then(|| format!("{name} is {found:.6} and not {expected:.6}"))
    })
}

fn cause(bundled: &BundledRun, run: &Run) -> String {
    if let Some(parts) = changed(&bundled.fingerprint, &run.fingerprint) {
        format!("swarm-sim {} made it with other code for {parts}", bundled.version)
    } else if bundled.fingerprint.is_empty() {
        format!("swarm-sim {} made it", bundled.version)
    } else if bundled.backend != run.backend
        || run.backend != "native" && bundled.hardware != run.hardware
    {
        format!(
            "it was computed by {} on {}, and here by {} on {}",
            bundled.backend, bundled.hardware, run.backend, run.hardware
        )
    } else {
        "code and inputs are the same, so the bundle was edited, or a device depends on something else".to_owned()
    }
}

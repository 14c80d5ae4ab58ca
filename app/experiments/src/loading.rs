//! From a scenario's or Swarm's file, and `--set`, to an experiment.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use diagnostic::Diagnostic;
use models::Outputs;
use run_store::Input;
use serde_json::Value;
use settings_file::Document;
use swarm_config::Conversion;

use crate::experiment::{InputCache, algorithms, data_error};
use crate::python_devices::{function_files, named_classes};
use crate::scenario::{Scenario, schema};
use crate::{Error, Experiment, Registry};

impl Registry {
    /// Reads a scenario and all its inputs, after `replacements` of the form `KEY.PATH=VALUE`.
    pub fn load(&self, scenario: &Path, replacements: &[String]) -> Result<Experiment, Error> {
        Source::read(scenario, replacements)?.prepare(
            self,
            &Choice::default(),
            &mut InputCache::default(),
        )
    }
}

/// A scenario's file, and what `--set` says of it.
pub struct Source<'a> {
    path: &'a Path,
    file: Document,
    replacements: Vec<&'a str>,
    /// What errors call the replacements.
    flag: &'static str,
}

/// What a sweep changes for one of its points.
#[derive(Clone, Default)]
pub struct Choice {
    pub variant: Option<String>,
    /// Each is `KEY.PATH=VALUE`.
    pub varied: Vec<String>,
}

/// A scenario before it is checked, with the notes and warnings of its conversion from Swarm.
pub struct Draft {
    pub document: Document,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// Why it cannot run as it is.
    pub obstacle: Option<Diagnostic>,
}

impl<'a> Source<'a> {
    pub fn read(path: &'a Path, replacements: &'a [String]) -> Result<Self, Error> {
        Self::of(Document::read(path)?, path, replacements, "--set")
    }

    pub fn of(
        mut file: Document,
        path: &'a Path,
        replacements: &'a [String],
        flag: &'static str,
    ) -> Result<Self, Error> {
        // The command line overrides a variant, unless it is what defines the variant.
        let (of_variants, replacements): (Vec<_>, _) = (replacements.iter().map(String::as_str))
            .partition(|text| section_of(text) == "variants");
        for replacement in of_variants {
            file.set(replacement)?;
        }
        Ok(Self { path, file, replacements, flag })
    }

    pub fn variants(&self) -> Result<Vec<String>, Error> {
        Ok(self.file.variants()?)
    }

    /// Whether a replacement names the algorithm, and this variant does too.
    pub(crate) fn overrules_algorithm_of(&self, variant: &str) -> bool {
        let names_it = |key: &str| ["algorithm", "algorithm.kind"].contains(&key.trim());
        let keys = self.file.get("variants").and_then(|all| all.get(variant)?.as_object());
        keys.is_some_and(|keys| keys.keys().any(|key| names_it(key)))
            && self.replacements.iter().any(|text| text.split('=').next().is_some_and(names_it))
    }

    pub fn is_file(&self, input: &Input) -> bool {
        std::fs::canonicalize(self.path).is_ok_and(|path| path.to_string_lossy() == input.path)
    }

    pub fn is_from_swarm(&self) -> bool {
        swarm_config::is_configuration(&self.file)
    }

    /// Checks the keys and values, and reads no input.
    pub fn settings(&self, registry: &Registry, choice: &Choice) -> Result<Scenario, Error> {
        let Draft { document, obstacle, .. } = self.draft(choice)?;
        obstacle.map_or(Ok(()), Err)?;
        let registry = &registry.with_classes_of(&document)?;
        let scenario = document.resolve(&schema(&registry.algorithms))?;
        algorithms::check_settings(registry, &document, &scenario)?;
        Ok(scenario)
    }

    pub fn prepare(
        &self,
        registry: &Registry,
        choice: &Choice,
        cache: &mut InputCache,
    ) -> Result<Experiment, Error> {
        let Draft { document, notes, warnings, obstacle } = self.draft(choice)?;
        obstacle.map_or(Ok(()), Err)?;
        let mut experiment = Experiment::prepare_with(registry, &document, self.path, cache)?;
        experiment.loaded_inputs.notes.splice(..0, notes);
        experiment.loaded_inputs.warnings.splice(..0, warnings);
        Ok(experiment)
    }

    /// Reads the data set alone, and gives the shape of its samples and the outputs that a model needs.
    pub fn sample_shape(&self) -> Result<(Vec<usize>, Outputs), Error> {
        let Draft { mut document, .. } = self.draft(&Choice::default())?;
        // The rest may still lack the model that is to be made for these.
        for replacement in
            ["groups=null", r#"algorithm={"kind":"local"}"#, r#"model={"kind":"linear"}"#]
        {
            document.set(replacement)?;
        }
        let Scenario { mut data, training, .. } =
            document.resolve(&schema(&Registry::new().algorithms))?;
        let seed = data.seed();
        let dataset = data.load(seed).map_err(|error| data_error(&document, error))?.dataset;
        Ok((dataset.shape.clone(), Outputs::of(&dataset.goal, training.loss)))
    }

    /// The Python files that it and its variants name. Nothing is imported.
    pub fn python_files(&self) -> Result<BTreeSet<PathBuf>, Error> {
        let mut files = BTreeSet::new();
        for variant in self.variants()?.into_iter().map(Some).chain([None]) {
            // What cannot be drafted is refused, with the cause, if it is ever run.
            let Ok(draft) = self.draft(&Choice { variant, varied: Vec::new() }) else { continue };
            files.extend(named_classes(&draft.document)?.into_iter().filter_map(|it| it.file));
            files.extend(function_files(&draft.document)?);
        }
        Ok(files)
    }

    /// The file, then the variant, then `--set`, then `--vary`.
    pub fn draft(&self, choice: &Choice) -> Result<Draft, Error> {
        let mut document = match &choice.variant {
            Some(name) => self.file.variant(name)?,
            None => self.file.clone(),
        };
        let set = self.replacements.iter().map(|&text| (self.flag, text));
        let assignments = set.chain(choice.varied.iter().map(|text| ("--vary", text.as_str())));
        if self.is_from_swarm() {
            return converted(document, assignments);
        }
        assign(&mut document, assignments)?;
        Ok(Draft { document, notes: Vec::new(), warnings: Vec::new(), obstacle: None })
    }
}

/// Each assignment comes with its flag.
fn assign<'a>(
    document: &mut Document,
    assignments: impl Iterator<Item = (&'static str, &'a str)>,
) -> Result<(), Diagnostic> {
    for (flag, assignment) in assignments {
        document.set_by(flag, assignment)?;
    }
    // The default partition has no section to write its other keys in.
    if document.get("partition").is_some_and(Value::is_object)
        && document.get("partition.kind").is_none()
    {
        document.set("partition.kind=iid")?;
    }
    Ok(())
}

/// Assignments to Swarm's own keys come before the conversion, and all others after it.
fn converted<'a>(
    mut configuration: Document,
    assignments: impl Iterator<Item = (&'static str, &'a str)>,
) -> Result<Draft, Error> {
    let (theirs, ours): (Vec<_>, Vec<_>) =
        assignments.partition(|(_, text)| swarm_config::is_own_key(section_of(text)));
    assign(&mut configuration, theirs.into_iter())?;
    let mut conversion = Conversion::of(&configuration)?;
    let is_other_source =
        |text: &str| text.starts_with("trace.name=") || text.starts_with("trace.generate=");
    if ours.iter().any(|(_, text)| is_other_source(text)) {
        conversion.scenario.set("trace.path=null")?;
    }
    if ours.iter().any(|(_, text)| section_of(text) == "initial_weights") {
        conversion.scenario.set("initial_weights.scheme=null")?;
    }
    assign(&mut conversion.scenario, ours.into_iter())?;

    let mut notes = vec![
        "this is a configuration of Swarm; `swarm-sim convert` prints it as a scenario".to_owned(),
    ];
    if !conversion.assumed.is_empty() {
        notes.push(format!("assumed {}", conversion.assumed.join(", ")));
    }
    let obstacle = conversion.check_inputs().map(|more| notes.extend(more)).err();
    let ignored =
        conversion.ignored.iter().map(|each| format!("ignored {} ({})", each.key, each.reason));
    Ok(Draft { warnings: ignored.collect(), document: conversion.scenario, notes, obstacle })
}

/// The top-level key that `KEY.PATH=VALUE` changes.
pub fn section_of(assignment: &str) -> &str {
    assignment.split(['.', '[', '=']).next().unwrap_or_default().trim()
}

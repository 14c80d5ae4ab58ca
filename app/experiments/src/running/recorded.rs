//! The scenario of a recorded run, and whether its inputs are still what they were.

use std::path::Path;

use diagnostic::{Diagnostic, diagnostic};
use run_store::{Input, Provenance, Run, Store};
use serde_json::{Value, json};
use settings_file::Document;

use crate::{Error, Experiment, Registry, code_fingerprint};

pub struct RecordedScenario<'a> {
    pub run: &'a Run,
    /// New places of input files, as `KEY.PATH=FILE`.
    pub moved: &'a [String],
}

impl RecordedScenario<'_> {
    pub fn document(&self, scenario: Value) -> Result<Document, Error> {
        let mut document = Document::from_value(scenario, &format!("run {}", self.run.id));
        for replacement in self.moved {
            let key = replacement.split('=').next().unwrap_or_default();
            let old = document.get(key).and_then(Value::as_str);
            if !old.is_some_and(|old| Path::new(old).is_absolute()) {
                let problem = "here --set can only say where an input file is now, as in --set trace.path=FILE";
                return Err(Error::bad_input(format!("--set {key}: {problem}")));
            }
            document.set(replacement)?;
        }
        Ok(document)
    }

    pub fn load(&self, registry: &Registry, provenance: &Provenance) -> Result<Experiment, Error> {
        let document = self.document(provenance.scenario.clone())?;
        let mut experiment = Experiment::prepare(registry, &document, Path::new("")).map_err(|error| {
            Error::bad_input(format!(
                "{error}\nResuming needs the program that began run {}, and the files that it read. If one \
                 has moved, say where to, as in --set data.path=FILE.",
                self.run.id
            ))
        })?;
        experiment.is_dry = self.run.is_dry();
        Ok(experiment)
    }
}

/// The stored scenario. In store format 1 the partition's seed drew the splits, and there is no
/// `data.seed`; it is filled in unless the data set left nothing to draw.
pub fn scenario_as_run(provenance: &Provenance) -> Value {
    let mut scenario = provenance.scenario.clone();
    let (data, scored) = (&scenario["data"], &scenario["evaluation"]);
    let has_own_test = !data["test_path"].is_null()
        || ["mnist", "fashion-mnist", "cifar-10", "cifar-100"]
            .iter()
            .any(|it| data["dataset"] == *it);
    let draws = !has_own_test
        || data["validation_fraction"] != 0.0
        || !(scored["samples"].is_null() && scored["samples_per_label"].is_null());
    if data["seed"].is_null() && draws {
        let seed = scenario["partition"].get("seed").unwrap_or(&scenario["seed"]);
        scenario["data"]["seed"] = seed.clone();
    }
    scenario
}

/// The error names the first of the files read `now` that has changed. Those read `then` may go on
/// beyond them: the scenario's own file comes last, and the store has all that it said.
pub fn check_inputs(now: &[Input], then: &[Input]) -> Result<(), Diagnostic> {
    let changed = now.iter().zip(then).find(|(now, then)| now.sha256 != then.sha256);
    changed.map_or(Ok(()), |(now, then)| {
        Err(diagnostic!("{}: its SHA-256 is no longer {}.", now.path, then.sha256))
    })
}

pub(super) fn check_resumable(
    run: &Run,
    store: &mut Store,
    experiment: &Experiment,
) -> Result<(), Error> {
    let refuse =
        |cause: String| Err(Error::bad_input(format!("run {} cannot be resumed: {cause}", run.id)));
    if store.is_still_running(run)? {
        return refuse("it is still running in another process; stop that first".to_owned());
    }
    let fingerprint = experiment.code.fingerprint(&run.backend)?;
    if run.fingerprint != fingerprint {
        let parts = code_fingerprint::changed(&run.fingerprint, &fingerprint);
        let parts = parts.map(|parts| format!(" for {parts}")).unwrap_or_default();
        let remedy = if run.fingerprint.is_empty() && !store.is_of_earlier_release() {
            "that program cannot open this store any more, so run its scenario anew"
        } else {
            "resume it with the program that began it, or run its scenario anew"
        };
        return refuse(format!(
            "swarm-sim {} began it with other code{parts}; {remedy}",
            run.version
        ));
    }
    let provenance = store.provenance(run)?;
    if let Err(problem) = check_inputs(&experiment.loaded_inputs.inputs, &provenance.inputs) {
        return refuse(format!("{problem} Put the file back as it was, or run the scenario anew."));
    }
    if json!(experiment.loaded_inputs.workload.network().layout()) != provenance.layout {
        return refuse(
            "this program's model differs; resume it with the program that began it".to_owned(),
        );
    }
    Ok(())
}

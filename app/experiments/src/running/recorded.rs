//! The scenario of a recorded run, and whether its inputs are still what they were.

use std::path::Path;

use diagnostic::{Diagnostic, diagnostic};
use run_store::{Input, Provenance, Run, Store};
use serde_json::{Value, json};
use settings_file::Document;

use crate::experiment::InputCache;
use crate::{BackendName, Error, Experiment, Registry, code_fingerprint};

/// `moved` has the new places of input files, as `KEY.PATH=FILE`.
pub fn recorded_document(run: &Run, scenario: Value, moved: &[String]) -> Result<Document, Error> {
    let mut document = Document::from_value(scenario, &format!("run {}", run.id));
    for replacement in moved {
        let key = replacement.split('=').next().unwrap_or_default();
        let old = document.get(key).and_then(Value::as_str);
        if !old.is_some_and(|old| Path::new(old).is_absolute()) {
            let problem =
                "here --set can only say where an input file is now, as in --set trace.path=FILE";
            return Err(Error::bad_input(format!("--set {key}: {problem}")));
        }
        document.set(replacement)?;
    }
    Ok(document)
}

impl Registry {
    /// The experiment with which `run` is resumed. `moved` is as for `--set`.
    pub fn load_run(
        &self,
        store: &mut Store,
        run: &Run,
        moved: &[String],
        cache: &mut InputCache,
    ) -> Result<Experiment, Error> {
        let document = recorded_document(run, store.provenance(run)?.scenario, moved)?;
        let prepared = Experiment::prepare_with(self, &document, Path::new(""), cache);
        let mut experiment = prepared.map_err(|error| {
            Error::bad_input(format!(
                "{error}\nThis needs the program that began run {}, and the files that it read. If one \
                 has moved, say where to, as in --set data.path=FILE. In Rust, name your own code with RecordedRun::app.",
                run.id
            ))
        })?;
        experiment.is_dry = run.is_dry();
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
    let named = |it: &Input| Path::new(&it.path).file_name().map(ToOwned::to_owned);
    let changed = now.iter().zip(then).find(|(now, then)| now.sha256 != then.sha256);
    match changed {
        Some((now, then)) if named(now) == named(then) => {
            Err(diagnostic!("{}: its SHA-256 is no longer {}.", now.path, then.sha256))
        }
        // A folder's files are in order, so the others move up when one is renamed or removed.
        Some((now, then)) => Err(diagnostic!(
            "{} is read in place of {}, whose SHA-256 was {}.",
            now.path,
            then.path,
            then.sha256
        )),
        None => Ok(()),
    }
}

/// The newest run that would end just as a new one.
pub(super) fn equal_run(
    store: &mut Store,
    experiment: &Experiment,
    backend: BackendName,
) -> Result<Option<Run>, Error> {
    let mut scenario = experiment.resolved()?;
    store.locate_inputs(&mut scenario, &mut experiment.loaded_inputs.inputs.clone());
    for run in store.runs()?.into_iter().rev() {
        let has_backend = match backend {
            // A run's pod has no GPU for `auto` to find.
            BackendName::Auto => ["native", "flex"].contains(&&*run.backend),
            named => BackendName::named(&run.backend) == Some(named),
        };
        let provenance = store.provenance(&run)?;
        if has_backend
            && run.fingerprint == experiment.code.fingerprint(&run.backend)?
            && provenance.scenario == scenario
            && check_inputs(&experiment.loaded_inputs.inputs, &provenance.inputs).is_ok()
        {
            return Ok(Some(run));
        }
    }
    Ok(None)
}

pub(super) fn check_resumable(
    run: &Run,
    store: &mut Store,
    experiment: &Experiment,
) -> Result<(), Error> {
    if store.is_still_running(run)? {
        return Err(Error::bad_input(format!(
            "run {} cannot be resumed: it is still running in another process; stop that first",
            run.id
        )));
    }
    check_same_code(run, store, experiment, "cannot be resumed", "resume it with")
}

/// Refuses other code, inputs or tensors than the run's. `verdict` and `remedy` are as in `cannot be resumed`
/// and `resume it with`.
pub fn check_same_code(
    run: &Run,
    store: &mut Store,
    experiment: &Experiment,
    verdict: &str,
    remedy: &str,
) -> Result<(), Error> {
    let refuse =
        |cause: String| Err(Error::bad_input(format!("run {} {verdict}: {cause}", run.id)));
    let fingerprint = experiment.code.fingerprint(&run.backend)?;
    if run.fingerprint != fingerprint {
        let parts = code_fingerprint::changed(&run.fingerprint, &fingerprint);
        let parts = parts.map(|parts| format!(" for {parts}")).unwrap_or_default();
        let remedy = if run.is_of_format_1() && !store.is_of_earlier_release() {
            "that program cannot open this store any more, so run its scenario anew"
        } else {
            &format!("{remedy} the program that began it, or run its scenario anew")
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
        return refuse(format!("this program's model differs; {remedy} the program that began it"));
    }
    Ok(())
}

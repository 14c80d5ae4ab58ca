//! Tells whether an earlier run has a point's result.

use std::path::Path;

use run_store::Input;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Error, Experiment};

/// A hash of the resolved settings and the content of the inputs. The code is no part of it, since
/// that depends on the backend, which `auto` has yet to choose.
pub(super) fn of(experiment: &Experiment) -> Result<String, Error> {
    let mut scenario = experiment.resolved()?;
    if let Some(sections) = scenario.as_object_mut() {
        sections.shift_remove("name");
        sections["recording"] = experiment.scenario.recording.history.into();
    }
    forget_folders(&mut scenario, &experiment.loaded_inputs.inputs);
    scenario.sort_all_objects();
    let inputs: Vec<_> =
        experiment.loaded_inputs.inputs.iter().map(|input| &input.sha256).collect();
    let hash = Sha256::digest(json!([scenario, inputs, experiment.is_dry]).to_string());
    Ok(hash.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// A point that ran on another machine or in a pod read the same files in other places.
fn forget_folders(value: &mut Value, inputs: &[Input]) {
    match value {
        Value::Object(members) => members.values_mut().for_each(|it| forget_folders(it, inputs)),
        Value::Array(elements) => elements.iter_mut().for_each(|it| forget_folders(it, inputs)),
        Value::String(text) if Path::new(text).is_absolute() => {
            let path = Path::new(text);
            if inputs.iter().any(|input| Path::new(&input.path) == path) {
                // A file's name stays, since it can tell the format.
                *text = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            } else if inputs.iter().any(|input| Path::new(&input.path).starts_with(path)) {
                text.clear();
            }
        }
        _ => {}
    }
}

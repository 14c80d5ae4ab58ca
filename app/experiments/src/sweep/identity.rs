//! Tells whether an earlier run has a point's result.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::python_devices::{is_python, portable_kind};
use crate::{Error, Experiment};

/// A hash of the resolved settings and the content of the inputs. The code is no part of it, since
/// that depends on the backend, which `auto` has yet to choose.
pub(super) fn of(experiment: &Experiment) -> Result<String, Error> {
    let mut scenario = experiment.resolved()?;
    if let Some(sections) = scenario.as_object_mut() {
        sections.shift_remove("name");
        sections["recording"] = experiment.scenario.recording.history.into();
    }
    // A point that ran on another machine or in a pod read the same files in other places.
    for text in absolute_paths(&mut scenario) {
        let path = Path::new(text);
        if is_python(text) {
            *text = portable_kind(text).to_owned();
        } else if experiment.input_paths().any(|input| input == path) {
            // A file's name stays, since it can tell the format.
            *text = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        } else if experiment.input_paths().any(|input| input.starts_with(path)) {
            text.clear();
        }
    }
    scenario.sort_all_objects();
    let inputs: Vec<_> =
        experiment.loaded_inputs.inputs.iter().map(|input| &input.sha256).collect();
    let hash = Sha256::digest(json!([scenario, inputs, experiment.is_dry]).to_string());
    Ok(hash.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Each text within `value` that is an absolute path.
pub fn absolute_paths(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::Object(members) => members.values_mut().flat_map(absolute_paths).collect(),
        Value::Array(elements) => elements.iter_mut().flat_map(absolute_paths).collect(),
        Value::String(text) => Vec::from_iter(Path::new(text).is_absolute().then_some(text)),
        _ => Vec::new(),
    }
}

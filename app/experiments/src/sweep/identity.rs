//! Tells whether an earlier run has a point's result.

use serde_json::json;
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
    scenario.sort_all_objects();
    let inputs: Vec<_> =
        experiment.loaded_inputs.inputs.iter().map(|input| &input.sha256).collect();
    let hash = Sha256::digest(json!([scenario, inputs, experiment.is_dry]).to_string());
    Ok(hash.iter().map(|byte| format!("{byte:02x}")).collect())
}

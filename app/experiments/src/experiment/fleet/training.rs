//! A group's training.

use device_api::Training;
use diagnostic::{Diagnostic, diagnostic};
use serde_json::{Map, Value, json};

/// What belongs to the optimizer, and is not inherited by another.
const OPTIMIZER_KEYS: [&str; 8] = [
    "learning_rate",
    "momentum",
    "nesterov",
    "betas",
    "rho",
    "epsilon",
    "weight_decay",
    "optimizer_state",
];

/// The scenario's training with a group's changes.
pub(super) fn changed(
    base: &Training,
    changes: &Map<String, Value>,
) -> Result<Training, Diagnostic> {
    let shared = [
        "loss",
        "label_smoothing",
        "class_weights",
        "augmentation",
        "frozen_layers",
        "private_layers",
    ];
    if let Some(key) = shared.iter().find(|key| changes.contains_key(**key)) {
        return Err(diagnostic!(
            "training.{key}" => "is the same for all devices"; "set it for the scenario"
        ));
    }
    let Value::Object(mut keys) = json!(base) else { unreachable!("training is a section") };
    if changes.get("optimizer").is_some_and(|optimizer| *optimizer != keys["optimizer"]) {
        keys.retain(|key, _| !OPTIMIZER_KEYS.contains(&key.as_str()));
    }
    let is_length = |key: &String| key == "epochs" || key == "steps";
    if changes.keys().any(is_length) {
        keys.retain(|key, _| !is_length(key));
    }
    keys.extend(changes.clone());
    let mut training: Training = serde_json::from_value(keys.into())
        .map_err(|error| diagnostic!("training" => "{error}"))?;
    training.resolve(true)?;
    training.loss = base.loss;
    Ok(training)
}

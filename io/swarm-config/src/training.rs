//! Swarm's training: one step on all of a device's n samples, against the sum over them of the loss
//! and an L2 penalty. That gradient is n times a scenario's, which has the mean.

use diagnostic::Diagnostic;
use serde_json::{Value, json};

use crate::reader::{Entry, Reader};

const L2_PENALTY: f64 = 0.01;

/// Keras's, for Adam and Adadelta.
const EPSILON: f64 = 1e-7;

pub(crate) fn of_training(key: &str) -> String {
    format!("device_config.train_config.{key}")
}

fn parameter(name: &str) -> String {
    of_training(&format!("optimizer-params.{name}"))
}

#[derive(Clone, Copy)]
enum Optimizer {
    Sgd,
    Adam,
    Adadelta,
}

/// Says whether the optimizer has a state.
pub(crate) fn training(reader: &mut Reader) -> Result<bool, Diagnostic> {
    let entry = reader.read_or(&of_training("optimizer"), "sgd")?;
    let choices =
        [("sgd", Optimizer::Sgd), ("adam", Optimizer::Adam), ("adadelta", Optimizer::Adadelta)];
    let optimizer = reader.choose(&entry, &choices)?;
    let name = choices[optimizer as usize].0;
    let fixed = json!({ "optimizer": name, "batch_size": "full", "weight_decay": L2_PENALTY });
    reader.put("training", fixed, &entry)?;

    let samples = reader.scenario.get("partition.samples_per_device").and_then(Value::as_f64);
    let samples = samples.unwrap_or(1.0).max(1.0);
    let has_state = match optimizer {
        Optimizer::Sgd => sgd(reader, samples)?,
        Optimizer::Adam => {
            // A longer gradient changes Adam's step only as a smaller ε would.
            reader.carry_or(&parameter("learning_rate"), "training.learning_rate", 0.001)?;
            let epsilon = reader.read_or(&parameter("epsilon"), EPSILON)?;
            reader.put_scaled("training.epsilon", 1.0 / samples, &epsilon)?;
            let first = reader.read_or(&parameter("beta_1"), 0.9)?;
            let second = reader.read_or(&parameter("beta_2"), 0.999)?;
            let cause = if first.key.is_empty() { &second } else { &first };
            reader.put("training.betas", json!([first.value, second.value]), cause)?;
            true
        }
        Optimizer::Adadelta => {
            reader.carry_or(&parameter("learning_rate"), "training.learning_rate", 1.0)?;
            reader.carry_or(&parameter("epsilon"), "training.epsilon", EPSILON)?;
            reader.carry_or(&parameter("rho"), "training.rho", 0.95)?;
            true
        }
    };
    if has_state {
        reader.put("training.optimizer_state", "keep", &entry)?;
    }
    refuse_other_parameters(reader, name)?;
    reader.pass_over(&of_training("batch-size"), "a step takes all of a device's samples")?;
    reader.pass_over(&of_training("orig-lr"), "the rate is optimizer-params.learning_rate")?;
    Ok(has_state)
}

fn sgd(reader: &mut Reader, samples: f64) -> Result<bool, Diagnostic> {
    match reader.read(&parameter("learning_rate"))? {
        Some(rate) => reader.put_scaled("training.learning_rate", samples, &rate)?,
        None => {
            reader.assumed.push("learning_rate = 0.1 / local_data_size".to_owned());
            reader.put("training.learning_rate", 0.1, &Entry::assumed(Value::Null))?;
        }
    }
    reader.carry(&parameter("momentum"), "training.momentum")?;
    reader.carry(&parameter("nesterov"), "training.nesterov")?;
    Ok(reader.scenario.get("training.momentum").is_some_and(|it| it.as_f64() != Some(0.0)))
}

/// Swarm hands them all to Keras, where any that is not switched off changes the steps.
fn refuse_other_parameters(reader: &mut Reader, optimizer: &str) -> Result<(), Diagnostic> {
    let is_off = |value: &Value| value.as_f64() == Some(0.0) || *value == false;
    for Entry { key, value } in reader.unread_in(&of_training("optimizer-params"))? {
        if !is_off(&value) && !value.is_null() {
            let problem =
                format!("has no counterpart in the optimizer {optimizer} here; remove it");
            return Err(reader.configuration.error(&key, problem));
        }
    }
    Ok(())
}

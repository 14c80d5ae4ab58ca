//! What Swarm's data, devices, costs and scoring mean in a scenario.

use diagnostic::Diagnostic;
use serde_json::{Value, json};

use crate::reader::Reader;
use crate::strategy::Strategy;
use crate::training::of_training;

type Done = Result<(), Diagnostic>;

/// Without a number of devices, they are scored after every so many encounters.
const USUAL_ENCOUNTERS_PER_EVALUATION: u32 = 100;

fn two_layers() -> Value {
    json!({ "kind": "mlp", "hidden": [200, 200] })
}

/// Gives the model that stands in for one without a counterpart, and why it must be replaced.
pub(crate) fn name_and_data(
    reader: &mut Reader,
) -> Result<Option<(Value, Diagnostic)>, Diagnostic> {
    reader.carry("tag", "name")?;
    let dataset = reader.read_or("dataset", "mnist")?;
    let (data, model) = match reader.choose(&dataset, &[("mnist", false), ("cifar", true)])? {
        false => ("mnist", two_layers()),
        true => ("cifar-10", json!({ "kind": "swarm_cnn" })),
    };
    reader.put("data.dataset", data, &dataset)?;
    reader.put("model", model.clone(), &dataset)?;
    let Some(named) = reader.read("model")? else { return Ok(None) };
    if named.value == "2nn" {
        return reader.put("model", two_layers(), &named).map(|()| None);
    }
    let problem = "only \"2nn\" has a counterpart here; describe this one with --set model=…";
    Ok(Some((model, reader.configuration.error(&named.key, problem))))
}

pub(crate) fn devices(reader: &mut Reader) -> Done {
    for key in ["trace.devices", "trace.labels_below"] {
        reader.carry("swarm_config.number_of_devices", key)?;
    }
    reader.carry("swarm_config.repeat", "trace.repeat")?;
    let held = reader.read_or("swarm_config.local_set_size", 2)?;
    // Each of Swarm's devices draws its samples by itself.
    reader.put("partition", json!({ "kind": "labels", "with_replacement": true }), &held)?;
    reader.put("partition.labels_per_device", held.value.clone(), &held)?;
    let wanted = held.value.as_u64().unwrap_or(0).max(5);
    reader.carry_or("swarm_config.goal_set_size", "partition.goal_labels", wanted)?;
    reader.carry_or("swarm_config.local_data_size", "partition.samples_per_device", 150).map(drop)
}

/// A round is two transfers and one `computation_time`, however many steps it has.
pub(crate) fn costs(reader: &mut Reader, strategy: Strategy) -> Done {
    let computing = reader.read_or("device_config.encounter_config.computation_time", 0.24)?;
    let share = if strategy.is_oppcl() { 0.5 } else { 1.0 };
    reader.put_scaled("hardware.seconds_per_step", share, &computing)?;
    let rate = "device_config.encounter_config.communication_rate";
    if let Some(both_ways) = reader.read("device_config.communication_time")? {
        reader.put_scaled("network.latency_seconds", 0.5, &both_ways)?;
        reader.pass_over(rate, "communication_time stands in its place")?;
    } else {
        reader.carry_or(rate, "network.bits_per_second", 16_000_000)?;
    }
    reader.carry("device_config.model_size_in_bits", "network.model_bits")
}

pub(crate) fn evaluation(reader: &mut Reader, strategy: Strategy) -> Done {
    // On average, each device then has two encounters between its scores.
    let devices = reader.scenario.get("trace.devices").filter(|devices| devices.as_u64() > Some(0));
    let every = devices.cloned().unwrap_or(USUAL_ENCOUNTERS_PER_EVALUATION.into());
    let (key, every) = match strategy {
        Strategy::Federated => ("evaluation.every_rounds", 1.into()),
        _ => ("evaluation.every_encounters", every),
    };
    reader.scenario.put(key, every, reader.configuration, "")?;
    match reader.read(&of_training("test-data-per-label"))? {
        Some(entry) if entry.value.as_f64() != Some(0.0) => {
            reader.put("evaluation.samples_per_label", entry.value.clone(), &entry)
        }
        _ => Ok(()),
    }
}

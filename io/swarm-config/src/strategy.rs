//! The algorithm that each of Swarm's strategies stands for.

use diagnostic::Diagnostic;
use serde_json::{Value, json};

use crate::reader::{Entry, Reader};
use crate::training::of_training;

type Done = Result<(), Diagnostic>;

const GROUPS: &str = "device_config.device_groups";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strategy {
    Local,
    Gossip,
    Greedy,
    Gated,
    Replay,
    Federated,
}

const STRATEGIES: [(&str, Strategy); 6] = [
    ("local", Strategy::Local),
    ("greedy", Strategy::Greedy),
    ("opportunistic", Strategy::Gated),
    ("gradient replay", Strategy::Replay),
    ("gossip", Strategy::Gossip),
    ("fl client", Strategy::Federated),
];

impl Strategy {
    /// Whether a round has a step on the neighbour's samples, as well as one on the device's own.
    pub fn is_oppcl(self) -> bool {
        matches!(self, Self::Greedy | Self::Gated | Self::Replay)
    }

    /// The methods that make up an encounter.
    fn functions(self) -> &'static [&'static str] {
        match self {
            Self::Local | Self::Greedy | Self::Gated | Self::Replay => &["delegate"],
            Self::Gossip => &["train_self", "update_model"],
            Self::Federated => &["fl_update"],
        }
    }
}

/// `has_state` is whether the optimizer has one.
pub(crate) fn algorithm(reader: &mut Reader, has_state: bool) -> Result<Strategy, Diagnostic> {
    let entry = reader.read_or("device_config.device_strategy", "opportunistic")?;
    let strategy = reader.choose(&entry, &STRATEGIES)?;
    let gated =
        |strategy| json!({ "kind": "oppcl", "strategy": strategy, "gate": "jensen_shannon" });
    let algorithm = match strategy {
        Strategy::Local => json!({ "kind": "local" }),
        // Swarm's devices train and then average, and those of `gossip` do it the other way round.
        Strategy::Gossip => json!({ "kind": "ad-psgd" }),
        Strategy::Greedy => json!({ "kind": "oppcl", "strategy": "greedy" }),
        Strategy::Gated => gated("similar"),
        Strategy::Replay => gated("replay"),
        Strategy::Federated => json!({ "kind": "fedavg", "once_per_encounter": true }),
    };
    reader.put("algorithm", algorithm, &entry)?;
    if strategy.is_oppcl() && has_state {
        // The learner's optimizer also takes the step on the neighbour's samples.
        reader.put("algorithm.reply", "gradient", &entry)?;
    }

    let unused = format!("not used by the strategy {}", entry.value);
    let calls = invoked_functions(reader, "device_config", strategy.functions())?;
    let has_rounds = strategy.is_oppcl() || strategy == Strategy::Local;
    if let Some(call) = calls.first().filter(|_| has_rounds) {
        reader.carry_or(&format!("{call}.params.iteration"), "algorithm.max_rounds", 1)?;
        reader.pass_over(&of_training("max_rounds"), "invoked_functions gives the rounds")?;
    }
    let (replays, is_federated) = (strategy == Strategy::Replay, strategy == Strategy::Federated);
    let keys = [
        ("max_rounds", "max_rounds", json!(1), has_rounds),
        ("similarity-threshold", "threshold", json!(0.5), replays || strategy == Strategy::Gated),
        ("apply-rate", "apply_rate", json!(1), replays),
        ("decay", "fading", json!(0.998), replays),
        ("num-rounds", "rounds", json!(250), is_federated),
    ];
    for (theirs, ours, default, applies) in keys {
        let (theirs, ours) = (of_training(theirs), format!("algorithm.{ours}"));
        if !applies {
            reader.pass_over(&theirs, &unused)?;
        } else if reader.scenario.get(&ours).is_none() {
            reader.carry_or(&theirs, &ours, default)?;
        }
    }
    for key in ["kappa", "offset"] {
        reader.pass_over(&of_training(key), &unused)?;
    }
    reader.pass_over("learning_scenario", "device_strategy says it")?;
    let groups = reader.length_of(GROUPS)?;
    if groups > usize::from(is_federated) {
        let problem = "the only group with a counterpart is one fl-server for fl-client; remove \
            the others, and give the scenario's own with --set groups=…";
        return Err(reader.configuration.error(&reader.spelling(GROUPS), problem));
    }
    if is_federated {
        server(reader, groups > 0)?;
    }
    Ok(strategy)
}

/// Checks that a device's `invoked_functions`, if it has any, are these. Gives their paths.
fn invoked_functions(
    reader: &mut Reader,
    device: &str,
    expected: &[&str],
) -> Result<Vec<String>, Diagnostic> {
    let list = format!("{device}.encounter_config.invoked_functions");
    let (length, mut calls, mut names) = (reader.length_of(&list)?, Vec::new(), Vec::new());
    for call in (0..length).map(|index| format!("{list}[{index}]")) {
        let name = reader.read(&format!("{call}.func_name"))?.map(|entry| entry.value);
        // A "!" stands before the scoring, and a "#" before a method that is not timed.
        let name = name.as_ref().and_then(Value::as_str).unwrap_or_default();
        if !name.starts_with('!') {
            names.push(name.trim_start_matches('#').to_owned());
            reader.pass_over(&format!("{call}.params.epoch"), "a training is one step")?;
            calls.push(call);
        }
    }
    if length > 0 && names != expected {
        let problem = format!(
            "the strategy's counterpart does {}, and nothing else; list that, or remove the key",
            expected.join(" and then ")
        );
        return Err(reader.configuration.error(&reader.spelling(&list), problem));
    }
    Ok(calls)
}

/// Swarm's server is device 0 of the trace. Its group comes on top of `number_of_devices`.
fn server(reader: &mut Reader, has_group: bool) -> Done {
    let group = format!("{GROUPS}[0].device_config");
    let device = if has_group { &group } else { "device_config" };
    let updates = format!("{device}.train_config.update-client-num");
    let cause = reader.carry_or(&updates, "algorithm.buffer_updates", 3)?;
    reader.put("server.device", "0", &cause)?;
    if !has_group {
        return Ok(());
    }
    let strategy = reader.read_or(&format!("{group}.device_strategy"), "fl-server")?;
    reader.choose(&strategy, &[("fl server", ())])?;
    invoked_functions(reader, &group, &["update_weights"])?;
    let clients = reader.read("swarm_config.number_of_devices")?;
    if let Some(entry @ Entry { value: Value::Number(count), .. }) = &clients
        && let Some(count) = count.as_u64()
    {
        reader.put("trace.devices", count.saturating_add(1), entry)?;
        reader.put("trace.labels_below", count.saturating_add(1), entry)?;
    }
    Ok(())
}

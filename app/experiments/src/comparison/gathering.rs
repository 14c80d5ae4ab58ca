//! Finds the runs that differ only by seed, and names each group by what sets it apart.

use std::collections::{BTreeMap, BTreeSet};

use run_store::{Input, Run, Status, Store};
use serde_json::{Value, json};

use super::Group;
use super::labels::{readable_values, short_key};
use crate::Error;
use crate::running::scenario_as_run;

/// Each setting, by its key path.
pub(super) type Settings = BTreeMap<String, Value>;

/// Runs that differ only by seed.
struct Replicates {
    name: String,
    settings: Settings,
    sources: Vec<String>,
    /// Each with its seed.
    runs: Vec<(Value, Run)>,
}

/// The groups in the order of their first runs, and a note on each run that repeats another.
pub fn gather(store: &mut Store, runs: Vec<Run>) -> Result<(Vec<Group>, Vec<String>), Error> {
    let (mut all, mut notes) = (Vec::<Replicates>::new(), Vec::new());
    for run in runs {
        let mut name = store.point_label(&run)?.unwrap_or_else(|| run.name.clone());
        // Its last score is of a moment of its own, and must enter no mean.
        let is_finished = run.status == Status::Finished;
        if !is_finished {
            name = format!("{name} ({})", run.status.name());
        }
        let provenance = store.provenance(&run)?;
        let (scenario, inputs) = (scenario_as_run(&provenance), provenance.inputs);
        let sources = sources(&run, inputs);
        let (settings, seed) = (settings_of(&run, &scenario), &scenario["seed"]);
        let is_alike =
            |it: &Replicates| it.name == name && it.settings == settings && it.sources == sources;
        let has_seed = |it: &Replicates| it.runs.iter().any(|(own, _)| own == seed);
        let mut alike = all.iter().filter(|group| is_alike(group)).flat_map(|group| &group.runs);
        let repeated = alike.find(|(own, other)| own == seed && other.digest == run.digest);
        if let Some((_, other)) = repeated.filter(|_| run.digest.is_some()) {
            notes.push(format!("run {} repeats run {}, and is left out", run.id, other.id));
            continue;
        }
        // The latest, since a seed that came twice marks a change that no fingerprint sees.
        match all.iter_mut().rfind(|group| is_finished && is_alike(group) && !has_seed(group)) {
            Some(group) => group.runs.push((seed.clone(), run)),
            None => {
                all.push(Replicates { name, settings, sources, runs: vec![(seed.clone(), run)] })
            }
        }
    }
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    all.iter().for_each(|group| by_name.entry(&group.name).or_default().push(group));
    let keys =
        BTreeMap::from_iter(by_name.iter().map(|(name, it)| (*name, distinguishing_keys(it))));
    let is_named = by_name.len() > 1 || all.len() == 1;
    let known = BTreeSet::from_iter(all.iter().flat_map(|group| group.settings.keys()));
    let known = Vec::from_iter(known.into_iter().map(String::as_str));
    let labels = Vec::from_iter(all.iter().map(|group| {
        let keys =
            Vec::from_iter(keys[&group.name].iter().map(|&key| (key, short_key(key, &known))));
        let is_named = is_named || group.runs[0].1.status != Status::Finished;
        label(group, &by_name[&group.name], &keys, is_named)
    }));
    let runs = all.into_iter().map(|group| group.runs.into_iter().map(|(_, run)| run).collect());
    Ok((labels.into_iter().zip(runs).map(|(label, runs)| Group { label, runs }).collect(), notes))
}

/// Takes apart each cell of a sweep during which an input file was changed.
pub fn split_by_inputs(store: &mut Store, cells: Vec<Group>) -> Result<Vec<Group>, Error> {
    let mut groups = Vec::new();
    for Group { label, runs } in cells {
        let mut parts = Vec::<(_, Vec<Run>)>::new();
        for run in runs {
            let sources = sources(&run, store.provenance(&run)?.inputs);
            match parts.iter_mut().find(|(known, _)| *known == sources) {
                Some((_, runs)) => runs.push(run),
                None => parts.push((sources, vec![run])),
            }
        }
        let is_split = parts.len() > 1;
        groups.extend(parts.into_iter().map(|(_, runs)| Group {
            label: if is_split { format!("{label}, run {}", runs[0].id) } else { label.clone() },
            runs,
        }));
    }
    Ok(groups)
}

/// The code, what was scored, and the hashes of the files that were read. The scenario's own is
/// passed over, since it may change without changing these runs.
fn sources(run: &Run, inputs: Vec<Input>) -> Vec<String> {
    let hashes = inputs.into_iter().filter(|input| !input.is_scenario).map(|input| input.sha256);
    hashes.chain([json!(run.fingerprint).to_string(), run.scored_on.to_string()]).collect()
}

/// All that can set it apart from another run, but for its seed.
pub(super) fn settings_of(run: &Run, scenario: &Value) -> Settings {
    let mut settings = Settings::from([("backend".to_owned(), json!(run.backend))]);
    for (key, section) in scenario.as_object().into_iter().flatten() {
        if !["name", "seed", "recording"].contains(&key.as_str()) {
            flatten(key, section, &mut settings);
        }
    }
    settings
}

/// The path of each setting that the scenario has a value for.
pub(crate) fn keys_of(scenario: &Value) -> Vec<String> {
    let mut settings = Settings::new();
    for (key, section) in scenario.as_object().into_iter().flatten() {
        flatten(key, section, &mut settings);
    }
    settings.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, _)| key).collect()
}

fn flatten(key: &str, value: &Value, settings: &mut Settings) {
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(name, it)| flatten(&format!("{key}.{name}"), it, settings));
        }
        other => _ = settings.insert(key.to_owned(), other.clone()),
    }
}

/// Its name, and just enough settings to tell it from its namesakes. Each key comes with its short name.
fn label(
    group: &Replicates,
    namesakes: &[&Replicates],
    keys: &[(&str, &str)],
    is_named: bool,
) -> String {
    let mut parts = Vec::new();
    if is_named {
        parts.push(group.name.clone());
    }
    for (key, name) in keys {
        let Some(value) = group.settings.get(*key) else { continue };
        let others = namesakes.iter().filter_map(|other| other.settings.get(*key));
        let values = readable_values(&Vec::from_iter([value].into_iter().chain(others).cloned()));
        parts.push(format!("{name}={}", values[0]));
    }
    if parts.is_empty() {
        parts.push(group.name.clone());
    }
    // They are unfinished, or the code or an input file has changed between them.
    if namesakes.iter().filter(|other| other.settings == group.settings).count() > 1 {
        parts.push(format!("run {}", group.runs[0].1.id));
    }
    parts.join(", ")
}

/// A `kind` is tried first, since the keys beside it follow from it.
fn distinguishing_keys<'a>(groups: &[&'a Replicates]) -> Vec<&'a str> {
    let keys: BTreeSet<_> = groups.iter().flat_map(|group| group.settings.keys()).collect();
    let mut keys: Vec<_> = keys.into_iter().map(String::as_str).collect();
    keys.sort_by_key(|key| !key.ends_with(".kind"));
    let told_apart = |keys: &[&str]| {
        let values = |group: &&'a Replicates| {
            keys.iter().map(|key| group.settings.get(*key).map(Value::to_string)).collect()
        };
        groups.iter().map(values).collect::<BTreeSet<Vec<_>>>().len()
    };
    let mut chosen = Vec::new();
    for key in keys {
        let before = told_apart(&chosen);
        chosen.push(key);
        if told_apart(&chosen) == before {
            chosen.pop();
        }
    }
    chosen
}

//! `swarm-sim kubernetes sweep`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::value_parser;
use clusters::kubernetes::{SHARDS_MAX, Work};
use experiments::experiment::InputCache;
use experiments::loading::Source;
use experiments::sweep::Point;
use experiments::{Error, Registry};
use serde_json::{Map, Value, json};

use super::launch::{LaunchFlags, Task};
use crate::arguments::ScenarioFile;
use crate::flags::GridFlags;
use crate::output::{self, Output, shell_word};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    #[command(flatten)]
    file: ScenarioFile,
    #[command(flatten)]
    grid: GridFlags,
    /// Spread the points over at most this many pods; by default each has its own
    #[arg(long, value_name = "N", default_value_t = SHARDS_MAX, value_parser = value_parser!(u32).range(1..=i64::from(SHARDS_MAX)))]
    shards: u32,
    /// How many of those pods run at a time; give another number to change it during a sweep
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u32).range(1..=i64::from(SHARDS_MAX)))]
    at_once: u32,
    /// Keep the pods on one node, where no --storage-class offers ReadWriteMany
    #[arg(long)]
    one_node: bool,
    #[command(flatten)]
    launch: LaunchFlags,
}

pub(super) fn sweep(
    registry: &Registry,
    arguments: &Arguments,
    output: Output,
) -> Result<(), Error> {
    let Arguments { file, launch, .. } = arguments;
    // A claim that its class cannot provide waits in silence, and few default classes can.
    if !arguments.one_node && !launch.names_a_storage_class() {
        return Err(Error::bad_input(
            "pods on several nodes need a volume that all can write to; give a --storage-class that \
             offers ReadWriteMany (`kubectl get storageclass` lists the classes), or add --one-node",
        ));
    }
    let source = file.source()?;
    let points = arguments.grid.options().points(registry, &source)?;
    let (scenario, inputs) = cells_as_variants(registry, &source, &points)?;
    let shards = arguments.shards.min(points.len() as u32);
    let at_once = arguments.at_once.min(shards);
    let work = Work::Sweep { shards, at_once, is_on_one_node: arguments.one_node };
    let task = Task { work, scenario, inputs, flags: vec![seeds_flag(&points)] };
    let Some(is_new) = launch.start(registry, task, output)? else { return Ok(()) };

    let place = &launch.place;
    let [job, store] = ["run", "store"].map(|part| place.name.of(part));
    let report = json!({ "job": job, "is_new": is_new, "store": store, "points": points.len(), "shards": shards });
    output.result(&report, || {
        format!(
            "job/{job} {}, with {} points in {shards} pods, {at_once} at a time\n\
             To follow it, to get its runs in one store, to compare them, and to remove it:\n  {}\n  {}\n  {}\n  {}",
            if is_new { "is starting" } else { "goes on" },
            points.len(),
            place.own_line("follow"),
            place.own_line("fetch results"),
            comparing_line(arguments),
            place.own_line("down"),
        )
    })
}

/// A scenario with a variant for each cell, named by its label, and the files that they read. A path
/// may come from the file, a variant, `--set` or `--vary`; here all are in one place, to be relocated.
fn cells_as_variants(
    registry: &Registry,
    source: &Source,
    points: &[Point],
) -> Result<(Value, Vec<PathBuf>), Error> {
    let (mut cache, mut inputs) = (InputCache::default(), BTreeSet::new());
    let (mut first, mut variants) = (None, Map::new());
    let first_seeds = points.iter().enumerate().take_while(|(at, point)| point.cell == *at);
    for (_, point) in first_seeds {
        let experiment = source.prepare(registry, &point.choice, &mut cache)?;
        inputs.extend(experiment.input_paths().map(PathBuf::from));
        // Not as it is recorded, which has what this seed has decided.
        let mut settings = source.settings(registry, &point.choice)?;
        settings.name = Some(experiment.name().to_owned());
        let settings = serde_json::to_value(settings)
            .map_err(|error| Error::bad_input(format!("the scenario cannot be sent: {error}")))?;
        let changes = changed_sections(first.get_or_insert_with(|| settings.clone()), &settings);
        if let Some(label) = &point.label
            && variants.insert(label.clone(), changes).is_some()
        {
            return Err(Error::bad_input(format!(
                "two of the sweep's rows would be called \"{label}\"; rename a variant"
            )));
        }
    }
    let mut scenario = first.unwrap_or_default();
    if !variants.is_empty() {
        scenario["variants"] = variants.into();
    }
    Ok((scenario, inputs.into_iter().collect()))
}

/// The variant that makes `other` of `base`.
fn changed_sections(base: &Value, other: &Value) -> Value {
    let sections = [base, other].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    sections.filter(|key| base[key] != other[key]).map(|key| (key, other[key].clone())).collect()
}

/// Seeds either count up from each cell's own, or are one list for all cells.
fn seeds_flag(points: &[Point]) -> String {
    let seeds: Vec<_> = points.iter().filter(|point| point.cell == 0).map(|it| it.seed).collect();
    if seeds.windows(2).all(|pair| pair[1] == pair[0].wrapping_add(1)) {
        return format!("--seeds={}", seeds.len());
    }
    format!("--vary=seed={}", seeds.iter().map(u64::to_string).collect::<Vec<_>>().join(","))
}

fn comparing_line(Arguments { file, grid, .. }: &Arguments) -> String {
    let set = file.replacements.iter().map(|text| ("--set", text.clone()));
    let flags =
        set.chain(grid.flags()).map(|(flag, value)| format!(" {flag}={}", shell_word(&value)));
    format!(
        "{} sweep {}{} --compare-only --db=results/swarm-sim.db",
        output::program(),
        shell_word(&file.scenario.to_string_lossy()),
        flags.collect::<String>()
    )
}

//! `swarm-sim kubernetes up`.

use std::path::PathBuf;

use clap::value_parser;
use clusters::kubernetes::{Size, Work};
use experiments::{Error, Registry};
use serde_json::json;

use super::launch::{LaunchFlags, Task, parse_pod_bytes};
use crate::arguments::ScenarioFile;
use crate::output::Output;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    #[command(flatten)]
    file: ScenarioFile,
    /// How many pods compute; give another number to change it during a run
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=10_000))]
    workers: u32,
    /// The cores of the run's own pod, for the event loop, the store and the network
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=4096))]
    run_cpus: u32,
    /// The memory of the run's own pod
    #[arg(long, value_name = "SIZE", default_value = "4GiB", value_parser = parse_pod_bytes)]
    run_memory: u64,
    #[command(flatten)]
    launch: LaunchFlags,
}

pub(super) fn up(registry: &Registry, arguments: &Arguments, output: Output) -> Result<(), Error> {
    let Arguments { workers, launch, .. } = arguments;
    let experiment = arguments.file.load(registry)?;
    let size = Size { cores: arguments.run_cpus, memory_bytes: arguments.run_memory };
    let task = Task {
        work: Work::Run { size, workers: *workers },
        scenario: experiment.resolved()?,
        inputs: experiment.input_paths().map(PathBuf::from).collect(),
        flags: Vec::new(),
    };
    let Some(is_new) = launch.start(registry, task, output)? else { return Ok(()) };
    let place = &launch.place;
    let [job, deployment, store] = ["run", "workers", "store"].map(|part| place.name.of(part));
    let report = json!({ "job": job, "is_new": is_new, "deployment": deployment, "store": store });
    output.result(&report, || {
        format!(
            "job/{job} {}, with {workers} × {} cores in deployment/{deployment}\n\
             To follow it, to get its store, and to remove it and its workers:\n  {}\n  {}\n  {}",
            if is_new { "is starting" } else { "goes on" },
            launch.compute.cpus,
            place.own_line("follow"),
            place.own_line("fetch results"),
            place.own_line("down"),
        )
    })
}

//! `swarm-sim slurm --array N sweep`.

use std::str::FromStr;

use clap::ArgMatches;
use clusters::slurm::{Array, ranges};
use experiments::sweep::deal;
use experiments::{BackendName, Error, Registry};
use serde_json::json;

use super::{Arguments, allocation, as_text, gpu_flag, has_flag, print_script};
use crate::job_stores::short_hash;
use crate::output::{self, Output};
use crate::sweep_shares::SharedSweep;

/// `N`, or `N%MOST` as for `sbatch`.
#[derive(Clone, Copy)]
pub(super) struct Size {
    tasks: u32,
    running_max: Option<u32>,
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = |text: &str| {
            let count = text.parse().ok().filter(|&count| count > 0);
            count.ok_or("give the number of tasks, as in 20, or 20%5 for five at a time")
        };
        let (tasks, most) = text.split_once('%').map_or((text, None), |(a, b)| (a, Some(b)));
        Ok(Self { tasks: count(tasks)?, running_max: most.map(count).transpose()? })
    }
}

/// `words` follow `sweep`, and `given` is what they say.
pub(super) fn submit(
    registry: &Registry,
    arguments: &Arguments,
    size: Size,
    (words, given): (&[String], &ArgMatches),
    output: Output,
) -> Result<(), Error> {
    let has = |flag| has_flag("sweep", given, flag);
    if let Some(option) =
        arguments.options.iter().find(|it| it.starts_with("--array") || it.starts_with("-a"))
    {
        return Err(Error::bad_input(format!("--sbatch {option}: --array sets this; remove it")));
    }
    let mut added = Vec::new();
    if let Some(gpus) = arguments.gpus {
        added.extend((!has("backend")).then(|| "--backend=wgpu".to_owned()));
        added.extend((!has("adapter")).then(|| gpu_flag(gpus)));
    }
    let sweep = SharedSweep::new(&super::parse("sweep", &[&added[..], words].concat())?)?;
    let (points, finished) = sweep.arguments.survey(registry, true)?;

    let shards = deal(&points, size.tasks as usize);
    let (done, left): (Vec<_>, Vec<_>) = (0..points.len()).partition(|&at| finished[at]);
    let mut tasks: Vec<_> = left.iter().map(|&at| shards[at]).collect();
    tasks.sort_unstable();
    tasks.dedup();
    let skipped = ranges(&done).into_iter().map(|range| format!("--skip={range}"));
    let json = output.json.then(|| "--json".to_owned());
    let folder = as_text("the working folder", std::env::current_dir())?;
    let store = as_text("the store's path", Ok(sweep.arguments.store().to_owned()))?;
    let array = Array {
        program: as_text("this program's path", std::env::current_exe())?,
        name: short_hash(&json!([folder, store, sweep.arguments.identity()]).to_string()),
        folder,
        store,
        shards: size.tasks,
        tasks,
        running_max: size.running_max,
        sets_threads: !has("threads")
            && !has("dry-run")
            && sweep.arguments.backend() != BackendName::Wgpu,
        task_arguments: skipped.chain(sweep.shard_words).collect(),
        comparison_arguments: json.into_iter().chain(sweep.comparison_words).collect(),
    };
    if arguments.print {
        return print_script(&array.submitting_script(&allocation(arguments))?, output);
    }

    let (tasks, merging) = array.submit(&allocation(arguments))?;
    let submitted = || tasks.iter().chain([&merging]);
    submitted().flat_map(|each| each.warnings.lines()).for_each(output::warn);
    let job = &merging.job;
    if merging.has_failed {
        return Err(Error::failed(format!(
            "job {job} failed; swarm-sim-{job}.log says why, and the same command computes what is missing"
        )));
    }
    let id = tasks.as_ref().map(|tasks| &tasks.job);
    let result = json!({
        "job": job, "array": id, "tasks": array.tasks, "points": points.len(), "points_left": left.len(),
    });
    output.result(&result, || {
        let jobs: Vec<_> = submitted().map(|each| &*each.job).collect();
        let first = id.map_or("Every point has finished already".to_owned(), |id| {
            let (left, all, tasks) = (left.len(), points.len(), array.tasks.len());
            format!("Submitted job array {id}: {left} of {all} points in {tasks} tasks")
        });
        format!(
            "{first}\nSubmitted job {job}, which merges into {} and compares\n\
             To see them, to follow the table, and to stop them:\n  squeue --job {}\n  \
             tail -F swarm-sim-{job}.log\n  scancel {}",
            array.store,
            jobs.join(","),
            jobs[0],
        )
    })
}

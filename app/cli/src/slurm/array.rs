//! `swarm-sim slurm --array N sweep`.

use std::str::FromStr;

use clusters::gpus::adapter_flag;
use clusters::slurm::{Array, ranges};
use diagnostic::Diagnostic;
use experiments::sweep::assign_shards;
use experiments::{BackendName, Error, Registry};
use serde_json::json;

use super::{Arguments, InnerCommand, allocation, as_text, print_script};
use crate::job_stores::short_hash;
use crate::output::Output;

/// `N`, or `N%MOST` as for `sbatch`.
#[derive(Clone, Copy)]
pub(super) struct Size {
    tasks: u32,
    running_max: Option<u32>,
}

impl FromStr for Size {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = |text: &str| {
            let count = text.parse().ok().filter(|&count| count > 0);
            count.ok_or("give the number of tasks, as in 20, or 20%5 for five at a time")
        };
        let (tasks, most) = text.split_once('%').map_or((text, None), |(a, b)| (a, Some(b)));
        Ok(Self { tasks: count(tasks)?, running_max: most.map(count).transpose()? })
    }
}

pub(super) fn submit(
    registry: &Registry,
    arguments: &Arguments,
    size: Size,
    inner: &InnerCommand,
    output: Output,
) -> Result<(), Error> {
    let has = |flag| inner.has(flag);
    if let Some(option) =
        arguments.options.iter().find(|it| it.starts_with("--array") || it.starts_with("-a"))
    {
        return Err(Error::bad_input(format!("--sbatch {option}: --array sets this; remove it")));
    }
    let mut added = Vec::new();
    if let Some(gpus) = arguments.gpus {
        added.extend((!has("backend")).then(|| "--backend=wgpu".to_owned()));
        added.extend((!has("adapter")).then(|| adapter_flag(gpus)));
    }
    let whole = InnerCommand::parse("sweep", &[&added[..], &inner.words].concat())?;
    let (sweep, [shard_words, comparison_words]) =
        (crate::sweep::Arguments::of(&whole.given), split(&whole)?);
    let (points, finished) = sweep.survey(registry, true)?;

    let shards = assign_shards(&points, size.tasks as usize);
    let (done, left): (Vec<_>, Vec<_>) = (0..points.len()).partition(|&at| finished[at]);
    let mut tasks: Vec<_> = left.iter().map(|&at| shards[at]).collect();
    tasks.sort_unstable();
    tasks.dedup();
    let skipped = ranges(&done).into_iter().map(|range| format!("--skip={range}"));
    let json = output.json.then(|| "--json".to_owned());
    let folder = as_text("the working folder", std::env::current_dir())?;
    let store = as_text("the store's path", Ok(sweep.run.database.db.clone()))?;
    let array = Array {
        program: as_text("this program's path", crate::program::path())?,
        name: short_hash(&json!([folder, store, sweep.identity()]).to_string()),
        folder,
        store,
        shards: size.tasks,
        tasks,
        running_max: size.running_max,
        sets_threads: !has("threads") && !has("dry-run") && sweep.backend() != BackendName::Wgpu,
        task_arguments: skipped.chain(output.verbose_flag()).chain(shard_words).collect(),
        comparison_arguments: json.into_iter().chain(comparison_words).collect(),
    };
    if arguments.print {
        return print_script(&array.submitting_script(&allocation(arguments))?, output);
    }

    let (tasks, merging) = array.submit(&allocation(arguments))?;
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
        let jobs: Vec<_> = tasks.iter().chain([&merging]).map(|each| &*each.job).collect();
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

/// The words for each `sweep --shard K/N --db STORE`, and those for `sweep --compare-only --db STORE`.
fn split(sweep: &InnerCommand) -> Result<[Vec<String>; 2], Error> {
    let [mut shard_words, mut comparison_words] = [Vec::new(), Vec::new()];
    for argument in &sweep.written {
        let flag = argument.get_long().unwrap_or_default();
        if ["afresh", "shard", "skip", "compare-only", "dashboard"].contains(&flag) {
            let problem = "cannot go with a sweep that is spread over tasks";
            let remedy = if flag == "afresh" { "name a new store with --db" } else { "remove it" };
            return Err(Error::bad_input(format!("--{flag} {problem}; {remedy}")));
        }
        if flag != "db" && argument.get_help_heading() != Some("Comparison") {
            shard_words.extend(sweep.words_of(argument));
        }
        if flag != "db" && flag != "parallel" {
            comparison_words.extend(sweep.words_of(argument));
        }
    }
    Ok([shard_words, comparison_words])
}

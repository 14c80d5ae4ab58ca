//! A sweep as a job array, and the job that merges its tasks' stores.

use std::process::Command;

use super::{Allocation, Submitted, header, quoted, sbatch};
use crate::{ClusterError, tool};

const TASK: &str = include_str!("task.bash");
const MERGE: &str = include_str!("merge.bash");

/// A sweep in shards, each of which one task computes on one node.
#[derive(Clone, Debug, Default)]
pub struct Array {
    /// Where every node has the program.
    pub program: String,
    /// The working folder.
    pub folder: String,
    /// The same whenever this sweep is submitted. It names the jobs and the folder of the tasks' stores.
    pub name: String,
    /// The store that gets every run in the end.
    pub store: String,
    /// How many shards the sweep has.
    pub shards: u32,
    /// Those that have work left.
    pub tasks: Vec<usize>,
    /// How many tasks may run at a time.
    pub running_max: Option<u32>,
    /// Whether a task takes a thread for each of its processors.
    pub sets_threads: bool,
    /// All that follows `sweep` in a task, but for `--shard` and `--db`.
    pub task_arguments: Vec<String>,
    /// All that follows `sweep --compare-only`, but for `--db`.
    pub comparison_arguments: Vec<String>,
}

impl Array {
    /// Submits the array, unless no task is left, and then the job that merges.
    pub fn submit(
        &self,
        allocation: &Allocation,
    ) -> Result<(Option<Submitted>, Submitted), ClusterError> {
        let (tasks, merge) = self.scripts(allocation)?;
        self.check_not_queued()?;
        let Some(tasks) = tasks else { return Ok((None, sbatch(&[], &merge)?)) };
        let array = sbatch(&[], &tasks)?;
        let dependency = format!("--dependency=afterany:{}", array.job);
        let merging =
            sbatch(&[&dependency, "/dev/stdin", &array.job], &merge).inspect_err(|_| {
                // The refusal is what the user must hear of.
                let _ = tool::call(Command::new("scancel").arg(&array.job), "");
            })?;
        Ok((Some(array), merging))
    }

    /// A script for a shell that does what [`Array::submit`] does.
    pub fn submitting_script(&self, allocation: &Allocation) -> Result<String, ClusterError> {
        let (tasks, merge) = self.scripts(allocation)?;
        let mut end = "END".to_owned();
        while tasks.iter().chain([&merge]).any(|script| script.contains(&end)) {
            end.push('_');
        }
        let start = "#!/bin/bash\n# Submits a sweep; run it with bash.\nset -e\n\n";
        Ok(match tasks {
            None => format!("{start}sbatch <<'{end}'\n{merge}{end}\n"),
            Some(tasks) => format!(
                "{start}submit_tasks() {{\nsbatch --parsable <<'{end}'\n{tasks}{end}\n}}\n\
                 array=$(submit_tasks)\narray=${{array##*$'\\n'}}\narray=${{array%%;*}}\n\
                 echo \"Submitted job array $array\"\n\n\
                 sbatch --dependency=\"afterany:$array\" /dev/stdin \"$array\" <<'{end}'\n{merge}{end}\n"
            ),
        })
    }

    /// Two arrays of one sweep would write the same stores.
    fn check_not_queued(&self) -> Result<(), ClusterError> {
        let name = format!("--name=swarm-sim-{}", self.name);
        let queued =
            tool::call(Command::new("squeue").args(["--noheader", "--format=%F", &name]), "")?;
        let mut jobs: Vec<_> = queued.stdout.lines().collect();
        jobs.sort_unstable();
        jobs.dedup();
        if jobs.is_empty() {
            return Ok(());
        }
        Err(ClusterError::BadRequest(format!(
            "this sweep is in the queue already; wait for its end, or stop it with `scancel {}`",
            jobs.join(" ")
        )))
    }

    fn scripts(&self, allocation: &Allocation) -> Result<(Option<String>, String), ClusterError> {
        let words = |words: &[String]| quoted(words.iter().map(String::as_str));
        let start = format!(
            "cd {} || exit\nprogram={}\nstores={}\n",
            quoted([&*self.folder])?,
            quoted([&*self.program])?,
            quoted([&*format!("{}.tasks-{}", self.store, self.name)])?,
        );
        let both = [format!("--job-name=swarm-sim-{}", self.name), "--open-mode=append".to_owned()];

        let limit = self.running_max.map(|most| format!("%{most}")).unwrap_or_default();
        let mut own = both.to_vec();
        own.push("--output=swarm-sim-%A_%a.log".to_owned());
        own.push(format!("--array={}{limit}", ranges(&self.tasks).join(",")));
        own.extend(allocation.resources());
        // To wait for the array would hold back the job that merges.
        let options =
            allocation.options.iter().filter(|it| !["--wait", "-W"].contains(&it.as_str()));
        let threads = if self.sets_threads { "--threads=\"$SLURM_CPUS_ON_NODE\" " } else { "" };
        let tasks = format!(
            "{}{start}shards={}\narguments=({threads}{})\n\n{TASK}",
            header(own, options)?,
            self.shards,
            words(&self.task_arguments)?,
        );

        let mut own = both.to_vec();
        own.extend(["--output=swarm-sim-%j.log", "--nodes=1", "--ntasks=1"].map(str::to_owned));
        let numbers: Vec<_> = self.tasks.iter().map(usize::to_string).collect();
        let merge = format!(
            "{}{start}store={}\ntasks=({})\narguments=({})\n\n{MERGE}",
            header(own, &allocation.options)?,
            quoted([&*self.store])?,
            numbers.join(" "),
            words(&self.comparison_arguments)?,
        );
        Ok(((!self.tasks.is_empty()).then_some(tasks), merge))
    }
}

/// Rising numbers in stretches, as in `0-3` and `7`.
pub fn ranges(numbers: &[usize]) -> Vec<String> {
    let range = |stretch: &[usize]| match stretch {
        [first, .., last] => format!("{first}-{last}"),
        _ => stretch[0].to_string(),
    };
    numbers.chunk_by(|one, next| one + 1 == *next).map(range).collect()
}

//! A script that starts a worker on each node of an allocation, and then the run.

mod array;

pub use array::{Array, ranges};

use std::process::Command;

use crate::{ClusterError, tool};

/// Needs the array `worker`, which is a worker's command line, and leaves addresses in `workers`.
const STARTING_WORKERS: &str = include_str!("job.bash");
/// Follows the run in a job of its own. Slurm logs errors if a job ends before its step does.
const ENDING_JOB: &str = "status=$?\nexec 5>&-\nread -r -t 30 _ <&4\nexit \"$status\"\n";

/// A command of swarm-sim that is to get workers.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// Where every node has the program.
    pub program: String,
    /// The working folder.
    pub folder: String,
    /// `run`, `resume` or `sweep`.
    pub command: String,
    /// All that follows the command, but for `--workers`.
    pub arguments: Vec<String>,
    /// Flags of `swarm-sim worker`, but for `--threads`.
    pub worker_flags: Vec<String>,
}

/// What to ask Slurm for. The cluster's defaults fill in the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    /// By default one.
    pub nodes: Option<u32>,
    /// The processors on each node; by default the whole node.
    pub cpus: Option<u32>,
    /// The GPUs on each node.
    pub gpus: Option<u32>,
    /// Further options of `sbatch`, one word each, which override ours.
    pub options: Vec<String>,
}

/// A job that Slurm has taken.
pub struct Submitted {
    /// Its id.
    pub job: String,
    /// Whether `sbatch --wait` saw it fail.
    pub has_failed: bool,
}

impl Launch {
    /// The script for `sbatch`. It holds no token, but draws one each time that it runs.
    pub fn batch_script(&self, allocation: &Allocation) -> Result<String, ClusterError> {
        let own = [
            "--job-name=swarm-sim",
            "--output=swarm-sim-%j.log",
            "--open-mode=append",
            "--no-kill",
        ];
        let mut options = own.map(str::to_owned).to_vec();
        options.extend(allocation.resources());
        if self.command == "run" {
            // A second start would be a second run; the other commands go on where they were.
            options.push("--no-requeue".to_owned());
        }
        let header = header(options, &allocation.options)?;
        // The trap keeps the shell there while a cancelled run saves its place.
        Ok(format!("{header}{}{ENDING_JOB}", self.script("trap : TERM\n")?))
    }

    /// Hands the script to `sbatch`.
    pub fn submit(&self, allocation: &Allocation) -> Result<Submitted, ClusterError> {
        sbatch(&[], &self.batch_script(allocation)?)
    }

    /// Runs in the allocation that this process is in. The run takes the place of this process,
    /// and so gets its signals and gives its exit status. This returns only if that fails.
    pub fn take_over(&self) -> ClusterError {
        let mut bash = Command::new("bash");
        match self.script("exec ") {
            Ok(script) => bash.args(["-c", &script, "swarm-sim"]),
            Err(error) => return error,
        };
        #[cfg(unix)]
        let error = std::os::unix::process::CommandExt::exec(&mut bash);
        #[cfg(not(unix))]
        let error = std::io::ErrorKind::Unsupported.into();
        tool::cannot_start(&bash, &error)
    }

    fn script(&self, before_run: &str) -> Result<String, ClusterError> {
        let worker = [&self.program, "worker"].into_iter();
        Ok(format!(
            "cd {} || exit\nworker=({})\n\n{STARTING_WORKERS}\n{before_run}{} --workers=\"$workers\" {}\n",
            quoted([&*self.folder])?,
            quoted(worker.chain(self.worker_flags.iter().map(String::as_str)))?,
            quoted([&*self.program, &self.command])?,
            quoted(self.arguments.iter().map(String::as_str))?,
        ))
    }
}

impl Allocation {
    fn resources(&self) -> Vec<String> {
        let mut options = vec![
            format!("--nodes={}", self.nodes.unwrap_or(1)),
            "--ntasks-per-node=1".to_owned(),
            self.cpus.map_or("--exclusive".to_owned(), |cpus| format!("--cpus-per-task={cpus}")),
        ];
        options.extend(self.gpus.map(|gpus| format!("--gres=gpu:{gpus}")));
        options
    }
}

/// A batch script's first lines. The user's options come last, and so override ours.
fn header<'a>(
    mut options: Vec<String>,
    users: impl IntoIterator<Item = &'a String>,
) -> Result<String, ClusterError> {
    for option in users {
        options.push(directive(option)?);
    }
    let lines: String = options.iter().map(|option| format!("#SBATCH {option}\n")).collect();
    Ok(format!("#!/bin/bash\n{lines}\n"))
}

fn sbatch(arguments: &[&str], script: &str) -> Result<Submitted, ClusterError> {
    let answer = tool::call(Command::new("sbatch").arg("--parsable").args(arguments), script)?;
    // A cluster's name may follow, and a site's own words may come before.
    let last_line = answer.stdout.lines().next_back().unwrap_or_default();
    let job = last_line.split(';').next().filter(|id| id.parse::<u64>().is_ok());
    let job = job.ok_or_else(|| {
        ClusterError::Failed(format!("Slurm did not take the job:\n{}", answer.stderr))
    })?;
    answer.stderr.lines().for_each(|line| tracing::warn!("{line}"));
    Ok(Submitted { job: job.to_owned(), has_failed: !answer.has_succeeded })
}

fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<String, ClusterError> {
    shlex::try_join(words).map_err(|error| ClusterError::BadRequest(error.to_string()))
}

/// `option` as `sbatch` reads it in a script, where quotes and backslashes work but no shell does.
fn directive(option: &str) -> Result<String, ClusterError> {
    if !option.starts_with('-') || option.contains(char::is_control) {
        return Err(ClusterError::BadRequest(format!(
            "--sbatch {option:?}: give one option of sbatch on one line, as in --sbatch=--account=lab"
        )));
    }
    if option.chars().all(|c| c.is_ascii_alphanumeric() || "-_=:,./%@+".contains(c)) {
        return Ok(option.to_owned());
    }
    Ok(format!("\"{}\"", option.replace('\\', r"\\").replace('"', "\\\"")))
}

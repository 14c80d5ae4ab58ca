//! Which store a command means without `--db`. Slurm's jobs run on several machines at once,
//! which cannot share an SQLite file, so each job has a store of its own in the working folder.

use std::fs;
use std::path::{Path, PathBuf};

use experiments::Error;
use experiments::shell::DEFAULT_STORE;
use run_store::Store;
use sha2::{Digest, Sha256};

use super::output;

const PREFIX: &str = "swarm-sim-";
/// Slurm numbers a batch script and an interactive shell from here on, and `srun`'s steps below.
const SPECIAL_STEPS: u32 = 0xffff_fff0;
const NAMED_MAX: usize = 5;

/// The store of a job, by its id as Slurm shows it.
pub(super) fn of_job(job: &str) -> PathBuf {
    format!("{PREFIX}{job}.db").into()
}

/// Slurm's variable of this name, if it can be part of a file's name.
fn variable(name: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    std::env::var(name).ok().filter(|value| !value.is_empty() && value.chars().all(is_plain))
}

/// As in `12`, or `12_3` in an array. A requeued job keeps it.
fn this_job() -> Option<String> {
    let task = variable("SLURM_ARRAY_JOB_ID").zip(variable("SLURM_ARRAY_TASK_ID"));
    task.map(|(array, task)| format!("{array}_{task}")).or_else(|| variable("SLURM_JOB_ID"))
}

/// The store of the job that this process is in. Steps on several nodes have one for each node.
pub fn own() -> Option<PathBuf> {
    let job = this_job()?;
    let step = variable("SLURM_STEP_ID").and_then(|step| step.parse::<u32>().ok());
    let is_spread = step.is_some_and(|step| step < SPECIAL_STEPS)
        && std::env::var("SLURM_JOB_NODELIST").is_ok_and(|nodes| nodes.contains([',', '[']));
    let node = variable("SLURMD_NODENAME").filter(|_| is_spread);
    Some(of_job(&node.map_or(job.clone(), |node| format!("{job}-{node}"))))
}

/// The store for `command`, if it is not the usual one. `runs` are the runs that it names.
pub(super) fn choose(command: &str, runs: &[String]) -> Result<Option<PathBuf>, Error> {
    let own = own();
    match command {
        "merge" => Ok(None),
        "run" => Ok(own.inspect(|own| announce(own))),
        _ if own.as_ref().is_some_and(|own| own.exists()) => Ok(own),
        _ => {
            let found = find(runs)?;
            if let Some((own, found)) =
                own.as_ref().zip(found.as_ref()).filter(|_| command == "resume")
            {
                link(own, found);
            }
            let awaits_runs = command == "dashboard" && !Path::new(DEFAULT_STORE).exists();
            Ok(found.or(own.filter(|_| awaits_runs)))
        }
    }
}

/// As [`choose`], for the sweep with this identity. Outside a job too, it goes on where jobs left it.
pub(super) fn choose_for_sweep(identity: &str, computes: bool) -> Result<Option<PathBuf>, Error> {
    let (own, shared) = (own(), of_sweep(identity));
    if own.as_ref().is_some_and(|own| computes || own.exists()) {
        return Ok(own);
    }
    if shared.exists() {
        output::note(&format!("jobs of Slurm began this sweep in {}", shared.display()));
        return Ok(Some(shared));
    }
    if computes { Ok(None) } else { find(&[]) }
}

fn of_sweep(identity: &str) -> PathBuf {
    let task = variable("SLURM_ARRAY_TASK_ID").map(|task| format!("_{task}")).unwrap_or_default();
    of_job(&format!("sweep-{}{task}", short_hash(identity)))
}

/// The job's store that a reader means: for `latest` the one that was written last, and else the
/// only store that there is.
pub(super) fn find(runs: &[String]) -> Result<Option<PathBuf>, Error> {
    let mut stores = newest_first();
    let steps = this_job().map(|job| format!("{PREFIX}{job}-"));
    let is_of_a_step = |name: &String| steps.as_ref().is_some_and(|it| name.starts_with(it));
    if stores.iter().any(is_of_a_step) {
        stores.retain(is_of_a_step);
    } else if variable("SLURM_ARRAY_TASK_ID").is_some() {
        // The newest store is most likely that of another task.
        return Ok(None);
    }
    let usual = stores.iter().position(|name| name == DEFAULT_STORE);
    let newer = &stores[..usual.unwrap_or(stores.len())];
    let Some(newest) = newer.first() else { return Ok(None) };
    if stores.len() == 1 || (!runs.is_empty() && runs.iter().all(|run| run == "latest")) {
        output::note(&format!("the store is {newest}, which a job of Slurm wrote last"));
        return Ok(Some(newest.into()));
    }
    let more = if newer.len() > NAMED_MAX { ", …" } else { "" };
    let advice = format!(
        "Slurm's jobs have stores of their own: {}{more}. Name one with --db, or join them with \
         `{} merge {PREFIX}*.db`",
        newer[..newer.len().min(NAMED_MAX)].join(", "),
        output::program()
    );
    if usual.is_none() {
        return Err(Error::bad_input(format!("there is no {DEFAULT_STORE} here. {advice}")));
    }
    output::note(&format!("this is {DEFAULT_STORE}. {advice}"));
    Ok(None)
}

/// The usual store and those of jobs. None is opened, since another machine may be writing it.
fn newest_first() -> Vec<String> {
    let is_store = |name: &String| {
        let middle = name.strip_prefix(PREFIX).and_then(|rest| rest.strip_suffix(".db"));
        let is_of_job = |it: &str| {
            it.starts_with("sweep-") || it.starts_with(|first: char| first.is_ascii_digit())
        };
        name == DEFAULT_STORE
            || middle.is_some_and(|it| is_of_job(it) && !Path::new(name).is_symlink())
    };
    let entries = fs::read_dir(".").into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(is_store).collect();
    names.sort_by_cached_key(|name| {
        let written = |ending| {
            let file = fs::metadata(format!("{name}{ending}")).ok().filter(|file| file.len() > 0);
            file?.modified().ok()
        };
        std::cmp::Reverse((written("").max(written("-wal")), name.clone()))
    });
    names
}

/// A sweep must be found again by the job that goes on with it. So where `store` is this job's
/// and does not exist yet, it becomes a link to a store that goes by `identity`, unless another
/// machine is writing that. The result keeps other machines out for as long as it lives.
pub(super) fn share_with_later_jobs(store: &Path, identity: &str) -> Option<Store> {
    if own().is_none_or(|own| own != store) {
        return None;
    }
    let shared = of_sweep(identity);
    let claim = (!store.exists()).then(|| Store::create(&shared).ok()).flatten();
    announce(if claim.is_some() && link(store, &shared) { &shared } else { store });
    claim
}

/// Twelve hexadecimal digits.
pub(super) fn short_hash(text: &str) -> String {
    Sha256::digest(text)[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn announce(store: &Path) {
    output::note(&format!("this job's store is {}", store.display()));
}

/// Lets the job's later commands find the store that it has taken over.
fn link(own: &Path, store: &Path) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(store, own).is_ok();
    #[cfg(not(unix))]
    return own == store;
}

//! `swarm-sim slurm`.

mod array;
mod inner;

use std::path::{Path, PathBuf};

use clap::{FromArgMatches, value_parser};
use clusters::gpus::adapter_flag;
use clusters::slurm::{Allocation, Launch};
use experiments::{BackendName, Error, Registry};
use run_store::Store;
use serde_json::json;

use self::inner::InnerCommand;
use super::arguments::{NewRun, ScenarioFile, runs_without_store};
use super::output::{self, Output};
use super::{job_stores, parse_bytes, sweep};

const COMMANDS: [&str; 3] = ["run", "resume", "sweep"];

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// How many nodes to ask for; by default one
    #[arg(long, short = 'N', value_name = "N", value_parser = value_parser!(u32).range(1..))]
    nodes: Option<u32>,
    /// Spread a sweep over a job array of N tasks, each on one node; N%M runs M at a time
    #[arg(long, value_name = "N", conflicts_with_all = ["nodes", "port", "cache"])]
    array: Option<array::Size>,
    /// The processors, and so the worker's threads, on each node; by default the whole node
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    cpus: Option<u32>,
    /// The GPUs on each node, for a program with the gpu feature
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=64))]
    gpus: Option<u32>,
    /// The time limit, as Slurm writes it: 90, 12:00:00 or 2-0
    #[arg(long, short)]
    time: Option<String>,
    /// The partition; by default the cluster's
    #[arg(long, short, value_name = "NAME")]
    partition: Option<String>,
    /// Any other option of sbatch, as in --sbatch=--account=lab or --sbatch=--wait
    #[arg(long = "sbatch", value_name = "OPTION", allow_hyphen_values = true)]
    options: Vec<String>,
    /// The workers' port, where a firewall needs one; by default each picks a free one
    #[arg(long)]
    port: Option<u16>,
    /// What each worker may keep of data and models; by default 2GiB
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    cache: Option<u64>,
    /// Only print the script: for sbatch, or with --array for bash
    #[arg(long)]
    print: bool,
    /// `run SCENARIO`, `resume RUN` or `sweep SCENARIO`, with any of that command's flags
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

pub(super) fn slurm(
    registry: &Registry,
    arguments: &Arguments,
    imports: &[PathBuf],
    output: Output,
) -> Result<(), Error> {
    let (command, words) = match arguments.words.split_first() {
        Some((first, rest)) if COMMANDS.contains(&first.as_str()) => (first.as_str(), rest),
        _ => ("run", &arguments.words[..]),
    };
    let inner = InnerCommand::parse(command, words)?;
    let output = Output {
        json: output.json || inner.given.get_flag("json"),
        verbosity: output.verbosity.saturating_add(inner.given.get_count("verbose")),
    };
    check_flags(arguments, &inner)?;
    if let Some(size) = arguments.array {
        return array::submit(registry, arguments, size, &inner, output);
    }
    let mut launch = launch(arguments, &inner, output)?;
    launch.worker_flags.extend(import_flags(registry, imports, &inner)?);
    let allocation = allocation(arguments);
    if !arguments.print
        && let Some(job) = std::env::var_os("SLURM_JOB_ID")
    {
        if allocation != Allocation::default() {
            return Err(Error::bad_input(format!(
                "this is inside Slurm's job {}, whose nodes are used as they are; remove --nodes, --cpus, \
                 --gpus, --time, --partition and --sbatch, or leave the allocation",
                job.display()
            )));
        }
        return Err(launch.take_over().into());
    }
    let runs = runs_without_store(&inner.given);
    let found = runs.as_deref().filter(|_| command == "resume").map(job_stores::find);
    let found = found.transpose()?.flatten();
    let store = found.as_ref().or(inner.given.get_one("db")).expect("it has a default");
    check_before_queueing(registry, &inner, store)?;
    if arguments.print {
        return print_script(&launch.batch_script(&allocation)?, output);
    }
    // Others may write while this job waits. One that waits for another means that one's run.
    let is_chained = |option: &String| option.starts_with("--dep") || option.starts_with("-d");
    if command == "resume" && runs.is_some() && !allocation.options.iter().any(is_chained) {
        launch.arguments.insert(0, format!("--db={}", store.display()));
    }
    let submitted = launch.submit(&allocation)?;
    let job = &submitted.job;
    if submitted.has_failed {
        return Err(Error::failed(format!("job {job} failed; its log says why")));
    }
    output.result(&json!({ "job": job }), || {
        let own = runs.filter(|_| command != "resume").map(|_| job_stores::of_job(job));
        let store = own.map(|it| format!(", with the store {}", it.display())).unwrap_or_default();
        format!(
            "Submitted job {job}{store}\nTo see it, to follow it, and to stop it:\n  squeue --job {job}\n  \
             tail -F swarm-sim-{job}.log\n  scancel {job}"
        )
    })
}

fn check_flags(arguments: &Arguments, inner: &InnerCommand) -> Result<(), Error> {
    let has = |flag| inner.has(flag);
    let has_workers = arguments.array.is_none();
    if !has_workers && inner.name != "sweep" {
        return Err(Error::bad_input("--array spreads a sweep; put `sweep` after the flags"));
    }
    if let Some(flag) =
        ["workers", "token-file", "tls-ca", "tls-name"].into_iter().find(|flag| has(flag))
    {
        return Err(Error::bad_input(format!(
            "--{flag}: on Slurm the workers and their token are set up for you; remove it"
        )));
    }
    if has_workers && has("memory") {
        return Err(Error::bad_input(
            "--memory does not reach workers; remove it, and put --cache before the command",
        ));
    }
    if let Some(flag) = ["adapter", "gpu-memory"].into_iter().find(|flag| has(flag))
        && has_workers
        && !has("threads")
    {
        return Err(Error::bad_input(format!(
            "--{flag} does not reach workers; remove it, and put --gpus before the command"
        )));
    }
    let backend = inner.given.get_one::<BackendName>("backend");
    if let Some(backend) = backend.filter(|_| arguments.gpus.is_some() && has("backend"))
        && *backend != BackendName::Wgpu
    {
        return Err(Error::bad_input(format!(
            "--gpus would stand idle with --backend {backend}; remove one of the two"
        )));
    }
    Ok(())
}

fn launch(arguments: &Arguments, inner: &InnerCommand, output: Output) -> Result<Launch, Error> {
    let asks_for_gpus = arguments.gpus.is_some() && inner.name != "resume";
    let added = [
        ("--threads=0", !inner.has("threads")),
        ("--backend=wgpu", asks_for_gpus && !inner.has("backend")),
        ("--json", output.json && !inner.given.get_flag("json")),
    ];
    let added =
        added.into_iter().filter(|&(_, is_added)| is_added).map(|(flag, _)| flag.to_owned());
    let added =
        added.chain(output.verbose_flag().filter(|_| inner.given.get_count("verbose") == 0));
    let mut worker_flags = vec![format!("--listen=0.0.0.0:{}", arguments.port.unwrap_or(0))];
    worker_flags.extend(arguments.cache.map(|bytes| format!("--cache={bytes}")));
    worker_flags.extend(arguments.gpus.map(adapter_flag).into_iter().chain(output.verbose_flag()));
    Ok(Launch {
        program: as_text("this program's path", crate::program::path())?,
        folder: as_text("the working folder", std::env::current_dir())?,
        command: inner.name.clone(),
        arguments: added.chain(inner.words.iter().cloned()).collect(),
        worker_flags,
    })
}

/// The workers compute the functions of the run's Python files.
fn import_flags(
    registry: &Registry,
    imports: &[PathBuf],
    inner: &InnerCommand,
) -> Result<Vec<String>, Error> {
    let mut files = imports.to_vec();
    files.extend(inner.given.get_many::<PathBuf>("imports").into_iter().flatten().cloned());
    if inner.name != "resume" && registry.can_import() {
        let scenario = ScenarioFile::from_arg_matches(&inner.given).expect("it has a scenario");
        files.extend(scenario.source()?.python_files()?);
    }
    let flag =
        |file| Ok(format!("--import={}", as_text("a Python file", std::path::absolute(file))?));
    files.into_iter().map(flag).collect()
}

fn allocation(arguments: &Arguments) -> Allocation {
    let named = [("time", &arguments.time), ("partition", &arguments.partition)];
    let named =
        named.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
    let options = named.chain(arguments.options.iter().cloned()).collect();
    Allocation { nodes: arguments.nodes, cpus: arguments.cpus, gpus: arguments.gpus, options }
}

/// Reading a scenario also downloads what it names, which a node may not be able to.
fn check_before_queueing(
    registry: &Registry,
    inner: &InnerCommand,
    store: &Path,
) -> Result<(), Error> {
    match &*inner.name {
        "run" => {
            let run = NewRun::from_arg_matches(&inner.given).expect("a run has these");
            registry.load(&run.file.scenario, &run.file.replacements)?;
            run.checkpoints.options().check()
        }
        "sweep" => sweep::Arguments::of(&inner.given).survey(registry, false).map(drop),
        // Another job may be writing the store, which must not be opened from two machines.
        "resume" if !store.exists() => Ok(Store::open(store).map(drop)?),
        _ => Ok(()),
    }
}

fn print_script(script: &str, output: Output) -> Result<(), Error> {
    if output.json {
        return output::json(&json!({ "script": script }));
    }
    // Spelling out a control character, as for a terminal, would change what the script does.
    output::stream(|output| output.write_all(script.as_bytes())).map(drop)
}

fn as_text(what: &str, path: std::io::Result<PathBuf>) -> Result<String, Error> {
    let path = path.map_err(|error| Error::failed(format!("cannot find {what}: {error}")))?;
    path.into_os_string().into_string().map_err(|path| {
        Error::bad_input(format!("{what}, {}, is not valid Unicode; rename it", path.display()))
    })
}

//! `swarm-sim slurm`.

mod array;

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches, value_parser};
use clusters::slurm::{Allocation, Launch};
use experiments::{BackendName, Error, Registry};
use run_store::Store;
use serde_json::json;

use super::arguments::runs_without_store;
use super::output::{self, Output};
use super::sweep_shares::SharedSweep;
use super::{Cli, job_stores, parse_bytes};
use crate::flags::CheckpointFlags;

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
    /// The GPUs on each node, for a program with the wgpu feature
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
    output: Output,
) -> Result<(), Error> {
    let (command, words) = match arguments.words.split_first() {
        Some((first, rest)) if COMMANDS.contains(&first.as_str()) => (first.as_str(), rest),
        _ => ("run", &arguments.words[..]),
    };
    let given = parse(command, words)?;
    let output = Output { json: output.json || given.get_flag("json") };
    check_flags(arguments, command, &given)?;
    if let Some(size) = arguments.array {
        return array::submit(registry, arguments, size, (words, &given), output);
    }
    let mut launch = launch(arguments, command, words, &given, output)?;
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
    let runs = runs_without_store(&given);
    let found = runs.as_deref().filter(|_| command == "resume").map(job_stores::find);
    let found = found.transpose()?.flatten();
    check_before_queueing(registry, command, &given, found.as_ref())?;
    if arguments.print {
        return print_script(&launch.batch_script(&allocation)?, output);
    }
    // Others may write while this job waits. One that waits for another means that one's run.
    let is_chained = |option: &String| option.starts_with("--dep") || option.starts_with("-d");
    if command == "resume" && runs.is_some() && !allocation.options.iter().any(is_chained) {
        let store = found.as_ref().unwrap_or_else(|| path(&given, "db"));
        launch.arguments.insert(0, format!("--db={}", store.display()));
    }
    let submitted = launch.submit(&allocation)?;
    submitted.warnings.lines().for_each(output::warn);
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

/// Reads the inner command as it will read itself, so that a slip does not wait in the queue.
fn parse(command: &str, words: &[String]) -> Result<ArgMatches, Error> {
    let line = ["swarm-sim", command].into_iter().chain(words.iter().map(String::as_str));
    let mut matches = Cli::command().try_get_matches_from(line).map_err(|error| {
        if !error.use_stderr() {
            error.exit();
        }
        let text = error.to_string();
        let hint = match error.kind() {
            ErrorKind::UnknownArgument => {
                format!("\nThe flags of slurm itself go before `{command}`.")
            }
            _ => String::new(),
        };
        Error::bad_input(format!("{}{hint}", text.trim_start_matches("error: ").trim_end()))
    })?;
    Ok(matches.remove_subcommand().expect("a command was given").1)
}

/// Whether the user wrote `--FLAG` in the inner command.
fn has_flag(command: &str, given: &ArgMatches, flag: &str) -> bool {
    let cli = Cli::command();
    let mut known = cli.find_subcommand(command).into_iter().flat_map(|each| each.get_arguments());
    let argument = known.find(|argument| argument.get_long() == Some(flag));
    argument.is_some_and(|it| {
        given.value_source(it.get_id().as_str()) == Some(ValueSource::CommandLine)
    })
}

fn check_flags(arguments: &Arguments, command: &str, given: &ArgMatches) -> Result<(), Error> {
    let has = |flag| has_flag(command, given, flag);
    let has_workers = arguments.array.is_none();
    if !has_workers && command != "sweep" {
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
    let backend = given.get_one::<BackendName>("backend");
    if let Some(backend) = backend.filter(|_| arguments.gpus.is_some() && has("backend"))
        && *backend != BackendName::Wgpu
    {
        return Err(Error::bad_input(format!(
            "--gpus would stand idle with --backend {backend}; remove one of the two"
        )));
    }
    Ok(())
}

fn launch(
    arguments: &Arguments,
    command: &str,
    words: &[String],
    given: &ArgMatches,
    output: Output,
) -> Result<Launch, Error> {
    let has = |flag| has_flag(command, given, flag);
    let added = [
        ("--threads=0", !has("threads")),
        ("--backend=wgpu", arguments.gpus.is_some() && command != "resume" && !has("backend")),
        ("--json", output.json && !given.get_flag("json")),
    ];
    let added =
        added.into_iter().filter(|&(_, is_added)| is_added).map(|(flag, _)| flag.to_owned());
    let mut worker_flags = vec![format!("--listen=0.0.0.0:{}", arguments.port.unwrap_or(0))];
    worker_flags.extend(arguments.cache.map(|bytes| format!("--cache={bytes}")));
    worker_flags.extend(arguments.gpus.map(gpu_flag));
    Ok(Launch {
        program: as_text("this program's path", std::env::current_exe())?,
        folder: as_text("the working folder", std::env::current_dir())?,
        command: command.to_owned(),
        arguments: added.chain(words.iter().cloned()).collect(),
        worker_flags,
    })
}

/// In a job, adapters' numbers count only the GPUs that it was given.
fn gpu_flag(gpus: u32) -> String {
    let adapters: Vec<_> = (0..gpus).map(|adapter| adapter.to_string()).collect();
    format!("--adapter={}", adapters.join(","))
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
    command: &str,
    given: &ArgMatches,
    jobs_store: Option<&PathBuf>,
) -> Result<(), Error> {
    let store = jobs_store.unwrap_or_else(|| path(given, "db"));
    let texts = |id| given.get_many::<String>(id).unwrap_or_default().cloned().collect::<Vec<_>>();
    match command {
        "run" => {
            registry.load(path(given, "scenario"), &texts("replacements"))?;
            CheckpointFlags::from_arg_matches(given).expect("a run has these").options().check()
        }
        "sweep" => SharedSweep::arguments(given).survey(registry, false).map(drop),
        // Another job may be writing the store, which must not be opened from two machines.
        "resume" if !store.exists() => Ok(Store::open(store).map(drop)?),
        _ => Ok(()),
    }
}

fn path<'a>(given: &'a ArgMatches, id: &str) -> &'a PathBuf {
    given.get_one(id).expect("the command requires it")
}

fn print_script(script: &str, output: Output) -> Result<(), Error> {
    if output.json {
        return output.result(&json!({ "script": script }), String::new);
    }
    // Spelling out a control character, as for a terminal, would change what the script does.
    std::io::Write::write_all(&mut std::io::stdout(), script.as_bytes())
        .map_err(|error| Error::failed(format!("cannot write to standard output: {error}")))
}

fn as_text(what: &str, path: std::io::Result<PathBuf>) -> Result<String, Error> {
    let path = path.map_err(|error| Error::failed(format!("cannot find {what}: {error}")))?;
    path.into_os_string().into_string().map_err(|path| {
        Error::bad_input(format!("{what}, {}, is not valid Unicode; rename it", path.display()))
    })
}

//! The command line: reads flags, calls the driver in `experiments`, and prints.

#[cfg(feature = "mimalloc")]
mod allocator;
mod arguments;
mod bundle;
mod bundled;
mod check;
mod comparing;
mod convert;
mod dashboard;
mod delete;
mod evaluate;
mod events;
mod export;
mod flags;
mod interrupts;
mod job_stores;
mod kubernetes;
mod logging;
mod merge;
mod new;
mod output;
mod program;
mod progress;
mod protection;
mod report;
mod resume;
mod run;
mod runs;
mod slurm;
mod state;
mod status_line;
mod summary;
mod sweep;
mod sweep_progress;
mod trace;
mod units;
mod usage;
mod verify;
mod wall_time;
mod what_if;
mod worker;

use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser, Subcommand};
use experiments::{Error, Registry};

pub use self::bundle::describe as describe_reproduction;
pub use self::bundled::locate as locate_scenario;
pub use self::job_stores::own as job_store;
pub use self::logging::OUR_CRATES;
use self::output::Output;
pub use self::program::run_as_script;
pub use self::summary::facts as describe_run;
pub use self::units::parse_bytes;
pub use self::verify::describe as describe_verdict;
pub use self::what_if::{describe_contributions, describe_difference};

/// Replays who met whom, and what their devices learned from it
#[derive(Parser)]
#[command(name = "swarm-sim", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON value on standard output, and nothing else there
    #[arg(long, global = true)]
    json: bool,
    /// Log more on standard error, with times; -vv logs yet more. RUST_LOG chooses by module
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
    /// Run this Python file for its functions, which a worker or the rebuilding of a model needs
    #[arg(long = "import", global = true, value_name = "FILE.py")]
    imports: Vec<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a scenario, and record it
    Run(run::Arguments),
    /// Read a scenario and its inputs, and show what would run
    Check(check::Arguments),
    /// List the bundled scenarios, which run by name from any folder
    Scenarios,
    /// Make a crate, or a Python project, for an algorithm of your own
    New(new::Arguments),
    /// Run a scenario twice, and name the first event that differs
    Verify(arguments::UnrecordedRun),
    /// Run a scenario, and print all that one device is told and does
    Events(events::Arguments),
    /// Finish a run that was interrupted
    Resume(resume::Arguments),
    /// Run a scenario's variants over a grid of settings and seeds, and compare them
    Sweep(Box<sweep::Arguments>),
    /// Show runs in a browser, live
    Dashboard(dashboard::Arguments),
    /// Compare runs in a figure or a table
    Report(report::Arguments),
    /// Score a recorded run again: at any moments, on another split, by another metric
    Evaluate(evaluate::Arguments),
    /// Record a run again without a device, its data or an encounter, and show what that changes
    WhatIf(what_if::WhatIfArguments),
    /// Rank a run's devices by what their data was worth
    Contributions(what_if::ContributionArguments),
    /// Pack all that a figure was made from into one file
    Bundle(bundle::BundleArguments),
    /// Run a bundle again, compare its digests, and redraw its figure
    Reproduce(bundle::ReproduceArguments),
    /// List the recorded runs
    Runs(arguments::Database),
    /// Show a device as it was at any moment of a run
    State(state::Arguments),
    /// Save a device's model at any moment, a run's scenario, or runs' tables as CSV
    Export(export::Arguments),
    /// Remove runs and their checkpoints
    Delete(delete::Arguments),
    /// Copy the runs of other stores into this one, with their checkpoints
    Merge(merge::Arguments),
    /// Compute jobs for runs on other machines
    Worker(worker::Arguments),
    /// Start or remove a run and its workers on Kubernetes
    Kubernetes(kubernetes::Arguments),
    /// Run a scenario on a Slurm allocation, with a worker on each node
    Slurm(slurm::Arguments),
    /// Print the scenario that a Swarm configuration stands for
    Convert(convert::Arguments),
    /// Describe, convert or generate encounter traces
    #[command(subcommand)]
    Trace(Box<trace::Command>),
    /// List the GPUs that --adapter can name
    Adapters,
    /// Print the JSON Schema of scenarios, for an editor's completion
    Schema {
        /// Print it as a reference page in Markdown
        #[arg(long, conflicts_with = "json")]
        markdown: bool,
    },
    /// Print a script with which a shell completes commands and flags
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Carries out this process's command line. `source` is the folder that `swarm-sim` was built in.
/// Returns the exit status.
pub fn main(registry: &Registry, source: &Path) -> u8 {
    interrupts::handle_interrupts_as_pid_1();
    #[cfg(feature = "mimalloc")]
    allocator::report_failures();
    match parse().and_then(|cli| carry_out(registry, source, cli)) {
        Ok(()) => 0,
        Err(error) => {
            if error != Error::Interrupted {
                output::tell_lines(&format!("error: {error}"));
            }
            error.exit_status()
        }
    }
}

/// Reads the command line as if it named the store that it means.
fn parse() -> Result<Cli, Error> {
    let mut words = program::words();
    let matches = Cli::command().get_matches_from(&words);
    let (command, given) = matches.subcommand().expect("a command is required");
    let store = match (arguments::runs_without_store(given), command) {
        (Some(_), "sweep") => job_stores::choose_for_sweep(
            &sweep::Arguments::of(given).identity(),
            !given.get_flag("compare_only"),
        )?,
        (Some(runs), _) => job_stores::choose(command, &runs)?,
        (None, "runs" | "dashboard") => {
            // These do without the usual store, but a name that is not there is a mistake.
            let named: &PathBuf = given.get_one("db").expect("a store is named");
            if !named.exists() {
                run_store::Store::open(named)?;
            }
            None
        }
        (None, _) => None,
    };
    if let Some((store, place)) = store.zip(words.iter().skip(1).position(|word| word == command)) {
        words.insert(place + 2, format!("--db={}", store.display()).into());
    }
    Ok(Cli::parse_from(words))
}

fn carry_out(registry: &Registry, source: &Path, cli: Cli) -> Result<(), Error> {
    logging::start(cli.verbose);
    let output = Output { json: cli.json, verbosity: cli.verbose };
    let registry = &registry.clone().import(&cli.imports)?;
    match cli.command {
        Command::Run(arguments) => run::run(registry, &arguments, output),
        Command::Check(arguments) => check::check(registry, &arguments, output),
        Command::Scenarios => bundled::list(output),
        Command::New(arguments) => new::create(registry, &arguments, source, output),
        Command::Verify(arguments) => verify::verify(registry, &arguments, output),
        Command::Events(arguments) => events::log(registry, &arguments, output),
        Command::Resume(arguments) => resume::resume(registry, &arguments, output),
        Command::Sweep(arguments) => sweep::sweep(registry, &arguments, output),
        Command::Dashboard(arguments) => dashboard::serve(registry, &arguments, output),
        Command::Report(arguments) => report::report(&arguments, output),
        Command::Evaluate(arguments) => evaluate::evaluate(registry, &arguments, output),
        Command::WhatIf(arguments) => what_if::what_if(registry, &arguments, output),
        Command::Contributions(arguments) => what_if::contributions(registry, &arguments, output),
        Command::Bundle(arguments) => bundle::bundle(&arguments, output),
        Command::Reproduce(arguments) => bundle::reproduce(registry, &arguments, output),
        Command::Worker(arguments) => worker::worker(registry, &arguments, output),
        Command::Kubernetes(arguments) => kubernetes::kubernetes(registry, &arguments, output),
        Command::Slurm(arguments) => slurm::slurm(registry, &arguments, &cli.imports, output),
        Command::Convert(arguments) => convert::convert(registry, &arguments.file),
        Command::Delete(arguments) => delete::delete(&arguments, output),
        Command::Merge(arguments) => merge::merge(&arguments, output),
        Command::Runs(database) => runs::list(&database, output),
        Command::State(arguments) => state::show(&arguments, output),
        Command::Export(arguments) => export::export(registry, &arguments, output),
        Command::Trace(command) => trace::trace(*command, output),
        Command::Completions { shell } => {
            let program = program::words().first().map(PathBuf::from).unwrap_or_default();
            let name = program.file_stem().and_then(|name| name.to_str()).unwrap_or("swarm-sim");
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), name, &mut script);
            let script = String::from_utf8_lossy(&script);
            output.result(&script, || script.replace('\t', "    "))
        }
        Command::Adapters => {
            let (lines, values): (Vec<_>, Vec<_>) =
                experiments::backends::adapters(None)?.into_iter().unzip();
            output.result(&values, || lines.join("\n"))
        }
        Command::Schema { markdown } => {
            let mut schema = experiments::scenario::schema(&registry.algorithms);
            if markdown {
                return output.result(&(), || settings_file::reference(&schema));
            }
            schema["properties"]["$schema"] = serde_json::json!({ "type": "string" });
            output::json(&schema)
        }
    }
}

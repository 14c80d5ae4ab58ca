//! `swarm-sim kubernetes`.

mod drive;
mod fetch;
mod launch;
mod sweep;
mod up;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use clusters::kubernetes::{Kubectl, Name};
use experiments::{Error, Registry};
use serde_json::json;

use super::output::{self, Output, shell_word};

const DEFAULT_NAME: &str = "swarm-sim";

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Start a scenario's workers and its run, or go on with a run that was stopped
    Up(Box<up::Arguments>),
    /// Spread a sweep's points over pods, or go on with a sweep that was stopped
    Sweep(Box<sweep::Arguments>),
    /// Show the progress of the run or sweep, and what holds up its pods, until it ends
    Follow(Place),
    /// Copy the store from the cluster, once the run or sweep has ended or was stopped
    Fetch {
        /// A new folder for the store and its checkpoints
        folder: PathBuf,
        #[command(flatten)]
        place: Place,
    },
    /// Remove the workers and the run or sweep; the store stays
    Down(Place),
    /// What the run's pod does: run a scenario, or finish the run of it that the store has
    Drive(Box<crate::arguments::NewRun>),
}

/// Which launch, in which cluster.
#[derive(clap::Args)]
#[command(next_help_heading = "Where")]
struct Place {
    /// What the objects' names begin with; runs of different names go side by side
    #[arg(long, default_value = DEFAULT_NAME)]
    name: Name,
    /// The namespace; by default the context's
    #[arg(long, short)]
    namespace: Option<String>,
    /// The context in kubectl's configuration; by default the current one
    #[arg(long)]
    context: Option<String>,
    /// kubectl's configuration; by default as kubectl finds it
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

impl Place {
    /// The flags for kubectl that are set, each with its value.
    fn given(&self) -> impl Iterator<Item = (&'static str, &OsStr)> {
        let flags = [
            ("--kubeconfig=", self.kubeconfig.as_ref().map(OsStr::new)),
            ("--context=", self.context.as_ref().map(OsStr::new)),
            ("--namespace=", self.namespace.as_ref().map(OsStr::new)),
        ];
        flags.into_iter().filter_map(|(flag, value)| Some((flag, value?)))
    }

    fn kubectl(&self) -> Kubectl {
        let flags = self.given().map(|(flag, value)| OsString::from_iter([flag.as_ref(), value]));
        Kubectl { flags: flags.collect() }
    }

    /// A call of this command on this launch, to be pasted.
    fn own_line(&self, words: &str) -> String {
        let name = self.name.to_string();
        let name = if name == DEFAULT_NAME { String::new() } else { format!(" --name={name}") };
        format!("{} kubernetes {words}{name}{}", output::program(), self.flags())
    }

    fn flags(&self) -> String {
        let pasted =
            |(flag, value): (_, &OsStr)| format!(" {flag}{}", shell_word(&value.to_string_lossy()));
        self.given().map(pasted).collect()
    }
}

pub(super) fn kubernetes(
    registry: &Registry,
    arguments: &Arguments,
    output: Output,
) -> Result<(), Error> {
    match &arguments.command {
        Command::Up(arguments) => up::up(registry, arguments, output),
        Command::Sweep(arguments) => sweep::sweep(registry, arguments, output),
        Command::Drive(arguments) => drive::drive(registry, arguments, output),
        Command::Down(place) => down(place, output),
        Command::Follow(place) => follow(place, output),
        Command::Fetch { folder, place } => fetch::fetch(folder, place, output),
    }
}

fn follow(place: &Place, output: Output) -> Result<(), Error> {
    place.kubectl().follow(&place.name, output::tell_lines)?;
    let job = place.name.of("run");
    output.result(&json!({ "job": job }), || {
        format!("job/{job} has finished\nNext:\n  {}", place.own_line("fetch results"))
    })
}

fn down(place: &Place, output: Output) -> Result<(), Error> {
    let kubectl = place.kubectl();
    let removed = kubectl.down(&place.name)?;
    let store = kubectl.has_store(&place.name)?.then(|| place.name.of("store"));
    output.result(&json!({ "removed": removed, "store": store }), || {
        let went = match removed.is_empty() {
            true => format!("Nothing of {} was running here", place.name),
            false => format!("Removed the pods of {}", place.name),
        };
        let Some(store) = &store else { return went };
        format!(
            "{went}\nThe store stays on the volume claim {store}. To copy it here, and to delete it:\n  {}\n  kubectl delete pvc {store}{}",
            place.own_line("fetch results"),
            place.flags()
        )
    })
}

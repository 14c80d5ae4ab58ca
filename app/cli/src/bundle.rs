//! `swarm-sim bundle` and `reproduce`.

use std::path::PathBuf;

use experiments::bundle::{BundleOptions, ReproduceOptions, Reproduction};
use experiments::{Error, Registry};
use input_files::one_line;

use super::arguments::RecordedRuns;
use super::comparing::ReportFlags;
use super::flags::ComputeFlags;
use super::output::{self, Output};
use super::{interrupts, status_line};

#[derive(clap::Args)]
pub(super) struct BundleArguments {
    #[command(flatten)]
    runs: RecordedRuns,
    /// The bundle to write
    #[arg(long, short, value_name = "FILE.zip")]
    output: PathBuf,
    /// Give only the names and hashes of your input files, which may be private or large
    #[arg(long)]
    without_inputs: bool,
    /// Also pack this file or folder of code; may be repeated
    #[arg(long, value_name = "PATH")]
    include: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportFlags,
}

#[derive(clap::Args)]
pub(super) struct ReproduceArguments {
    /// A file that `bundle` made
    #[arg(value_name = "FILE.zip")]
    bundle: PathBuf,
    /// A new or empty folder to work in; by default one of the bundle's name
    #[arg(long, value_name = "FOLDER")]
    into: Option<PathBuf>,
    /// Let the bundle's Python and PyTorch modules run. They can do all that you can
    #[arg(long)]
    trust: bool,
    /// Look here for the inputs that the bundle only names; may be repeated
    #[arg(long, value_name = "PATH")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    compute: ComputeFlags,
}

pub(super) fn bundle(arguments: &BundleArguments, output: Output) -> Result<(), Error> {
    let (mut store, groups) = arguments.runs.gather()?;
    let options = BundleOptions {
        without_inputs: arguments.without_inputs,
        include: arguments.include.clone(),
    };
    let packed =
        options.pack(&mut store, groups, &arguments.report.options(), &arguments.output)?;
    output.result(&packed, || {
        let (path, program) = (arguments.output.to_string_lossy(), output::program());
        let files = packed.files.values().map(|file| ("packed", file.clone()));
        let facts =
            files.chain(packed.named_inputs.iter().map(|name| ("only named", name.clone())));
        format!(
            "Saved {} run(s) as {}\n{}Next:\n  {program} reproduce {}",
            packed.runs,
            one_line(&path),
            output::facts(facts.collect()),
            output::shell_word(&path)
        )
    })
}

pub(super) fn reproduce(
    registry: &Registry,
    arguments: &ReproduceArguments,
    output: Output,
) -> Result<(), Error> {
    let ReproduceArguments { bundle, into, trust, inputs, compute } = arguments;
    let options = ReproduceOptions { into: into.clone(), trust: *trust, inputs: inputs.clone() };
    let means = (&compute.options(), &interrupts::cancel());
    let reproduction = registry.reproduce(bundle, &options, means, &status_line::for_runs())?;
    output.result(&reproduction, || describe(&reproduction))?;
    match reproduction.is_reproduced {
        true => Ok(()),
        false => Err(Error::failed("not every result has come out again")),
    }
}

/// The table, and what became of the digests.
pub fn describe(Reproduction { runs, text, .. }: &Reproduction) -> String {
    let differing = Vec::from_iter(runs.iter().filter_map(|run| {
        let (label, seed, cause) = (&run.label, run.seed, run.cause.as_ref()?);
        let digests = match run.digest == run.expected {
            true => String::new(),
            false => format!("{} and not {}; ", run.digest, run.expected),
        };
        Some(one_line(&format!("{label}, seed {seed}: {digests}{cause}")) + "\n")
    }));
    format!(
        "{text}\n{} of {} digests have come out again\n{}",
        runs.iter().filter(|run| run.digest == run.expected).count(),
        runs.len(),
        differing.concat()
    )
}

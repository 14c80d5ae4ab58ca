//! `swarm-sim export`.

use std::path::PathBuf;

use experiments::destination::{self, save};
use experiments::export::Export;
use experiments::running::scenario_as_run;
use experiments::{Error, Registry};
use input_files::one_line;
use serde_json::json;

use super::arguments::{MomentFlags, RebuildFlags, RecordedRuns};
use super::output::{self, Output};
use super::units::count;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("what").required(true).multiple(true)))]
#[command(mut_group("moment", |moment| moment.requires("model")))]
#[command(group(clap::ArgGroup::new("rebuilding").args(["moved", "trust", "adapters"]).multiple(true).requires("model")))]
pub(super) struct Arguments {
    #[command(flatten)]
    runs: RecordedRuns,
    /// Save every evaluation as CSV
    #[arg(long, value_name = "FILE.csv", group = "what")]
    metrics: Option<PathBuf>,
    /// Save each device's scores as CSV, also those by class
    #[arg(long, value_name = "FILE.csv", group = "what")]
    scores: Option<PathBuf>,
    /// Save every message as CSV
    #[arg(long, value_name = "FILE.csv", group = "what")]
    messages: Option<PathBuf>,
    /// Save every encounter as CSV
    #[arg(long, value_name = "FILE.csv", group = "what")]
    encounters: Option<PathBuf>,
    /// Save each device's time, bytes and energy as CSV
    #[arg(long, value_name = "FILE.csv", group = "what")]
    usage: Option<PathBuf>,
    /// Save the numbers that devices logged as CSV
    #[arg(long, value_name = "FILE.csv", group = "what")]
    logs: Option<PathBuf>,
    /// Save the share that an aggregation rule gave each received tensor as CSV
    #[arg(long, value_name = "FILE.csv", group = "what")]
    verdicts: Option<PathBuf>,
    /// Save where the devices were at some moments, as CSV
    #[arg(long, value_name = "FILE.csv", group = "what")]
    positions: Option<PathBuf>,
    /// Save the scenario as it was run, with every default filled in
    #[arg(long, value_name = "FILE.json", group = "what")]
    scenario: Option<PathBuf>,
    /// Save a device's model for PyTorch's load_state_dict, bit for bit as it was
    #[arg(long, value_name = "FILE.safetensors", group = "what", requires = "device")]
    model: Option<PathBuf>,
    /// The device's label in the trace, its number in a topology, or `server`
    #[arg(long, requires = "model", allow_hyphen_values = true)]
    device: Option<String>,
    #[command(flatten)]
    moment: MomentFlags,
    #[command(flatten)]
    rebuild: RebuildFlags,
}

pub(super) fn export(
    registry: &Registry,
    arguments: &Arguments,
    output: Output,
) -> Result<(), Error> {
    let Arguments { model, scenario, metrics, scores, messages, encounters, usage, logs, .. } =
        arguments;
    let (mut store, runs) = arguments.runs.open()?;
    if runs.len() > 1 && (model.is_some() || scenario.is_some()) {
        return Err(Error::bad_input(
            "--model and --scenario save one run's; name one, or use `bundle` for several scenarios",
        ));
    }
    let tables = [
        ("metrics", metrics),
        ("scores", scores),
        ("messages", messages),
        ("encounters", encounters),
        ("usage", usage),
        ("logs", logs),
        ("verdicts", &arguments.verdicts),
        ("positions", &arguments.positions),
    ];
    let files =
        Vec::from_iter([model, scenario].into_iter().chain(tables.map(|it| it.1)).flatten());
    destination::check_against_runs(files.iter().copied(), &mut store, &runs)?;
    destination::check(files, arguments.rebuild.files())?;
    let tables = tables.into_iter().filter_map(|(name, path)| Some((name, path.as_ref()?)));
    let tables = tables.map(|(name, path)| {
        Ok((name, path, Export::new(name, &runs, arguments.runs.are_several())?))
    });
    let tables = tables.collect::<Result<Vec<_>, Error>>()?;
    for run in &runs {
        run.warnings.iter().for_each(|warning| output::warn(&format!("run {}: {warning}", run.id)));
    }
    let (run, mut lines) = (&runs[0], Vec::new());
    let mut report = match arguments.runs.are_several() {
        true => json!({ "runs": Vec::from_iter(runs.iter().map(|run| run.id)) }),
        false => json!({ "run": run.id }),
    };
    if let (Some(path), Some(label)) = (model, &arguments.device) {
        let (device, moment) = (store.device(run, label)?, arguments.moment.moment());
        let model = store.state(run, device, moment)?.whole_model()?;
        let rebuilt = arguments.rebuild.rebuilder(registry, run).rebuild(&mut store, model)?;
        rebuilt.warnings.iter().for_each(|warning| output::warn(warning));
        save(path, &rebuilt.to_safetensors())?;
        report["model"] = json!({ "path": path.to_string_lossy(), "device": label, "id": model, "jobs_redone": rebuilt.jobs });
        let (moment, jobs) = (super::state::describe(moment), count(rebuilt.jobs as u64));
        lines.push(format!(
            "Saved the model of device {label} {moment} as {} ({jobs} jobs redone)",
            path.display()
        ));
    }
    for (name, path, table) in tables {
        let rows = table.save(&mut store, path)?;
        report[name] = json!({ "path": path.to_string_lossy(), "rows": rows });
        lines.push(format!("Saved {} rows of {name} as {}", count(rows), path.display()));
    }
    if let Some(path) = scenario {
        save(path, format!("{:#}\n", scenario_as_run(&store.provenance(run)?)).as_bytes())?;
        report["scenario"] = json!({ "path": path.to_string_lossy() });
        lines.push(format!("Saved the scenario as {}", path.display()));
    }
    output.result(&report, || lines.iter().map(|line| one_line(line) + "\n").collect())
}

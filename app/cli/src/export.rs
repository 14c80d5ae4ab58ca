//! `swarm-sim export`.

use std::path::{Path, PathBuf};

use experiments::destination::{self, save};
use experiments::rebuild::Rebuilder;
use experiments::running::scenario_as_run;
use experiments::{Error, Registry};
use input_files::{one_line, spreadsheet_cell};
use run_store::{Run, Store};
use serde::Serialize;
use serde_json::json;

use super::arguments::{MomentFlags, RecordedRun, Threads};
use super::output::{self, Output};
use super::units::count;

const METRICS_HEADER: &str = "sim_seconds,round,metric,mean,min,max,p10,p25,median,p75,p90,encounter_index,bytes_sent,train_steps\n";
const USAGE_HEADER: &str = "device,group,speed,computing_seconds,sending_seconds,waiting_seconds,off_seconds,bytes_sent,bytes_received,joules\n";
const LOGS_HEADER: &str = "sim_seconds,device,name,value\n";

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("what").required(true).multiple(true)))]
#[command(mut_group("moment", |moment| moment.requires("model")))]
pub(super) struct Arguments {
    #[command(flatten)]
    run: RecordedRun,
    /// Save every evaluation as CSV
    #[arg(long, value_name = "FILE.csv", group = "what")]
    metrics: Option<PathBuf>,
    /// Save each device's time, bytes and energy as CSV
    #[arg(long, value_name = "FILE.csv", group = "what")]
    usage: Option<PathBuf>,
    /// Save the numbers that devices logged as CSV
    #[arg(long, value_name = "FILE.csv", group = "what")]
    logs: Option<PathBuf>,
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
    /// Say where an input file of the run is now, as in data.path=FILE
    #[arg(long = "set", value_name = "KEY.PATH=FILE", requires = "model")]
    moved: Vec<String>,
    /// Let PyTorch run the code of the run's module, if that is needed to rebuild the model
    #[arg(long, requires = "model")]
    trust: bool,
    /// The GPU on which to rebuild a model of a GPU run
    #[arg(long = "adapter", value_name = "N,…", value_delimiter = ',', requires = "model")]
    adapters: Vec<usize>,
    #[command(flatten)]
    threads: Threads,
}

pub(super) fn export(
    registry: &Registry,
    arguments: &Arguments,
    output: Output,
) -> Result<(), Error> {
    let (mut store, run) = arguments.run.open()?;
    let provenance = store.provenance(&run)?;
    let inputs = provenance.inputs.iter().map(|input| Path::new(&input.path));
    let moved = arguments.moved.iter().filter_map(|text| Some(Path::new(text.split_once('=')?.1)));
    let Arguments { model, metrics, usage, logs, scenario, .. } = arguments;
    let files = [model, metrics, usage, logs, scenario].into_iter().flatten();
    destination::check(files, inputs.chain(moved).chain([&*arguments.run.database.db]))?;
    run.warnings.iter().for_each(|warning| output::warn(&format!("run {}: {warning}", run.id)));
    let (mut report, mut lines) = (json!({ "run": run.id }), Vec::new());
    if let (Some(path), Some(label)) = (model, &arguments.device) {
        let (device, moment) = (store.device(&run, label)?, arguments.moment.moment());
        let model = store.state(&run, device, moment)?.model;
        let (moved, adapters, threads) =
            (&arguments.moved, &arguments.adapters, arguments.threads.count());
        let rebuilder = Rebuilder {
            moved,
            adapters,
            threads,
            is_trusted: arguments.trust,
            ..Rebuilder::new(registry, &run)
        };
        let rebuilt = rebuilder.rebuild(&mut store, model)?;
        rebuilt.warnings.iter().for_each(|warning| output::warn(warning));
        save(path, &rebuilt.to_safetensors())?;
        report["model"] = json!({ "path": path.to_string_lossy(), "device": label, "id": model, "jobs_redone": rebuilt.jobs });
        let (moment, jobs) = (super::state::describe(moment), count(rebuilt.jobs as u64));
        lines.push(format!(
            "Saved the model of device {label} {moment} as {} ({jobs} jobs redone)",
            path.display()
        ));
    }
    let tables: [(_, _, SaveTable); 3] = [
        ("metrics", metrics, save_metrics),
        ("usage", usage, save_usage),
        ("logs", logs, save_logs),
    ];
    for (name, path, save_table) in tables {
        let Some(path) = path else { continue };
        let rows = save_table(&mut store, &run, path)?;
        report[name] = json!({ "path": path.to_string_lossy(), "rows": rows });
        lines.push(format!("Saved {} rows of {name} as {}", count(rows as u64), path.display()));
    }
    if let Some(path) = scenario {
        save(path, format!("{:#}\n", scenario_as_run(&provenance)).as_bytes())?;
        report["scenario"] = json!({ "path": path.to_string_lossy() });
        lines.push(format!("Saved the scenario as {}", path.display()));
    }
    output.result(&report, || lines.iter().map(|line| one_line(line) + "\n").collect())
}

/// Returns the number of rows.
type SaveTable = fn(&mut Store, &Run, &Path) -> Result<usize, Error>;

fn save_metrics(store: &mut Store, run: &Run, path: &Path) -> Result<usize, Error> {
    if run.is_dry() {
        let remedy = "run its scenario without --dry-run";
        return Err(Error::bad_input(format!(
            "run {} was a dry run, and has no metrics; {remedy}",
            run.id
        )));
    }
    save_rows(path, METRICS_HEADER, &store.metrics(run)?)
}

fn save_usage(store: &mut Store, run: &Run, path: &Path) -> Result<usize, Error> {
    let mut rows = store.usage(run)?;
    rows.iter_mut().for_each(|row| row.device = spreadsheet_cell(&row.device).into_owned());
    save_rows(path, USAGE_HEADER, &rows)
}

fn save_logs(store: &mut Store, run: &Run, path: &Path) -> Result<usize, Error> {
    let mut rows = store.logs(run)?;
    for text in rows.iter_mut().flat_map(|row| [&mut row.device, &mut row.name]) {
        *text = spreadsheet_cell(text).into_owned();
    }
    save_rows(path, LOGS_HEADER, &rows)
}

fn save_rows(path: &Path, header: &str, rows: &[impl Serialize]) -> Result<usize, Error> {
    let mut writer =
        csv::WriterBuilder::new().has_headers(false).from_writer(header.as_bytes().to_vec());
    let failed =
        |error: &dyn std::fmt::Display| Error::failed(format!("{}: {error}", path.display()));
    rows.iter().try_for_each(|row| writer.serialize(row)).map_err(|error| failed(&error))?;
    save(path, &writer.into_inner().map_err(|error| failed(&error))?)?;
    Ok(rows.len())
}

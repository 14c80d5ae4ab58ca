//! `swarm-sim what-if` and `contributions`.

use experiments::questions::{
    Change, Contribution, ContributionOptions, Contributions, Difference, Inquiry, Method, WhatIf,
    WhatIfOptions,
};
use experiments::{Error, Registry};
use figures::Table;

use super::arguments::RecordedRun;
use super::flags::{CheckpointFlags, ComputeFlags, choice};
use super::output::{self, Output};
use super::status_line;
use super::units::{count, score};

/// The rest are in the JSON.
const DEVICES_SHOWN_MAX: usize = 30;

#[derive(clap::Args)]
struct Asked {
    #[command(flatten)]
    run: RecordedRun,
    /// The score; by default accuracy, or mse in regression. It may be as in validation/loss
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Say where an input file of the run is now, as in data.path=FILE
    #[arg(long = "set", value_name = "KEY.PATH=FILE")]
    moved: Vec<String>,
    #[command(flatten)]
    compute: ComputeFlags,
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("without").required(true).multiple(true)))]
pub(super) struct WhatIfArguments {
    #[command(flatten)]
    asked: Asked,
    /// Leave out the device with this label; each of these flags may be repeated
    #[arg(long, value_name = "D", group = "without", allow_hyphen_values = true)]
    without_device: Vec<String>,
    /// Leave out this device's training samples; it still relays
    #[arg(long, value_name = "D", group = "without", allow_hyphen_values = true)]
    without_data: Vec<String>,
    /// Leave out the encounters with these indices
    #[arg(long, value_name = "K,…", group = "without", value_delimiter = ',')]
    without_encounter: Vec<u32>,
    /// Take the run's spread over so many seeds of training, with its own. Each is run once, and kept
    #[arg(long, value_name = "N", default_value_t = WhatIfOptions::default().seeds)]
    seeds: u32,
    #[command(flatten)]
    checkpoints: CheckpointFlags,
}

#[derive(clap::Args)]
pub(super) struct ContributionArguments {
    #[command(flatten)]
    asked: Asked,
    /// How a device's worth is defined
    #[arg(long, value_parser = choice::<Method>(), default_value = "leave-one-out")]
    method: Method,
    /// The most runs; for Shapley values by default ten for each device
    #[arg(long, value_name = "RUNS")]
    budget: Option<usize>,
    /// The seeds of training, with the run's own; by default 3, and 1 for Shapley values
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,
}

impl Asked {
    fn answer<T>(
        &self,
        registry: &Registry,
        question: impl FnOnce(&Inquiry) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (runner, (_, run)) = (&self.compute.runner()?, self.run.open()?);
        let (store, progress) = (&self.run.database.db, &status_line::for_runs());
        question(&Inquiry { registry, runner, store, run: &run, moved: &self.moved, progress })
    }
}

pub(super) fn what_if(
    registry: &Registry,
    arguments: &WhatIfArguments,
    output: Output,
) -> Result<(), Error> {
    let options = WhatIfOptions {
        devices: arguments.without_device.clone(),
        data_of: arguments.without_data.clone(),
        encounters: arguments.without_encounter.clone(),
        metric: arguments.asked.metric.clone(),
        seeds: arguments.seeds,
    };
    let answer = arguments
        .asked
        .answer(registry, |it| it.what_if(&options, &arguments.checkpoints.options()))?;
    let WhatIf { run, difference, jobs_reused } = &answer;
    run.warnings.iter().for_each(|warning| output::warn(&warning.message));
    output.result(&answer, || {
        let facts = vec![
            (
                "reused",
                format!(
                    "{} jobs of run {}",
                    count(*jobs_reused),
                    run.parent.expect("a what-if has one")
                ),
            ),
            ("digest", run.digest.clone().unwrap_or_default()),
        ];
        let heading = input_files::one_line(&format!(
            "Run {} finished after {:.1} s: {}",
            run.id, run.wall_seconds, run.name
        ));
        format!("{heading}\n{}\n{}", output::facts(facts), describe_difference(difference))
    })
}

pub(super) fn contributions(
    registry: &Registry,
    arguments: &ContributionArguments,
    output: Output,
) -> Result<(), Error> {
    let &ContributionArguments { ref asked, method, budget, seeds } = arguments;
    let options = ContributionOptions { method, metric: asked.metric.clone(), seeds, budget };
    let answer = asked.answer(registry, |it| it.contributions(&options));
    if matches!(answer, Err(Error::Interrupted)) {
        output::tell("The same command goes on from here.");
    }
    let answer = answer?;
    output.result(&answer, || describe_contributions(&answer))
}

fn signed(number: f64) -> String {
    format!("{}{}", if number > 0.0 { "+" } else { "" }, score(Some(number)))
}

/// A table of it.
pub fn describe_difference(
    Difference { metric, scored_on, seeds, mean, devices, .. }: &Difference,
) -> String {
    let row = |it: &Change| {
        let verdict = it.exceeds_noise.map_or("", |exceeds| if exceeds { "yes" } else { "no" });
        let deviation = it.seed_deviation.map_or("–".to_owned(), |it| score(Some(it)));
        let label = it.device.clone().unwrap_or_else(|| "(mean)".to_owned());
        vec![
            label,
            score(Some(it.before)),
            score(Some(it.after)),
            signed(it.change),
            deviation,
            verdict.to_owned(),
        ]
    };
    let header = [
        &format!("{metric} on {scored_on}"),
        "before",
        "after",
        "change",
        &format!("sd over {seeds} seed(s)"),
        "beyond noise",
    ];
    let shown = (devices.len() != 1)
        .then_some(mean)
        .into_iter()
        .chain(devices.iter().take(DEVICES_SHOWN_MAX));
    let table =
        Table { header: header.map(str::to_owned).into(), rows: shown.map(row).collect() }.text();
    let more = devices.len().saturating_sub(DEVICES_SHOWN_MAX);
    let more =
        (more > 0).then(|| format!("and {} devices that changed less\n", count(more as u64)));
    let lacking =
        |score: fn(&Change) -> f64| devices.iter().filter(|it| score(it).is_nan()).count();
    let (before, after) = (lacking(|it| it.before), lacking(|it| it.after));
    let lacking = (before + after > 0).then(|| format!("{before} device(s) had no finite score before, and {after} after; the mean leaves them out\n"));
    [Some(table), more, lacking].into_iter().flatten().collect()
}

/// A table of them.
pub fn describe_contributions(it: &Contributions) -> String {
    let how = match (it.method, it.orders) {
        (Method::LeaveOneOut, _) => "Leave-one-out values".to_owned(),
        (Method::Shapley, None) => "Exact Shapley values".to_owned(),
        (Method::Shapley, Some(orders)) => format!("Shapley values from {orders} orders"),
    };
    let row = |Contribution { device, samples, value, interval, .. }: &Contribution| {
        let interval = interval
            .map_or("–".to_owned(), |[low, high]| format!("[{}, {}]", signed(low), signed(high)));
        vec![device.clone(), count(*samples as u64), signed(*value), interval]
    };
    let header = ["device", "samples", "gain", "95% interval"].map(str::to_owned).into();
    let has_gaps = it.devices.iter().any(|device| device.value.is_nan());
    let gaps = if has_gaps {
        "A gain is NaN where a run behind it diverged, or had no score.\n"
    } else {
        ""
    };
    let Contributions { run, metric, scored_on, seeds, runs, runs_computed, .. } = it;
    format!(
        "{how} of run {run}, in {} on {scored_on}: {seeds} seed(s), {runs} runs, {runs_computed} of them new\n\n{}{gaps}",
        input_files::one_line(metric),
        Table { header, rows: it.devices.iter().map(row).collect() }.text()
    )
}

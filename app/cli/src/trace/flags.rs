//! The flags of the `trace` commands. Each is the scenario key of the same name.

use std::path::PathBuf;

use clap::Args;
use diagnostic::{Diagnostic, diagnostic};
use encounter_traces::{
    Column, Columns, DecimalMark, Generator, TimeUnit, TraceFormat, TraceSettings,
};
use serde::Serialize;

use crate::flags::choice;

/// A trace file, and how to read it.
#[derive(Args, Serialize)]
pub(crate) struct FileFlags {
    /// The trace: plain, gzipped or zipped, in any known layout; or the name of a public one
    #[serde(skip)]
    pub file: PathBuf,
    /// The file's layout [default: recognised from its content]
    #[arg(long, value_parser = choice::<TraceFormat>(), help_heading = "Reading")]
    format: Option<TraceFormat>,
    /// Columns by name, or by position from 0: device_a=who,device_b=whom,start=2,duration=3
    ///
    /// The roles are device_a, device_b, start, end, duration, index, time, state, device, x and y.
    #[arg(long, value_name = "ROLE=COLUMN,…", value_parser = parse_columns, help_heading = "Reading")]
    columns: Option<Columns>,
    /// The unit of the file's times [default: seconds, unless the file shows another]
    #[arg(long, value_name = "UNIT", value_parser = choice::<TimeUnit>(), help_heading = "Reading")]
    time_unit: Option<TimeUnit>,
    /// The mark before the decimals [default: the one that the numbers show]
    #[arg(long, value_name = "MARK", value_parser = choice::<DecimalMark>(), help_heading = "Reading")]
    decimal_mark: Option<DecimalMark>,
    /// How long a `t i j` row's contact had lasted [default: the scanning period, or 20]
    #[arg(long, value_name = "SECONDS", help_heading = "Reading")]
    resolution_seconds: Option<f64>,
    /// Whether a pair's overlapping or touching rows are one encounter [default: only in haggle]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", help_heading = "Reading")]
    merge_overlapping: Option<bool>,
    /// The radio range, for a file of positions
    #[arg(long, value_name = "METERS", help_heading = "Reading")]
    range_meters: Option<f64>,
    /// How many devices exist, counting those that the file does not name
    #[arg(long, value_name = "N", help_heading = "Devices")]
    devices: Option<usize>,
    /// Devices that exist even if the file does not name them
    #[arg(long, value_name = "LABEL,…", value_delimiter = ',', help_heading = "Devices")]
    extra_devices: Option<Vec<String>>,
    /// Keep only these devices
    #[arg(long, value_name = "LABEL,…", value_delimiter = ',', help_heading = "Devices")]
    keep_devices: Option<Vec<String>>,
    /// Leave out these devices
    #[arg(long, value_name = "LABEL,…", value_delimiter = ',', help_heading = "Devices")]
    drop_devices: Option<Vec<String>>,
    /// Keep only devices whose label is a whole number below this
    #[arg(long, value_name = "N", help_heading = "Devices")]
    labels_below: Option<u64>,
    #[command(flatten)]
    #[serde(flatten)]
    cut: CutFlags,
}

/// A generator and its parameters.
#[derive(Args, Serialize)]
pub(crate) struct GeneratorFlags {
    /// The generator
    #[arg(value_parser = choice::<Generator>())]
    #[serde(rename = "generate")]
    kind: Generator,
    /// How many devices
    #[arg(long, value_name = "N")]
    devices: usize,
    /// The seed; the same one gives the same trace
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How long the trace lasts [default: 3600; for random, ten minutes for each encounter of a device]
    #[arg(long, value_name = "SECONDS")]
    span_seconds: Option<f64>,
    /// How many encounters
    #[arg(long, value_name = "M", help_heading = "For random")]
    encounters: Option<usize>,
    /// The mean of the exponentially distributed durations [default: 60]
    #[arg(long, value_name = "SECONDS", help_heading = "For random")]
    mean_duration_seconds: Option<f64>,
    /// The radio range [default: 10]
    #[arg(long, value_name = "METERS", help_heading = "For moving devices")]
    range_meters: Option<f64>,
    /// The side of the square [default: 50 × √devices]
    #[arg(long, value_name = "METERS", help_heading = "For moving devices")]
    side_meters: Option<f64>,
    /// The mean speed [default: 1]
    #[arg(long, value_name = "SPEED", help_heading = "For moving devices")]
    meters_per_second: Option<f64>,
    /// The longest pause after a leg [default: 60]
    #[arg(long, value_name = "SECONDS", help_heading = "For moving devices")]
    max_pause_seconds: Option<f64>,
    /// How often positions are compared [default: 1]
    #[arg(long, value_name = "SECONDS", help_heading = "For moving devices")]
    step_seconds: Option<f64>,
    /// The length of a random_walk's legs [default: 50], or of a levy_walk's shortest [default: 5]
    #[arg(long, value_name = "METERS", help_heading = "For moving devices")]
    leg_meters: Option<f64>,
    /// The tail exponent of a levy_walk's legs and pauses [default: 1.5]
    #[arg(long, help_heading = "For moving devices")]
    exponent: Option<f64>,
    /// How many communities [default: 4]
    #[arg(long, value_name = "N", help_heading = "For moving devices")]
    communities: Option<usize>,
    /// The chance that a leg leads to the device's own community [default: 0.9]
    #[arg(long, value_name = "CHANCE", help_heading = "For moving devices")]
    home_probability: Option<f64>,
    #[command(flatten)]
    #[serde(flatten)]
    cut: CutFlags,
}

#[derive(Args, Serialize)]
struct CutFlags {
    /// Cut off what comes before this time, counted from the first start
    #[arg(long, value_name = "SECONDS", help_heading = "Cutting")]
    from_seconds: Option<f64>,
    /// Cut off what comes from this time on
    #[arg(long, value_name = "SECONDS", help_heading = "Cutting")]
    until_seconds: Option<f64>,
    /// Drop encounters shorter than this
    #[arg(long, value_name = "SECONDS", help_heading = "Cutting")]
    min_duration_seconds: Option<f64>,
    /// Play the trace this many times
    #[arg(long, value_name = "TIMES", help_heading = "Cutting")]
    repeat: Option<usize>,
}

/// Not by way of JSON, which would turn a NaN into a missing key.
pub(super) fn settings(flags: impl Serialize, path: Option<PathBuf>) -> TraceSettings {
    let keys = serde_value::to_value(flags).expect("flags are plain values");
    let name = path
        .as_ref()
        .filter(|path| !path.exists())
        .and_then(|path| serde_json::from_value(serde_json::json!(path.to_str())).ok());
    TraceSettings {
        path: path.filter(|_| name.is_none()),
        name,
        ..keys.deserialize_into().expect("each flag is a key")
    }
}

fn parse_columns(text: &str) -> Result<Columns, Diagnostic> {
    let mut roles = serde_json::Map::new();
    for part in text.split(',') {
        let (role, column) =
            part.split_once('=').ok_or_else(|| diagnostic!("write each column as ROLE=COLUMN"))?;
        let column = column.trim().parse().map_or(Column::Name(column.into()), Column::Position);
        if roles.insert(role.trim().to_owned(), serde_json::json!(column)).is_some() {
            return Err(diagnostic!("`{role}` is given twice"));
        }
    }
    serde_json::from_value(roles.into()).map_err(Diagnostic::new)
}

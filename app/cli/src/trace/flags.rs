//! The flags of the `trace` commands. Each is the scenario key of the same name.

use std::path::PathBuf;

use clap::Args;
use diagnostic::{Diagnostic, diagnostic};
use encounter_traces::{
    Column, Columns, DecimalMark, DeviceLabel, Generator, TimeUnit, TraceFormat, TraceSettings,
};

use crate::flags::choice;

/// A trace file, and how to read it.
#[derive(Args, Clone, Debug)]
pub(crate) struct FileFlags {
    /// The trace: plain, gzipped or zipped, in any known layout
    file: PathBuf,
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
    cut: CutFlags,
}

/// A generator and its parameters.
#[derive(Args, Clone, Debug)]
pub(crate) struct GeneratorFlags {
    /// The generator
    #[arg(value_parser = choice::<Generator>())]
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
    cut: CutFlags,
}

#[derive(Args, Clone, Debug)]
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

impl From<CutFlags> for TraceSettings {
    fn from(flags: CutFlags) -> Self {
        let CutFlags { from_seconds, until_seconds, min_duration_seconds, repeat } = flags;
        Self { from_seconds, until_seconds, min_duration_seconds, repeat, ..Self::default() }
    }
}

impl From<FileFlags> for TraceSettings {
    fn from(flags: FileFlags) -> Self {
        let labels = |texts: Vec<String>| texts.into_iter().map(DeviceLabel::Text).collect();
        Self {
            path: Some(flags.file),
            format: flags.format,
            columns: flags.columns,
            time_unit: flags.time_unit,
            decimal_mark: flags.decimal_mark,
            resolution_seconds: flags.resolution_seconds,
            merge_overlapping: flags.merge_overlapping,
            range_meters: flags.range_meters,
            devices: flags.devices,
            extra_devices: flags.extra_devices.map(labels),
            keep_devices: flags.keep_devices.map(labels),
            drop_devices: flags.drop_devices.map(labels),
            labels_below: flags.labels_below,
            ..flags.cut.into()
        }
    }
}

impl From<GeneratorFlags> for TraceSettings {
    fn from(flags: GeneratorFlags) -> Self {
        Self {
            generate: Some(flags.kind),
            devices: Some(flags.devices),
            seed: Some(flags.seed),
            span_seconds: flags.span_seconds,
            encounters: flags.encounters,
            mean_duration_seconds: flags.mean_duration_seconds,
            range_meters: flags.range_meters,
            side_meters: flags.side_meters,
            meters_per_second: flags.meters_per_second,
            max_pause_seconds: flags.max_pause_seconds,
            step_seconds: flags.step_seconds,
            leg_meters: flags.leg_meters,
            exponent: flags.exponent,
            communities: flags.communities,
            home_probability: flags.home_probability,
            ..flags.cut.into()
        }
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

//! The scenario's `trace` section.

mod check;
mod choices;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use check::{OF_RADIOS, OF_SAMPLES, OF_TABLES};
pub(crate) use choices::spelling;
pub use choices::{
    Columns, Coordinates, DeviceLabel, DevicePer, Generator, NegativeLabels, Place, TimeUnit,
    TraceFormat, TraceName,
};
pub use input_files::{Column, DecimalMark};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Who meets whom, and when. Give one of `path`, `name` and `generate`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TraceSettings {
    /// A trace file, plain, gzipped or zipped, or a folder or an archive with the positions of one device in
    /// each file. Its layout is recognised from its content.
    #[schemars(extend("format" = "path"))]
    pub path: Option<PathBuf>,
    /// A public trace, which is downloaded once and kept.
    pub name: Option<TraceName>,
    /// A generator of synthetic traces. It needs `devices`.
    pub generate: Option<Generator>,

    /// The file's layout, where its content does not show it.
    pub format: Option<TraceFormat>,
    /// Which columns of the file hold what, where its header does not say. As a flag, by name or by
    /// position from 0: `device_a=who,device_b=whom,start=2,duration=3`.
    pub columns: Option<Columns>,
    /// The unit of the file's times and durations. Default: seconds, unless a column's name or the
    /// size of a Unix time shows another.
    pub time_unit: Option<TimeUnit>,
    /// The mark before the decimals of the file's numbers. Default: the one that they show.
    pub decimal_mark: Option<DecimalMark>,
    /// For files with one time a row: how long the pair had been in contact at that time. Default:
    /// the file's scanning period if it plainly has one, or else 20 if its times are on that grid.
    #[schemars(range(min = 0, max = 1e6))]
    pub resolution_seconds: Option<f64>,
    /// For files with a start and an end: whether a pair's overlapping or touching rows are one
    /// encounter. Default: only in the `haggle` format.
    pub merge_overlapping: Option<bool>,
    /// What labels such as -1 stand for. Default: nobody, if they are a few usual markers.
    pub negative_labels: Option<NegativeLabels>,
    /// In a folder or an archive: what holds one device's positions. Default: what a column names.
    pub device_per: Option<DevicePer>,

    /// What the file's coordinates are. Default: what its format or its columns' names say, and else
    /// meters, unless they look like degrees.
    pub coordinates: Option<Coordinates>,
    /// How long a position holds without a newer one, a device's last too. Default: three times the
    /// usual time between its samples.
    #[schemars(range(min = 1e-3, max = 8e9))]
    pub stale_seconds: Option<f64>,
    /// Whether devices move evenly from each sample to the next, and so can meet in between.
    /// Default: they stay until the next.
    pub interpolate: Option<bool>,
    /// Devices that stand among the moving ones throughout, by label: `{"gate": {"x": 0, "y": 50}}`.
    pub fixed_devices: Option<BTreeMap<String, Place>>,
    /// Gives each encounter of moving devices a rate by their mean distance d: this, which is the
    /// rate at the range's edge, times log₂(1 + (range / d) to the power of `path_loss_exponent`).
    #[schemars(range(min = 1e-3, max = 1e15))]
    pub edge_bits_per_second: Option<f64>,
    /// How fast the signal fades with distance. Default: 2, as in free space.
    #[schemars(range(min = 0, max = 10))]
    pub path_loss_exponent: Option<f64>,
    /// Gives each encounter of moving devices a latency: their mean distance over this speed.
    #[schemars(range(min = 1, max = 1e9))]
    pub signal_meters_per_second: Option<f64>,
    /// The radio's range, which turns positions into encounters. A file of positions needs it.
    /// Default for generators: 10.
    #[schemars(range(min = 1e-6, max = 1e9))]
    pub range_meters: Option<f64>,

    /// How many devices there are. With a file, those that it does not name meet nobody, and take
    /// the lowest unused numbers as labels.
    #[schemars(range(min = 1, max = 20_000_000))]
    pub devices: Option<usize>,
    /// Labels of devices that exist even if the file does not name them.
    pub extra_devices: Option<Vec<DeviceLabel>>,
    /// Keep only the devices with these labels.
    pub keep_devices: Option<Vec<DeviceLabel>>,
    /// Leave out the devices with these labels. The data is then dealt anew; to keep all else as it is, use `without`.
    pub drop_devices: Option<Vec<DeviceLabel>>,
    /// Keep only devices whose label is a whole number below this, leaving out a study's outsiders.
    #[schemars(range(min = 1))]
    pub labels_below: Option<u64>,

    /// Cut off what comes before this time, counted from the uncut trace's first start.
    #[schemars(range(min = 0, max = 8e9))]
    pub from_seconds: Option<f64>,
    /// Cut off what comes from this time on, counted from the uncut trace's first start.
    #[schemars(range(min = 0, max = 8e9))]
    pub until_seconds: Option<f64>,
    /// Drop encounters that are shorter than this once the window is cut.
    #[schemars(range(min = 0, max = 8e9))]
    pub min_duration_seconds: Option<f64>,
    /// How many times the trace is played. Each replay starts when the last link of the one before
    /// closes. Default: 1.
    #[schemars(range(min = 1, max = 200_000_000))]
    pub repeat: Option<usize>,

    /// The generator's own seed. Default: the scenario's, and 1 in `trace generate`.
    pub seed: Option<u64>,
    /// For `random`: how many encounters.
    #[schemars(range(min = 0, max = 200_000_000))]
    pub encounters: Option<usize>,
    /// How long a generated trace lasts. Default: 3,600; for `random`, long enough that each device
    /// starts an encounter every ten minutes on average.
    #[schemars(range(min = 1e-3, max = 4e9))]
    pub span_seconds: Option<f64>,
    /// For `random`: the mean of the encounters' exponentially distributed durations. Default: 60.
    #[schemars(range(min = 0, max = 1e8))]
    pub mean_duration_seconds: Option<f64>,
    /// The side of the square in which devices move. Default: 50 × √devices.
    #[schemars(range(min = 1e-3, max = 1e9))]
    pub side_meters: Option<f64>,
    /// The mean speed of moving devices. Each leg's is uniform from half to one and a half times
    /// this. Default: 1, a walk.
    #[schemars(range(min = 1e-3, max = 1e6))]
    pub meters_per_second: Option<f64>,
    /// The longest pause after a leg. Default: 60.
    #[schemars(range(min = 0, max = 1e8))]
    pub max_pause_seconds: Option<f64>,
    /// For a file whose times count steps: how long one is. For a generator: how often the positions
    /// of moving devices are compared, by default 1.
    #[schemars(range(min = 1e-3, max = 1e8))]
    pub step_seconds: Option<f64>,
    /// For `random_walk`: the length of each leg (default 50). For `levy_walk`: the shortest (default 5).
    #[schemars(range(min = 1e-3, max = 1e9))]
    pub leg_meters: Option<f64>,
    /// For `levy_walk`: the share of legs longer than x falls as x to the power of minus this, and
    /// so does that of pauses. Default: 1.5.
    #[schemars(range(min = 0.1, max = 10))]
    pub exponent: Option<f64>,
    /// For `community`: how many. Device d belongs to community d modulo this. Default: 4.
    #[schemars(range(min = 1, max = 20_000_000))]
    pub communities: Option<usize>,
    /// For `community`: the chance that a leg leads to the device's own community. Default: 0.9.
    #[schemars(range(min = 0, max = 1))]
    pub home_probability: Option<f64>,
}

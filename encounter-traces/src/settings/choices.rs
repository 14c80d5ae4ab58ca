//! The values that the `trace` section chooses among.

use std::fmt;

use input_files::Column;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::trace::SECOND_NANOS;

/// A choice as a scenario spells it.
pub(crate) fn spelling(choice: impl Serialize) -> String {
    fmt::from_fn(|f| choice.serialize(f)).to_string()
}

/// A trace of face-to-face contacts from SocioPatterns (www.sociopatterns.org, CC0).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum TraceName {
    /// 92 people in an office for two weeks (Génois et al., Network Science 3, 2015).
    #[serde(rename = "workplace-2013")]
    Workplace2013,
    /// 217 people in an office for two weeks (Génois and Barrat, EPJ Data Science 7, 2018).
    #[serde(rename = "workplace-2015")]
    Workplace2015,
    /// 403 people at a conference for two days (Génois and Barrat, EPJ Data Science 7, 2018).
    #[serde(rename = "sfhh")]
    Sfhh,
}

/// A way to make a synthetic trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Generator {
    /// A given number of encounters, between random pairs at random times.
    Random,
    /// Devices walk legs of one length in random directions, and bounce off the walls.
    RandomWalk,
    /// Devices walk to one random point after another.
    RandomWaypoint,
    /// A random walk with many short legs and pauses and a few very long ones, as people make.
    LevyWalk,
    /// Devices walk mostly within their community's ground, and sometimes visit another's.
    Community,
}

/// The layout of a trace file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TraceFormat {
    /// The encounter CSV: `index,device_a,device_b,start,duration`.
    Csv,
    /// Swarm's tables, with `client1`, `client2`, `time_start` and `time_end`.
    Swarm,
    /// SocioPatterns: `t i j`.
    Tij,
    /// SNAP: `i j t`.
    Snap,
    /// KONECT: `i j weight t`.
    Konect,
    /// CRAWDAD Haggle: `observer seen start end`.
    Haggle,
    /// The ONE's events: `time CONN a b up|down`.
    One,
    /// Positions: `t id x y`, with a radio range.
    Positions,
    /// GeoLife's `.plt` files.
    Geolife,
    /// Cabspotting: `latitude longitude occupied time`, one file a taxi.
    Cabspotting,
    /// T-Drive: `id,time,longitude,latitude`.
    #[serde(rename = "t-drive")]
    TDrive,
    /// Rome's taxis: `id;time;POINT(latitude longitude)`.
    Rome,
    /// SUMO's floating car data, as XML.
    Sumo,
    /// The movement commands of ns-2.
    Ns2,
    /// BonnMotion's `.movements`: a line of waypoints for each device.
    Bonnmotion,
    /// ION's contact plans: `a contact` and `a range`.
    Ion,
    /// HDTN's contact plans, in JSON.
    Hdtn,
}

/// What a position's numbers are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Coordinates {
    /// Meters along straight axes.
    Meters,
    /// Degrees on the Earth: x is the longitude, and y the latitude.
    Degrees,
}

/// What a negative whole number stands for in place of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NegativeLabels {
    /// An empty scan, or a stranger.
    Nobody,
    /// A device like any other.
    Devices,
}

/// What holds one device's positions, and gives it its label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DevicePer {
    /// Each file.
    File,
    /// The files of one name, in any folder.
    Name,
    /// Each folder at the top, with all the files below it.
    Folder,
}

/// Where a fixed device stands: `x` and `y` in meters, or `latitude` and `longitude`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Place {
    /// Its first coordinate.
    pub x: Option<f64>,
    /// Its second coordinate.
    pub y: Option<f64>,
    /// Its height. Default: 0.
    pub z: Option<f64>,
    /// Degrees north.
    pub latitude: Option<f64>,
    /// Degrees east.
    pub longitude: Option<f64>,
}

/// The unit of a file's times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TimeUnit {
    /// Billionths of a second.
    Nanoseconds,
    /// Millionths of a second.
    Microseconds,
    /// Thousandths of a second.
    Milliseconds,
    /// Seconds.
    Seconds,
    /// 60 seconds.
    Minutes,
    /// 3,600 seconds.
    Hours,
    /// 86,400 seconds, as in a spreadsheet's date numbers.
    Days,
}

impl TimeUnit {
    pub(crate) fn nanos(self) -> u64 {
        match self {
            Self::Nanoseconds => 1,
            Self::Microseconds => 1_000,
            Self::Milliseconds => 1_000_000,
            Self::Seconds => SECOND_NANOS,
            Self::Minutes => 60 * SECOND_NANOS,
            Self::Hours => 3_600 * SECOND_NANOS,
            Self::Days => 86_400 * SECOND_NANOS,
        }
    }
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A device's label in the file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum DeviceLabel {
    /// A label that is a whole number.
    Number(i64),
    /// Any label.
    Text(String),
}

impl fmt::Display for DeviceLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.trim().fmt(f),
        }
    }
}

/// Which columns hold what. Those left out are found by their usual names.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Columns {
    /// One device of the pair.
    pub device_a: Option<Column>,
    /// The other device.
    pub device_b: Option<Column>,
    /// When an encounter starts.
    pub start: Option<Column>,
    /// When it ends.
    pub end: Option<Column>,
    /// How long it lasts.
    pub duration: Option<Column>,
    /// The order of encounters that start together, or that have no start.
    pub index: Option<Column>,
    /// The one time of a sighting, an event or a position.
    pub time: Option<Column>,
    /// Whether a link goes `up` or `down` at that time.
    pub state: Option<Column>,
    /// The device whose position a row gives.
    pub device: Option<Column>,
    /// Its first coordinate, in meters.
    pub x: Option<Column>,
    /// Its second coordinate, in meters.
    pub y: Option<Column>,
    /// Its height, in meters.
    pub z: Option<Column>,
    /// Its latitude, in degrees.
    pub latitude: Option<Column>,
    /// Its longitude, in degrees.
    pub longitude: Option<Column>,
    /// Both its coordinates, as `POINT(x y)`.
    pub point: Option<Column>,
    /// A position's date, where `time` is the time of day.
    pub date: Option<Column>,
    /// A number that is 0 where the pair did not meet.
    pub weight: Option<Column>,
    /// An encounter's own rate, unless the column's name has another unit.
    pub bits_per_second: Option<Column>,
    /// Its rate from `device_b` to `device_a`, where that differs.
    pub return_bits_per_second: Option<Column>,
    /// Its own latency, unless the column's name has another unit.
    pub latency_seconds: Option<Column>,
}

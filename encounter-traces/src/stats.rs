//! A trace in figures.

use std::fmt;

use indicatif::HumanCount;
use serde::Serialize;

use crate::components::component_sizes;
use crate::report::format_seconds;
use crate::trace::{SECOND_NANOS, to_seconds};
use crate::{Encounter, Trace};

const ISOLATED_LABELS_MAX: usize = 10;
const CONNECTED_LABELS_MAX: usize = 3;

/// What `swarm-sim trace stats` shows. The graph is that of the pairs that ever meet.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TraceStats {
    /// How many devices there are.
    pub devices: usize,
    /// How many encounters there are.
    pub encounters: usize,
    /// The sum of the encounters' durations.
    pub contact_seconds: f64,
    /// From the first start to the last end.
    pub span_seconds: f64,
    /// How many pairs ever meet.
    pub pairs: usize,
    /// How many encounters end as they start, and so can carry nothing.
    pub zero_length_encounters: usize,
    /// The encounters' durations.
    pub duration_seconds: Option<Spread>,
    /// The times from the end of a pair's contact to the start of its next.
    pub inter_contact_seconds: Option<Spread>,
    /// How many others each device ever meets.
    pub degree: Option<Spread>,
    /// How many encounters each device has.
    pub encounters_per_device: Option<Spread>,
    /// How many connected components the graph has. Each isolated device is one.
    pub components: usize,
    /// How many devices the largest component has.
    pub largest_component: usize,
    /// How many devices meet nobody.
    pub isolated_devices: usize,
    /// The labels of the first ten of them.
    pub isolated_labels: Vec<String>,
    /// The three devices that meet the most others or, among equals, that have the most encounters.
    pub best_connected: Vec<Connections>,
    /// The three at the other end, the least connected first.
    pub least_connected: Vec<Connections>,
}

/// How well one device is connected.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Connections {
    /// Its label.
    pub device: String,
    /// How many others it ever meets.
    pub degree: u64,
    /// How many encounters it has.
    pub encounters: u64,
}

/// How some values are spread. A percentile is the lowest value that so many are at or below.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The lowest value.
    pub min: f64,
    /// The 50th percentile.
    pub median: f64,
    /// The mean.
    pub mean: f64,
    /// The 90th percentile.
    pub p90: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The highest value.
    pub max: f64,
}

impl Spread {
    /// The spread of `values` divided by `unit`; none if there are none.
    fn of(mut values: Vec<u64>, unit: u64) -> Option<Self> {
        let count = values.len();
        if count == 0 {
            return None;
        }
        let sum: u128 = values.iter().map(|&value| u128::from(value)).sum();
        let mut percentile = |percent: usize| {
            let rank = (count * percent).div_ceil(100).saturating_sub(1);
            *values.select_nth_unstable(rank).1 as f64 / unit as f64
        };
        Some(Self {
            min: percentile(0),
            median: percentile(50),
            mean: sum as f64 / unit as f64 / count as f64,
            p90: percentile(90),
            p99: percentile(99),
            max: percentile(100),
        })
    }
}

impl TraceStats {
    /// Describes a trace.
    pub fn of(trace: &Trace) -> Self {
        let (devices, encounters) = (trace.devices(), trace.encounters());
        let durations = || encounters.iter().map(|encounter| encounter.duration_nanos());
        let duration_seconds = Spread::of(durations().collect(), SECOND_NANOS);
        let contact_nanos: u128 = durations().map(u128::from).sum();

        let ordered = |e: &Encounter| Encounter::between(e.a, e.b, e.start_nanos, e.end_nanos);
        let mut by_pair: Vec<Encounter> = encounters.iter().map(ordered).collect();
        by_pair.sort_unstable_by_key(Encounter::pair_order);
        let pairs = || by_pair.chunk_by(|one, next| one.pair() == next.pair());
        let (mut degrees, mut counts, mut gaps) = (vec![0; devices], vec![0; devices], Vec::new());
        for meetings in pairs() {
            for device in [meetings[0].a, meetings[0].b] {
                degrees[device as usize] += 1;
                counts[device as usize] += meetings.len() as u64;
            }
            let mut end_nanos = meetings[0].end_nanos;
            for next in &meetings[1..] {
                gaps.extend(next.start_nanos.checked_sub(end_nanos));
                end_nanos = end_nanos.max(next.end_nanos);
            }
        }
        let sizes = component_sizes(devices, pairs().map(|pair| (pair[0].a, pair[0].b)));
        let isolated = || (0..devices as u32).filter(|&device| degrees[device as usize] == 0);
        let mut ranked = Vec::from_iter(0..devices);
        ranked.sort_unstable_by_key(|&device| (degrees[device], counts[device], device));
        let connections = |&device: &usize| Connections {
            device: trace.label(device as u32).into_owned(),
            degree: degrees[device],
            encounters: counts[device],
        };
        let first_start_nanos = encounters.first().map_or(0, |first| first.start_nanos);
        Self {
            devices,
            encounters: encounters.len(),
            contact_seconds: contact_nanos as f64 / SECOND_NANOS as f64,
            span_seconds: to_seconds(trace.end_nanos() - first_start_nanos),
            pairs: pairs().count(),
            zero_length_encounters: durations().filter(|&nanos| nanos == 0).count(),
            duration_seconds,
            inter_contact_seconds: Spread::of(gaps, SECOND_NANOS),
            components: sizes.len(),
            largest_component: sizes.iter().copied().max().unwrap_or(0),
            isolated_devices: isolated().count(),
            isolated_labels: isolated()
                .take(ISOLATED_LABELS_MAX)
                .map(|device| trace.label(device).into_owned())
                .collect(),
            best_connected: ranked
                .iter()
                .rev()
                .take(CONNECTED_LABELS_MAX)
                .map(connections)
                .collect(),
            least_connected: ranked.iter().take(CONNECTED_LABELS_MAX).map(connections).collect(),
            degree: Spread::of(degrees, 1),
            encounters_per_device: Spread::of(counts, 1),
        }
    }

    fn write_spreads(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |value: f64| match value.fract() {
            0.0 => HumanCount(value as u64).to_string(),
            _ => format!("{value:.1}"),
        };
        let spreads = [
            ("duration", self.duration_seconds, format_seconds as fn(f64) -> String),
            ("inter-contact time", self.inter_contact_seconds, format_seconds),
            ("degree", self.degree, number),
            ("encounters a device", self.encounters_per_device, number),
        ];
        let mut rows = vec![("", ["min", "median", "mean", "90%", "99%", "max"].map(String::from))];
        for (name, spread, show) in spreads {
            if let Some(Spread { min, median, mean, p90, p99, max }) = spread {
                rows.push((name, [min, median, mean, p90, p99, max].map(show)));
            }
        }
        writeln!(f)?;
        for (name, cells) in &rows {
            write!(f, "\n{name:19}")?;
            for (column, cell) in cells.iter().enumerate() {
                let width = rows.iter().map(|(_, cells)| cells[column].len()).max().unwrap_or(0);
                write!(f, "  {cell:>width$}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for TraceStats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |count: usize| HumanCount(count as u64).to_string();
        let aside =
            |shown: bool, text: String| if shown { format!(" ({text})") } else { "".into() };
        let zero_length = format!("{} of zero length", count(self.zero_length_encounters));
        let largest = format!("the largest has {} devices", count(self.largest_component));
        let in_seconds = format!("{} s", HumanCount(self.contact_seconds.round() as u64));
        let mut isolated: Vec<_> =
            self.isolated_labels.iter().map(|label| label.escape_debug().to_string()).collect();
        isolated.extend((self.isolated_devices > isolated.len()).then(|| "…".to_owned()));
        let listed = |devices: &[Connections]| {
            let each = devices.iter().map(|it| {
                format!(
                    "{} (degree {}, encounters {})",
                    it.device.escape_debug(),
                    HumanCount(it.degree),
                    HumanCount(it.encounters)
                )
            });
            Vec::from_iter(each).join(", ")
        };
        let figures = [
            ("devices", count(self.devices), String::new()),
            (
                "encounters",
                count(self.encounters),
                aside(self.zero_length_encounters > 0, zero_length),
            ),
            ("pairs that meet", count(self.pairs), String::new()),
            ("span", format_seconds(self.span_seconds), String::new()),
            (
                "contact time",
                format_seconds(self.contact_seconds),
                aside(self.contact_seconds >= 60.0, in_seconds),
            ),
            ("components", count(self.components), aside(self.components > 1, largest)),
            (
                "isolated devices",
                count(self.isolated_devices),
                aside(!isolated.is_empty(), isolated.join(", ")),
            ),
            ("best connected", listed(&self.best_connected), String::new()),
            ("least connected", listed(&self.least_connected), String::new()),
        ];
        let lines = figures.map(|(name, figure, aside)| format!("{name:21}{figure}{aside}"));
        f.write_str(&lines.join("\n"))?;
        if self.encounters > 0 { self.write_spreads(f) } else { Ok(()) }
    }
}

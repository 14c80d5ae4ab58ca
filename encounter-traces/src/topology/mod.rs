//! Topologies: graphs of links, in place of a trace.

mod edge_list;
mod graph;
mod settings;
mod shapes;

use std::borrow::Cow;
use std::path::Path;

use diagnostic::diagnostic;
pub use graph::Graph;
use keyed_random::{Draw, Random};
pub use settings::TopologySettings;

use crate::TraceError;
use crate::components::component_sizes;
use crate::labels::Labels;
use crate::limits::{DEVICES_MAX, LINKS_MAX};
use crate::report::Report;
use crate::trace::to_nanos;

/// A link in the list that is drawn, and at both its ends in the graph.
const LINK_BYTES: usize = 16;

/// Devices and the links between them, which may be drawn anew each period.
#[derive(Clone, Debug)]
pub struct Topology {
    settings: TopologySettings,
    seed: u64,
    labels: Labels,
    first_graph: Graph,
    warning: Option<String>,
}

impl Topology {
    /// How many devices there are.
    pub fn devices(&self) -> usize {
        self.labels.count()
    }

    /// A device's label in an edge list, and else its number.
    ///
    /// # Panics
    /// If there is no such device.
    pub fn label(&self, device: u32) -> Cow<'_, str> {
        self.labels.get(device)
    }

    /// The device with this label.
    pub fn device(&self, label: &str) -> Option<u32> {
        self.labels.find(label)
    }

    /// The edge list that was read, if any.
    pub fn file(&self) -> Option<&Path> {
        self.settings.file()
    }

    /// Whether this is a star. The hub of its graph is device 0.
    pub fn is_star(&self) -> bool {
        matches!(self.settings, TopologySettings::Star { .. })
    }

    /// How long each graph lasts, if the graph changes.
    pub fn redraw_nanos(&self) -> Option<u64> {
        self.settings.redraw_seconds().map(to_nanos)
    }

    /// The graph of one period, counted from 0. It does not depend on which others were asked for.
    pub fn graph(&self, period: u64) -> Graph {
        if period == 0 || self.redraw_nanos().is_none() {
            return self.first_graph.clone();
        }
        Graph::from_links(self.devices(), &self.settings.links(self.seed, period))
    }

    /// One message that counts what was dropped from an edge list, and says if a fixed graph is in
    /// several pieces.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }
}

impl TopologySettings {
    /// Builds the topology. `seed` serves unless the section has its own.
    pub fn build(&self, seed: u64) -> Result<Topology, TraceError> {
        let devices = self.devices()?;
        let mut report = Report::default();
        let (labels, links) = match self {
            Self::EdgeList { path, devices } => edge_list::read(path, *devices, &mut report)?,
            _ => (Labels::Numbers(devices), self.links(seed, 0)),
        };
        let first_graph = match self {
            Self::Star { .. } => Graph::star(devices),
            Self::Complete { .. } => Graph::complete(devices),
            _ => {
                let sizes = component_sizes(labels.count(), links.iter().copied());
                if sizes.len() > 1 && self.redraw_seconds().is_none() {
                    report.warn(format!(
                        "the topology is in {} pieces that no link joins, the largest of {} devices",
                        sizes.len(),
                        sizes.iter().max().unwrap_or(&0)
                    ));
                }
                Graph::from_links(labels.count(), &links)
            }
        };
        let warning = report.warning(self.file());
        Ok(Topology { settings: self.clone(), seed, labels, first_graph, warning })
    }

    fn file(&self) -> Option<&Path> {
        match self {
            Self::EdgeList { path, .. } => Some(path),
            _ => None,
        }
    }

    fn redraw_seconds(&self) -> Option<f64> {
        match *self {
            Self::KRegular { redraw_seconds, .. }
            | Self::SmallWorld { redraw_seconds, .. }
            | Self::ErdosRenyi { redraw_seconds, .. } => redraw_seconds,
            _ => None,
        }
    }

    /// The links of the kinds whose links are computed and stored.
    fn links(&self, scenario_seed: u64, period: u64) -> shapes::Links {
        let random = |seed: Option<u64>| {
            let draw = Draw { device: 0, counter: period };
            Random::new(seed.unwrap_or(scenario_seed), "topology", draw)
        };
        match *self {
            Self::Ring { devices } => shapes::grid(1, devices, true),
            Self::Line { devices } => shapes::grid(1, devices, false),
            Self::Grid { rows, columns, wrap } => shapes::grid(rows, columns, wrap),
            Self::KRegular { devices, degree, seed, .. } => {
                shapes::regular(devices, degree, &mut random(seed))
            }
            Self::SmallWorld { devices, degree, rewire_probability, seed, .. } => {
                shapes::small_world(devices, degree, rewire_probability, &mut random(seed))
            }
            Self::ErdosRenyi { devices, probability, seed, .. } => {
                shapes::erdos_renyi(devices, probability, &mut random(seed))
            }
            Self::Star { .. } | Self::Complete { .. } | Self::EdgeList { .. } => Vec::new(),
        }
    }

    /// Checks the settings, and gives the number of devices where they state it.
    pub fn devices(&self) -> Result<usize, TraceError> {
        let require = |holds: bool, key: &str, complaint: &str| match holds {
            true => Ok(()),
            false => Err(TraceError::Setting(
                diagnostic!("`topology.{key}` {complaint}").about(format!("topology.{key}")),
            )),
        };
        let (devices, key) = match *self {
            Self::Star { devices }
            | Self::Ring { devices }
            | Self::Complete { devices }
            | Self::Line { devices }
            | Self::KRegular { devices, .. }
            | Self::SmallWorld { devices, .. }
            | Self::ErdosRenyi { devices, .. } => (devices, "devices"),
            Self::Grid { rows, columns, .. } => (rows.saturating_mul(columns), "rows` × `columns"),
            Self::EdgeList { devices, .. } => (devices.unwrap_or(1), "devices"),
        };
        require((1..=DEVICES_MAX).contains(&devices), key, &format!("must be 1 to {DEVICES_MAX}"))?;
        let period_fits = self.redraw_seconds().is_none_or(|s| (1e-6..=8e9).contains(&s));
        require(period_fits, "redraw_seconds", "must be 0.000001 to 8000000000")?;
        let chance = |key, value: f64| require((0.0..=1.0).contains(&value), key, "must be 0 to 1");
        let bounded = |key, mean_degree: f64| {
            let complaint = format!("gives more than {LINKS_MAX} links. Lower it");
            require(mean_degree * devices as f64 / 2.0 <= LINKS_MAX as f64, key, &complaint)?;
            let links = (mean_degree * devices as f64 / 2.0) as usize;
            let Err(shortage) = memory_limit::check(links, LINK_BYTES) else { return Ok(()) };
            require(false, key, &format!("gives {links} links, which need {shortage}. Lower it"))
        };
        if let Self::KRegular { degree, .. } | Self::SmallWorld { degree, .. } = *self {
            let complaint = format!("must be at least 1, and less than the {devices} devices");
            require((1..devices).contains(&degree), "degree", &complaint)?;
            bounded("degree", degree as f64)?;
        }
        match *self {
            Self::KRegular { degree, .. } => {
                let complaint =
                    "and `devices` are both odd, but a link has two ends. Make one even";
                require(degree % 2 == 0 || devices % 2 == 0, "degree", complaint)?;
            }
            Self::SmallWorld { degree, rewire_probability, .. } => {
                require(degree % 2 == 0, "degree", "must be even: half lie on each side")?;
                chance("rewire_probability", rewire_probability)?;
            }
            Self::ErdosRenyi { probability, .. } => {
                chance("probability", probability)?;
                bounded("probability", probability * (devices - 1) as f64)?;
            }
            _ => {}
        }
        Ok(devices)
    }
}

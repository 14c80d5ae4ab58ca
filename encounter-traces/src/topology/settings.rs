//! The scenario's `topology` section.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Links that never close, in place of a trace.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum TopologySettings {
    /// Every device is linked to a hub: the server if the algorithm has one, and else device 0.
    Star {
        /// How many devices, not counting a server.
        #[schemars(range(min = 1, max = 20_000_000))]
        devices: usize,
    },
    /// Each device is linked to the next, and the last to the first.
    Ring {
        /// How many devices.
        #[schemars(range(min = 1, max = 20_000_000))]
        devices: usize,
    },
    /// Every device is linked to every other.
    Complete {
        /// How many devices.
        #[schemars(range(min = 1, max = 20_000_000))]
        devices: usize,
    },
    /// Each device is linked to the next.
    Line {
        /// How many devices.
        #[schemars(range(min = 1, max = 20_000_000))]
        devices: usize,
    },
    /// Devices are numbered row by row, and linked to the four beside them.
    Grid {
        /// How many rows.
        #[schemars(range(min = 1, max = 20_000_000))]
        rows: usize,
        /// How many devices in a row.
        #[schemars(range(min = 1, max = 20_000_000))]
        columns: usize,
        /// Whether opposite edges are linked too, which makes a torus.
        #[serde(default)]
        wrap: bool,
    },
    /// A random graph in which every device has the same number of neighbours.
    KRegular {
        /// How many devices.
        #[schemars(range(min = 1, max = 20_000_000))]
        devices: usize,
        /// Each device's number of neighbours. It is less than `devices`, and one of the two is even.
        #[schemars(range(min = 1))]
        degree: usize,
        /// How often the graph is drawn anew. Default: never.
        #[schemars(range(min = 1e-6, max = 8e9))]
        redraw_seconds: Option<f64>,
        /// The graph's own seed. Default: the scenario's.
        seed: Option<u64>,
    },
    /// Watts and Strogatz's graph: a ring of near neighbours, with some links moved at random.
    SmallWorld {
        /// How many devices.
        #[schemars(range(min = 1, max = 20_000_000))]
        devices: usize,
        /// Each device's number of neighbours before any link moves. It is even.
        #[schemars(range(min = 2))]
        degree: usize,
        /// The chance that a link's far end moves to a random device.
        #[schemars(range(min = 0, max = 1))]
        rewire_probability: f64,
        /// How often the graph is drawn anew. Default: never.
        #[schemars(range(min = 1e-6, max = 8e9))]
        redraw_seconds: Option<f64>,
        /// The graph's own seed. Default: the scenario's.
        seed: Option<u64>,
    },
    /// Erdős and Rényi's graph: each pair is linked, or not, by its own draw.
    ErdosRenyi {
        /// How many devices.
        #[schemars(range(min = 1, max = 20_000_000))]
        devices: usize,
        /// The chance that a pair is linked.
        #[schemars(range(min = 0, max = 1))]
        probability: f64,
        /// How often the graph is drawn anew. Default: never.
        #[schemars(range(min = 1e-6, max = 8e9))]
        redraw_seconds: Option<f64>,
        /// The graph's own seed. Default: the scenario's.
        seed: Option<u64>,
    },
    /// Links listed in a file, one pair of labels a row. They work both ways.
    EdgeList {
        /// The file: plain, gzipped or zipped.
        #[schemars(extend("format" = "path"))]
        path: PathBuf,
        /// How many devices there are. Those that the file does not name have no link, and take the
        /// lowest unused numbers as labels.
        #[schemars(range(min = 1, max = 20_000_000))]
        devices: Option<usize>,
    },
}

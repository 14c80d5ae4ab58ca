//! Who meets whom, and when.
//!
//! A [`Trace`] is a list of encounters, read from a file in any of the usual layouts or generated
//! from a seed. A [`Topology`] is a set of links that never close. Each is described by a section of
//! the scenario, [`TraceSettings`] or [`TopologySettings`].
//!
//! ```
//! use encounter_traces::{TraceSettings, TraceStats};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("contacts.dat");
//! // Each row says that a pair was in contact for the 20 seconds before its time.
//! std::fs::write(&path, "20 ann bob\n40 ann bob\n100 bob eve\n")?;
//!
//! let settings = TraceSettings { path: Some(path), ..TraceSettings::default() };
//! let trace = settings.load(1, &|name| Err(format!("{name} is not at hand").into()))?.trace;
//! assert_eq!(trace.label(2), "eve");
//! assert_eq!(trace.encounters().len(), 2);
//! assert_eq!(TraceStats::of(&trace).contact_seconds, 60.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod components;
mod cut;
mod error;
mod generate;
mod labels;
pub mod limits;
mod link;
mod load;
mod movement;
mod read;
mod report;
mod settings;
mod stats;
mod topology;
mod trace;
mod write;

pub use error::TraceError;
pub use link::Link;
pub use load::LoadedTrace;
pub use movement::MapPosition;
#[doc(hidden)]
pub use report::counted;
pub use settings::{
    Column, Columns, Coordinates, DecimalMark, DeviceLabel, DevicePer, Generator, NegativeLabels,
    Place, TimeUnit, TraceFormat, TraceName, TraceSettings,
};
pub use stats::{Spread, TraceStats};
pub use topology::{Graph, Topology, TopologySettings};
pub use trace::{Encounter, Trace};
pub use write::write_csv;

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");

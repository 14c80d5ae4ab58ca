//! Loads, downloads and partitions data sets.
//!
//! [`DataSettings`] and [`PartitionSettings`] are a scenario's `data` and `partition` sections. The
//! first gives samples in memory, split for training, validation and test; the second says which
//! device holds which. Both depend on their settings, their files and a seed, and on nothing else.
//!
//! ```
//! use datasets::{DataSettings, PartitionSettings};
//!
//! let data: DataSettings = serde_json::from_str(r#"{ "dataset": "digits" }"#)?;
//! let partition: PartitionSettings = serde_json::from_str(r#"{ "kind": "dirichlet", "alpha": 0.5 }"#)?;
//!
//! let loaded = data.load(1)?;
//! let divided = partition.divide(&loaded, 20, &|device| device.to_string(), 0.0, 1)?;
//! assert_eq!(divided.partition.train.all().len(), loaded.dataset.train.count);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod download;
mod error;
mod formats;
mod labels;
pub mod limits;
mod load;
mod loaded;
mod log;
mod names;
mod partition;
mod row_number;
mod scaling;
mod settings;
mod split;
mod table;
mod targets;

pub use download::{Cache, fetch_trace};
pub use error::DataError;
pub use input_files::SAMPLE_ROWS;
pub use loaded::{LoadedData, SampleIds};
pub use partition::*;
pub use row_number::RowNumber;
pub use settings::*;

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");

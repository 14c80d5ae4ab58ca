//! What can go wrong with a trace or a topology.

use diagnostic::{Diagnostic, diagnostic};
use input_files::InputError;

/// Why a trace or a topology could not be had.
#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    /// A file's content is at fault.
    #[error(transparent)]
    File(#[from] InputError),
    /// A setting is at fault. The message names it, and the remedy.
    #[error("{0}.")]
    Setting(Diagnostic),
    /// An encounter given to [`Trace::new`](crate::Trace::new) is impossible.
    #[error("encounter {position} {problem}")]
    Encounter {
        /// Its place in the list as given.
        position: usize,
        /// What is wrong with it.
        problem: String,
    },
    /// A named trace could not be downloaded.
    #[error("{0}")]
    Fetch(Diagnostic),
}

impl TraceError {
    /// Whether the user's input is at fault, rather than the network.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Fetch(_))
    }

    /// A fault in one key of the `trace` section. `complaint` continues the key's name.
    pub(crate) fn in_key(key: &str, complaint: impl std::fmt::Display) -> Self {
        Self::Setting(diagnostic!("{} {complaint}", setting(key)).about(format!("trace.{key}")))
    }

    /// Refuses a key of the `trace` section that makes more `things` than fit in memory.
    pub(crate) fn check_memory(
        key: &str,
        count: usize,
        things: &str,
        bytes_each: usize,
    ) -> Result<(), Self> {
        memory_limit::check(count, bytes_each).map_err(|shortage| {
            Self::in_key(key, format!("gives {count} {things}, which need {shortage}. Lower it"))
        })
    }
}

impl From<TraceError> for Diagnostic {
    fn from(error: TraceError) -> Self {
        match error {
            TraceError::File(error) => error.into(),
            TraceError::Setting(ref fault) => Self::worded(&error, fault.key(), fault.remedy()),
            _ => Self::new(error),
        }
    }
}

/// A key of the `trace` section as messages name it, with its flag.
pub(crate) fn setting(key: &str) -> String {
    match key {
        "path" | "name" | "generate" => format!("`trace.{key}`"),
        _ => format!("`trace.{key}` (--{})", key.replace('_', "-")),
    }
}

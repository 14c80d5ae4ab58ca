//! Why data could not be loaded or divided.

use std::io;
use std::path::PathBuf;

use diagnostic::Diagnostic;
use input_files::{InputError, excerpt};

/// Why data could not be loaded or divided. Each message names the place and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    /// A setting does not suit the data or another setting.
    #[error(transparent)]
    Setting(Diagnostic),
    /// A file is missing or malformed.
    #[error(transparent)]
    Input(#[from] InputError),
    /// Files are not in the cache and could not be downloaded.
    #[error(
        "cannot download {name}: {reason}\nTo do without a connection, put these files in {}:\n  {}",
        folder.display(),
        urls.join("\n  ")
    )]
    Download {
        /// The data set or trace.
        name: &'static str,
        /// What went wrong.
        reason: String,
        /// Where the files belong.
        folder: PathBuf,
        /// Where the missing files are published.
        urls: Vec<String>,
    },
    /// The cache folder cannot be written.
    #[error("cannot write {}: {cause}; set SWARM_SIM_CACHE to a folder with room", path.display())]
    Cache {
        /// What could not be written.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
}

impl DataError {
    /// Whether the scenario or a file is at fault, rather than the network or the disk.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Setting(_) | Self::Input(_))
    }

    pub(crate) fn setting(key: &'static str, problem: impl Into<Diagnostic>) -> Self {
        Self::Setting(problem.into().at_key(key))
    }
}

impl From<DataError> for Diagnostic {
    fn from(error: DataError) -> Self {
        match error {
            DataError::Setting(fault) => fault,
            DataError::Input(error) => error.into(),
            _ => Self::new(error),
        }
    }
}

/// Checks that a share is at least 0 and below 1.
pub(crate) fn check_fraction(key: &'static str, fraction: f64) -> Result<(), DataError> {
    if (0.0..1.0).contains(&fraction) {
        return Ok(());
    }
    Err(DataError::setting(key, format!("must be at least 0 and below 1, not {fraction}")))
}

/// The first few of a user's names, quoted, for a message.
pub(crate) fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    abridged(names.into_iter().map(|name| excerpt(name.as_ref())))
}

/// The first few of `items`, and how many more there are.
pub(crate) fn abridged(items: impl IntoIterator<Item = String>) -> String {
    const SHOWN: usize = 12;
    let mut items = items.into_iter();
    let shown = items.by_ref().take(SHOWN).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

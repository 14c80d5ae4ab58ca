//! The cache of downloaded data sets and traces.

pub(crate) mod catalogue;
mod connection;
#[cfg(test)]
mod tests;
mod transfer;

use std::env;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use input_files::excerpt;

use self::catalogue::{Published, TRACES};
use self::transfer::Failure;
use crate::DataError;
use crate::error::some_of;

/// Where downloads are kept, and where they come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    /// Holds one folder for each data set or trace.
    pub folder: PathBuf,
    /// A base address to use in place of the publishers', laid out like `folder`.
    pub mirror: Option<String>,
    /// Never connect.
    pub offline: bool,
    /// How long a server may stay silent before an attempt is given up.
    pub patience: Duration,
    /// The pause after a failed attempt. It doubles while the attempts get no further.
    pub first_pause: Duration,
}

/// The file of the trace `workplace-2013`, `workplace-2015` or `sfhh`, downloaded if need be.
pub fn fetch_trace(name: &str) -> Result<PathBuf, DataError> {
    Cache::from_environment().fetch_trace(name)
}

impl Cache {
    /// The user's cache, as `SWARM_SIM_CACHE`, `SWARM_SIM_MIRROR` and `SWARM_SIM_OFFLINE` set it.
    pub fn from_environment() -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let text = |name| variable(name).map(|value| value.to_string_lossy().into_owned());
        let is_no = |value: String| ["0", "false", "no"].contains(&value.to_lowercase().as_str());
        Self {
            folder: variable("SWARM_SIM_CACHE")
                .map(PathBuf::from)
                .or_else(|| Some(dirs::cache_dir()?.join("swarm-sim")))
                .unwrap_or_else(|| PathBuf::from(".swarm-sim-cache")),
            mirror: text("SWARM_SIM_MIRROR"),
            offline: !text("SWARM_SIM_OFFLINE").is_none_or(is_no),
            patience: Duration::from_secs(20),
            first_pause: Duration::from_secs(1),
        }
    }

    /// The file of a named trace, downloaded into this cache if need be.
    pub fn fetch_trace(&self, name: &str) -> Result<PathBuf, DataError> {
        let Some(trace) = TRACES.iter().find(|trace| trace.name.eq_ignore_ascii_case(name)) else {
            let known = some_of(TRACES.iter().map(|trace| trace.name));
            let problem = format!("no trace is called {}; choose one of {known}", excerpt(name));
            return Err(DataError::setting("trace", problem));
        };
        Ok(self.fetch(trace)?.join(trace.files[0].0))
    }

    /// The folder that holds every file of `published`, after downloading those that it lacks.
    ///
    /// A file gets its name only once it is whole and checked, so one that is there is not checked
    /// again. That also admits a copy put there by hand, which may be compressed differently.
    pub(crate) fn fetch(&self, published: &Published) -> Result<PathBuf, DataError> {
        let folder = self.folder.join(published.name);
        let missing = || published.files.iter().filter(|(file, _)| !folder.join(file).is_file());
        let failed = |reason| DataError::Download {
            name: published.name,
            reason,
            folder: folder.clone(),
            urls: missing().map(|(file, _)| format!("{}/{file}", published.base_url)).collect(),
        };
        if missing().next().is_none() {
            return Ok(folder);
        }
        if self.offline {
            return Err(failed("it is not in the cache, and SWARM_SIM_OFFLINE is set".into()));
        }

        let lock = lock(&folder)?;
        let own = if lock.is_some() { String::new() } else { format!("{}.", std::process::id()) };
        for (file, sha256) in missing() {
            let url = match &self.mirror {
                Some(base) => format!("{}/{}/{file}", base.trim_end_matches('/'), published.name),
                None => format!("{}/{file}", published.base_url),
            };
            let path = folder.join(file);
            let partial = path.with_added_extension(format!("{own}partial"));
            let outcome =
                transfer::download(self.patience, self.first_pause, &url, sha256, &partial, &path);
            if lock.is_none() {
                // No later process would find it.
                let _ = fs::remove_file(&partial);
            }
            match outcome {
                Ok(()) => {}
                Err(Failure::Disk(cause)) => return Err(DataError::Cache { path, cause }),
                Err(Failure::Passing(reason, _)) if partial.exists() => {
                    let hope = "the next try goes on from what has arrived";
                    return Err(failed(format!("{url}: {reason}; {hope}")));
                }
                Err(Failure::Passing(reason, _) | Failure::Lasting(reason)) => {
                    return Err(failed(format!("{url}: {reason}")));
                }
            }
        }
        Ok(folder)
    }
}

/// Waits until no other process downloads into `folder`. The system frees the lock of one that dies.
fn lock(folder: &Path) -> Result<Option<File>, DataError> {
    let locked = || {
        fs::create_dir_all(folder)?;
        let file = File::create(folder.join(".lock"))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                tracing::info!("waiting for another download into {}", folder.display());
                file.lock()?;
            }
            // Some network file systems have no locks. Each process writes a partial file of its
            // own, so the worst outcome is a second download.
            Err(TryLockError::Error(_)) => return Ok(None),
        }
        Ok(Some(file))
    };
    locked().map_err(|cause| DataError::Cache { path: folder.to_owned(), cause })
}

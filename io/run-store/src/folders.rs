//! The folders beside a store, and the locks that show which are in use.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{RunId, StoreError};

/// The folder `STORE.checkpoints`, which has one folder for each run.
#[derive(Clone)]
pub(crate) struct Folders(PathBuf);

impl Folders {
    pub fn beside(store: &Path) -> Self {
        Self(store.with_added_extension("checkpoints"))
    }

    /// The random part keeps a new store from overwriting the files of one that was moved away.
    pub fn of_run(&self, run: RunId, random_part: &str) -> PathBuf {
        let random_part: String = random_part.chars().filter(char::is_ascii_alphanumeric).collect();
        self.0.join(format!("{run}-{random_part}"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The folder of the writers' leases.
    pub fn writers(&self) -> PathBuf {
        self.0.join("writers")
    }

    pub fn lock_all(&self) -> Result<File, StoreError> {
        lock(&self.0)
    }
}

/// Makes `folder` and locks it until the file is dropped or the process dies.
pub(crate) fn lock(folder: &Path) -> Result<File, StoreError> {
    let locked = fs::create_dir_all(folder)
        .and_then(|()| File::create(folder.join("lock")))
        .and_then(|file| file.lock().map(|()| file));
    locked.map_err(|error| StoreError::file(folder, error))
}

/// As [`lock`], but `None` if a living process holds it.
pub(crate) fn try_lock(folder: &Path) -> Result<Option<File>, StoreError> {
    let file = fs::create_dir_all(folder).and_then(|()| File::create(folder.join("lock")));
    let file = file.map_err(|error| StoreError::file(folder, error))?;
    // Someone who only asks `is_locked` holds it for a moment too.
    for _ in 0..25 {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
            Err(TryLockError::Error(error)) => return Err(StoreError::file(folder, error)),
        }
    }
    Ok(None)
}

/// Whether a living process holds [`lock`] on `folder`.
pub(crate) fn is_locked(folder: &Path) -> bool {
    is_held(&folder.join("lock"))
}

/// Whether a living process has locked this file.
pub(crate) fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|it| matches!(it.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

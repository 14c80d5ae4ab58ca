//! The folder `STORE.inputs`, which keeps inputs that came from memory and so have no other file.
//!
//! Each is named `KIND-HASH.ENDING`, so the same name in any store's folder is the same input. No
//! row is rewritten when a store moves: readers look in its own folder first.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use pollster::block_on;
use serde_json::Value;
use sqlx::SqliteConnection;

use crate::{Input, RunId, Store, StoreError};

const FOLDER_ENDING: &str = "inputs";
/// How much of a file's SHA-256 is in its name.
const HASH_DIGITS: usize = 32;

impl Input {
    /// Its file's name, if it was read from the folder of some store.
    fn kept_name(&self) -> Option<&OsStr> {
        let path = Path::new(&self.path);
        let (_, hash) = path.file_stem()?.to_str()?.rsplit_once('-')?;
        let is_kept =
            path.parent()?.extension()? == FOLDER_ENDING && self.sha256.get(..HASH_DIGITS)? == hash;
        path.file_name().filter(|_| is_kept)
    }
}

pub(crate) struct KeptInputs(PathBuf);

impl KeptInputs {
    fn beside(store: &Path) -> Self {
        Self(store.with_added_extension(FOLDER_ENDING))
    }

    fn place_of(&self, input: &Input) -> Option<PathBuf> {
        input.kept_name().map(|name| self.0.join(name))
    }

    /// Copies in what other stores' folders keep of these, and gives the paths of those that are gone.
    ///
    /// Call it before the transaction that stores a run's rows, since copying takes time, and again
    /// within it, where no `delete` can undo it.
    pub fn adopt(&self, inputs: &[Input]) -> Result<Vec<String>, StoreError> {
        let mut missing = Vec::new();
        for input in inputs {
            let Some(own) = self.place_of(input) else { continue };
            let is_whole = |path: &Path| fs::metadata(path).is_ok_and(|it| it.len() == input.bytes);
            if is_whole(&own) {
                continue;
            }
            let source = Path::new(&input.path);
            if is_whole(source) {
                self.copy(source, &own).map_err(|error| StoreError::file(&own, error))?;
            } else {
                missing.push(input.path.clone());
            }
        }
        Ok(missing)
    }

    /// A hard link would share its lock with the other store's file.
    fn copy(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        let partial = tempfile::Builder::new().suffix(".partial").tempfile_in(&self.0)?;
        fs::copy(from, partial.path())?;
        partial.as_file().sync_all()?;
        partial.persist(to)?;
        Ok(())
    }

    /// The files here of a run's inputs.
    pub fn of_run(
        &self,
        sql: &mut SqliteConnection,
        run: RunId,
    ) -> Result<Vec<PathBuf>, StoreError> {
        let query = sqlx::query_as("SELECT path, sha256 FROM inputs WHERE run = ?").bind(run.0);
        let rows: Vec<(String, String)> = block_on(query.fetch_all(sql))?;
        let place =
            |(path, sha256)| self.place_of(&Input { path, bytes: 0, sha256, is_scenario: false });
        Ok(rows.into_iter().filter_map(place).collect())
    }
}

/// Removes the file unless it is in use.
///
/// Whoever has written it for a run holds a shared lock until that run has its rows. So the lock
/// must be taken before the rows are asked.
pub(crate) fn free(
    path: &Path,
    is_used: impl FnOnce() -> Result<bool, StoreError>,
) -> Result<(), StoreError> {
    // NFS locks a file against all others only for one who may write it.
    let file = match File::options().write(true).open(path).or_else(|_| File::open(path)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        opened => opened.map_err(|error| StoreError::file(path, error))?,
    };
    if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || is_used()? {
        return Ok(());
    }
    fs::remove_file(path).map_err(|error| StoreError::file(path, error))?;
    // This fails, as it should, unless the folder is empty.
    let _ = path.parent().map(fs::remove_dir);
    Ok(())
}

/// Whether any run has read a file of this name, in whatever folder.
pub(crate) fn is_named(sql: &mut SqliteConnection, path: &Path) -> Result<bool, StoreError> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let query = "SELECT EXISTS (SELECT 1 FROM inputs WHERE substr(path, -length(?1)) = ?1)";
    Ok(block_on(sqlx::query_scalar(query).bind(name).fetch_one(sql))?)
}

impl Store {
    pub(crate) fn kept_inputs(&self) -> KeptInputs {
        KeptInputs::beside(&self.file.real)
    }

    /// Makes `inputs`, and the `scenario` that names them, lead to this store's own copies.
    pub fn locate_inputs(&self, scenario: &mut Value, inputs: &mut [Input]) {
        let kept = self.kept_inputs();
        for input in inputs {
            let own = kept.place_of(input).filter(|own| own.is_file());
            if let Some(own) = own.and_then(|own| own.into_os_string().into_string().ok()) {
                replace_text(scenario, &input.path, &own);
                input.path = own;
            }
        }
    }

    /// Removes a file that was kept for a run that never began, unless another run needs it. The
    /// store need not exist, and stays as it is.
    pub fn free_input(store: &Path, name: &OsStr) -> Result<(), StoreError> {
        let path = KeptInputs::beside(store).0.join(name);
        free(&path, || Ok(store.exists() && is_named(Self::open(store)?.sql(), &path)?))
    }
}

fn replace_text(value: &mut Value, old: &str, new: &str) {
    match value {
        Value::Object(members) => members.values_mut().for_each(|it| replace_text(it, old, new)),
        Value::Array(elements) => elements.iter_mut().for_each(|it| replace_text(it, old, new)),
        Value::String(text) if *text == old => new.clone_into(text),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of `abc`, from FIPS 180-2.
    const SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    fn input(path: String) -> Input {
        Input { path, bytes: 3, sha256: SHA256.to_owned(), is_scenario: false }
    }

    #[test]
    fn only_a_file_that_is_named_by_its_hash_in_a_folder_of_inputs_is_kept() {
        let name = "trace-ba7816bf8f01cfea414140de5dae2223.csv";
        assert_eq!(input(format!("/a.db.inputs/{name}")).kept_name(), Some(name.as_ref()));
        assert_eq!(input(format!("/mine/{name}")).kept_name(), None);
        assert_eq!(input("/a.db.inputs/trace-1.csv".to_owned()).kept_name(), None);
    }

    #[test]
    fn a_file_is_freed_only_when_neither_locked_nor_used() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("trace.csv");
        fs::write(&path, "abc").unwrap();
        let starting = File::open(&path).unwrap();
        starting.lock_shared().unwrap();
        free(&path, || Ok(false)).unwrap();
        starting.unlock().unwrap();
        free(&path, || Ok(true)).unwrap();
        assert!(path.exists());
        free(&path, || Ok(false)).unwrap();
        assert!(!path.exists());
    }
}

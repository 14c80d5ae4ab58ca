//! Opens a store without making, or needing the right to make, any file beside it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::thread;

use pollster::block_on;
use tempfile::TempDir;

use super::lease::has_writer;
use super::{Sql, StoreFile, has_code, options, refusal, unusable, writing};
use crate::error::SQLITE_READONLY_ROLLBACK;
use crate::{StoreError, schema};

const TRIES_BESIDE_A_WRITER: u32 = 10;

/// What a reader has opened.
pub(crate) struct ReadTarget {
    path: PathBuf,
    /// SQLite then looks for no log and takes no lock.
    is_immutable: bool,
    pub is_of_earlier_release: bool,
    /// Holds `path`, if that is a copy.
    _copy: Option<TempDir>,
}

pub(crate) fn read(file: &StoreFile) -> Result<(Sql, ReadTarget), StoreError> {
    let (mut sql, mut reading) = connect(file)?;
    let missing = schema::missing(sql.get(), &file.named)?;
    if missing > 0 {
        schema::preview(sql.get(), missing)?;
        reading.is_of_earlier_release = true;
    }
    Ok((sql, reading))
}

fn connect(file: &StoreFile) -> Result<(Sql, ReadTarget), StoreError> {
    let uses_wal = file.uses_wal()?;
    let has_orphaned_wal = uses_wal && !has_writer(file, true)?;
    let has = |ending| file.companion(ending).exists();
    let reading = ReadTarget::of(file.real.clone(), None);
    // SQLite would make the log and its index if either is missing, and leave them there.
    let opened = match (has_orphaned_wal, has("-wal"), has("-shm")) {
        (true, false, _) => ReadTarget { is_immutable: file.uses_wal()?, ..reading }.connect(),
        (true, true, false) => return recovered(file),
        _ => reading.connect(),
    };
    opened.or_else(|error| match has_code(&error, SQLITE_READONLY_ROLLBACK) {
        true => recovered(file),
        false => Err(refusal(&file.named, &error)),
    })
}

/// Undoes what a killed writer left half done: in place for whoever may write, else in a copy.
fn recovered(file: &StoreFile) -> Result<(Sql, ReadTarget), StoreError> {
    // The journal may be that of a living writer whose lock does not reach this machine.
    for _ in 0..TRIES_BESIDE_A_WRITER {
        if !has_writer(file, false)? {
            break;
        }
        match ReadTarget::of(file.real.clone(), None).connect() {
            Err(error) if has_code(&error, SQLITE_READONLY_ROLLBACK) => {
                thread::sleep(writing::PAUSE)
            }
            opened => return opened.map_err(|error| refusal(&file.named, &error)),
        }
    }
    let reading = if has_writer(file, false)? || writing::recover(file).is_ok() {
        ReadTarget::of(file.real.clone(), None)
    } else {
        let (copy, path) = scratch(&std::env::temp_dir())?;
        for ending in ["", "-wal", "-journal"].into_iter().filter(|it| file.companion(it).exists())
        {
            // Not `fs::copy`, which would keep a file read-only.
            let copied = File::create(format!("{}{ending}", path.display()))
                .and_then(|mut to| io::copy(&mut File::open(file.companion(ending))?, &mut to));
            copied.map_err(|error| StoreError::file(&path, error))?;
        }
        Sql::connect(&options(&path)).map_err(|error| refusal(&file.named, &error))?;
        ReadTarget::of(path, Some(copy))
    };
    reading.connect().map_err(|error| refusal(&file.named, &error))
}

fn scratch(within: &Path) -> Result<(TempDir, PathBuf), StoreError> {
    let folder = tempfile::tempdir_in(within).map_err(|error| StoreError::file(within, error))?;
    let path = folder.path().join("copy.db");
    Ok((folder, path))
}

impl ReadTarget {
    fn of(path: PathBuf, copy: Option<TempDir>) -> Self {
        Self { path, is_immutable: false, is_of_earlier_release: false, _copy: copy }
    }

    fn connect(self) -> Result<(Sql, Self), sqlx::Error> {
        let options = options(&self.path).read_only(true).immutable(self.is_immutable);
        Ok((Sql::connect(&options)?, self))
    }

    /// A copy with today's tables, in a folder `within` that goes with it.
    pub fn migrated(sql: &mut Sql, within: &Path) -> Result<Self, StoreError> {
        let (copy, path) = scratch(within)?;
        let query = sqlx::query("VACUUM main INTO ?").bind(path.to_string_lossy());
        block_on(query.execute(sql.get()))?;
        let mut copied = Sql::connect(&options(&path))?;
        schema::migrate(copied.get(), &path)?;
        Ok(Self::of(path, Some(copy)))
    }

    /// By which another connection can attach it.
    pub fn uri(&self) -> Result<String, StoreError> {
        let uri = url::Url::from_file_path(&self.path);
        let uri = uri.map_err(|()| unusable(&self.path, "SQLite cannot take this path"))?;
        Ok(format!("{uri}?mode=ro&immutable={}", u8::from(self.is_immutable)))
    }
}

//! Keeps a second machine from a store, also where a lock does not reach beyond its own machine.
//!
//! Each writer keeps a file in `STORE.checkpoints/writers`, which it locks and touches every second.
//! It makes its own before it looks for others, so of two that start together one sees the other.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::file::{FileId, StoreFile};
use crate::StoreError;
use crate::error::MAKE_ROOM;
use crate::folders::{Folders, is_held};

const HEARTBEAT: Duration = Duration::from_secs(1);
/// A writer on another machine that is silent for this long has died.
const TIMEOUT: Duration = Duration::from_secs(20);
/// The same for a lease that names another file, and so was probably copied along with the store.
const TIMEOUT_OF_A_COPY: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// What a lease's file says, in the last of its lines.
#[derive(Clone, Serialize, Deserialize)]
struct Holder {
    machine: String,
    /// Processes see each other's locks if they have the same kernel, and the store's same device.
    kernel: String,
    store: FileId,
    /// The log's index, which is the memory that all connections must share.
    index: Option<FileId>,
}

impl Holder {
    fn here(store: &StoreFile) -> Self {
        let machine = sysinfo::System::host_name().unwrap_or_default();
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id");
        let kernel = boot.map_or_else(|_| machine.clone(), |id| id.trim().to_owned());
        Self { machine, kernel, store: store.id, index: FileId::of(&store.companion("-shm")).ok() }
    }

    fn line(&self) -> String {
        format!("\n{}", serde_json::json!(self))
    }
}

/// Another writer's lease.
struct OtherLease {
    path: PathBuf,
    holder: Holder,
    touched: SystemTime,
}

impl OtherLease {
    fn all(store: &StoreFile) -> Vec<Self> {
        let entries = fs::read_dir(Folders::beside(&store.real).writers()).into_iter().flatten();
        entries.filter_map(|entry| Self::read(entry.ok()?.path())).collect()
    }

    /// Opening the file also makes NFS ask the server for its time.
    fn read(path: PathBuf) -> Option<Self> {
        let holder = serde_json::from_str(fs::read_to_string(&path).ok()?.lines().last()?).ok()?;
        Some(Self { touched: fs::metadata(&path).ok()?.modified().ok()?, path, holder })
    }

    fn shares_locks_with(&self, here: &Holder) -> bool {
        self.holder.kernel == here.kernel && self.holder.store.device == here.store.device
    }

    fn is_local(&self, here: &Holder) -> bool {
        self.shares_locks_with(here)
            && (self.holder.index.is_none() || self.holder.index == here.index)
    }

    /// How much longer it may stay silent, as of `now`.
    fn grace(&self, here: &Holder, now: SystemTime) -> Duration {
        if self.shares_locks_with(here) {
            return Duration::ZERO;
        }
        let is_copy = self.holder.store.inode != here.store.inode;
        let silence = if is_copy { TIMEOUT_OF_A_COPY } else { TIMEOUT };
        silence.saturating_sub(now.duration_since(self.touched).unwrap_or_default())
    }

    /// Waits for a heartbeat, until its grace period is over.
    fn is_alive(&self, here: &Holder, now: SystemTime) -> bool {
        let (began, mut has_told) = (Instant::now(), false);
        let deadline = began + self.grace(here, now);
        while !is_held(&self.path) {
            match Self::read(self.path.clone()) {
                Some(again) if again.touched != self.touched => break,
                Some(_) if Instant::now() < deadline => {
                    if began.elapsed() > TIMEOUT_OF_A_COPY
                        && !std::mem::replace(&mut has_told, true)
                    {
                        tracing::info!(
                            "note: waiting for a sign of life from {}",
                            self.holder.machine
                        );
                    }
                    thread::sleep(POLL_INTERVAL);
                }
                _ => return false,
            }
        }
        true
    }

    fn refusal(&self, store: &StoreFile, remedy: &str) -> StoreError {
        let (path, machine) = (store.named.display(), self.holder.machine.escape_debug());
        StoreError::OtherMachine(format!(
            "{path}: a process on the machine {machine} is writing it; {remedy}"
        ))
    }
}

/// The right of this machine to write a store.
pub(crate) struct Lease {
    file: NamedTempFile,
    /// Its drop ends the thread that touches the file.
    _heartbeat: Sender<()>,
    /// Whether it took over from a writer that had died.
    pub replaces_dead_writer: bool,
}

impl Lease {
    /// The caller holds the lock of the store's folder.
    pub(super) fn take(store: &StoreFile) -> Result<Self, StoreError> {
        let (folder, here) = (Folders::beside(&store.real).writers(), Holder::here(store));
        let mut lease =
            Self::announce(&folder, &Holder { index: None, ..here.clone() }).map_err(|error| {
                match error.kind() {
                    io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                        StoreError::file(&store.named, format!("the disk is full; {MAKE_ROOM}"))
                    }
                    _ => StoreError::file(&folder, error),
                }
            })?;
        // By the file system's clock, which the other leases' times are from.
        let now = lease.file.as_file().metadata().and_then(|file| file.modified());
        let now = now.map_err(|error| StoreError::file(&folder, error))?;
        for other in OtherLease::all(store).iter().filter(|other| other.path != lease.file.path()) {
            if !other.is_alive(&here, now) {
                lease.replaces_dead_writer |= fs::remove_file(&other.path).is_ok();
            } else if !other.is_local(&here) {
                let remedy = "wait for it, or give this one a --db of its own and join the two \
                    later with `swarm-sim merge`";
                return Err(other.refusal(store, remedy));
            }
        }
        Ok(lease)
    }

    fn announce(folder: &Path, holder: &Holder) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        // With the usual permissions, since other users read it.
        let mut file = tempfile::Builder::new()
            .prefix("")
            .rand_bytes(12)
            .make_in(folder, |path| File::create_new(path))?;
        file.as_file().lock()?;
        file.write_all(holder.line().as_bytes())?;
        let path = file.path().to_owned();
        touch(&path)?;
        let (heartbeat, ended) = channel();
        thread::Builder::new().name("lease".to_owned()).spawn(move || {
            while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                // `check` notices if the lease is lost.
                let _ = touch(&path);
            }
        })?;
        Ok(Self { file, _heartbeat: heartbeat, replaces_dead_writer: false })
    }

    /// Notes the log's index, now that a connection keeps it in place.
    pub(super) fn note_index(&mut self, store: &StoreFile) -> Result<(), StoreError> {
        let written = self.file.write_all(Holder::here(store).line().as_bytes());
        written.map_err(|error| StoreError::file(self.file.path(), error))
    }

    pub(super) fn is_only_one(&self, store: &StoreFile) -> bool {
        OtherLease::all(store)
            .iter()
            .all(|other| other.path == self.file.path() || !is_held(&other.path))
    }

    /// Fails if the store has gone, or another machine has taken this suspended process for dead.
    pub fn check(&self, store: &StoreFile) -> Result<(), StoreError> {
        if store.has_moved() {
            let problem = "it was moved or removed while it was being written; if it was moved, name \
                its new place with --db";
            return Err(StoreError::file(&store.named, problem));
        }
        let (path, folder) = (self.file.path(), self.file.path().parent());
        // With the folder gone too, it was a user who cleared the checkpoints away.
        if File::open(path).is_ok() || !folder.is_some_and(Path::exists) {
            return Ok(());
        }
        Err(StoreError::OtherMachine(format!(
            "{}: another machine took it over while this process was silent",
            store.named.display()
        )))
    }
}

/// Writes the first byte again. On NFS it is the close that sends a write to the server.
fn touch(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path)?.write_all(b"\n")
}

/// Whether a process that may be alive writes the store from where its locks cannot be seen.
pub(crate) fn is_written_elsewhere(store: &StoreFile) -> bool {
    let (here, now) = (Holder::here(store), SystemTime::now());
    OtherLease::all(store).iter().any(|other| !other.grace(&here, now).is_zero())
}

/// Fails if another machine writes the store, and waits out the silence of one that has died.
pub(crate) fn await_other_machines(store: &StoreFile) -> Result<(), StoreError> {
    let (here, now) = (Holder::here(store), SystemTime::now());
    let mut others = OtherLease::all(store).into_iter();
    let living = others.find(|other| !other.is_local(&here) && other.is_alive(&here, now));
    living.map_or(Ok(()), |other| Err(other.refusal(store, "stop that, or wait for it")))
}

/// Whether it has a writer. With `needs_index`, one whose memory this process cannot share is an error.
pub(super) fn has_writer(store: &StoreFile, needs_index: bool) -> Result<bool, StoreError> {
    let mut others = OtherLease::all(store);
    let (here, now) = (Holder::here(store), SystemTime::now());
    others.retain(|other| other.is_alive(&here, now));
    if let Some(other) = others.iter().find(|other| needs_index && !other.is_local(&here)) {
        // A writer that is leaving removes the index just before its lease.
        thread::sleep(HEARTBEAT);
        if other.path.exists() {
            return Err(other.refusal(store, "read it there, or wait for that process to end"));
        }
    }
    Ok(!others.is_empty())
}

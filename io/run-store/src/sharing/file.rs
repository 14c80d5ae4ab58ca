//! Where a store really is, and what its first bytes say.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pollster::block_on;

use super::{Sql, options, unusable};
use crate::StoreError;
use crate::folders::Folders;
use crate::schema::APPLICATION_ID;

const HEADER_BYTES: u64 = 100;
/// The byte of SQLite's header that is 2 in a file with a write-ahead log.
const READ_VERSION_AT: usize = 19;
const APPLICATION_ID_AT: usize = 68;

/// The files in use, each with the number of its users. Closing any descriptor of a file drops all
/// of the process's POSIX locks on it, SQLite's too, so each is opened once and closed last.
static IN_USE: Mutex<Vec<(FileId, File, usize)>> = Mutex::new(Vec::new());

fn in_use() -> MutexGuard<'static, Vec<(FileId, File, usize)>> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The same for all of a file's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) struct FileId {
    pub device: u64,
    pub inode: u64,
}

impl FileId {
    #[cfg(unix)]
    pub fn of(path: &Path) -> io::Result<Self> {
        use std::os::unix::fs::MetadataExt;

        fs::metadata(path).map(|file| Self { device: file.dev(), inode: file.ino() })
    }

    #[cfg(not(unix))]
    pub fn of(path: &Path) -> io::Result<Self> {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

        let inode = BuildHasherDefault::<DefaultHasher>::default().hash_one(path.canonicalize()?);
        Ok(Self { device: 0, inode })
    }
}

/// A store's file. It must outlive every connection to it.
pub(crate) struct StoreFile {
    /// As the user wrote it.
    pub named: PathBuf,
    /// The one path by which SQLite is given it, and beside which its other files lie.
    pub real: PathBuf,
    pub(super) id: FileId,
    /// It is a hard link that does not lead to the store's other files, a log perhaps among them.
    pub(super) is_stray_link: bool,
}

impl StoreFile {
    /// Finds a store, or an empty file that will be one. With `create` it makes the latter.
    pub fn find(named: &Path, create: bool) -> Result<Self, StoreError> {
        let mut file = Self::hold(named, create).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound if !create => StoreError::BadRequest(format!(
                "{}: there is no run store here; `swarm-sim run` makes one, and --db names another",
                named.display()
            )),
            _ => unusable(named, error),
        })?;
        let header = file.header()?;
        if !(is_ours(&header) || create && header.is_empty()) {
            return Err(unusable(named, "this file is not a swarm-sim store"));
        }
        if file.has_several_names() && !header.is_empty() {
            match file.home() {
                Some(home) => file.real = home,
                None => file.is_stray_link = !Folders::beside(&file.real).path().exists(),
            }
        }
        Ok(file)
    }

    fn hold(named: &Path, create: bool) -> io::Result<Self> {
        let mut in_use = in_use();
        if create && !named.exists() {
            named.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::options().append(true).create(true).open(named)?;
        }
        // Opening a pipe would wait for its other end.
        if !fs::metadata(named)?.is_file() {
            return Err(io::Error::other("this is not a file, so not a swarm-sim store"));
        }
        let (real, id) = (named.canonicalize()?, FileId::of(named)?);
        match in_use.iter_mut().find(|entry| entry.0 == id) {
            Some((_, _, users)) => *users += 1,
            None => in_use.push((id, File::open(&real)?, 1)),
        }
        Ok(Self { named: named.to_owned(), real, id, is_stray_link: false })
    }

    fn header(&self) -> Result<Vec<u8>, StoreError> {
        let (in_use, mut header) = (in_use(), Vec::new());
        let mut file = &in_use.iter().find(|entry| entry.0 == self.id).expect("it is held").1;
        let read = file.rewind().and_then(|()| file.take(HEADER_BYTES).read_to_end(&mut header));
        read.map(|_| header).map_err(|error| unusable(&self.named, error))
    }

    /// Whether its header calls for a write-ahead log.
    pub(super) fn uses_wal(&self) -> Result<bool, StoreError> {
        Ok(self.header()?.get(READ_VERSION_AT) == Some(&2))
    }

    /// One of SQLite's files beside it, such as `-wal`.
    pub(super) fn companion(&self, ending: &str) -> PathBuf {
        let mut path = self.real.clone().into_os_string();
        path.push(ending);
        path.into()
    }

    pub(super) fn has_moved(&self) -> bool {
        FileId::of(&self.real)
            .map_or_else(|it| it.kind() == io::ErrorKind::NotFound, |id| id != self.id)
    }

    fn has_several_names(&self) -> bool {
        #[cfg(unix)]
        return fs::metadata(&self.real)
            .is_ok_and(|it| std::os::unix::fs::MetadataExt::nlink(&it) > 1);
        #[cfg(not(unix))]
        false
    }

    /// The name under which it was last written, if that is still one of its names.
    fn home(&self) -> Option<PathBuf> {
        let mut sql = Sql::connect(&options(&self.real).read_only(true).immutable(true)).ok()?;
        let query = sqlx::query_scalar("SELECT path FROM home");
        let home: String = block_on(query.fetch_one(sql.get())).ok()?;
        Path::new(&home).canonicalize().ok().filter(|home| FileId::of(home).ok() == Some(self.id))
    }

    /// Whether it is on a file system that is known to belong to this machine alone.
    #[cfg(target_os = "linux")]
    pub(super) fn is_on_local_disk(&self) -> bool {
        // From statfs(2): ext2 to ext4, XFS, Btrfs, ZFS, F2FS, bcachefs, tmpfs and overlayfs.
        const LOCAL: [u32; 8] = [
            0xef53,
            0x5846_5342,
            0x9123_683e,
            0x2fc1_2fc1,
            0xf2f5_2010,
            0xca45_1a4e,
            0x0102_1994,
            0x794c_7630,
        ];
        rustix::fs::statfs(&self.real).is_ok_and(|system| LOCAL.contains(&(system.f_type as u32)))
    }

    /// Other systems do not run clusters, and the lease keeps a second machine out anyway.
    #[cfg(not(target_os = "linux"))]
    pub(super) fn is_on_local_disk(&self) -> bool {
        true
    }
}

impl Drop for StoreFile {
    fn drop(&mut self) {
        in_use().retain_mut(|(id, _, users)| {
            *users -= usize::from(*id == self.id);
            *users > 0
        });
    }
}

fn is_ours(header: &[u8]) -> bool {
    header.starts_with(b"SQLite format 3\0")
        && header.get(APPLICATION_ID_AT..APPLICATION_ID_AT + 4)
            == Some(&APPLICATION_ID.to_be_bytes())
}

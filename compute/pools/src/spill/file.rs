//! A nameless file of values, in which freed room is used again.

use std::fs::File;
use std::io;
#[cfg(unix)]
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::HashMap;
use jobs::{Floats, JobError};

#[derive(Debug)]
pub(super) struct SpillFile {
    folder: PathBuf,
    file: OnceLock<io::Result<File>>,
    room: Mutex<Room>,
}

#[derive(Debug, Default)]
struct Room {
    end: u64,
    /// Offsets by the number of elements that fit. A run has values of only a few sizes.
    free: HashMap<usize, Vec<u64>>,
}

/// One value's room, until it is dropped.
#[derive(Debug)]
pub(super) struct Extent {
    file: Arc<SpillFile>,
    offset: u64,
    pub elements: usize,
}

impl SpillFile {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), file: OnceLock::new(), room: Mutex::default() }
    }

    pub fn write(self: &Arc<Self>, floats: &[f32]) -> Result<Extent, JobError> {
        let mut room = self.room();
        let offset = room.free.get_mut(&floats.len()).and_then(Vec::pop).unwrap_or(room.end);
        room.end = room.end.max(offset + size_of_val(floats) as u64);
        drop(room);
        let extent = Extent { file: Arc::clone(self), offset, elements: floats.len() };
        self.access(|file| file.write_all_at(bytemuck::cast_slice(floats), offset))?;
        Ok(extent)
    }

    fn room(&self) -> MutexGuard<'_, Room> {
        self.room.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn access(&self, act: impl FnOnce(&File) -> io::Result<()>) -> Result<(), JobError> {
        let blame = |error: &io::Error| {
            JobError(format!(
                "{}: models beyond the memory budget cannot be kept here: {error}; free some disk, \
                 or raise --memory",
                self.folder.display()
            ))
        };
        let file = self.file.get_or_init(|| tempfile::tempfile_in(&self.folder));
        act(file.as_ref().map_err(blame)?).map_err(|error| blame(&error))
    }
}

impl Extent {
    pub fn read(&self) -> Result<Floats, JobError> {
        let mut floats = Floats::filled(self.elements, 0.0);
        let bytes = bytemuck::cast_slice_mut(&mut floats);
        self.file.access(|file| file.read_exact_at(bytes, self.offset))?;
        Ok(floats)
    }
}

impl Drop for Extent {
    fn drop(&mut self) {
        self.file.room().free.entry(self.elements).or_default().push(self.offset);
    }
}

/// Unix's two calls, from those of Windows, which may do only a part.
#[cfg(windows)]
trait FileExt: std::os::windows::fs::FileExt {
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        in_full(bytes.len(), |done| self.seek_write(&bytes[done..], offset + done as u64))
    }

    fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        in_full(bytes.len(), |done| self.seek_read(&mut bytes[done..], offset + done as u64))
    }
}

#[cfg(windows)]
impl FileExt for File {}

#[cfg(windows)]
fn in_full(bytes: usize, mut go_on: impl FnMut(usize) -> io::Result<usize>) -> io::Result<()> {
    let mut done = 0;
    while done < bytes {
        match go_on(done)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            more => done += more,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_room_is_used_again_and_spares_its_neighbours() {
        let file = Arc::new(SpillFile::new(&std::env::temp_dir()));
        let (first, second) = (file.write(&[1.0; 3]).unwrap(), file.write(&[2.0; 5]).unwrap());
        drop(first);
        let third = file.write(&[3.0; 3]).unwrap();
        assert_eq!(file.room().end, 32);
        assert_eq!(
            (&*second.read().unwrap(), &*third.read().unwrap()),
            (&[2.0; 5][..], &[3.0; 3][..])
        );
    }
}

//! A file's bytes, decompressed.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::bufread::MultiGzDecoder;

use crate::limits::{EXPANSION_FREE_BYTES, EXPANSION_MAX, FILE_BYTES_MAX};
use crate::{InputError, lookahead, zip_member};

pub(crate) type Stream = Box<dyn Read + Send>;

pub(crate) const BUFFER_BYTES: usize = 1 << 16;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// Streams a plain file, a gzip file, or the one file in a zip archive.
///
/// Checksums come last in an archive, so read to the end before trusting the content. Pass the
/// errors of [`Read`] through [`InputError::from_io`].
pub struct ByteReader {
    path: PathBuf,
    stream: Stream,
    bytes_taken: Arc<AtomicU64>,
    pub(crate) bytes_given: u64,
}

/// A file that counts the bytes taken from it, for a reader several layers above.
pub(crate) struct CountingReader<R> {
    pub source: R,
    pub bytes_taken: Arc<AtomicU64>,
}

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.bytes_taken.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

impl<R: Seek> Seek for CountingReader<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.source.seek(to)
    }
}

impl ByteReader {
    /// Opens a file. A zip archive must hold one file, beside the entries that macOS and Windows add.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        Self::open_checked(path, None)
    }

    /// Opens one of the [`zip_members`](crate::zip_members) of an archive.
    pub fn open_member(path: &Path, member: &str) -> Result<Self, InputError> {
        Self::open_checked(path, Some(member))
    }

    fn open_checked(path: &Path, member: Option<&str>) -> Result<Self, InputError> {
        let (reader, is_packed) = Self::open_once(path, member)?;
        // A pipe cannot be read twice.
        if !is_packed || !path.is_file() {
            return Ok(reader);
        }
        lookahead::refuse_bomb(reader)?;
        Ok(Self::open_once(path, member)?.0)
    }

    /// Also says whether the file is an archive.
    fn open_once(path: &Path, member: Option<&str>) -> Result<(Self, bool), InputError> {
        let (mut file, bytes_taken) = (open_file(path)?, Arc::default());
        let head = read_head(&mut file, 16).map_err(|error| InputError::from_io(path, error))?;
        let is_zip =
            member.is_some() || head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06");
        let is_packed = is_zip || head.starts_with(GZIP_MAGIC);
        let stream = if is_zip {
            zip_member::open(path, file, member, Arc::clone(&bytes_taken))?
        } else {
            let source = Cursor::new(head).chain(file);
            Box::new(CountingReader { source, bytes_taken: Arc::clone(&bytes_taken) })
        };
        Ok((Self::unpack(path, stream, bytes_taken)?, is_packed))
    }

    pub(crate) fn unpack(
        path: &Path,
        mut stream: Stream,
        bytes_taken: Arc<AtomicU64>,
    ) -> Result<Self, InputError> {
        // Two layers, because some servers and browsers gzip a download that already is.
        let mut layers = 0;
        loop {
            let head =
                read_head(&mut stream, 16).map_err(|error| InputError::from_io(path, error))?;
            if let Some(kind) = foreign_compression(&head) {
                let problem = format!("the file is compressed with {kind}");
                return Err(InputError::new(path, problem, "unpack it, or use gzip or zip"));
            }
            let is_gzip = head.starts_with(GZIP_MAGIC);
            stream = Box::new(Cursor::new(head).chain(stream));
            if !is_gzip || layers == 2 {
                break;
            }
            stream = Box::new(MultiGzDecoder::new(BufReader::with_capacity(BUFFER_BYTES, stream)));
            layers += 1;
        }
        Ok(Self { path: path.to_owned(), stream, bytes_taken, bytes_given: 0 })
    }

    /// How much of the file on disk has been read.
    pub(crate) fn bytes_taken(&self) -> u64 {
        self.bytes_taken.load(Ordering::Relaxed)
    }

    fn bytes_max(&self) -> u64 {
        self.bytes_taken().saturating_mul(EXPANSION_MAX).clamp(EXPANSION_FREE_BYTES, FILE_BYTES_MAX)
    }
}

impl Read for ByteReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.bytes_given += count as u64;
        if self.bytes_given > self.bytes_max() {
            let (taken, most) = (self.bytes_taken().div_ceil(1 << 10), self.bytes_max() >> 20);
            let problem = format!("{taken} KiB of the file unpack to more than {most} MiB");
            let remedy = "if it really is that large, unpack it first or split it";
            return Err(io::Error::other(InputError::new(&self.path, problem, remedy)));
        }
        Ok(count)
    }
}

pub(crate) fn too_large(path: &Path, bytes_max: u64) -> InputError {
    let problem = format!("the file holds more than the limit of {bytes_max} bytes");
    InputError::new(path, problem, "check that it is the right file")
}

pub(crate) fn open_file(path: &Path) -> Result<File, InputError> {
    let failed = |error| InputError::from_io(path, error);
    let file = File::open(path).map_err(failed)?;
    let metadata = file.metadata().map_err(failed)?;
    if metadata.is_dir() {
        return Err(failed(io::ErrorKind::IsADirectory.into()));
    }
    if metadata.len() > FILE_BYTES_MAX {
        return Err(too_large(path, FILE_BYTES_MAX));
    }
    Ok(file)
}

pub(crate) fn read_head(stream: &mut impl Read, bytes: u64) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    stream.take(bytes).read_to_end(&mut head)?;
    Ok(head)
}

fn foreign_compression(head: &[u8]) -> Option<&'static str> {
    match head {
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Some("bzip2"),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Some("xz"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Some("Zstandard"),
        [b'7', b'z', 0xbc, 0xaf, ..] => Some("7-Zip"),
        [b'R', b'a', b'r', b'!', 0x1a, ..] => Some("RAR"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endless(archive_bytes: u64) -> ByteReader {
        ByteReader::unpack(
            Path::new("t.gz"),
            Box::new(io::repeat(0)),
            Arc::new(archive_bytes.into()),
        )
        .unwrap()
    }

    #[test]
    fn what_may_come_out_follows_what_has_gone_in() {
        let mebibytes_max = [1 << 10, 1 << 20, 1 << 30].map(|size| endless(size).bytes_max() >> 20);
        assert_eq!(mebibytes_max, [256, 400, 64 << 10]);
    }

    #[test]
    fn a_decompression_bomb_is_refused_at_the_limit() {
        let mut bomb = ByteReader { bytes_given: (256 << 20) - 100, ..endless(1 << 10) };
        let error = io::copy(&mut bomb, &mut io::sink()).unwrap_err();
        let problem = InputError::from_io(&bomb.path, error).problem;
        assert_eq!(problem, "1 KiB of the file unpack to more than 256 MiB");
    }
}

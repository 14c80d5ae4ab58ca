//! One file out of a zip archive.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use crate::bytes::{BUFFER_BYTES, CountingReader, Stream, open_file, too_large};
use crate::limits::FILE_BYTES_MAX;
use crate::{InputError, excerpt};

/// The names of the files in a zip archive, without folders and the entries that macOS and Windows add.
pub fn zip_members(path: &Path) -> Result<Vec<String>, InputError> {
    let (_, members) = list(path, open_file(path)?)?;
    Ok(members.into_iter().map(|member| member.name).collect())
}

struct Member {
    index: usize,
    name: String,
}

type Archive = ZipArchive<BufReader<File>>;

fn list(path: &Path, file: File) -> Result<(Archive, Vec<Member>), InputError> {
    let archive = ZipArchive::new(BufReader::with_capacity(BUFFER_BYTES, file))
        .map_err(|error| damaged(path, &error))?;
    let members = archive
        .file_names_raw()
        .enumerate()
        .map(|(index, name)| Member { index, name: String::from_utf8_lossy(name).into_owned() })
        .filter(|member| !is_clutter(&member.name))
        .collect();
    Ok((archive, members))
}

fn is_clutter(name: &str) -> bool {
    let last = name.rsplit(['/', '\\']).next().unwrap_or(name);
    name.starts_with("__MACOSX/")
        || last.starts_with("._")
        || matches!(last, "" | ".DS_Store" | "Thumbs.db" | "desktop.ini")
}

fn damaged(path: &Path, error: &ZipError) -> InputError {
    let problem = format!("the zip archive is cut short or damaged ({error})");
    InputError::new(path, problem, "download or copy it again")
}

fn only_member<'a>(path: &Path, members: &'a [Member]) -> Result<&'a Member, InputError> {
    let is_workbook = |member: &Member| matches!(&*member.name, "xl/workbook.xml" | "content.xml");
    match members {
        [only] => Ok(only),
        [] => Err(InputError::new(path, "the zip archive holds no file", "check the download")),
        _ if members.iter().any(is_workbook) => {
            Err(InputError::new(path, "this is a spreadsheet workbook", "save the sheet as CSV"))
        }
        _ => {
            let names: Vec<_> = members.iter().take(4).map(|m| excerpt(&m.name)).collect();
            let more = if members.len() > names.len() { ", …" } else { "" };
            let count = members.len();
            let problem =
                format!("the zip archive holds {count} files ({}{more})", names.join(", "));
            Err(InputError::new(path, problem, "unpack it and name the one that you want"))
        }
    }
}

/// Streams the member called `name`, or else the only one.
pub(crate) fn open(
    path: &Path,
    file: File,
    name: Option<&str>,
    bytes_taken: Arc<AtomicU64>,
) -> Result<Stream, InputError> {
    let (mut archive, members) = list(path, file)?;
    let member = match name {
        None => only_member(path, &members)?,
        Some(name) => members.iter().find(|member| member.name == name).ok_or_else(|| {
            let problem = format!("the zip archive holds no {}", excerpt(name));
            InputError::new(path, problem, "check the name")
        })?,
    };
    let unpack_it = |problem| InputError::new(path, problem, "unpack it and name the result");
    let entry = archive.by_index_raw(member.index).map_err(|error| damaged(path, &error))?;
    if entry.encrypted() {
        return Err(unpack_it("the zip archive has a password"));
    }
    if entry.size() > FILE_BYTES_MAX {
        return Err(too_large(path, FILE_BYTES_MAX));
    }
    let start = entry.data_start().ok_or_else(|| unpack_it("the zip entry has no data"))?;
    let (method, packed_bytes, crc) = (entry.compression(), entry.compressed_size(), entry.crc32());
    drop(entry);

    // The library's reader borrows its archive, so it could not be returned from here.
    let mut file = archive.into_inner();
    file.seek(SeekFrom::Start(start)).map_err(|error| InputError::from_io(path, error))?;
    let packed = CountingReader { source: file.take(packed_bytes), bytes_taken };
    let content: Stream = match method {
        CompressionMethod::Stored => Box::new(packed),
        CompressionMethod::Deflated => {
            Box::new(DeflateDecoder::new(BufReader::with_capacity(BUFFER_BYTES, packed)))
        }
        _ => return Err(unpack_it("the zip archive uses a method other than deflate")),
    };
    Ok(Box::new(CrcChecked { content: CrcReader::new(content), crc }))
}

struct CrcChecked {
    content: CrcReader<Stream>,
    crc: u32,
}

impl Read for CrcChecked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buffer)?;
        if count == 0 && !buffer.is_empty() && self.content.crc().sum() != self.crc {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "wrong zip checksum"));
        }
        Ok(count)
    }
}

//! One file out of a zip archive.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use self_cell::{MutBorrow, self_cell};
use zip::ZipArchive;
use zip::read::ZipFile;
use zip::result::ZipError;

use crate::bytes::{BUFFER_BYTES, CountingReader, Stream, open_file};
use crate::{InputError, excerpt};

/// The names of the files in a zip archive, without folders and the entries that macOS and Windows add.
pub fn zip_members(path: &Path) -> Result<Vec<String>, InputError> {
    let (_, members) = list(path, open_file(path)?, Arc::default())?;
    Ok(members.into_iter().map(|member| member.name).collect())
}

pub(crate) struct Member {
    pub index: usize,
    pub name: String,
}

type Source = BufReader<CountingReader<File>>;
type Archive = ZipArchive<Source>;
type Entry<'a> = ZipFile<'a, Source>;

pub(crate) fn list(
    path: &Path,
    source: File,
    bytes_taken: Arc<AtomicU64>,
) -> Result<(Archive, Vec<Member>), InputError> {
    let archive = ZipArchive::new(BufReader::with_capacity(
        BUFFER_BYTES,
        CountingReader { source, bytes_taken },
    ))
    .map_err(|error| unreadable(path, &error))?;
    let members = archive
        .file_names_raw()
        .enumerate()
        .map(|(index, name)| Member { index, name: String::from_utf8_lossy(name).into_owned() })
        .filter(|member| !is_clutter(&member.name))
        .collect();
    Ok((archive, members))
}

pub(crate) fn is_clutter(name: &str) -> bool {
    let last = name.rsplit(['/', '\\']).next().unwrap_or(name);
    name.starts_with("__MACOSX/")
        || last.starts_with("._")
        || matches!(last, "" | ".DS_Store" | "Thumbs.db" | "desktop.ini")
}

pub(crate) fn unreadable(path: &Path, error: &ZipError) -> InputError {
    let (state, remedy) = match error {
        ZipError::Io(_) | ZipError::InvalidArchive(_) => {
            ("is cut short or damaged", "download or copy it again")
        }
        _ => ("has a password, or another method than deflate", "unpack it and name the result"),
    };
    InputError::new(path, format!("the zip archive {state} ({error})"), remedy)
}

pub(crate) fn is_workbook(member: &Member) -> bool {
    matches!(&*member.name, "xl/workbook.xml" | "content.xml")
}

fn only_member<'a>(path: &Path, members: &'a [Member]) -> Result<&'a Member, InputError> {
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
    let (archive, members) = list(path, file, bytes_taken)?;
    let member = match name {
        None => only_member(path, &members)?,
        Some(name) => members.iter().find(|member| member.name == name).ok_or_else(|| {
            let problem = format!("the zip archive holds no {}", excerpt(name));
            InputError::new(path, problem, "check the name")
        })?,
    };
    let opened =
        OpenMember::try_new(MutBorrow::new(archive), |it| it.borrow_mut().by_index(member.index));
    Ok(Box::new(opened.map_err(|error| unreadable(path, &error))?))
}

self_cell! {
    /// The library's reader borrows its archive.
    struct OpenMember {
        owner: MutBorrow<Archive>,
        #[not_covariant]
        dependent: Entry,
    }
}

impl Read for OpenMember {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.with_dependent_mut(|_, entry| entry.read(buffer))
    }
}

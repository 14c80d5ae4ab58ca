//! A folder, or an archive of several files, that is one input.

use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::bytes::{BUFFER_BYTES, open_file, read_head, too_large};
use crate::limits::{EXPANSION_FREE_BYTES, EXPANSION_MAX, MEMBER_BYTES_MAX, MEMBERS_MAX};
use crate::lines::is_tar;
use crate::zip_member::{is_clutter, is_workbook, list, unreadable};
use crate::{ByteReader, InputError, Lines};

/// A folder, a tar archive, or a zip archive of several files.
pub struct Collection {
    path: PathBuf,
    kind: Kind,
}

enum Kind {
    Folder,
    Tar,
    Zip,
}

/// One file of a [`Collection`], not yet read.
pub struct Member<'a> {
    /// Its path within the collection, with `/` between the parts.
    pub name: String,
    /// The collection's path, and then its own.
    pub path: PathBuf,
    /// `None` for a file on disk.
    packed: Option<&'a mut dyn Read>,
}

impl Collection {
    /// `None` for a single file, packed or not.
    pub fn open(path: &Path) -> Result<Option<Self>, InputError> {
        let has_several =
            |(_, members): (_, Vec<_>)| members.len() > 1 && !members.iter().any(is_workbook);
        let kind = if path.is_dir() {
            Kind::Folder
        } else if !path.is_file() {
            // A pipe cannot be read twice.
            return Ok(None);
        } else if read_head(&mut open_file(path)?, 2).is_ok_and(|head| head == b"PK")
            && list(path, open_file(path)?, Arc::default()).is_ok_and(has_several)
        {
            Kind::Zip
        } else if read_head(&mut ByteReader::open(path)?, 512).is_ok_and(|head| is_tar(&head)) {
            Kind::Tar
        } else {
            return Ok(None);
        };
        Ok(Some(Self { path: path.to_owned(), kind }))
    }

    /// Visits each file but the hidden ones: those of a folder by name, and those of an archive as it has them.
    pub fn for_each<E: From<InputError>>(
        &self,
        mut visit: impl FnMut(Member) -> Result<(), E>,
    ) -> Result<(), E> {
        let (path, mut count) = (&*self.path, 0);
        let failed = |error| InputError::from_io(path, error);
        let mut offer = |name: &str, packed: Option<&mut dyn Read>| {
            count += 1;
            if count > MEMBERS_MAX {
                let problem = format!("it holds more than {MEMBERS_MAX} files");
                return Err(InputError::new(path, problem, "use a part of them").into());
            }
            let parts =
                Vec::from_iter(name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")));
            if is_clutter(name) || parts.iter().any(|part| part.starts_with('.')) {
                return Ok(());
            }
            let name = parts.join("/");
            visit(Member { path: path.join(&name), name, packed: packed.map(|it| it as _) })
        };
        match self.kind {
            Kind::Folder => {
                let is_shown = |it: &walkdir::DirEntry| {
                    it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".")
                };
                let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
                for entry in walk.into_iter().filter_entry(is_shown) {
                    let entry = entry.map_err(|error| {
                        let place = error.path().unwrap_or(path).to_owned();
                        InputError::from_io(&place, error.into())
                    })?;
                    if entry.file_type().is_file() {
                        let inner = entry.path().strip_prefix(path).unwrap_or(entry.path());
                        offer(&inner.to_string_lossy(), None)?;
                    }
                }
            }
            Kind::Tar => {
                let bytes = BufReader::with_capacity(BUFFER_BYTES, ByteReader::open(path)?);
                let mut archive = tar::Archive::new(bytes);
                for entry in archive.entries().map_err(failed)? {
                    let mut entry = entry.map_err(failed)?;
                    if entry.header().entry_type().is_file() {
                        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                        offer(&name, Some(&mut entry))?;
                    }
                }
                // The checksum comes last.
                io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(failed)?;
            }
            Kind::Zip => {
                let size = path.metadata().map_err(failed)?.len();
                let bytes_max = size.saturating_mul(EXPANSION_MAX).max(EXPANSION_FREE_BYTES);
                let (mut archive, members) = list(path, open_file(path)?, Arc::default())?;
                let mut left = bytes_max;
                for member in members {
                    let entry = archive.by_index(member.index);
                    let mut entry = entry.map_err(|error| unreadable(path, &error))?.take(left);
                    let outcome = offer(&member.name, Some(&mut entry));
                    left = entry.limit();
                    if left == 0 {
                        return Err(too_large(path, bytes_max).into());
                    }
                    outcome?;
                }
            }
        }
        Ok(())
    }
}

impl Member<'_> {
    /// Its text.
    pub fn lines(self) -> Result<Lines, InputError> {
        let Self { path, packed, .. } = self;
        let Some(packed) = packed else { return Lines::open(&path) };
        // Read whole, since an archive only lends its entries.
        let bytes = read_head(&mut &mut *packed, MEMBER_BYTES_MAX + 1);
        let bytes = bytes.map_err(|error| InputError::from_io(&path, error))?;
        let size = bytes.len() as u64;
        if size > MEMBER_BYTES_MAX {
            let problem = format!("it is larger than {} MiB", MEMBER_BYTES_MAX >> 20);
            return Err(InputError::new(&path, problem, "unpack the archive, and name the folder"));
        }
        let bytes = ByteReader::unpack(&path, Box::new(Cursor::new(bytes)), Arc::new(size.into()))?;
        Lines::of_bytes(&path, bytes)
    }
}

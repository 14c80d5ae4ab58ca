//! Writes the files that were asked for, and harms no other.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use run_store::{Run, Store};

use crate::{Error, Experiment};

/// SQLite keeps a part of a store in files with these endings, and deletes them as it sees fit.
const COMPANION_ENDINGS: [&str; 3] = ["-journal", "-wal", "-shm"];
/// As many as Linux follows.
const LINKS_MAX: usize = 40;

/// Refuses, before any long work, to write where nothing can be written or something would be lost.
pub fn check<'a>(
    destinations: impl IntoIterator<Item = &'a PathBuf>,
    sources: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Error> {
    let mut taken: Vec<_> = sources.into_iter().flat_map(|path| place_of(path).ok()).collect();
    for path in destinations {
        let refuse = |problem: &str| refusal(path, problem);
        if path.as_os_str() == "-" {
            return Err(refuse("standard output is for the report"));
        }
        let ends_as_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        if path.file_name().is_none() || path.is_dir() || ends_as_folder {
            return Err(refuse("this is a folder"));
        }
        let place = place_of(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => refuse("its folder does not exist"),
            _ => refuse(&format!("it cannot be reached ({error})")),
        })?;
        if taken.iter().any(|other| is_same(other, &place)) {
            return Err(refuse("this is the store, an input, or another file to write"));
        }
        if is_database(&place) {
            return Err(refuse("this is a store, or another SQLite database"));
        }
        check_outside_stores(path, &place)?;
        try_writing(&place).map_err(|error| refuse(&format!("it cannot be written ({error})")))?;
        taken.push(place);
    }
    Ok(())
}

/// As [`check`], with the store and the inputs of these runs as the sources.
pub fn check_against_runs<'a>(
    destinations: impl IntoIterator<Item = &'a PathBuf>,
    store: &mut Store,
    runs: impl IntoIterator<Item = &'a Run>,
) -> Result<(), Error> {
    let destinations = Vec::from_iter(destinations);
    let mut sources = BTreeSet::from([store.path().to_owned()]);
    for run in runs.into_iter().filter(|_| !destinations.is_empty()) {
        sources.extend(
            store.provenance(run)?.inputs.into_iter().map(|input| PathBuf::from(input.path)),
        );
    }
    check(destinations.iter().copied(), sources.iter().map(PathBuf::as_path))
}

/// Refuses a store that would take the place of one of its run's inputs, or of a part of another store.
pub fn check_store(store: &Path, experiment: &Experiment) -> Result<(), Error> {
    check_folder(store)?;
    let Ok(place) = place_of(store) else { return Ok(()) };
    for input in experiment.input_paths() {
        if is_same(input, &place) || owner_of(input).is_some_and(|owner| owner == place) {
            let problem = format!("a store here would replace {}, an input", input.display());
            return Err(refusal(store, &problem));
        }
    }
    Ok(())
}

/// Refuses a new folder or store within a store. The folders above it need not exist yet.
pub fn check_folder(path: &Path) -> Result<(), Error> {
    let place = path.ancestors().find_map(|above| place_of(above).ok());
    place.map_or(Ok(()), |place| check_outside_stores(path, &place))
}

fn check_outside_stores(path: &Path, place: &Path) -> Result<(), Error> {
    // The folder itself may be a link to one of any name, on a larger disk.
    let above = std::path::absolute(path).unwrap_or_default();
    let is_climbed_out_of = above.components().any(|part| part == std::path::Component::ParentDir);
    let mut folders = place.ancestors().chain(above.ancestors().filter(|_| !is_climbed_out_of));
    if folders.any(|folder| folder.extension().is_some_and(|ending| ending == "checkpoints")) {
        return Err(refusal(path, "this place is for a store's checkpoints"));
    }
    let keeps_inputs = |folder: &Path| {
        folder.extension().is_some_and(|ending| ending == "inputs")
            && is_database(&folder.with_extension(""))
    };
    if place.ancestors().any(keeps_inputs) {
        return Err(refusal(path, "this place is for a store's inputs"));
    }
    if owner_of(place).is_some_and(|owner| is_database(&owner)) {
        return Err(refusal(path, "this is a part of the store beside it"));
    }
    Ok(())
}

fn refusal(path: &Path, problem: &str) -> Error {
    let path = input_files::one_line(&path.to_string_lossy());
    Error::bad_input(format!("{path}: {problem}; name another file"))
}

/// The one name of a file that need not exist yet, behind any links.
fn place_of(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..LINKS_MAX {
        // /dev/stdout may lead to a pipe, which has no name.
        if path.exists() {
            return Ok(fs::canonicalize(&path).unwrap_or(path));
        }
        let folder = fs::canonicalize(path.with_file_name("."))?;
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(folder.join(path.file_name().ok_or(io::ErrorKind::NotFound)?)),
        }
    }
    Err(io::Error::other("its links form a loop"))
}

/// The database whose companion a file of this name would be.
fn owner_of(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let owner = COMPANION_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending))?;
    Some(path.with_file_name(owner))
}

fn is_database(path: &Path) -> bool {
    let mut head = [0; 16];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
        && head == *b"SQLite format 3\0"
}

/// Neither file is opened: closing a store would drop the locks that SQLite holds on it.
fn is_same(one: &Path, other: &Path) -> bool {
    #[cfg(unix)]
    if let (Ok(one), Ok(other)) = (one.metadata(), other.metadata()) {
        use std::os::unix::fs::MetadataExt;
        return (one.dev(), one.ino()) == (other.dev(), other.ino());
    }
    one == other
}

fn is_standard_output(place: &Path) -> bool {
    is_same(place, Path::new("/dev/stdout"))
}

/// A pipe or a device is written through, not replaced.
fn is_stream(place: &Path) -> bool {
    place.exists() && !place.is_file()
}

fn try_writing(place: &Path) -> io::Result<()> {
    if is_stream(place) || is_standard_output(place) {
        return Ok(());
    }
    match File::options().write(true).open(place) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => partial_beside(place).map(drop),
    }
}

/// It is removed when it is dropped.
fn partial_beside(place: &Path) -> io::Result<tempfile::NamedTempFile> {
    // Made as any other file is, since a temporary one would be its owner's alone.
    let mut builder = tempfile::Builder::new();
    builder.suffix(".partial").make_in(place.with_file_name("."), |path| File::create_new(path))
}

/// Leaves an earlier file as it was unless the whole new one could be written.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    save_with(path, |file| file.write_all(bytes))
}

/// As [`save`], for what is written piece by piece.
pub fn save_with(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let saved = place_of(path).and_then(|place| {
        if is_standard_output(&place) {
            let mut output = io::stdout().lock();
            return write(&mut output).and_then(|()| output.flush());
        }
        if is_stream(&place) {
            return write(&mut File::options().write(true).open(place)?);
        }
        let mut partial = partial_beside(&place)?;
        if let Ok(earlier) = place.metadata() {
            // Some file systems have no permissions to keep.
            let _ = partial.as_file().set_permissions(earlier.permissions());
        }
        write(partial.as_file_mut())?;
        partial.as_file().sync_all()?;
        Ok(partial.persist(place).map(drop)?)
    });
    match saved {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("cannot write {}: {error}", path.display())))
        }
        _ => Ok(()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_earlier_file_also_behind_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        std::os::unix::fs::symlink("file", &link).unwrap();
        save(&link, b"earlier").unwrap();
        let fail = |file: &mut dyn Write| {
            file.write_all(b"half").and(Err(io::ErrorKind::StorageFull.into()))
        };
        assert_eq!(save_with(&link, fail).unwrap_err().exit_status(), 1);
        assert_eq!(fs::read(file).unwrap(), b"earlier");
        assert!(link.is_symlink());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}

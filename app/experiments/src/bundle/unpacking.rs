//! Unpacks a bundle, which anybody may have made.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::{FOLDERS, FORMAT, MANIFEST, Manifest};
use crate::experiment::hash_file;
use crate::{Error, destination};

const FILES_MAX: usize = 1_000_000;
const BYTES_MAX: u64 = 64 << 30;
const MANIFEST_BYTES_MAX: u64 = 256 << 20;
/// It holds the hash of the bundle that the folder is of, once that is all there.
const MARK: &str = ".bundle";

/// Where a file of this name in a bundle goes, if a bundle can have one.
pub(super) fn place_of(name: &str, folder: &Path) -> Option<PathBuf> {
    let parts = Vec::from_iter(name.split('/'));
    let is_plain = |part: &&str| {
        let names_a_drive = cfg!(windows) && part.contains(':');
        !(["", ".", ".."].contains(part) || part.contains(['\\', '\0']) || names_a_drive)
    };
    let is_known = match parts[..] {
        [name] => [MANIFEST, "README.md"].contains(&name),
        _ => FOLDERS.contains(&parts[0]),
    };
    (is_known && parts.iter().all(is_plain)).then(|| folder.join(name))
}

/// `folder` must be new, empty, or this bundle's from an earlier call. Nothing is written unless every name is
/// sound.
pub(super) fn unpack(bundle: &Path, folder: &Path) -> Result<Manifest, Error> {
    let refuse = |problem: &dyn std::fmt::Display| {
        Error::bad_input(format!("{}: {problem}", bundle.display()))
    };
    let file = File::open(bundle).map_err(|error| refuse(&error))?;
    let size = file.metadata().map_err(|error| refuse(&error))?.len();
    let no_bundle = |error: &dyn std::fmt::Display| {
        refuse(&format!(
            "this is no whole bundle ({error}); name a file that `swarm-sim bundle` made"
        ))
    };
    let mut zip = ZipArchive::new(file).map_err(|error| no_bundle(&error))?;
    let (mut places, mut packed, mut unpacked) = (Vec::new(), 0_u64, 0_u64);
    for number in 0..zip.len().min(FILES_MAX) {
        let entry = zip.by_index_raw(number).map_err(|error| no_bundle(&error))?;
        let name = String::from_utf8_lossy(entry.name_raw());
        (packed, unpacked) =
            (packed.saturating_add(entry.compressed_size()), unpacked.saturating_add(entry.size()));
        match place_of(&name, folder).filter(|_| !entry.is_symlink()) {
            _ if entry.is_dir() => {}
            Some(place) => places.push((number, place)),
            None => {
                return Err(refuse(&format!(
                    "no bundle has a file or a link such as {name:?}; nothing was unpacked"
                )));
            }
        }
    }
    // Entries that overlap would unpack to any size.
    if zip.len() > FILES_MAX || unpacked > BYTES_MAX || packed > size {
        return Err(refuse(&format!(
            "it would unpack to more than the limits of {FILES_MAX} files and 64 GiB, or than it holds"
        )));
    }
    let entry = zip.by_name(MANIFEST).map_err(|_| no_bundle(&format!("it has no {MANIFEST}")))?;
    let manifest: serde_json::Value =
        serde_json::from_reader(io::BufReader::new(entry.take(MANIFEST_BYTES_MAX)))
            .map_err(|error| no_bundle(&error))?;
    if manifest["format"].as_u64() > Some(FORMAT.into()) {
        return Err(refuse(&format!(
            "swarm-sim {} packed it in a newer format; upgrade",
            manifest["version"]
        )));
    }
    let manifest = serde_json::from_value(manifest).map_err(|error| no_bundle(&error))?;

    let hash = hash_file(bundle)?.sha256;
    if fs::read_to_string(folder.join(MARK)).is_ok_and(|marked| marked == hash) {
        return Ok(manifest);
    }
    destination::check_folder(folder)?;
    if folder.exists() && !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Error::bad_input(format!(
            "{} is no empty folder; name a new one with --into",
            folder.display()
        )));
    }
    for (number, place) in places {
        let mut copy = || -> io::Result<()> {
            let entry = zip.by_index(number)?;
            fs::create_dir_all(place.parent().unwrap_or(folder))?;
            // One more than is declared, so that the checksum is reached.
            let most = entry.size() + 1;
            match io::copy(&mut entry.take(most), &mut File::create_new(&place)?)? < most {
                true => Ok(()),
                false => Err(io::Error::other("it is longer than the bundle says")),
            }
        };
        copy().map_err(|error| {
            refuse(&format!(
                "cannot unpack {}: {error}; remove that folder, and get the bundle anew",
                place.display()
            ))
        })?;
    }
    destination::save(&folder.join(MARK), hash.as_bytes())?;
    Ok(manifest)
}

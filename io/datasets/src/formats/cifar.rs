//! CIFAR's binary version: records of label bytes and 3×32×32 pixels, in a tar archive or unpacked.

use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use input_files::{ByteReader, InputError};
use models::data::{Features, Goal, Samples};

use super::array::fill;
use super::folder::{self, key_of};
use crate::download::catalogue::{self, Published};
use crate::log::Log;
use crate::split::Unsplit;
use crate::{Cache, DataError, PublishedData};

const IMAGE_BYTES: usize = 3 * 32 * 32;
const NAMES_BYTES_MAX: u64 = 1 << 16;

/// One of the two CIFAR sets.
pub(crate) struct Cifar {
    published: Published,
    /// The folder that the archive unpacks to.
    folder: &'static str,
    /// The training files in order, and last the test file.
    batches: &'static [&'static str],
    names_file: &'static str,
    /// The last of these is the label; CIFAR-100 puts a coarser one before it.
    label_bytes: usize,
    classes: usize,
}

pub(crate) const TEN: Cifar = Cifar {
    published: catalogue::CIFAR_10,
    folder: "cifar-10-batches-bin",
    batches: &[
        "data_batch_1.bin",
        "data_batch_2.bin",
        "data_batch_3.bin",
        "data_batch_4.bin",
        "data_batch_5.bin",
        "test_batch.bin",
    ],
    names_file: "batches.meta.txt",
    label_bytes: 1,
    classes: 10,
};

pub(crate) const HUNDRED: Cifar = Cifar {
    published: catalogue::CIFAR_100,
    folder: "cifar-100-binary",
    batches: &["train.bin", "test.bin"],
    names_file: "fine_label_names.txt",
    label_bytes: 2,
    classes: 100,
};

#[derive(Clone, Default)]
struct Batch {
    pixels: Vec<u8>,
    labels: Vec<u32>,
}

/// What has been found so far; an archive's members come in any order.
struct Unpacked {
    batches: Vec<Batch>,
    names: String,
}

impl Cifar {
    pub fn read(
        &self,
        data: &PublishedData,
        cache: &Cache,
        log: &mut Log,
    ) -> Result<Unsplit, DataError> {
        let path = folder::locate(&self.published, data, cache)?;
        let own_folder = key_of(Path::new(self.folder));
        let files = folder::list(&path, &|name| name == own_folder);
        let find = |name: &str| files.iter().find(|file| key_of(file) == key_of(Path::new(name)));

        let mut found =
            Unpacked { batches: vec![Batch::default(); self.batches.len()], names: String::new() };
        let unpacked: Option<Vec<&PathBuf>> = self.batches.iter().map(|name| find(name)).collect();
        if let Some(batches) = unpacked {
            for file in batches.into_iter().chain(find(self.names_file)) {
                let taken = self.take(file, BufReader::new(ByteReader::open(file)?), &mut found);
                taken.map_err(|error| InputError::from_io(file, error))?;
                log.files.push(file.clone());
            }
        } else if let Some(archive) =
            find(self.published.files[0].0).or(path.is_file().then_some(&path))
        {
            let taken = self.take_archive(ByteReader::open(archive)?, &mut found);
            taken.map_err(|error| damaged_archive(archive, error))?;
            log.files.push(archive.clone());
        }
        if let Some(place) = found.batches.iter().position(|batch| batch.labels.is_empty()) {
            let file = format!(
                "{}, of the binary version (the Python one is pickles, which are never opened)",
                self.batches[place]
            );
            return Err(folder::lacks(&path, &file, &self.published).into());
        }

        let mut names: Vec<String> = found.names.split_whitespace().map(str::to_owned).collect();
        if names.len() != self.classes {
            names = super::numbered_labels(self.classes);
        }
        let test = found.batches.split_off(self.batches.len() - 1);
        Ok(Unsplit {
            shape: vec![3, 32, 32],
            goal: Goal::Classes(names),
            train: join(found.batches),
            validation: None,
            test: Some(join(test)),
        })
    }

    fn take_archive(&self, reader: ByteReader, found: &mut Unpacked) -> io::Result<()> {
        let mut archive = tar::Archive::new(BufReader::with_capacity(1 << 20, reader));
        for entry in archive.entries()? {
            let entry = entry?;
            let name = entry.path()?.into_owned();
            // macOS adds a `._` companion to each file, whose key is the same.
            if !name.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".") {
                self.take(&name, entry, found)?;
            }
        }
        // The checksum comes last.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
    }

    /// Reads a file if it is one of ours.
    fn take(&self, file: &Path, mut reader: impl Read, found: &mut Unpacked) -> io::Result<()> {
        let is_called = |name: &&str| key_of(Path::new(name)) == key_of(file);
        if is_called(&self.names_file) {
            reader.take(NAMES_BYTES_MAX).read_to_string(&mut found.names)?;
            return Ok(());
        }
        let Some(place) = self.batches.iter().position(is_called) else { return Ok(()) };
        let (mut batch, mut record) = (Batch::default(), vec![0; self.label_bytes + IMAGE_BYTES]);
        loop {
            let (bytes, sample) = (fill(&mut reader, &mut record)?, batch.labels.len());
            let label = record[self.label_bytes - 1];
            let problem = if bytes == 0 {
                found.batches[place] = batch;
                return Ok(());
            } else if bytes < record.len() {
                format!("{} ends within sample {sample}", self.batches[place])
            } else if usize::from(label) >= self.classes {
                format!("sample {sample} of {} has the label {label}", self.batches[place])
            } else if let Err(limit) = crate::limits::count_values(sample, &[IMAGE_BYTES]) {
                limit.into()
            } else {
                batch.labels.push(u32::from(label));
                batch.pixels.extend_from_slice(&record[self.label_bytes..]);
                continue;
            };
            return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
        }
    }
}

fn damaged_archive(archive: &Path, error: io::Error) -> InputError {
    // The tar library reports a bad header, bytes and all, as an error of no particular kind.
    let is_ours = error.get_ref().is_some_and(|cause| cause.is::<InputError>());
    if error.kind() == io::ErrorKind::Other && !is_ours {
        return InputError::new(
            archive,
            "this is not a whole tar archive",
            "download or copy it again",
        );
    }
    InputError::from_io(archive, error)
}

fn join(batches: Vec<Batch>) -> Samples {
    let all = batches.into_iter().reduce(|mut all, batch| {
        all.pixels.extend(batch.pixels);
        all.labels.extend(batch.labels);
        all
    });
    let Batch { mut pixels, labels } = all.unwrap_or_default();
    pixels.shrink_to_fit();
    super::labelled(Features::Bytes(pixels), labels)
}

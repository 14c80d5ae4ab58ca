//! IDX, the format of MNIST: two zero bytes, a type, a rank, big-endian sizes, and the values.

use std::path::{Path, PathBuf};

use input_files::{ByteReader, InputError, name_key};
use models::data::{Features, Goal, Samples};

use super::array::{Array, ArraySource, Element, ElementKind, fill};
use super::array_pairs::{Pair, Pairs};
use super::{folder, in_parallel};
use crate::download::catalogue::{self, Published};
use crate::error::some_of;
use crate::log::Log;
use crate::split::Unsplit;
use crate::{Cache, DataError, IdxData, PublishedData};

/// A published data set of 28×28 images in ten classes.
pub(crate) struct MnistLike {
    published: Published,
    labels: [&'static str; 10],
}

pub(crate) const MNIST: MnistLike = MnistLike {
    published: catalogue::MNIST,
    labels: ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"],
};

pub(crate) const FASHION: MnistLike = MnistLike {
    published: catalogue::FASHION_MNIST,
    labels: [
        "T-shirt/top",
        "Trouser",
        "Pullover",
        "Dress",
        "Coat",
        "Sandal",
        "Shirt",
        "Sneaker",
        "Bag",
        "Ankle boot",
    ],
};

impl MnistLike {
    pub fn read(
        &self,
        data: &PublishedData,
        cache: &Cache,
        log: &mut Log,
    ) -> Result<Unsplit, DataError> {
        let path = folder::locate(&self.published, data, cache)?;
        // torchvision keeps both sets under one root, in `MNIST/raw` and `FashionMNIST/raw`, with
        // the same file names. Kaggle's copy has each file in a folder of its name.
        let own = name_key(self.published.name);
        let files =
            folder::list(&path, &|name| name == own || name == "raw" || name.ends_with("ubyte"));
        for (name, _) in self.published.files {
            let key = folder::key_of(Path::new(name));
            let found = files.iter().find(|file| folder::key_of(file) == key);
            log.files
                .push(found.ok_or_else(|| folder::lacks(&path, name, &self.published))?.clone());
        }

        let Pairs { train, test, .. } = read_pairs(&log.files)?;
        Ok(Unsplit {
            shape: vec![1, 28, 28],
            goal: Goal::Classes(self.labels.map(str::to_owned).into()),
            train: self.samples(train)?,
            validation: None,
            test: test.map(|test| self.samples(test)).transpose()?,
        })
    }

    fn samples(&self, pair: Pair) -> Result<Samples, InputError> {
        let (images, labels) = (&pair.features, &pair.targets);
        let wrong = |array: &Array, wanted: &str| {
            let problem = format!("this array of shape {:?} does not hold {wanted}", array.shape);
            let remedy = format!(
                "check the file, or use the data set `idx` if it is not {}",
                self.published.name
            );
            Err(array.source.error(problem, remedy))
        };
        if !images.is_bytes() || images.shape[1..] != [28, 28] {
            return wrong(images, "images of 28×28 bytes");
        }
        if !labels.is_bytes()
            || labels.shape.len() != 1
            || labels.data.iter().any(|&label| label > 9)
        {
            return wrong(labels, "labels from 0 to 9");
        }
        pair.check_against(&pair)?;
        let labels = labels.data.iter().map(|&label| u32::from(label)).collect();
        Ok(super::labelled(Features::Bytes(pair.features.data), labels))
    }
}

pub(crate) fn read(data: &IdxData, log: &mut Log) -> Result<Unsplit, DataError> {
    let paths = match (&data.labels_path, &data.test_path, &data.test_labels_path) {
        (None, None, None) if data.path.is_dir() => find_in(&data.path)?,
        (Some(labels), None, None) => [&data.path, labels].map(PathBuf::clone).into(),
        (Some(labels), Some(test), Some(test_labels)) => {
            [&data.path, labels, test, test_labels].map(PathBuf::clone).into()
        }
        (None, ..) => {
            let problem = "name the file of labels, or set data.path alone, to an existing folder";
            return Err(DataError::setting("data.labels_path", problem));
        }
        _ => {
            let problem = "set both this and data.test_labels_path, or neither";
            return Err(DataError::setting("data.test_path", problem));
        }
    };
    read_pairs(&paths)?.interpret(data.task, data.pixels, None, log)
}

/// The training images and labels in a folder, and then the test ones if it has any.
fn find_in(path: &Path) -> Result<Vec<PathBuf>, InputError> {
    let files = folder::list(path, &|name| name == "raw");
    let remedy =
        "name the files with data.path, data.labels_path, data.test_path and data.test_labels_path";
    let mut paths = Vec::new();
    for (split, words) in [("training", &["train"][..]), ("test", &["t10k", "test"])] {
        for content in ["images", "labels"] {
            let is_wanted = |key: String| {
                key.contains("idx")
                    && words.iter().any(|word| key.contains(&format!("{word}{content}")))
            };
            let mut found: Vec<_> =
                files.iter().filter(|file| is_wanted(folder::key_of(file))).collect();
            found.dedup_by_key(|file| folder::key_of(file));
            let problem = match found[..] {
                [only] => {
                    paths.push(only.clone());
                    continue;
                }
                [] if paths.len() == 2 => return Ok(paths),
                [] => format!("no file is named like MNIST's {split} {content}"),
                _ => {
                    let names = found
                        .iter()
                        .map(|file| file.file_name().unwrap_or_default().to_string_lossy());
                    format!("the {split} {content} could be any of {}", some_of(names))
                }
            };
            return Err(InputError::new(path, problem, remedy));
        }
    }
    Ok(paths)
}

/// Reads samples and labels for training, and then for the test if there are four paths.
fn read_pairs(paths: &[PathBuf]) -> Result<Pairs, InputError> {
    let mut arrays = in_parallel(paths, |path| read_array(path))?.into_iter();
    let mut next_pair = || Some(Pair { features: arrays.next()?, targets: arrays.next()? });
    let train = next_pair().expect("callers give two or four paths");
    Ok(Pairs { train, validation: None, test: next_pair() })
}

fn read_array(path: &Path) -> Result<Array, InputError> {
    let mut reader = ByteReader::open(path)?;
    let mut next_word = || {
        let mut word = [0; 4];
        match fill(&mut reader, &mut word).map_err(|error| InputError::from_io(path, error))? {
            4 => Ok(word),
            _ => Err(InputError::new(
                path,
                "the file ends within its IDX header",
                "download or copy it again",
            )),
        }
    };
    let magic = next_word()?;
    let (kind, bytes) = match magic {
        [0, 0, 0x08, 1..=8] => (ElementKind::Unsigned, 1),
        [0, 0, 0x09, 1..=8] => (ElementKind::Signed, 1),
        [0, 0, 0x0b, 1..=8] => (ElementKind::Signed, 2),
        [0, 0, 0x0c, 1..=8] => (ElementKind::Signed, 4),
        [0, 0, 0x0d, 1..=8] => (ElementKind::Float, 4),
        [0, 0, 0x0e, 1..=8] => (ElementKind::Float, 8),
        _ => {
            let problem = format!(
                "it starts with {:#010x}, which is not an IDX header such as 0x00000803",
                u32::from_be_bytes(magic)
            );
            return Err(InputError::new(path, problem, "check that it is the right file"));
        }
    };
    let shape = (0..magic[3]).map(|_| next_word().map(|size| u32::from_be_bytes(size) as usize));
    let shape = shape.collect::<Result<_, _>>()?;
    let source = ArraySource { file: path.to_owned(), member: None };
    Array::read(source, shape, Element { kind, bytes, is_big_endian: true }, reader)
}

//! Finds the samples and the targets among a user's NumPy files.

use std::fs::File;
use std::path::Path;

use input_files::{ByteReader, InputError, excerpt, name_key, zip_members};

use super::array::{Array, ArraySource, fill};
use super::array_pairs::{Pair, Pairs};
use super::npy::read_array;
use crate::error::some_of;
use crate::log::Log;
use crate::split::Unsplit;
use crate::{Column, DataError, NumpyData};

/// What arrays are usually called. A split's word may stand before or after.
const FEATURE_WORDS: &[&str] = &["x", "features", "data", "images", "inputs", "samples", "arr0"];
const TARGET_WORDS: &[&str] = &["y", "labels", "label", "targets", "target", "arr1"];
const TRAIN_WORDS: &[&str] = &["train", ""];
const VALIDATION_WORDS: &[&str] = &["val", "valid", "validation"];
const TEST_WORDS: &[&str] = &["test"];

pub(crate) fn read(data: &NumpyData, log: &mut Log) -> Result<Unsplit, DataError> {
    if data.labels_path.is_some() && data.target.is_some() {
        return Err(DataError::setting("data.target", "set this or data.labels_path, not both"));
    }
    if data.test_labels_path.is_some() != (data.test_path.is_some() && data.labels_path.is_some()) {
        let problem = "set this exactly when data.test_path and data.labels_path are both set";
        return Err(DataError::setting("data.test_labels_path", problem));
    }
    let mut file = NumpyFile::open(&data.path)?;
    let train = file.named_pair(data, TRAIN_WORDS, data.labels_path.as_deref())?;
    let validation = file.further_pair(data, VALIDATION_WORDS)?;
    let test = match &data.test_path {
        Some(path) => Some(NumpyFile::open(path)?.named_pair(
            data,
            &["test", ""],
            data.test_labels_path.as_deref(),
        )?),
        None => file.further_pair(data, TEST_WORDS)?,
    };
    if !file.unread.is_empty() {
        log.notes.push(format!("left the array(s) {} unread", some_of(file.names())));
    }
    Pairs { train, validation, test }.interpret(data.task, data.pixels, data.channels_last, log)
}

/// An archive of arrays, or one array.
struct NumpyFile<'a> {
    path: &'a Path,
    is_archive: bool,
    /// The members that have not been taken yet.
    unread: Vec<String>,
}

fn array_name(member: &str) -> &str {
    member.strip_suffix(".npy").unwrap_or(member)
}

fn read_single(path: &Path) -> Result<Array, InputError> {
    read_array(ArraySource { file: path.to_owned(), member: None }, ByteReader::open(path)?)
}

impl<'a> NumpyFile<'a> {
    fn open(path: &'a Path) -> Result<Self, InputError> {
        let mut start = [0; 2];
        let read = File::open(path).and_then(|mut file| fill(&mut file, &mut start));
        read.map_err(|error| InputError::from_io(path, error))?;
        let is_archive = &start == b"PK";
        let unread = if is_archive { zip_members(path)? } else { Vec::new() };
        Ok(Self { path, is_archive, unread })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.unread.iter().map(|member| array_name(member))
    }

    /// The places of the arrays that are called by one of `words` and one of `splits`.
    fn usual(&self, words: &[&str], splits: &[&str]) -> Vec<usize> {
        let is_usual = |key: String| {
            let mut rests =
                splits.iter().flat_map(|split| [key.strip_prefix(split), key.strip_suffix(split)]);
            rests.any(|rest| rest.is_some_and(|rest| words.contains(&rest)))
        };
        (0..)
            .zip(self.names())
            .filter(|(_, name)| is_usual(name_key(name)))
            .map(|(at, _)| at)
            .collect()
    }

    fn take(&mut self, place: usize) -> Result<Array, InputError> {
        let member = self.unread.remove(place);
        let source = ArraySource {
            file: self.path.to_owned(),
            member: Some(array_name(&member).to_owned()),
        };
        read_array(source, ByteReader::open_member(self.path, &member)?)
    }

    /// The array that the user named under `key`, or else the one with a usual name.
    fn choose(
        &mut self,
        key: &'static str,
        name: Option<&str>,
        usual: Vec<usize>,
    ) -> Result<Array, DataError> {
        let path = self.path.display();
        let found = match (name, &usual[..]) {
            (Some(name), _) => self.names().position(|other| other == name),
            (None, &[only]) => Some(only),
            (None, _) => (self.unread.len() == 1 && key == "data.features").then_some(0),
        };
        let problem = match (found, name) {
            (Some(place), _) => return Ok(self.take(place)?),
            (None, Some(_)) if !self.is_archive => {
                format!("{path} is one array without a name; remove this key")
            }
            (None, _) if self.unread.is_empty() => {
                format!(
                    "{path} holds no targets; set data.labels_path, or set this to a column's position"
                )
            }
            (None, Some(name)) => format!(
                "{path} has no array {}; choose from {}",
                excerpt(name),
                some_of(self.names())
            ),
            (None, None) => format!("name one of the arrays in {path}: {}", some_of(self.names())),
        };
        Err(DataError::setting(key, problem))
    }

    /// The file's main pair of arrays.
    fn named_pair(
        &mut self,
        data: &NumpyData,
        splits: &[&str],
        labels_path: Option<&Path>,
    ) -> Result<Pair, DataError> {
        let mut features = match data.features.as_deref() {
            None if !self.is_archive => read_single(self.path)?,
            name => self.choose("data.features", name, self.usual(FEATURE_WORDS, splits))?,
        };
        let targets = match (labels_path, &data.target) {
            (Some(path), _) => read_single(path)?,
            (None, &Some(Column::Position(position))) => target_column(&mut features, position)?,
            (None, Some(Column::Name(name))) => {
                self.choose("data.target", Some(name), Vec::new())?
            }
            (None, None) => self.choose("data.target", None, self.usual(TARGET_WORDS, splits))?,
        };
        Ok(Pair { features, targets })
    }

    /// A validation or test pair beside the main one, if the archive has it.
    fn further_pair(
        &mut self,
        data: &NumpyData,
        splits: &[&str],
    ) -> Result<Option<Pair>, DataError> {
        let [place] = self.usual(FEATURE_WORDS, splits)[..] else { return Ok(None) };
        let mut features = self.take(place)?;
        let targets = match (&data.target, &self.usual(TARGET_WORDS, splits)[..]) {
            (&Some(Column::Position(position)), _) => target_column(&mut features, position)?,
            (_, &[place]) => self.take(place)?,
            _ => {
                let remedy = "add them under a name such as `y_test`, or remove the array";
                return Err(features.source.error("the samples have no targets", remedy).into());
            }
        };
        Ok(Some(Pair { features, targets }))
    }
}

fn target_column(features: &mut Array, position: i64) -> Result<Array, DataError> {
    if let [_, columns @ (2..)] = features.shape[..]
        && let Some(column) = input_files::column_at(position, columns)
    {
        return Ok(features.take_column(column));
    }
    let problem = format!(
        "an array of shape {:?} has no column {position} to spare; positions count from 0, or back from -1",
        features.shape
    );
    Err(DataError::setting("data.target", problem))
}

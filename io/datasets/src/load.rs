//! From a scenario's `data` section to samples in memory.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use models::data::{Dataset, Goal};

use crate::error::some_of;
use crate::formats::{cifar, digits, idx, libsvm, numpy, synthetic};
use crate::names::look_of;
use crate::scaling::standardize;
use crate::split::Fractions;
use crate::table::{self, TableSource};
use crate::{Cache, DataError, DataSettings};

/// A data set, where it came from, and what the user should know about it.
#[derive(Clone, Debug)]
pub struct LoadedData {
    /// The samples.
    pub dataset: Arc<Dataset>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// What was decided on the user's behalf.
    pub notes: Vec<String>,
    /// What was left out or filled in, or looks like a mistake.
    pub warnings: Vec<String>,
    /// Guesses that the files speak against, each as a message that begins with the key that settles
    /// it. No run may start on them.
    pub questions: Vec<String>,
    /// Where each sample is in the user's files.
    pub sample_ids: SampleIds,
    /// For a forecast of numbers, the test samples' mean squared error if each target is predicted
    /// to stay as it is. A model has to beat this.
    pub no_change_mse: Option<f64>,
    /// Whether the training samples are ordered by time.
    pub(crate) in_time_order: bool,
    pub(crate) table: Option<TableSource>,
}

/// The id of each sample: its position in the file that it came from, counted from 0.
///
/// In a table that is the position among the data rows, as for pandas' `iloc`, and a window has the
/// id of its last row. Ids do not depend on the seed, the splits or what was left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SampleIds {
    /// The id of each training row.
    pub train: Vec<u32>,
    /// The id of each validation row.
    pub validation: Vec<u32>,
    /// The id of each test row.
    pub test: Vec<u32>,
    /// How many samples or rows the training file has; every id in `train` is below this.
    pub in_training_file: usize,
}

/// What a reader has to tell besides the samples.
#[derive(Debug, Default)]
pub(crate) struct Log {
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub questions: Vec<String>,
}

impl LoadedData {
    pub(crate) fn new(dataset: Dataset, sample_ids: SampleIds, mut log: Log) -> Self {
        log.files.dedup();
        Self {
            dataset: Arc::new(dataset),
            files: log.files,
            notes: log.notes,
            warnings: log.warnings,
            questions: log.questions,
            sample_ids,
            no_change_mse: None,
            in_time_order: false,
            table: None,
        }
    }

    fn reshape(&mut self, shape: &[usize]) -> Result<(), DataError> {
        let values = shape.iter().try_fold(1, |product: usize, &size| product.checked_mul(size));
        let (width, own) = (self.dataset.width(), &self.dataset.shape);
        if shape.is_empty() || values != Some(width) {
            let problem = format!(
                "{shape:?} does not fit samples of shape {own:?}; the sizes must multiply to {width}"
            );
            return Err(DataError::setting("data.shape", problem));
        }
        Arc::make_mut(&mut self.dataset).shape = shape.to_vec();
        Ok(())
    }

    fn check_test_labels(&mut self) {
        let Dataset { goal: Goal::Classes(names), train, test, .. } = &*self.dataset else {
            return;
        };
        let mut untrained = vec![false; names.len()];
        for (samples, mark) in [(test, true), (train, false)] {
            for &label in samples.labels().unwrap_or_default() {
                untrained[label as usize] = mark;
            }
        }
        if !untrained.contains(&true) {
            return;
        }
        let marked = |mark| names.iter().zip(&untrained).filter(move |it| *it.1 == mark);
        let problem = format!(
            "no training sample has the test label(s) {}",
            some_of(marked(true).map(|(name, _)| name))
        );
        let known: BTreeSet<_> = marked(false).filter_map(|(name, _)| look_of(name)).collect();
        let is_misspelled =
            marked(true).filter_map(|(name, _)| look_of(name)).any(|look| known.contains(&look));
        let labels = test.labels().unwrap_or_default();
        let hopeless = labels.iter().filter(|&&label| untrained[label as usize]).count();
        if is_misspelled || 2 * hopeless > labels.len() {
            self.questions.push(format!(
                "data: {problem}, so {hopeless} of {} test samples cannot be got right; spell each \
                 label one way, or split so that training sees it",
                labels.len()
            ));
        } else {
            self.warnings.push(problem);
        }
    }
}

impl DataSettings {
    /// Reads, downloads or generates the samples, and splits them by `seed`.
    pub fn load(&self, seed: u64) -> Result<LoadedData, DataError> {
        self.load_with(&Cache::from_environment(), seed)
    }

    /// As [`Self::load`], with another cache than the user's.
    pub fn load_with(&self, cache: &Cache, seed: u64) -> Result<LoadedData, DataError> {
        // The settings share these keys by name, not by type.
        macro_rules! split {
            ($data:ident, $test_fraction:expr, |$log:ident| $read:expr) => {{
                let fractions = Fractions::new($test_fraction, $data.validation_fraction)?;
                let mut log = Log::default();
                let $log = &mut log;
                let (dataset, ids) = $read?.split(fractions, seed)?;
                (LoadedData::new(dataset, ids, log), &$data.shape)
            }};
        }
        macro_rules! split_and_scale {
            ($data:ident, |$log:ident| $read:expr) => {{
                let (mut loaded, shape) = split!($data, $data.test_fraction, |$log| $read);
                let dataset = Arc::make_mut(&mut loaded.dataset);
                standardize(dataset, $data.standardize, $data.standardize_target)?;
                (loaded, shape)
            }};
        }

        let (mut loaded, shape) = match self {
            Self::Digits(data) => split!(data, data.test_fraction, |_log| digits::read()),
            Self::Mnist(data) => split!(data, None, |log| idx::MNIST.read(data, cache, log)),
            Self::FashionMnist(data) => {
                split!(data, None, |log| idx::FASHION.read(data, cache, log))
            }
            Self::Cifar10(data) => split!(data, None, |log| cifar::TEN.read(data, cache, log)),
            Self::Cifar100(data) => split!(data, None, |log| cifar::HUNDRED.read(data, cache, log)),
            Self::Synthetic(data) => {
                split!(data, data.test_fraction, |_log| synthetic::draw(data, seed))
            }
            Self::Idx(data) => split_and_scale!(data, |log| idx::read(data, log)),
            Self::Numpy(data) => split_and_scale!(data, |log| numpy::read(data, log)),
            Self::Libsvm(data) => split_and_scale!(data, |log| libsvm::read(data, log)),
            Self::Table(data) => (table::load(data, seed)?, &data.shape),
        };
        if let Some(shape) = shape {
            loaded.reshape(shape)?;
        }
        loaded.check_test_labels();
        if loaded.dataset.test.count == 0 {
            loaded.warnings.push("there are no test samples; raise data.test_fraction".into());
        }
        Ok(loaded)
    }
}

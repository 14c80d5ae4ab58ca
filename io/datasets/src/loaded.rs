//! Samples in memory, with where they came from.

use std::path::PathBuf;
use std::sync::Arc;

use diagnostic::Diagnostic;
use input_files::TableOptions;
use models::data::Dataset;

use crate::DataError;
use crate::log::Log;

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
    /// Guesses that the files contradict, each with the key that settles it. No run may
    /// start on them.
    pub questions: Vec<Diagnostic>,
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

/// How to read the training table again, for a partition by one of its columns.
#[derive(Clone, Debug)]
pub(crate) struct TableSource {
    pub path: PathBuf,
    pub options: TableOptions,
    /// The columns that are features although no setting names them.
    pub default_features: Vec<usize>,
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

    pub(crate) fn reshape(&mut self, shape: &[usize]) -> Result<(), DataError> {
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
}

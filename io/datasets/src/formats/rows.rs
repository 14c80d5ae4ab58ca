//! Samples that a program has in memory.

use models::data::{Features, Goal, Samples, Targets};

use crate::limits::LABELS_MAX;
use crate::log::Log;
use crate::split::{Fractions, Unsplit};
use crate::{DataError, LoadedData};

impl LoadedData {
    /// One row of features and one target for each sample. A fifth are drawn for the test.
    pub fn of_rows(rows: &[Vec<f32>], targets: Targets, seed: u64) -> Result<Self, DataError> {
        let refuse = |problem: String| Err(DataError::setting("samples", problem));
        let width = rows.first().map_or(0, Vec::len);
        if rows.len() < 2 || width == 0 {
            return refuse("give at least two, with at least one feature".to_owned());
        }
        if let Some(odd) = rows.iter().position(|row| row.len() != width) {
            let found = rows[odd].len();
            return refuse(format!(
                "number {odd} has {found} features, and the first {width}; make them agree"
            ));
        }
        let numbers = if let Targets::Values(numbers) = &targets { &numbers[..] } else { &[] };
        let is_bad = |&at: &usize| rows[at].iter().chain(numbers.get(at)).any(|x| !x.is_finite());
        if let Some(bad) = (0..rows.len()).find(is_bad) {
            return refuse(format!(
                "number {bad} holds a NaN or an infinity; fix it or leave it out"
            ));
        }
        let goal = match &targets {
            Targets::Values(_) => Goal::Values(1),
            Targets::Labels(labels) => match labels.iter().max().map(|&last| last as usize) {
                Some(last @ 1..LABELS_MAX) => Goal::Classes(super::numbered_labels(last + 1)),
                _ => {
                    return refuse(format!(
                        "number their labels from 0, with 2 to {LABELS_MAX} of them"
                    ));
                }
            },
        };
        let train =
            Samples { count: rows.len(), features: Features::Floats(rows.concat()), targets };
        let unsplit = Unsplit { shape: vec![width], goal, train, validation: None, test: None };
        let (dataset, ids) = unsplit.split(Fractions::new(None, 0.0)?, seed)?;
        Ok(Self::new(dataset, ids, Log::default()))
    }
}

//! Takes test and validation samples out of the training samples.

use keyed_random::Random;
use models::data::{Dataset, Features, Goal, Samples, Targets};

use crate::error::check_fraction;
use crate::{DataError, SampleIds};

/// Samples as the files give them.
pub(crate) struct Unsplit {
    pub shape: Vec<usize>,
    pub goal: Goal,
    pub train: Samples,
    pub validation: Option<Samples>,
    pub test: Option<Samples>,
}

/// The shares to take out.
#[derive(Clone, Copy)]
pub(crate) struct Fractions {
    test: Option<f64>,
    pub validation: f64,
}

impl Fractions {
    pub fn new(test: Option<f64>, validation: f64) -> Result<Self, DataError> {
        check_fraction("data.test_fraction", test.unwrap_or(0.0))?;
        check_fraction("data.validation_fraction", validation)?;
        Ok(Self { test, validation })
    }

    /// The share for the test, given whether the files have test samples of their own.
    pub fn test(self, has_test_samples: bool) -> Result<f64, DataError> {
        match (has_test_samples, self.test) {
            (true, Some(_)) => Err(has_its_own("data.test_fraction", "test")),
            (true, None) => Ok(0.0),
            (false, fraction) => Ok(fraction.unwrap_or(0.2)),
        }
    }
}

fn has_its_own(key: &'static str, split: &str) -> DataError {
    DataError::setting(key, format!("the data has {split} samples of its own; remove this key"))
}

/// A share of `total`, rounded: at least one unless the share is zero, and never all.
pub(crate) fn count_of(total: usize, fraction: f64) -> usize {
    let count = ((total as f64 * fraction).round() as usize).max(usize::from(fraction > 0.0));
    count.min(total.saturating_sub(1))
}

/// Marks a random share of `total` samples. With labels, each label gives its share to within one.
pub(crate) fn mark_at_random(
    total: usize,
    labels: Option<&[u32]>,
    fraction: f64,
    mut random: Random,
) -> Vec<bool> {
    let mut marks = vec![false; total];
    let count = count_of(total, fraction);
    if count == 0 {
        return marks;
    }
    let mut order: Vec<u32> = (0..total as u32).collect();
    random.shuffle(&mut order);
    if let Some(labels) = labels {
        order.sort_by_key(|&row| labels[row as usize]);
    }
    for step in 0..count {
        marks[order[(2 * step + 1) * total / (2 * count)] as usize] = true;
    }
    marks
}

/// Moves the marked rows out of `items`, keeping the order of both parts.
pub(crate) fn take_marked<T: Copy>(items: &mut Vec<T>, marks: &[bool]) -> Vec<T> {
    if !marks.contains(&true) {
        return Vec::new();
    }
    let width = items.len() / marks.len();
    let mut taken = Vec::with_capacity(marks.iter().filter(|&&mark| mark).count() * width);
    let mut kept = 0;
    for (row, &mark) in marks.iter().enumerate() {
        let place = row * width..(row + 1) * width;
        if mark {
            taken.extend_from_slice(&items[place]);
        } else {
            items.copy_within(place, kept);
            kept += width;
        }
    }
    items.truncate(kept);
    items.shrink_to_fit();
    taken
}

impl Unsplit {
    pub fn split(self, fractions: Fractions, seed: u64) -> Result<(Dataset, SampleIds), DataError> {
        let Self { shape, goal, mut train, validation, test } = self;
        let test_fraction = fractions.test(test.is_some())?;
        if validation.is_some() && fractions.validation > 0.0 {
            return Err(has_its_own("data.validation_fraction", "validation"));
        }
        let in_training_file = train.count;
        let all_ids = |samples: &Samples| (0..samples.count as u32).collect::<Vec<_>>();
        let mut train_ids = all_ids(&train);
        let mut take = |own: Option<Samples>, fraction, purpose| {
            if let Some(own) = own {
                return (all_ids(&own), own);
            }
            let marks = mark_at_random(
                train.count,
                train.labels(),
                fraction,
                Random::shared(seed, purpose),
            );
            let ids = take_marked(&mut train_ids, &marks);
            train.count = train_ids.len();
            let features = match &mut train.features {
                Features::Bytes(bytes) => Features::Bytes(take_marked(bytes, &marks)),
                Features::Floats(floats) => Features::Floats(take_marked(floats, &marks)),
            };
            let targets = match &mut train.targets {
                Targets::Labels(labels) => Targets::Labels(take_marked(labels, &marks)),
                Targets::Values(values) => Targets::Values(take_marked(values, &marks)),
            };
            let samples = Samples { count: ids.len(), features, targets };
            (ids, samples)
        };
        let (test_ids, test) = take(test, test_fraction, "test split");
        let (validation_ids, validation) =
            take(validation, fractions.validation, "validation split");
        let ids = SampleIds {
            train: train_ids,
            validation: validation_ids,
            test: test_ids,
            in_training_file,
        };
        Ok((Dataset { shape, goal, train, validation, test }, ids))
    }
}

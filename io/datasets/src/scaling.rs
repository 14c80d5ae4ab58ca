//! Standardization, fitted on training rows alone.

use models::data::{Dataset, Features, Goal, Samples, Targets};

use crate::DataError;

/// One column's mean and deviation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub mean: f64,
    deviation: f64,
}

impl Scale {
    /// Leaves values as they are.
    pub const NONE: Self = Self { mean: 0.0, deviation: 1.0 };

    /// Fits each of `width` columns. A NaN stands for `fill`; if that is NaN too, for the mean.
    pub fn fit<'a, T: Copy + Into<f64> + 'a>(
        rows: impl Iterator<Item = &'a [T]> + Clone,
        width: usize,
        fill: f64,
    ) -> Vec<Self> {
        let known = |value: T| Some(value.into()).filter(|value: &f64| !value.is_nan());
        let (mut sums, mut counts, mut total) = (vec![0.0; width], vec![0.0_f64; width], 0.0);
        for row in rows.clone() {
            total += 1.0;
            for ((sum, count), &value) in sums.iter_mut().zip(&mut counts).zip(row) {
                let value = known(value).unwrap_or(fill);
                if !value.is_nan() {
                    *sum += value;
                    *count += 1.0;
                }
            }
        }
        let means: Vec<f64> =
            sums.iter().zip(counts).map(|(sum, count)| sum / count.max(1.0)).collect();
        let mut squares = vec![0.0; width];
        for row in rows {
            for ((square, mean), &value) in squares.iter_mut().zip(&means).zip(row) {
                let gap = known(value).unwrap_or(fill) - mean;
                *square += if gap.is_nan() { 0.0 } else { gap * gap };
            }
        }
        let scale = |(mean, square): (f64, f64)| {
            // A constant column's deviation is the rounding error of its mean, not always zero.
            let deviation = (square / total).sqrt();
            let varies = deviation > mean.abs() * total * f64::EPSILON;
            Self { mean, deviation: if varies { deviation } else { 1.0 } }
        };
        means.into_iter().zip(squares).map(scale).collect()
    }

    /// The scaled value. An outlier in a test row must not overflow.
    pub fn apply(self, value: f64) -> f32 {
        (((value - self.mean) / self.deviation) as f32).clamp(f32::MIN, f32::MAX)
    }
}

/// Refuses `data.standardize_target` for labels.
pub(crate) fn check_target_scaling(goal: &Goal, is_wanted: bool) -> Result<(), DataError> {
    if is_wanted && !matches!(goal, Goal::Values(_)) {
        let problem = "labels cannot be scaled; remove this key, or set data.task to `regression`";
        return Err(DataError::setting("data.standardize_target", problem));
    }
    Ok(())
}

/// Scales every split by the training samples: images by channel, sequences by feature.
pub(crate) fn standardize(
    dataset: &mut Dataset,
    features: bool,
    targets: bool,
) -> Result<(), DataError> {
    check_target_scaling(&dataset.goal, targets)?;
    let (columns, run) = match dataset.shape[..] {
        [channels, height, width] => (channels, height * width),
        [_, features] => (features, 1),
        _ => (dataset.width(), 1),
    };
    let outputs = dataset.goal.outputs();
    let mut splits = [&mut dataset.train, &mut dataset.validation, &mut dataset.test];
    if features {
        scale_splits(splits.iter_mut().map(|samples| floats(samples)).collect(), columns, run);
    }
    if targets {
        let values = splits.into_iter().filter_map(|samples| match &mut samples.targets {
            Targets::Values(values) => Some(&mut values[..]),
            Targets::Labels(_) => None,
        });
        scale_splits(values.collect(), outputs, 1);
    }
    Ok(())
}

fn floats(samples: &mut Samples) -> &mut [f32] {
    if let Features::Bytes(bytes) = &samples.features {
        samples.features = Features::Floats(bytes.iter().map(|&byte| f32::from(byte)).collect());
    }
    match &mut samples.features {
        Features::Floats(floats) => floats,
        Features::Bytes(_) => unreachable!("converted above"),
    }
}

/// Fits the first split and scales all. A row is `columns` runs of `run` values that share a scale.
fn scale_splits(splits: Vec<&mut [f32]>, columns: usize, run: usize) {
    let scales = if run == 1 {
        Scale::fit(splits[0].chunks(columns), columns, f64::NAN)
    } else {
        let values = |column| {
            splits[0].chunks(run).skip(column).step_by(columns).flat_map(|run| run.chunks(1))
        };
        (0..columns).flat_map(|column| Scale::fit(values(column), 1, f64::NAN)).collect()
    };
    for values in splits {
        for (run, scale) in values.chunks_mut(run).zip(scales.iter().cycle()) {
            run.iter_mut().for_each(|value| *value = scale.apply(f64::from(*value)));
        }
    }
}

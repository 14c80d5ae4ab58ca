//! How much is loaded or assigned before a request is refused. Each limit lies well above real use.

use diagnostic::{Diagnostic, diagnostic};

/// The most samples in a data set.
pub const SAMPLES_MAX: usize = 200_000_000;

/// The most features in one sample.
pub const FEATURES_MAX: usize = 20_000_000;

/// The most samples × features: 16 GB of floats, or 4 GB of pixels.
pub const VALUES_MAX: usize = 4_000_000_000;

/// The most labels, or categories of one column.
pub const LABELS_MAX: usize = 100_000;

/// The most characters in a text.
pub const CHARACTERS_MAX: usize = 250_000_000;

/// The most devices in a partition.
pub const DEVICES_MAX: usize = 100_000_000;

/// The most samples over all devices, counting each time that one is given.
pub const ASSIGNED_SAMPLES_MAX: usize = 500_000_000;

/// A row's number as it is assigned, and again in the finished partition.
pub(crate) const ASSIGNED_SAMPLE_BYTES: usize = 8;

/// The number of values in `samples` samples of this shape, or the limit that they break.
pub(crate) fn count_values(samples: usize, shape: &[usize]) -> Result<usize, Diagnostic> {
    let features = shape.iter().fold(1, |product: usize, &size| product.saturating_mul(size));
    if samples > SAMPLES_MAX {
        Err(diagnostic!("{samples} samples are over the limit of {SAMPLES_MAX}"))
    } else if features > FEATURES_MAX {
        Err(diagnostic!("{features} features a sample are over the limit of {FEATURES_MAX}"))
    } else if samples * features > VALUES_MAX {
        Err(diagnostic!(
            "{samples} samples × {features} features are over the limit of {VALUES_MAX}"
        ))
    } else {
        Ok(samples * features)
    }
}

/// As [`count_values`], for values that are about to be held at `bytes_each`.
pub(crate) fn fit_values(
    samples: usize,
    shape: &[usize],
    bytes_each: usize,
) -> Result<usize, Diagnostic> {
    let values = count_values(samples, shape)?;
    memory_limit::check(values, bytes_each).map_err(|shortage| {
        diagnostic!("{samples} samples × {} features need {shortage}", values / samples)
    })?;
    Ok(values)
}

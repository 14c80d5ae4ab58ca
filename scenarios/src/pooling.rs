//! Many devices' samples as one set.

use device_api::Samples;

/// Joins by halves, since each join copies both sides. There must be at least one share.
pub(crate) fn pooled<T>(shares: &[T], samples: fn(&T) -> &Samples) -> Samples {
    match shares.split_at(shares.len() / 2) {
        ([], only) => samples(&only[0]).clone(),
        (first, second) => pooled(first, samples).join(&pooled(second, samples)),
    }
}

//! One reader for each kind of data set but tables.

mod array;
mod array_pairs;
pub(crate) mod cifar;
pub(crate) mod digits;
mod folder;
pub(crate) mod idx;
pub(crate) mod libsvm;
mod npy;
pub(crate) mod numpy;
mod rows;
pub(crate) mod synthetic;
pub(crate) mod text;

use std::panic::resume_unwind;
use std::thread;

use models::data::{Features, Samples, Targets};

/// Does `work` on each item at once, the first on this thread. The error is the first item's that
/// has one, whichever finishes first.
fn in_parallel<T: Send, R: Send, E: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let mut items = items.into_iter();
    let first = items.next();
    thread::scope(|scope| {
        let others: Vec<_> = items.map(|item| scope.spawn(|| work(item))).collect();
        let joined = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        first.map(&work).into_iter().chain(joined).collect()
    })
}

fn labelled(features: Features, labels: Vec<u32>) -> Samples {
    Samples { count: labels.len(), features, targets: Targets::Labels(labels) }
}

/// The labels `0`, `1` and so on.
pub(crate) fn numbered_labels(count: usize) -> Vec<String> {
    (0..count).map(|label| label.to_string()).collect()
}

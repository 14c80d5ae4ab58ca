//! The data set on the GPU.

use std::ops::Range;

use jobs::Split;
use models::data::{Dataset, Features, Samples, Targets};

use super::{Gpu, Page};
use crate::GpuError;

/// Consecutive rows of one split: their targets, then their features.
#[derive(Debug)]
pub(crate) struct Shard {
    pub page: Page,
    pub rows: Range<usize>,
    /// The word at which the features start.
    pub features_start: usize,
    pub has_bytes: bool,
}

/// Each split in as many buffers as the adapter's limit requires, uploaded when it is first used.
#[derive(Debug, Default)]
pub(crate) struct Shards([Option<Vec<Shard>>; 3]);

impl Shards {
    pub fn of(&mut self, gpu: &Gpu, dataset: &Dataset, split: Split) -> Result<&[Shard], GpuError> {
        match &mut self.0[split as usize] {
            Some(shards) => Ok(shards),
            absent => Ok(absent.insert(upload(gpu, dataset.split(split))?)),
        }
    }
}

fn upload(gpu: &Gpu, samples: &Samples) -> Result<Vec<Shard>, GpuError> {
    let (features, has_bytes): (&[u8], _) = match &samples.features {
        Features::Bytes(bytes) => (bytes, true),
        Features::Floats(floats) => (bytemuck::cast_slice(floats), false),
    };
    let targets: &[u8] = match &samples.targets {
        Targets::Labels(labels) => bytemuck::cast_slice(labels),
        Targets::Values(values) => bytemuck::cast_slice(values),
    };
    let [feature_bytes, target_bytes] =
        [features, targets].map(|all| all.len() / samples.count.max(1));
    let row_bytes = (feature_bytes + target_bytes).max(1);
    gpu.check_fits(row_bytes.div_ceil(4), || "one sample".to_owned(), "use smaller samples")?;
    let rows_max = gpu.words_max * 4 / row_bytes;
    let shard = |first: usize| {
        let rows = first..samples.count.min(first + rows_max);
        let page = gpu.page((rows.len() * row_bytes).div_ceil(4))?;
        let features_start = rows.len() * target_bytes / 4;
        gpu.upload(&page, 0, &targets[rows.start * target_bytes..rows.end * target_bytes]);
        let features = &features[rows.start * feature_bytes..rows.end * feature_bytes];
        gpu.upload(&page, features_start, features);
        Ok(Shard { page, rows, features_start, has_bytes })
    };
    (0..samples.count).step_by(rows_max).map(shard).collect()
}

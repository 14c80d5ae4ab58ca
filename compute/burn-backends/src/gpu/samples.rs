//! The data set on the GPU, where a batch needs only its row numbers.

use std::sync::{Arc, OnceLock};

use burn::tensor::{Int, Tensor, TensorData};
use jobs::{JobError, Split};
use models::data::Dataset;

use super::store::Store;
use crate::learner::BatchSource;

/// 32 MiB, since an adapter need not be able to bind a buffer of more than 128 MiB.
const PAGE_ELEMENTS: usize = 8 << 20;

/// Uploads each split when a job first uses it.
pub(super) struct Samples {
    dataset: Arc<Dataset>,
    store: Arc<Store>,
    features: [OnceLock<Table>; 3],
}

/// A matrix in pages of whole rows.
struct Table {
    pages: Vec<Tensor<2>>,
    page_rows: usize,
}

impl Samples {
    pub fn new(dataset: Arc<Dataset>, store: Arc<Store>) -> Self {
        Self { dataset, store, features: Default::default() }
    }

    fn table(&self, split: Split) -> Table {
        let (samples, width) = (self.dataset.split(split), self.dataset.width());
        let (count, page_rows) = (samples.count, (PAGE_ELEMENTS / width).max(1));
        let page = |first: usize| {
            let rows = page_rows.min(count - first);
            let mut values = vec![0.0; rows * width];
            (first..)
                .zip(values.chunks_exact_mut(width))
                .for_each(|(row, out)| samples.copy_features(row as u32, out));
            self.store.upload(values, [rows, width])
        };
        Table { pages: (0..count).step_by(page_rows).map(page).collect(), page_rows }
    }
}

impl Table {
    fn gather(&self, rows: &[u32]) -> Tensor<2> {
        let mut wanted = vec![Vec::new(); self.pages.len()];
        for (position, &row) in rows.iter().enumerate() {
            wanted[row as usize / self.page_rows].push((position, row as usize % self.page_rows));
        }
        let used = self.pages.iter().zip(&wanted).filter(|(_, wanted)| !wanted.is_empty());
        let mut parts: Vec<_> =
            used.map(|(page, wanted)| select(page.clone(), wanted.iter().map(|it| it.1))).collect();
        if parts.len() == 1 {
            return parts.remove(0);
        }
        // The parts hold the rows page by page, and dropout masks count on the batch's order.
        let mut sources = vec![0; rows.len()];
        for (source, &(position, _)) in wanted.iter().flatten().enumerate() {
            sources[position] = source;
        }
        select(Tensor::cat(parts, 0), sources.into_iter())
    }
}

fn select(matrix: Tensor<2>, rows: impl ExactSizeIterator<Item = usize>) -> Tensor<2> {
    let shape = [rows.len()];
    let rows = TensorData::new(rows.map(|row| row as i32).collect(), shape);
    let rows = Tensor::<1, Int>::from_data(rows, &matrix.device());
    matrix.select(0, rows)
}

impl BatchSource for Samples {
    fn resident(&self, split: Split, rows: &[u32]) -> Option<Tensor<2>> {
        Some(self.features[split as usize].get_or_init(|| self.table(split)).gather(rows))
    }

    fn upload(&self, values: Vec<f32>, rows: usize) -> Tensor<2> {
        let shape = [rows, values.len() / rows];
        self.store.upload(values, shape)
    }

    fn read(&self, tensor: Tensor<1>) -> Result<Vec<f32>, JobError> {
        self.store.read(tensor)
    }
}

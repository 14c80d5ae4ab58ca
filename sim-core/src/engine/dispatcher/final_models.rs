//! The final models' hashes, and how far the devices' lie from each other.

use std::sync::Arc;

use device_api::Keys;
use foldhash::HashMap;
use jobs::{Floats, ValueId};

use crate::engine::digest::hash_of;

/// The distance is computed on a sample of the models, which is in memory all at once.
const MODELS_MAX: usize = 128;
const BYTES_MAX: u64 = 256 << 20;

/// Takes in the last checkpoint's values as the pool delivers them.
#[derive(Default)]
pub(in crate::engine) struct FinalModels {
    /// By id. With millions of devices, a hash table would take twice the memory.
    hashes: Vec<(ValueId, Option<blake3::Hash>)>,
    /// The models of evenly spaced devices.
    chosen: Vec<ValueId>,
    delivered: HashMap<ValueId, Option<Arc<Floats>>>,
}

impl FinalModels {
    /// `models` are those of so many `devices`, then the servers'.
    pub fn new(models: &[ValueId], devices: usize, model_bytes: u64) -> Self {
        let most = ((BYTES_MAX / model_bytes.max(1)) as usize).clamp(2, MODELS_MAX);
        let devices = devices.min(models.len());
        let count = devices.min(most);
        let chosen: Vec<_> = (0..count).map(|at| models[at * devices / count]).collect();
        let mut hashes = Vec::from_iter(models.iter().map(|&model| (model, None)));
        hashes.sort_unstable_by_key(|it| it.0);
        hashes.dedup_by_key(|it| it.0);
        Self { hashes, delivered: chosen.iter().map(|&model| (model, None)).collect(), chosen }
    }

    pub fn contains(&self, id: ValueId) -> bool {
        self.place(id).is_some()
    }

    fn place(&self, id: ValueId) -> Option<usize> {
        self.hashes.binary_search_by_key(&id, |it| it.0).ok()
    }

    pub fn offer(&mut self, id: ValueId, floats: &Arc<Floats>) {
        if let Some(place) = self.place(id) {
            self.hashes[place].1 = Some(hash_of(floats));
        }
        self.delivered.entry(id).and_modify(|slot| *slot = Some(Arc::clone(floats)));
    }

    pub fn hash(&self, model: ValueId) -> blake3::Hash {
        self.place(model)
            .and_then(|place| self.hashes[place].1)
            .expect("a device's model is a live value")
    }

    /// The root mean square of the models' distances from their mean in the `trained` weights, if
    /// that is finite.
    pub fn distance(&self, trained: &Keys) -> Option<f64> {
        let models: Option<Vec<_>> =
            self.chosen.iter().map(|id| self.delivered[id].as_ref()).collect();
        let models = models?;
        let (mut sums, count) = (vec![0.0; models.first()?.len()], models.len() as f64);
        for model in &models {
            sums.iter_mut().zip(model.iter()).for_each(|(sum, &x)| *sum += f64::from(x));
        }
        let means: Vec<_> = sums.into_iter().map(|sum| sum / count).collect();
        let trained = trained.within(0..means.len());
        // A sum for each weight, since one for all would keep the additions from overlapping.
        let mut squares = vec![0.0; means.len()];
        for model in &models {
            for ((square, &x), mean) in squares.iter_mut().zip(model.iter()).zip(&means) {
                *square += (f64::from(x) - mean).powi(2);
            }
        }
        let sum: f64 = trained.runs().flat_map(|run| &squares[run]).sum();
        Some((sum / count).sqrt()).filter(|x| x.is_finite())
    }
}

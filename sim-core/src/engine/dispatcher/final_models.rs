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
pub(super) struct FinalModels {
    hashes: HashMap<ValueId, Option<blake3::Hash>>,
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
        let hashes = models.iter().map(|&model| (model, None)).collect();
        Self { hashes, delivered: chosen.iter().map(|&model| (model, None)).collect(), chosen }
    }

    pub fn contains(&self, id: ValueId) -> bool {
        self.hashes.contains_key(&id)
    }

    pub fn offer(&mut self, id: ValueId, floats: &Arc<Floats>) {
        self.hashes.entry(id).and_modify(|hash| *hash = Some(hash_of(floats)));
        self.delivered.entry(id).and_modify(|slot| *slot = Some(Arc::clone(floats)));
    }

    pub fn hash(&self, model: ValueId) -> blake3::Hash {
        self.hashes[&model].expect("a device's model is a live value")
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
        let gaps = models
            .iter()
            .flat_map(|model| trained.runs().flatten().map(|at| f64::from(model[at]) - means[at]));
        Some((gaps.map(|gap| gap * gap).sum::<f64>() / count).sqrt()).filter(|x| x.is_finite())
    }
}

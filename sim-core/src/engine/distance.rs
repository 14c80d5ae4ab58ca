//! How far the devices' final models lie from each other.

use std::sync::Arc;

use device_api::Keys;
use foldhash::HashMap;
use jobs::{Floats, ValueId};

/// The models that stand for all are in memory together.
const MODELS_MAX: usize = 128;
const BYTES_MAX: u64 = 256 << 20;

/// Collects the models of evenly spaced devices as the pool delivers them.
#[derive(Default)]
pub(super) struct Distance {
    chosen: Vec<ValueId>,
    delivered: HashMap<ValueId, Option<Arc<Floats>>>,
}

impl Distance {
    pub fn new(models: &[ValueId], model_bytes: u64) -> Self {
        let most = ((BYTES_MAX / model_bytes.max(1)) as usize).clamp(2, MODELS_MAX);
        let count = models.len().min(most);
        let chosen: Vec<_> = (0..count).map(|at| models[at * models.len() / count]).collect();
        Self { delivered: chosen.iter().map(|&model| (model, None)).collect(), chosen }
    }

    pub fn offer(&mut self, id: ValueId, floats: &Arc<Floats>) {
        self.delivered.entry(id).and_modify(|slot| *slot = Some(Arc::clone(floats)));
    }

    /// The root mean square of the models' distances from their mean in the `trained` weights, if
    /// that is finite.
    pub fn measure(&self, trained: &Keys) -> Option<f64> {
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

//! Tells the engine what it must know of the model and the data.

use std::sync::Arc;

use device_api::engine::Catalog;
use device_api::{DeviceId, Keys, ModelOutline};
use jobs::{SampleSet, Split};
use models::data::Features;
use native::Workload;

/// A workload, and its mean share.
pub(crate) struct WorkloadCatalog(Arc<Workload>, usize);

impl WorkloadCatalog {
    pub fn new(workload: &Arc<Workload>) -> Self {
        let shares = &workload.partition().train;
        let holders = (0..shares.devices()).filter(|&device| !shares.of(device).is_empty());
        Self(Arc::clone(workload), shares.all().len() / holders.count().max(1))
    }

    fn labels(&self) -> usize {
        self.0.dataset().goal.labels().len()
    }
}

impl Catalog for WorkloadCatalog {
    fn weights(&self) -> u32 {
        self.0.network().len() as u32
    }

    fn forward_flops(&self) -> u64 {
        self.0.network().forward_flops()
    }

    fn outputs(&self) -> usize {
        self.0.network().outputs()
    }

    fn sample_bits(&self) -> u64 {
        let dataset = self.0.dataset();
        let feature_bits =
            if matches!(dataset.train.features, Features::Bytes(_)) { 8 } else { 32 };
        (dataset.width() * feature_bits) as u64 + self.target_bits()
    }

    fn target_bits(&self) -> u64 {
        32 * self.0.dataset().goal.targets() as u64
    }

    fn outline(&self) -> &ModelOutline {
        self.0.outline()
    }

    fn rows(&self, set: &SampleSet) -> (Split, Vec<u32>) {
        let (split, rows) = self.0.partition().rows(self.0.dataset(), set);
        (split, rows.iter().collect())
    }

    fn touched_features(&self, set: &SampleSet) -> Vec<u32> {
        let dataset = self.0.dataset();
        if self.0.augmenter().is_some() {
            return (0..dataset.width() as u32).collect();
        }
        let (split, rows) = self.0.partition().rows(dataset, set);
        dataset.split(split).touched_features(&rows, dataset.width())
    }

    fn touched_weights(&self, features: &[u32]) -> Keys {
        self.0.network().touched_weights(features)
    }

    fn column_weights(&self, part: usize, parts: usize) -> Keys {
        self.0.network().column_weights(part, parts)
    }

    fn count(&self, set: &SampleSet) -> usize {
        self.0.partition().rows(self.0.dataset(), set).1.count()
    }

    fn mean_share(&self) -> usize {
        self.1
    }

    fn label_counts(&self, set: &SampleSet) -> Vec<u32> {
        let (split, rows) = self.0.partition().rows(self.0.dataset(), set);
        let mut counts = vec![0; self.labels()];
        if let Some(labels) = self.0.dataset().split(split).labels().filter(|_| !counts.is_empty())
        {
            rows.iter().for_each(|row| counts[labels[row as usize] as usize] += 1);
        }
        counts
    }

    fn goal_labels(&self, device: DeviceId) -> Vec<u32> {
        match self.0.partition().goal_labels.of(device.index()) {
            [] => (0..self.labels() as u32).collect(),
            goal => goal.to_vec(),
        }
    }
}

//! From a scenario's `data` section to samples in memory.

use std::sync::Arc;

use crate::formats::{cifar, digits, idx, libsvm, numpy, synthetic};
use crate::log::Log;
use crate::scaling::standardize;
use crate::split::Fractions;
use crate::{Cache, DataError, DataSettings, LoadedData, table};

impl DataSettings {
    /// Reads, downloads or generates the samples, and splits them by `seed`.
    pub fn load(&self, seed: u64) -> Result<LoadedData, DataError> {
        self.load_with(&Cache::from_environment(), seed)
    }

    /// As [`Self::load`], with another cache than the user's.
    pub fn load_with(&self, cache: &Cache, seed: u64) -> Result<LoadedData, DataError> {
        // The settings share these keys by name, not by type.
        macro_rules! split {
            ($data:ident, $test_fraction:expr, |$log:ident| $read:expr) => {{
                let fractions = Fractions::new($test_fraction, $data.validation_fraction)?;
                let mut log = Log::default();
                let $log = &mut log;
                let (dataset, ids) = $read?.split(fractions, seed)?;
                (LoadedData::new(dataset, ids, log), &$data.shape)
            }};
        }
        macro_rules! split_and_scale {
            ($data:ident, |$log:ident| $read:expr) => {{
                let (mut loaded, shape) = split!($data, $data.test_fraction, |$log| $read);
                let dataset = Arc::make_mut(&mut loaded.dataset);
                standardize(dataset, $data.standardize, $data.standardize_target)?;
                (loaded, shape)
            }};
        }

        let (mut loaded, shape) = match self {
            Self::Digits(data) => split!(data, data.test_fraction, |_log| digits::read()),
            Self::Mnist(data) => split!(data, None, |log| idx::MNIST.read(data, cache, log)),
            Self::FashionMnist(data) => {
                split!(data, None, |log| idx::FASHION.read(data, cache, log))
            }
            Self::Cifar10(data) => split!(data, None, |log| cifar::TEN.read(data, cache, log)),
            Self::Cifar100(data) => split!(data, None, |log| cifar::HUNDRED.read(data, cache, log)),
            Self::Synthetic(data) => {
                split!(data, data.test_fraction, |_log| synthetic::draw(data, seed))
            }
            Self::Idx(data) => split_and_scale!(data, |log| idx::read(data, log)),
            Self::Numpy(data) => split_and_scale!(data, |log| numpy::read(data, log)),
            Self::Libsvm(data) => split_and_scale!(data, |log| libsvm::read(data, log)),
            Self::Table(data) => (table::load(data, seed)?, &data.shape),
        };
        if let Some(shape) = shape {
            loaded.reshape(shape)?;
        }
        loaded.check_test_labels();
        if loaded.dataset.test.count == 0 {
            loaded.warnings.push("there are no test samples; raise data.test_fraction".into());
        }
        Ok(loaded)
    }
}

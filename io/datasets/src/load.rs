//! From a scenario's `data` section to samples in memory.

use std::sync::Arc;

use crate::formats::{cifar, digits, idx, libsvm, numpy, synthetic, text};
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
        let mut log = Log::default();
        // The settings share these keys by name, not by type.
        macro_rules! split {
            ($data:ident, $test_fraction:expr, $read:expr) => {{
                let fractions = Fractions::new($test_fraction, $data.validation_fraction)?;
                let (dataset, ids) = $read.split(fractions, seed)?;
                (LoadedData::new(dataset, ids, log), &$data.shape)
            }};
        }
        macro_rules! split_and_scale {
            ($data:ident, $read:path) => {{
                let (mut loaded, shape) =
                    split!($data, $data.test_fraction, $read($data, &mut log)?);
                let dataset = Arc::make_mut(&mut loaded.dataset);
                standardize(dataset, $data.standardize, $data.standardize_target)?;
                (loaded, shape)
            }};
        }

        let (mut loaded, shape) = match self {
            Self::Digits(it) => split!(it, it.test_fraction, digits::read()),
            Self::Mnist(it) => split!(it, None, idx::MNIST.read(it, cache, &mut log)?),
            Self::FashionMnist(it) => split!(it, None, idx::FASHION.read(it, cache, &mut log)?),
            Self::Cifar10(it) => split!(it, None, cifar::TEN.read(it, cache, &mut log)?),
            Self::Cifar100(it) => split!(it, None, cifar::HUNDRED.read(it, cache, &mut log)?),
            Self::Synthetic(it) => split!(it, it.test_fraction, synthetic::draw(it, seed)?),
            Self::Text(it) => split!(it, it.test_fraction, text::read(it, &mut log)?),
            Self::Idx(it) => split_and_scale!(it, idx::read),
            Self::Numpy(it) => split_and_scale!(it, numpy::read),
            Self::Libsvm(it) => split_and_scale!(it, libsvm::read),
            Self::Table(it) => (table::load(it, seed)?, &it.shape),
        };
        if let Some(shape) = shape {
            loaded.reshape(shape)?;
        }
        let renamed = match self {
            Self::Idx(it) => &it.rename_labels,
            Self::Numpy(it) => &it.rename_labels,
            Self::Libsvm(it) => &it.rename_labels,
            Self::Table(it) => &it.rename_labels,
            _ => &None,
        };
        if let Some(renamed) = renamed {
            loaded.rename_labels(renamed)?;
        }
        loaded.check_test_labels();
        if loaded.dataset.test.count == 0 {
            loaded.warnings.push("there are no test samples; raise data.test_fraction".into());
        }
        Ok(loaded)
    }
}

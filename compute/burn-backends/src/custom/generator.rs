//! Watches burn's process-wide random generator while a module is examined.
//!
//! No result ever comes from that generator. Seeding it only shows whether a module draws from it,
//! and from which distribution.

use std::sync::{Mutex, MutexGuard};

use burn::tensor::{Device, Distribution, Tensor};

use crate::panics::lock;

static IN_USE: Mutex<()> = Mutex::new(());

/// The sole right, within this crate, to use the generator of burn's `flex` backend.
pub(super) struct Generator {
    _held: MutexGuard<'static, ()>,
}

impl Generator {
    pub fn hold() -> Self {
        Self { _held: lock(&IN_USE) }
    }

    pub fn seeded<T>(&self, seed: u64, work: impl FnOnce() -> T) -> T {
        Device::flex().seed(seed);
        work()
    }

    /// Does `work` under two different seeds.
    pub fn twice<T, E>(&self, work: impl Fn() -> Result<T, E>) -> Result<[T; 2], E> {
        Ok([self.seeded(0, &work)?, self.seeded(1, &work)?])
    }

    /// The first `len` draws under `seed`.
    pub fn draws(&self, seed: u64, len: usize, distribution: Distribution) -> Vec<f32> {
        self.seeded(seed, || next_draws(len, distribution))
    }

    /// The result of `work`, and whether it drew from the generator.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> (T, bool) {
        let untouched = self.draws(0, 4, Distribution::Default);
        let result = self.seeded(0, work);
        (result, next_draws(4, Distribution::Default) != untouched)
    }
}

fn next_draws(len: usize, distribution: Distribution) -> Vec<f32> {
    elements(Tensor::<1>::random([len], distribution, &Device::flex()))
}

/// The elements of a tensor on the CPU, where reading cannot fail.
pub(super) fn elements<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}

//! The elements of `training.private_layers`, which are trained and stay at home.

use super::facts::Role;
use super::{Keys, Tensor};

impl Tensor {
    /// This tensor with the elements of `other` in the scenario's private layers. Without any, it comes back as it is.
    ///
    /// # Panics
    /// If the lengths differ.
    #[track_caller]
    pub fn with_private_of(&self, other: &Self) -> Self {
        let keys = self.private_keys();
        if keys.is_empty() {
            return self.clone();
        }
        Self::alike(&[self, other]);
        self.replaced_by(&self.put_flat(&keys, &other.pick_flat(&keys), self.facts()))
    }

    #[doc(hidden)]
    pub fn private_keys(&self) -> Keys {
        let start =
            self.facts().start.filter(|_| !matches!(self.role(), Role::Plain | Role::Exact));
        let within = |start: u32| {
            self.job_log().private().within(start as usize..start as usize + self.elements())
        };
        start.map(within).unwrap_or_default()
    }

    /// Its size in a message, uncompressed and without its private elements.
    #[doc(hidden)]
    pub fn shared_bits(&self) -> u64 {
        let keys = self.private_keys();
        let kinds = self.kinds().filter(|kinds| kinds.statistics.is_none());
        let absent = kinds.map_or(0, |kinds| kinds.layout.statistics.among(&keys).len());
        self.whole_bits() - 32 * (keys.len() - absent) as u64
    }
}

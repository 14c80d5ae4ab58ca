//! The results of jobs, in main memory or on an accelerator.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::JobError;

/// A computed vector. Clones share it; a backend that gets the only one may overwrite it.
#[derive(Clone, Debug)]
pub enum Value {
    /// In main memory.
    Host(Arc<Floats>),
    /// Held by the backend that made it.
    Resident(Arc<dyn Resident>),
}

/// A vector that stays on an accelerator until someone reads it.
pub trait Resident: Any + Send + Sync + fmt::Debug {
    /// How many numbers it has.
    fn elements(&self) -> usize;

    /// Copies it to main memory, waiting until it is computed.
    fn read(&self) -> Result<Floats, JobError>;
}

impl Value {
    /// How many numbers it has, wherever they are.
    #[inline]
    pub fn elements(&self) -> usize {
        match self {
            Self::Host(floats) => floats.len(),
            Self::Resident(resident) => resident.elements(),
        }
    }

    /// The numbers, read back if need be.
    pub fn to_host(&self) -> Result<Arc<Floats>, JobError> {
        match self {
            Self::Host(floats) => Ok(Arc::clone(floats)),
            Self::Resident(resident) => resident.read().map(Arc::new),
        }
    }

    /// The numbers to overwrite: this very buffer if nothing else shares it, else a copy.
    pub fn into_floats(self) -> Result<Floats, JobError> {
        match self {
            Self::Host(floats) => Ok(Arc::unwrap_or_clone(floats)),
            Self::Resident(resident) => resident.read(),
        }
    }
}

impl From<Floats> for Value {
    fn from(floats: Floats) -> Self {
        Self::Host(Arc::new(floats))
    }
}

/// A buffer of `f32`. Unless it is small, it starts on a cache line, so that vector loads do not straddle two.
#[derive(Default)]
pub struct Floats {
    padded: Vec<f32>,
    start: usize,
}

impl Floats {
    const LINE_BYTES: usize = 64;
    /// Below this, padding would add up to a quarter to the memory of millions of small models.
    const ALIGNED_LEN_MIN: usize = 256;

    /// A buffer of `len` elements that `fill` appends, so that nothing is written twice.
    ///
    /// # Panics
    /// If `fill` appends another number of elements.
    pub fn appended(len: usize, fill: impl FnOnce(&mut Vec<f32>)) -> Self {
        let alignment =
            if len < Self::ALIGNED_LEN_MIN { size_of::<f32>() } else { Self::LINE_BYTES };
        let mut padded: Vec<f32> = Vec::with_capacity(len + alignment / size_of::<f32>() - 1);
        let start = (padded.as_ptr().addr().wrapping_neg() & (alignment - 1)) / size_of::<f32>();
        padded.resize(start, 0.0);
        fill(&mut padded);
        assert_eq!(padded.len(), start + len, "a buffer was filled to the wrong length");
        Self { padded, start }
    }

    /// `len` copies of `value`.
    pub fn filled(len: usize, value: f32) -> Self {
        Self::appended(len, |floats| floats.resize(floats.len() + len, value))
    }
}

impl From<&[f32]> for Floats {
    fn from(values: &[f32]) -> Self {
        Self::appended(values.len(), |floats| floats.extend_from_slice(values))
    }
}

impl Clone for Floats {
    fn clone(&self) -> Self {
        Self::from(&self[..])
    }
}

impl Deref for Floats {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.padded[self.start..]
    }
}

impl DerefMut for Floats {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.padded[self.start..]
    }
}

impl fmt::Debug for Floats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Floats({} elements)", self.len())
    }
}

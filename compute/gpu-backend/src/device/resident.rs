//! Values that stay on the GPU.

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use jobs::{Floats, JobError, Resident, Value};

use super::{Block, Gpu};
use crate::GpuError;

/// A job's output in the heap.
#[derive(Debug)]
pub(crate) struct GpuValue {
    pub block: Arc<Block>,
    /// Its part of the block.
    pub range: Range<usize>,
    /// The scores and norms of one batch share a block, and the first reader fetches all of it.
    pub fetched: Option<Arc<OnceLock<Result<Floats, GpuError>>>>,
}

impl GpuValue {
    /// `value`, if it is held by `gpu`.
    pub fn on<'a>(gpu: &Arc<Gpu>, value: &'a Value) -> Option<&'a Self> {
        let Value::Resident(resident) = value else { return None };
        let resident: &dyn Any = resident.as_ref();
        resident.downcast_ref::<Self>().filter(|held| Arc::ptr_eq(&held.block.gpu, gpu))
    }
}

impl Resident for GpuValue {
    fn elements(&self) -> usize {
        self.range.len()
    }

    fn read(&self) -> Result<Floats, JobError> {
        let Block { gpu, page, start, len, .. } = &*self.block;
        let Some(fetched) = &self.fetched else {
            return Ok(gpu.read(&page.buffer, start + self.range.start, self.range.len())?);
        };
        match fetched.get_or_init(|| gpu.read(&page.buffer, *start, *len)) {
            Ok(floats) => Ok(Floats::from(&floats[self.range.clone()])),
            Err(error) => Err(error.clone().into()),
        }
    }
}

//! The GPU memory in which values stay between jobs.

use std::sync::{Arc, Mutex};

use super::free_list::FreeList;
use super::{Gpu, Page, lock};
use crate::GpuError;

/// Blocks start on a 128-byte line, which a GPU reads in one go.
const LINE_WORDS: usize = 32;
const PAGE_WORDS_MIN: usize = 1 << 18;
/// A new page has room for this many values like the one that needs it.
const VALUES_PER_PAGE: usize = 128;

/// Pages that are added as needed, up to a budget. Each costs a batch one dispatch to read from and
/// one to write to, so they are few and large.
#[derive(Debug)]
pub(crate) struct Heap {
    gpu: Arc<Gpu>,
    pages: Vec<Page>,
    free: Arc<Mutex<FreeList>>,
    words: usize,
    budget_words: usize,
}

/// A stretch of a page, freed when dropped.
///
/// Commands that use it need not have run by then: the queue runs them before those of its next owner.
#[derive(Debug)]
pub(crate) struct Block {
    pub gpu: Arc<Gpu>,
    pub page: Page,
    pub page_number: usize,
    pub start: usize,
    pub len: usize,
    free: Arc<Mutex<FreeList>>,
}

impl Drop for Block {
    fn drop(&mut self) {
        lock(&self.free).give((self.page_number, self.start), padded(self.len));
    }
}

fn padded(len: usize) -> usize {
    len.max(1).next_multiple_of(LINE_WORDS)
}

impl Heap {
    pub fn new(gpu: Arc<Gpu>, budget_words: usize) -> Self {
        Self { gpu, pages: Vec::new(), free: Arc::default(), words: 0, budget_words }
    }

    /// Room for `len` words, or `None` if the budget or the GPU has none.
    pub fn allocate(&mut self, len: usize) -> Result<Option<Block>, GpuError> {
        let mut address = lock(&self.free).take(padded(len));
        while address.is_none() && self.grow(padded(len))? {
            address = lock(&self.free).take(padded(len));
        }
        Ok(address.map(|(page_number, start)| Block {
            gpu: Arc::clone(&self.gpu),
            page: self.pages[page_number].clone(),
            page_number,
            start,
            len,
            free: Arc::clone(&self.free),
        }))
    }

    /// Tries to add a page of at least `len` words; false if there is no use in trying again.
    fn grow(&mut self, len: usize) -> Result<bool, GpuError> {
        let wanted = (len * VALUES_PER_PAGE).max(self.words).max(PAGE_WORDS_MIN);
        let words = wanted.min(self.budget_words - self.words).min(self.gpu.words_max);
        if words < len {
            return Ok(false);
        }
        match self.gpu.page(words) {
            Ok(page) => {
                lock(&self.free).give((self.pages.len(), 0), words);
                self.pages.push(page);
                self.words += words;
            }
            // The GPU has less than the budget. Settle for a share that leaves room to work in.
            Err(GpuError::OutOfMemory) => self.budget_words = self.words + words / 4,
            Err(error) => return Err(error),
        }
        Ok(true)
    }
}

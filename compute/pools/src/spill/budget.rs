//! The memory that all of a process's pools may fill with values.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// So many bytes, in equal shares for the pools that are open. Clones share it.
#[derive(Clone)]
pub struct MemoryBudget {
    bytes: u64,
    sharers: Arc<AtomicU64>,
}

pub(super) struct BudgetShare(MemoryBudget);

impl MemoryBudget {
    /// A budget of this size.
    pub fn new(bytes: u64) -> Self {
        Self { bytes: bytes.min(u64::MAX / 2), sharers: Arc::default() }
    }

    /// Half of what this process may have.
    pub fn of_this_machine() -> Self {
        Self::new(memory_limit::limit().bytes / 2)
    }

    /// Its size.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(super) fn share(&self) -> BudgetShare {
        self.sharers.fetch_add(1, Ordering::Relaxed);
        BudgetShare(self.clone())
    }
}

impl BudgetShare {
    pub fn bytes(&self) -> u64 {
        self.0.bytes / self.0.sharers.load(Ordering::Relaxed)
    }
}

impl Drop for BudgetShare {
    fn drop(&mut self) {
        self.0.sharers.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn open_pools_share_a_budget_equally() {
        let budget = MemoryBudget::new(900);
        let (first, others) = (budget.share(), [budget.share(), budget.share()]);
        assert_eq!(first.bytes(), 300);
        drop(others);
        assert_eq!(first.bytes(), 900);
    }
}

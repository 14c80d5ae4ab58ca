//! Divides a worker's memory between the data sets that it was sent and its runs' values.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use tokio::sync::OnceCell;

use crate::wire::proto::Part;

const RUNS_MAX: u64 = 64;

pub(super) struct Cache {
    pub budget_bytes: u64,
    /// Least recently asked for first.
    parts: Mutex<Vec<Arc<CachedPart>>>,
    data_bytes: AtomicU64,
    runs: AtomicU64,
}

/// A data set or a partition. It stays at least as long as a run holds on to this.
pub(super) struct CachedPart {
    hash: Bytes,
    bytes: u64,
    /// The first run to need it sends it, and the others wait for that.
    pub content: OnceCell<Arc<dyn Any + Send + Sync>>,
}

/// One run's place in the cache, until it is dropped.
pub(super) struct RunPermit(Arc<Cache>);

impl Cache {
    pub fn new(budget_bytes: u64) -> Arc<Self> {
        let (parts, data_bytes, runs) = Default::default();
        Arc::new(Self { budget_bytes, parts, data_bytes, runs })
    }

    pub fn admit(self: &Arc<Self>) -> Option<RunPermit> {
        let (earlier, permit) =
            (self.runs.fetch_add(1, Ordering::Relaxed), RunPermit(Arc::clone(self)));
        (earlier < RUNS_MAX).then_some(permit)
    }

    pub fn runs(&self) -> u64 {
        self.runs.load(Ordering::Relaxed)
    }

    /// The bytes of values that each run may keep.
    pub fn share_bytes(&self) -> u64 {
        (self.budget_bytes - self.data_bytes.load(Ordering::Relaxed)) / self.runs().max(1)
    }

    /// Data may take three quarters of the cache, and half if no run needs it.
    pub fn reserve(&self, part: &Part) -> Option<Arc<CachedPart>> {
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        let known = parts
            .iter()
            .position(|cached| cached.hash == part.blake3 && cached.bytes == part.bytes);
        let cached = known.map(|place| parts.remove(place)).unwrap_or_else(|| {
            Arc::new(CachedPart {
                hash: Bytes::copy_from_slice(&part.blake3),
                bytes: part.bytes,
                content: OnceCell::new(),
            })
        });
        if cached.bytes > self.budget_bytes / 4 * 3 {
            return None;
        }
        let mut bytes = cached.bytes + parts.iter().map(|each| each.bytes).sum::<u64>();
        parts.retain(|each| {
            let is_spare = bytes > self.budget_bytes / 2 || !each.content.initialized();
            let stays = Arc::strong_count(each) > 1 || !is_spare;
            bytes -= if stays { 0 } else { each.bytes };
            stays
        });
        let fits = bytes <= self.budget_bytes / 4 * 3;
        parts.extend(fits.then(|| Arc::clone(&cached)));
        self.data_bytes.store(if fits { bytes } else { bytes - cached.bytes }, Ordering::Relaxed);
        fits.then_some(cached)
    }
}

impl Drop for RunPermit {
    fn drop(&mut self) {
        self.0.runs.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reserve(cache: &Cache, name: &'static str, bytes: u64) -> Option<Arc<CachedPart>> {
        let cached = cache.reserve(&Part { blake3: name.into(), bytes })?;
        let _ = cached.content.set(Arc::new(()));
        Some(cached)
    }

    #[test]
    fn data_in_use_stays_and_unused_data_makes_way() {
        let cache = Cache::new(1000);
        let _permits = [cache.admit(), cache.admit()];
        let held = reserve(&cache, "a", 400);
        assert_eq!(cache.share_bytes(), 300);
        assert!(reserve(&cache, "b", 400).is_none());
        drop(held);
        assert!(reserve(&cache, "b", 400).is_some());
        assert_eq!(cache.share_bytes(), 300);
        assert!(reserve(&cache, "c", u64::MAX).is_none());
    }
}

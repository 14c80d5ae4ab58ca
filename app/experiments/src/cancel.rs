//! Asks a run to stop.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Stops runs from any thread. They end with [`Error::Interrupted`](crate::Error::Interrupted), and
/// those that are recorded can be resumed. Its clones are the same handle.
#[derive(Clone, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    on_arm: Option<fn()>,
    poll: Option<Arc<dyn Fn() -> bool + Send + Sync + RefUnwindSafe>>,
}

impl fmt::Debug for Cancel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cancel").field("flag", &self.flag).finish_non_exhaustive()
    }
}

impl Cancel {
    /// One that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks every run that has this handle to stop, and returns at once.
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    /// Whether that was asked.
    pub fn is_cancelled(&self) -> bool {
        self.poll.as_ref().is_some_and(|poll| poll()) || self.flag.load(Ordering::Relaxed)
    }

    /// `on_arm` is called when a run starts to poll `flag`. Until then, while inputs are read, a
    /// signal should end the process, since nothing would see the flag.
    #[doc(hidden)]
    pub fn of_flag(flag: Arc<AtomicBool>, on_arm: fn()) -> Self {
        Self { flag, on_arm: Some(on_arm), poll: None }
    }

    /// One that asks `poll`, on a run's own thread, in a program that handles signals itself.
    #[doc(hidden)]
    pub fn polling(poll: impl Fn() -> bool + Send + Sync + RefUnwindSafe + 'static) -> Self {
        Self { poll: Some(Arc::new(poll)), ..Self::default() }
    }

    pub(crate) fn arm(&self) {
        self.on_arm.iter().for_each(|callback| callback());
    }
}

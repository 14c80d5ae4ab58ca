//! Asks a run to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Stops runs from any thread. They end with [`Error::Interrupted`](crate::Error::Interrupted), and
/// those that are recorded can be resumed. Its clones are the same handle.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    on_arm: Option<fn()>,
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
        self.flag.load(Ordering::Relaxed)
    }

    /// `on_arm` is called when a run starts to poll `flag`. Until then, while inputs are read, a
    /// signal should end the process, since nothing would see the flag.
    #[doc(hidden)]
    pub fn of_flag(flag: Arc<AtomicBool>, on_arm: fn()) -> Self {
        Self { flag, on_arm: Some(on_arm) }
    }

    pub(crate) fn arm(&self) {
        self.on_arm.iter().for_each(|callback| callback());
    }
}

//! Notices Ctrl-C, SIGTERM, and SIGHUP unless `nohup` has turned that off.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Once};

use experiments::{Cancel, Error};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static IS_UNCAUGHT: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));

/// The kernel drops a signal to a container's first process unless that has a handler. With this,
/// one ends it until [`catch_interrupts`], as it would any other process.
pub(crate) fn handle_interrupts_as_pid_1() {
    if std::process::id() == 1 {
        let status = Error::Interrupted.exit_status().into();
        for signal in [SIGINT, SIGTERM] {
            let _ = flag::register_conditional_shutdown(signal, status, Arc::clone(&IS_UNCAUGHT));
        }
    }
}

/// From now on the first signal only shows in [`is_interrupted`], and a second ends the process.
pub(crate) fn catch_interrupts() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let status = Error::Interrupted.exit_status().into();
        // A signal that cannot be caught ends the process, and the run can still be resumed.
        for signal in [SIGINT, SIGTERM] {
            let _ = flag::register_conditional_shutdown(signal, status, Arc::clone(&INTERRUPTED));
            let _ = flag::register(signal, Arc::clone(&INTERRUPTED));
        }
        IS_UNCAUGHT.store(false, Ordering::SeqCst);
        // A terminal that closes may send it twice, so it never counts as the second.
        #[cfg(unix)]
        if !is_ignored(libc::SIGHUP) {
            let _ = flag::register(libc::SIGHUP, Arc::clone(&INTERRUPTED));
        }
    });
}

/// What the first signal cancels.
pub(crate) fn cancel() -> Cancel {
    Cancel::of_flag(Arc::clone(&INTERRUPTED), catch_interrupts)
}

pub(crate) fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

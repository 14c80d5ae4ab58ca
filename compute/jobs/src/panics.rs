//! Turns a panic in someone else's code into a message.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `code`. If it panics, nothing is printed, and the error is its message and source line.
pub fn catch_panic<T>(code: impl FnOnce() -> T) -> Result<T, String> {
    catch_panic_apart(code)
        .map_err(|(text, line)| line.map_or(text.clone(), |at| format!("{text} (at {at})")))
}

/// As [`catch_panic`], with the message and the source line apart.
pub fn catch_panic_apart<T>(code: impl FnOnce() -> T) -> Result<T, (String, Option<String>)> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if CATCHING.get() {
                LOCATION.set(panic.location().map(|at| format!("{}:{}", at.file(), at.line())));
            } else {
                usual(panic);
            }
        }));
    });
    let was_catching = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(code));
    CATCHING.set(was_catching);
    result.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("it panicked");
        (text.to_owned(), LOCATION.take())
    })
}

//! How this program was called. Under Python, the process's own arguments and executable are Python's.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

static SCRIPT: OnceLock<(PathBuf, Vec<OsString>)> = OnceLock::new();

/// Says that the program is the script at `path`, and was called with `words`, its own name first.
pub fn run_as_script(path: PathBuf, words: Vec<OsString>) {
    SCRIPT.get_or_init(|| (path, words));
}

pub(crate) fn words() -> Vec<OsString> {
    SCRIPT.get().map_or_else(|| std::env::args_os().collect(), |(_, words)| words.clone())
}

/// What starts it again.
pub(crate) fn path() -> io::Result<PathBuf> {
    SCRIPT.get().map_or_else(std::env::current_exe, |(path, _)| Ok(path.clone()))
}

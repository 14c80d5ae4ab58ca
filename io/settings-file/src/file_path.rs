//! Makes the file paths in settings absolute.

use std::path::{Path, PathBuf};

use diagnostic::{Diagnostic, diagnostic};

use crate::error::quoted;

/// `written` as an absolute path: `~` is the home folder, and a relative path starts at `folder`.
/// `..` stays, since folding it away is wrong after a symbolic link.
pub(crate) fn absolute(written: &str, folder: &Path) -> Result<String, Diagnostic> {
    if written.trim().is_empty() {
        return Err(diagnostic!("the path is empty"; "name a file or folder"));
    }
    // "data\new\trace.csv" is valid JSON, and holds a line break and a tab.
    if written.contains(char::is_control) {
        return Err(diagnostic!(
            "the backslashes in {} were read as escapes", quoted(written); "write / between folders"
        ));
    }
    let mut path = anchored(written, folder)?;
    // Settings written on Windows work elsewhere too.
    if written.contains('\\') && !path.exists() {
        let with_slashes = anchored(&written.replace('\\', "/"), folder)?;
        if with_slashes.exists() {
            path = with_slashes;
        }
    }
    std::path::absolute(&path)
        .map_err(|error| diagnostic!("cannot find where {} is: {error}", quoted(written)))?
        .into_os_string()
        .into_string()
        .map_err(|path| diagnostic!("{path:?} is not valid Unicode"; "rename the folder"))
}

fn anchored(written: &str, folder: &Path) -> Result<PathBuf, Diagnostic> {
    match Path::new(written).strip_prefix("~") {
        Ok(rest) => std::env::home_dir()
            .map(|home| home.join(rest))
            .ok_or_else(|| diagnostic!("there is no home folder for ~"; "write the path in full")),
        Err(_) => Ok(folder.join(written)),
    }
}

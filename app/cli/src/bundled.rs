//! The ready scenarios inside the program, and `swarm-sim scenarios`.

use std::path::{Path, PathBuf};

use diagnostic::{Diagnostic, diagnostic};
use experiments::{Error, destination};
use scenarios::ready;
use serde_json::json;

use super::output::{self, Output};

/// A scenario's file. A word that is no file's name stands for a bundled scenario.
pub fn locate(given: PathBuf) -> Result<PathBuf, Diagnostic> {
    let is_word = given.components().count() == 1 && given.extension().is_none();
    if !is_word || given.exists() && !given.is_dir() {
        return Ok(given);
    }
    let file = given.with_extension("json");
    if !ready().any(|(name, _)| file == Path::new(&name)) {
        let program = output::program();
        return Err(diagnostic!(
            "there is no such file, and no such bundled scenario";
            "`{program} scenarios` lists those"
        ));
    }
    Ok(unpack()?.join(file))
}

/// Puts them in the cache, since a run records where its files are, to read them again later.
fn unpack() -> Result<PathBuf, Diagnostic> {
    let folder = datasets::Cache::from_environment()
        .folder
        .join("scenarios")
        .join(env!("CARGO_PKG_VERSION"));
    let write = |(name, content): (String, String)| {
        let path = folder.join(name);
        if std::fs::read(&path).is_ok_and(|found| found == content.as_bytes()) {
            return Ok(());
        }
        std::fs::create_dir_all(&folder)
            .map_err(|error| format!("{}: {error}", folder.display()))?;
        // Whole or not at all, for another process may be reading.
        destination::save(&path, content.as_bytes()).map_err(|error| error.to_string())
    };
    let remedy = "set SWARM_SIM_CACHE to a folder that can be written";
    ready().try_for_each(write).map_err(|error| diagnostic!("{error}"; "{remedy}"))?;
    Ok(folder)
}

pub(super) fn list(output: Output) -> Result<(), Error> {
    let folder = unpack().map_err(Error::failed)?;
    let (mut rows, mut values) = (Vec::new(), Vec::new());
    for (file, content) in ready() {
        let Some(name) = file.strip_suffix(".json") else { continue };
        let comment: Vec<_> = content.lines().map_while(|line| line.strip_prefix("// ")).collect();
        let comment = comment.join(" ");
        let about = comment.split_inclusive(". ").next().unwrap_or_default().trim_end();
        values.push(
            json!({ "name": name, "about": about, "path": folder.join(&file).to_string_lossy() }),
        );
        rows.push([name.to_owned(), about.to_owned()]);
    }
    output.result(&values, || {
        let (table, program) = (output::table(&rows), output::program());
        format!(
            "{table}\nRun one with `{program} run NAME`. To change one, copy it from {}",
            folder.display()
        )
    })
}

//! `swarm-sim kubernetes fetch`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use clusters::kubernetes::SHARDS_FOLDER;
use experiments::{Error, destination};
use serde_json::json;

use super::Place;
use crate::merge::merge_stores;
use crate::output::{self, Output, shell_word};

pub(super) fn fetch(folder: &Path, place: &Place, output: Output) -> Result<(), Error> {
    destination::check_folder(folder)?;
    place.kubectl().fetch(&place.name, folder)?;
    let (store, shards) = (folder.join("swarm-sim.db"), folder.join(SHARDS_FOLDER));
    let merged = if shards.is_dir() { merge_shards(&shards, &store)? } else { 0 };
    let store = store.to_string_lossy();
    output.result(&json!({ "db": store, "shards": merged }), || {
        let (program, flag) = (output::program(), shell_word(&store));
        if merged == 0 {
            return format!("Copied the store to {store}\nNext:\n  {program} runs --db={flag}");
        }
        format!(
            "Merged the stores of {merged} pods into {store}\n\
             For the table, give `{program} sweep` the same scenario and grid, and --compare-only --db={flag}"
        )
    })
}

/// Leaves only `store`, and says of how many it was made.
fn merge_shards(folder: &Path, store: &Path) -> Result<usize, Error> {
    let failed = |error: std::io::Error| Error::failed(format!("{}: {error}", folder.display()));
    let mut numbered = BTreeMap::<u32, _>::new();
    for entry in fs::read_dir(folder).map_err(failed)? {
        let path = entry.map_err(failed)?.path();
        let index =
            path.file_name().and_then(|name| name.to_str()?.strip_suffix(".db")?.parse().ok());
        // A pod may have been stopped before its store had any table.
        let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
        numbered.extend(index.filter(|_| !is_empty).map(|index: u32| (index, path)));
    }
    let sources: Vec<_> = numbered.into_values().collect();
    merge_stores(&sources, store)?;
    fs::remove_dir_all(folder).map_err(failed)?;
    Ok(sources.len())
}

//! Finds published files in a folder, as browsers and other libraries leave them.

use std::path::{Path, PathBuf};

use input_files::{InputError, name_key};

use crate::download::catalogue::Published;
use crate::{Cache, DataError, PublishedData};

/// The user's folder, or else the cache's, after any download.
pub(super) fn locate(
    published: &Published,
    data: &PublishedData,
    cache: &Cache,
) -> Result<PathBuf, DataError> {
    data.path.clone().map_or_else(|| cache.fetch(published), Ok)
}

/// The files in `folder`, then those in its subfolders that `is_worth_a_look`, two levels down.
pub(super) fn list(folder: &Path, is_worth_a_look: &dyn Fn(&str) -> bool) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    for _ in 0..3 {
        let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| {
            !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
        });
        // This also puts `a` before `a.gz`, so the one that needs no unpacking is found first.
        paths.sort();
        let found: Vec<_>;
        (folders, found) = paths.into_iter().partition(|path| path.is_dir());
        folders.retain(|folder| is_worth_a_look(&key_of(folder)));
        files.extend(found);
    }
    files
}

/// A file's name in lower case, without punctuation or a compression's suffix.
pub(super) fn key_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name_key(name.trim_end_matches(".gz").trim_end_matches(".zip"))
}

/// Says that `path` lacks `file`, and where to get it.
pub(super) fn lacks(path: &Path, file: &str, published: &Published) -> InputError {
    let problem = match path.exists() {
        true => format!("this holds no {file}"),
        false => "there is no such folder".to_owned(),
    };
    let files: Vec<_> = published.files.iter().map(|(file, _)| *file).collect();
    let remedy = format!(
        "name a folder with {} from {}/, or remove data.path to download them",
        files.join(", "),
        published.base_url
    );
    InputError::new(path, problem, remedy)
}

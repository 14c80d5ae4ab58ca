//! The trace and the pre-trained model. A pickle can run code, so none is ever opened.

use std::path::{Path, PathBuf};

use diagnostic::Diagnostic;
use serde_json::Value;
use settings_file::Document;

use crate::Conversion;
use crate::reader::{Entry, Reader};

const TRACE: &str = "device_config.encounter_config.encounter_data_file";
const TRACE_REMEDY: &str = "name the trace with --set trace.path=FILE";

/// A file that the scenario reads because the configuration says so.
pub(crate) struct NamedFile {
    /// The scenario's key.
    key: &'static str,
    path: PathBuf,
    /// The pickle that it stands in for.
    pickle: Option<PathBuf>,
    /// What to say if it is not there.
    if_absent: Diagnostic,
}

pub(crate) fn trace(reader: &mut Reader) -> Result<Option<NamedFile>, Diagnostic> {
    let Some(entry) = reader.read(TRACE)? else { return Ok(None) };
    let named = locate(reader.configuration, &entry, "csv")?;
    let is_pickle = ["pickle", "pkl", "p"].iter().any(|ending| has_ending(&named, ending));
    let (path, problem) = if is_pickle {
        let table = named.with_extension("csv");
        let problem = format!(
            "this is a pickle, which can run code and so is never opened. If you trust it, convert it in \
             Python with pandas.read_pickle({named:?}).to_csv({table:?}); or {TRACE_REMEDY}"
        );
        (table, problem)
    } else {
        (named.clone(), format!("there is no file {}; {TRACE_REMEDY}", named.display()))
    };
    name_file(reader, &entry, "trace.path", path, is_pickle.then_some(named), &problem).map(Some)
}

pub(crate) fn pretrained_model(reader: &mut Reader) -> Result<Option<NamedFile>, Diagnostic> {
    let is_none =
        |entry: &Entry| entry.value.as_str().is_some_and(|text| text.eq_ignore_ascii_case("none"));
    let Some(entry) =
        reader.read("device_config.pretrained_model")?.filter(|entry| !is_none(entry))
    else {
        reader.scenario.put("initial_weights.scheme", "keras".into(), reader.configuration, "")?;
        return Ok(None);
    };
    let named = locate(reader.configuration, &entry, "safetensors")?;
    let is_pickle = !["safetensors", "h5", "hdf5"].iter().any(|ending| has_ending(&named, ending));
    let path = if is_pickle { named.with_extension("safetensors") } else { named.clone() };
    let others = format!(
        "name another with --set initial_weights.path=FILE, or start from random weights with --set {}=none",
        entry.key
    );
    let problem = if is_pickle {
        format!(
            "this is a pickle, which can run code and so is never opened. If you trust it, convert it to {} \
             with swarm-sim's script io/swarm-config/pickle_to_safetensors.py; or {others}",
            path.display()
        )
    } else {
        format!("there is no file {}; {others}", path.display())
    };
    name_file(reader, &entry, "initial_weights.path", path, is_pickle.then_some(named), &problem)
        .map(Some)
}

fn name_file(
    reader: &mut Reader,
    entry: &Entry,
    key: &'static str,
    path: PathBuf,
    pickle: Option<PathBuf>,
    problem: &str,
) -> Result<NamedFile, Diagnostic> {
    reader.put(key, path.to_string_lossy(), entry)?;
    Ok(NamedFile { key, path, pickle, if_absent: reader.configuration.error(&entry.key, problem) })
}

/// Beside the configuration, or else from the working folder or, as Swarm has its models, from the
/// `dist_swarm` in that.
fn locate(configuration: &Document, entry: &Entry, converted: &str) -> Result<PathBuf, Diagnostic> {
    let beside = configuration.file_at(&entry.key)?;
    let written = entry.value.as_str().unwrap_or_default();
    let from = |folder: &str| std::path::absolute(Path::new(folder).join(written)).ok();
    let mut others = ["", "dist_swarm"].into_iter().filter_map(from);
    let exists = |path: &PathBuf| path.exists() || path.with_extension(converted).exists();
    Ok(others.find(|path| exists(path) && !exists(&beside)).unwrap_or(beside))
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(ending))
}

impl Conversion {
    /// Says which pickles are read in their converted form. Call it once the user's own replacements
    /// have been made in the scenario, since they may name other files.
    ///
    /// # Errors
    /// If the scenario has no trace or no model of the configuration's, or needs a file of the
    /// configuration's that is not there.
    pub fn check_inputs(&self) -> Result<Vec<String>, Diagnostic> {
        if let Some((model, error)) = &self.stand_in
            && self.scenario.get("model") == Some(model)
        {
            return Err(error.clone());
        }
        let sources = ["trace.path", "trace.name", "trace.generate", "topology"];
        if sources.iter().all(|key| self.scenario.get(key).is_none()) {
            return Err(self.scenario.error(TRACE, format!("is not given; {TRACE_REMEDY}")));
        }
        let is_kept = |file: &&NamedFile| {
            self.scenario.get(file.key).and_then(Value::as_str) == file.path.to_str()
        };
        let mut notes = Vec::new();
        for NamedFile { path, pickle, if_absent, .. } in self.files.iter().filter(is_kept) {
            if !path.exists() {
                return Err(if_absent.clone());
            }
            let note = |pickle: &PathBuf| {
                format!("reading {} in place of {}", path.display(), pickle.display())
            };
            notes.extend(pickle.iter().map(note));
        }
        Ok(notes)
    }
}

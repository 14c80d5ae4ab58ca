//! Settings, with the place where each was written.

use std::path::{Path, PathBuf};

use diagnostic::{Diagnostic, Place, diagnostic};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::assignment::{Assignment, in_flag};
use crate::error::{PROBLEMS_MAX, Problem, excerpt};
use crate::key_path::KeyPath;
use crate::origin::{Origin, Origins};
use crate::{file_path, schema, serde_errors, syntax, unschemed};

/// Far above any file of settings, and small enough that its syntax tree fits in memory.
const TEXT_BYTES_MAX: usize = 16 << 20;

/// Settings as they were written, not yet checked.
///
/// A key path is written `section.key`, with list elements as `list[0]` or `list.0`.
#[derive(Clone, Debug)]
pub struct Document {
    pub(crate) name: String,
    pub(crate) folder: PathBuf,
    pub(crate) root: Value,
    pub(crate) origins: Origins,
    /// Keys that `set` was to remove and did not find: harmless, unless they are misspelt.
    unmatched_removals: Vec<(KeyPath, Origin)>,
}

impl Document {
    /// Reads a file in any encoding that editors save. See [`Document::parse`] for the syntax.
    pub fn read(path: &Path) -> Result<Document, Diagnostic> {
        let text = input_files::read_text(path)?;
        Self::parse(&text, &path.display().to_string(), path.parent().unwrap_or(Path::new("")))
    }

    /// Reads a JSON object. Errors call it `name`, and its relative paths start at `folder`.
    ///
    /// Comments, trailing commas, single quotes, unquoted keys, `.5` and `+1` are accepted.
    /// Duplicate keys, more than 64 levels of nesting and more than 16 MiB are refused.
    pub fn parse(text: &str, name: &str, folder: &Path) -> Result<Document, Diagnostic> {
        let in_file = |line| Place::File { path: name.into(), line };
        if text.len() > TEXT_BYTES_MAX {
            let limit_mib = TEXT_BYTES_MAX >> 20;
            let problem = format!("{name}: larger than {limit_mib} MiB, the limit for settings");
            let fault = Diagnostic::new(problem).with_remedy("is it the right file?");
            return Err(fault.at(in_file(None)));
        }
        let (root, origins) = syntax::parse(text).map_err(|error| {
            let fault = Diagnostic::from(error.text).at(in_file(Some(error.line as u64)));
            fault.after(format_args!("{name}:{}:{}: ", error.line, error.column))
        })?;
        if !root.is_object() {
            let found = excerpt(&root);
            let fault = diagnostic!("{name}: expected settings between {{ and }}, found {found}");
            return Err(fault.at(in_file(None)));
        }
        Ok(Document { folder: folder.to_owned(), origins, ..Self::from_value(root, name) })
    }

    /// Settings that have no file. Relative paths start at the working directory.
    pub fn from_value(value: Value, name: &str) -> Document {
        Document {
            name: name.to_owned(),
            folder: PathBuf::new(),
            root: value,
            origins: Origins::default(),
            unmatched_removals: Vec::new(),
        }
    }

    /// Applies `KEY.PATH=VALUE`, where the value is JSON or else plain text.
    ///
    /// An object replaces the whole section, `null` removes the key or list element, missing
    /// sections are made, and the number after a list's last element appends. Paths given here
    /// start at the working directory. After an error the document is unchanged.
    pub fn set(&mut self, assignment: &str) -> Result<(), Diagnostic> {
        self.set_by("--set", assignment)
    }

    /// As [`Document::set`], for another flag that errors are to name.
    pub fn set_by(&mut self, flag: &'static str, assignment: &str) -> Result<(), Diagnostic> {
        let assignment = Assignment::parse(flag, assignment)?;
        let key = assignment.path.to_string();
        self.assign(assignment).map_err(|problem| in_flag(flag, problem.at_key(key)))
    }

    pub(crate) fn assign(&mut self, assignment: Assignment) -> Result<(), Diagnostic> {
        let unmatched_removal = assignment.unmatched_removal(&self.root);
        assignment.apply(&mut self.root, &mut self.origins)?;
        self.unmatched_removals.extend(unmatched_removal);
        Ok(())
    }

    /// The value at a key path, as written. The empty path gives the whole document.
    pub fn get(&self, key_path: &str) -> Option<&Value> {
        KeyPath::parse(key_path)?.find(&self.root)
    }

    /// Checks the settings against `schema`, which `schemars` made for `T`, and reads them.
    ///
    /// Text with `"format": "path"` becomes an absolute path, `1e6` and `10.0` count as whole
    /// numbers, an enum's words may be in any letter case, and a top-level `$schema` is dropped.
    /// Unlike in plain JSON Schema, an object that lists `properties` takes no other key unless
    /// `additionalProperties` allows it. Regular expressions (`pattern`) are not checked.
    pub fn resolve<T: DeserializeOwned>(&self, schema: &Value) -> Result<T, Diagnostic> {
        for (removal, origin) in &self.unmatched_removals {
            if let Err(Problem { path, text }) = schema::check_key_path(schema, removal) {
                return Err(self.placed(origin, &path, text.at_key(&path)));
            }
        }
        let mut root = self.root.clone();
        if let Some(members) = root.as_object_mut() {
            members.shift_remove("$schema");
        }
        schema::check(&root, schema, &|path: &KeyPath| self.folder_of(path))
            .and_then(|checked| {
                serde_errors::deserialize(&checked).map_err(|problem| vec![problem])
            })
            .map_err(|problems| self.report(&KeyPath::default(), problems))
    }

    /// Reads the section at `key_path`, less the keys in `skip`, as a type that has no schema.
    ///
    /// A key that `T` would ignore is an error. An absent section counts as empty, and `()` or a
    /// unit struct accepts an empty one. File paths stay as they were written.
    pub fn resolve_unschemed<T: DeserializeOwned + Serialize>(
        &self,
        key_path: &str,
        skip: &[&str],
    ) -> Result<T, Diagnostic> {
        let path = KeyPath::parse(key_path).ok_or_else(|| self.error(key_path, "not a key"))?;
        let written = path.find(&self.root).filter(|section| !section.is_null());
        let mut section = written.cloned().unwrap_or_else(|| Value::Object(Default::default()));
        if let Some(members) = section.as_object_mut() {
            members.retain(|key, _| !skip.contains(&key.as_str()));
        }
        unschemed::read(section, skip).map_err(|problems| self.report(&path, problems))
    }

    /// An error about a key, at its line or that of the nearest enclosing key that is present.
    pub fn error(&self, key_path: &str, problem: impl Into<Diagnostic>) -> Diagnostic {
        let problem = problem.into();
        self.locate(if key_path.is_empty() { problem } else { problem.at_key(key_path) })
    }

    /// Adds the place where the key at fault was written. Without a key, that is just the file.
    pub fn locate(&self, fault: Diagnostic) -> Diagnostic {
        let path = fault.key().and_then(KeyPath::parse).unwrap_or_default();
        self.placed(self.origins.of(&path), &path, fault)
    }

    /// `written`, a path within the text at this key, made absolute as a whole one would be.
    pub fn path_at(&self, key_path: &str, written: &str) -> Result<PathBuf, Diagnostic> {
        let folder = self.folder_of(&KeyPath::parse(key_path).unwrap_or_default());
        let path = file_path::absolute(written, &folder);
        path.map(PathBuf::from).map_err(|fault| self.error(key_path, fault))
    }

    /// Where a relative path at this key starts.
    pub(crate) fn folder_of(&self, path: &KeyPath) -> PathBuf {
        match self.origins.of(path) {
            Origin::Assignment { .. } => PathBuf::new(),
            Origin::File | Origin::Line(_) => self.folder.clone(),
        }
    }

    /// One line for each problem, with the key, the place and the remedy of the first.
    pub(crate) fn report(&self, section: &KeyPath, problems: Vec<Problem>) -> Diagnostic {
        let more = (problems.len() > PROBLEMS_MAX)
            .then(|| diagnostic!("{}: there are more problems", self.name; "fix these first"));
        let lines = problems.into_iter().take(PROBLEMS_MAX).map(|Problem { path, text }| {
            let path = section.join(&path);
            let fault = if path.0.is_empty() { text } else { text.at_key(&path) };
            self.placed(self.origins.of(&path), &path, fault)
        });
        lines.chain(more).reduce(Diagnostic::and).expect("there is a problem")
    }

    fn placed(&self, origin: &Origin, path: &KeyPath, fault: Diagnostic) -> Diagnostic {
        let name = &self.name;
        let in_file = |line| Place::File { path: name.into(), line };
        match *origin {
            Origin::File if name.is_empty() => fault,
            Origin::File => fault.at(in_file(None)).after(format_args!("{name}: ")),
            Origin::Line(line) => {
                fault.at(in_file(Some(line as u64))).after(format_args!("{name}:{line}: "))
            }
            Origin::Assignment { flag, ref key } if key.is_same_place(path) => in_flag(flag, fault),
            Origin::Assignment { flag, ref key } => in_flag(flag, fault.after(format!("{key}: "))),
        }
    }
}

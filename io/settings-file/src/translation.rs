//! Builds one document from another in a different format, so that errors name the lines that were written.

use std::path::PathBuf;

use diagnostic::Diagnostic;
use serde_json::Value;

use crate::assignment::Assignment;
use crate::key_path::KeyPath;
use crate::origin::Origins;
use crate::{Document, file_path};

impl Document {
    /// A document with this one's name and folder, and no keys.
    pub fn emptied(&self) -> Document {
        let mut document = Self::from_value(Value::Object(Default::default()), &self.name);
        document.folder.clone_from(&self.folder);
        document
    }

    /// Sets a key as if it had been written where `source` has `source_key`.
    pub fn put(
        &mut self,
        key_path: &str,
        value: Value,
        source: &Document,
        source_key: &str,
    ) -> Result<(), Diagnostic> {
        let origin = source.origins.of(&KeyPath::parse(source_key).unwrap_or_default());
        Assignment::new(key_path, value, Origins::leaf(origin.clone()))
            .and_then(|assignment| self.assign(assignment))
            .map_err(|problem| source.error(source_key, problem))
    }

    /// The absolute path of the file that a key names.
    pub fn file_at(&self, key_path: &str) -> Result<PathBuf, Diagnostic> {
        let written = self.get(key_path).and_then(Value::as_str);
        let written =
            written.ok_or_else(|| self.error(key_path, "expected a file's path, in quotes"))?;
        let folder = self.folder_of(&KeyPath::parse(key_path).unwrap_or_default());
        let path = file_path::absolute(written, &folder);
        path.map(PathBuf::from).map_err(|problem| self.error(key_path, problem))
    }
}

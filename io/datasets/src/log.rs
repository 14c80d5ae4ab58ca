//! What a reader has to tell besides the samples.

use std::path::PathBuf;

use diagnostic::Diagnostic;

#[derive(Debug, Default)]
pub(crate) struct Log {
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub questions: Vec<Diagnostic>,
}

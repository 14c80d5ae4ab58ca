//! The files that a reader has read, and its notes and warnings.

use std::path::PathBuf;

use diagnostic::Diagnostic;

#[derive(Debug, Default)]
pub(crate) struct Log {
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub questions: Vec<Diagnostic>,
}

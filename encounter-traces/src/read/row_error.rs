//! What is wrong with one row.

use std::path::Path;

use input_files::{InputError, Row};

/// A problem and its remedy, not yet tied to a file and a line.
pub(crate) struct RowError(Box<(String, String)>);

impl RowError {
    #[cold]
    pub fn new(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self(Box::new((problem.into(), remedy.into())))
    }

    pub fn at(self, path: &Path, row: &Row) -> InputError {
        self.at_line(path, row.line())
    }

    pub fn at_line(self, path: &Path, line: u64) -> InputError {
        let (problem, remedy) = *self.0;
        InputError::new(path, problem, remedy).at_line(line)
    }

    /// Where there is no line to name. `place` goes before the problem.
    pub fn within(self, path: &Path, place: &str) -> InputError {
        let (problem, remedy) = *self.0;
        InputError::new(path, format!("in {place}, {problem}"), remedy)
    }
}

impl From<memory_limit::Shortage> for RowError {
    fn from(shortage: memory_limit::Shortage) -> Self {
        Self::new(format!("reading on needs {shortage}"), "split the file")
    }
}

//! From the `trace` section to a trace.

use std::path::PathBuf;

use diagnostic::Diagnostic;

use crate::report::Report;
use crate::settings::spelling;
use crate::{Trace, TraceError, TraceSettings, cut, generate, read};

/// A trace, and what its user should know about how it was read.
#[derive(Clone, Debug)]
pub struct LoadedTrace {
    /// The trace, cut and repeated as the settings say.
    pub trace: Trace,
    /// The file that was read, if any.
    pub file: Option<PathBuf>,
    /// What was recognised, on what evidence, and what the settings cut.
    pub notes: Vec<String>,
    /// One message that counts all that was dropped or fixed without being asked.
    pub warning: Option<String>,
    /// Guesses that are good enough for statistics, but stop a run. Each message begins
    /// with the key that settles it.
    pub questions: Vec<Diagnostic>,
}

impl TraceSettings {
    /// Reads or generates the trace.
    ///
    /// `seed` serves unless the section has its own. `fetch` turns a trace's `name` into a file, or
    /// into a message that says why it cannot.
    pub fn load(
        &self,
        seed: u64,
        fetch: &dyn Fn(&str) -> Result<PathBuf, Diagnostic>,
    ) -> Result<LoadedTrace, TraceError> {
        self.check()?;
        let file = match self.name {
            Some(name) => Some(fetch(&spelling(name)).map_err(TraceError::Fetch)?),
            None => self.path.clone(),
        };
        let mut report = Report::default();
        let mut trace = match &file {
            Some(file) => read::read_trace(file, self, &mut report)?,
            None => generate::generate(self, self.seed.unwrap_or(seed))?,
        };
        cut::apply(&mut trace, self, &mut report)?;
        if trace.encounters.is_empty() {
            report.warn("the trace has no encounters".to_owned());
        }
        let warning = report.warning(file.as_deref());
        Ok(LoadedTrace { trace, file, notes: report.notes, warning, questions: report.questions })
    }
}

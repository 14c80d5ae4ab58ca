//! From the `trace` section to a trace.

use std::path::PathBuf;

use diagnostic::Diagnostic;

use crate::report::{Report, Tally, counted};
use crate::settings::spelling;
use crate::trace::to_seconds;
use crate::{Trace, TraceError, TraceSettings, cut, generate, movement, read};

/// A trace, and what its user should know about how it was read.
#[derive(Clone, Debug)]
pub struct LoadedTrace {
    /// The trace, cut and repeated as the settings say.
    pub trace: Trace,
    /// The files that were read.
    pub files: Vec<PathBuf>,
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
        let (mut trace, moving) = match &file {
            Some(file) => read::read_trace(file, self, &mut report)?,
            None => generate::generate(self, self.seed.unwrap_or(seed))?,
        };
        if let Some(moving) = &moving {
            movement::add_links(&mut trace, &**moving, self)?;
        }
        let uncut = moving.map(|moving| (moving, trace.labels.clone()));
        let window = cut::apply(&mut trace, self, &mut report)?;
        if let Some((moving, labels)) = uncut {
            trace.positions = movement::thinned(&*moving, &labels, &trace, window);
        }
        report_links(&trace, &mut report);
        if trace.encounters.is_empty() {
            report.warn("the trace has no encounters".to_owned());
        }
        let warning = report.warning(file.as_deref());
        let Report { files, notes, questions, .. } = report;
        Ok(LoadedTrace { trace, files, notes, warning, questions })
    }
}

fn report_links(trace: &Trace, report: &mut Report) {
    let own = || trace.encounters.iter().filter(|it| it.link > 0).map(|it| (it, trace.link(it)));
    let rates = own().filter(|(_, link)| link.bits_per_second != [None; 2]).count();
    let latencies = own().filter(|(_, link)| link.latency_seconds.is_some()).count();
    for (count, key) in [(rates, "bits_per_second"), (latencies, "latency_seconds")] {
        if count > 0 {
            report.note(format!(
                "the trace overrules network.{key} for {}",
                counted(count, "encounter")
            ));
        }
    }
    let too_short =
        own().filter(|(it, link)| link.latency_seconds > Some(to_seconds(it.duration_nanos())));
    report.fixed(
        "kept",
        Tally::of(too_short.count()),
        "encounter",
        "that no message can cross, for a latency longer than the contact",
    );
}

//! Questions about a recorded run that take computing: other scores, what-ifs and contributions.

mod contributions;
mod difference;
mod kept;
mod prefix;
mod rescoring;
mod trials;
mod what_if;

use std::path::Path;

pub use contributions::{Contribution, ContributionOptions, Contributions, Method};
pub use difference::{Change, Difference};
pub use kept::{kept_contributions, kept_difference};
pub use rescoring::{Rescored, Rescoring, RescoringOptions};
use run_store::{Run, Status, Store};
use serde_json::{Value, json};
pub use what_if::{WhatIf, WhatIfOptions};

use crate::comparison::RunScore;
use crate::experiment::InputCache;
use crate::running::{Runner, Tally, check_same_code, recorded_document};
use crate::{Error, Experiment, Registry};

/// A finished run, and the means to run variations of it.
pub struct Inquiry<'a> {
    pub registry: &'a Registry,
    pub runner: &'a Runner,
    pub store: &'a Path,
    pub run: &'a Run,
    /// New places of input files, as `KEY.PATH=FILE`.
    pub moved: &'a [String],
    pub progress: &'a (dyn Fn(Tally) + Sync),
}

impl Inquiry<'_> {
    /// The run's own experiment and scenario, and the score of this name. With other code or inputs, a
    /// difference could be theirs.
    fn begin(
        &self,
        metric: Option<&str>,
        cache: &mut InputCache,
    ) -> Result<(Experiment, Value, RunScore), Error> {
        let (mut store, run, id) = (Store::open(self.store)?, self.run, self.run.id);
        if run.is_dry() {
            return Err(Error::bad_input(format!(
                "run {id} was a dry run, and has no scores; run its scenario without --dry-run"
            )));
        }
        if run.status != Status::Finished {
            return Err(Error::bad_input(format!(
                "run {id} is {}; let it finish, or resume it",
                run.status.name()
            )));
        }
        if run.is_of_format_1() {
            return Err(Error::bad_input(format!(
                "run {id} cannot be varied: swarm-sim {} made it with other code; run its scenario anew, and vary that",
                run.version
            )));
        }
        let score = RunScore::chosen(run, metric)?;
        let experiment = self.registry.load_run(&mut store, run, self.moved, cache)?;
        check_same_code(run, &mut store, &experiment, "cannot be varied", "ask")?;
        let scenario = experiment.resolved()?;
        Ok((experiment, scenario, score))
    }

    /// That of `scenario` with these entries added to the lists of its `without`.
    fn varied(
        &self,
        scenario: &Value,
        without: &[(&str, Vec<Value>)],
        cache: &mut InputCache,
    ) -> Result<Experiment, Error> {
        let mut scenario = scenario.clone();
        for (key, more) in without.iter().filter(|(_, more)| !more.is_empty()) {
            let earlier = scenario["without"][key].as_array().into_iter().flatten();
            scenario["without"][key] = json!(Vec::from_iter(earlier.chain(more)));
        }
        let document = recorded_document(self.run, scenario, &[])?;
        Experiment::prepare_with(self.registry, &document, Path::new(""), cache)
    }
}

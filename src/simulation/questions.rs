//! Runs a recorded run again with something left out, or a bundle's.

use std::path::Path;

use experiments::Error;
use experiments::bundle::{ReproduceOptions, Reproduction};
use experiments::questions::{
    ContributionOptions, Contributions, Difference, Inquiry, WhatIfOptions,
};
use experiments::running::{CheckpointOptions, Tally};

use super::{Base, Simulation};
use crate::RecordedRun;

impl Simulation {
    /// Records the run of [`Simulation::from_run`] again without something, as `swarm-sim what-if` does.
    /// Here [`Simulation::set`] can only say where an input file has moved to, and a progress' `point` counts
    /// the runs that have ended.
    ///
    /// # Errors
    /// As for [`Simulation::resume`].
    pub fn what_if(mut self, options: &WhatIfOptions) -> Result<(RecordedRun, Difference), Error> {
        let app = self.app.clone();
        self.inquire(|inquiry| {
            let answer = inquiry.what_if(options, &CheckpointOptions::default())?;
            Ok((RecordedRun::new(app, inquiry.store, answer.run)?, answer.difference))
        })
    }

    /// Ranks that run's devices by what their data was worth, as `swarm-sim contributions` does.
    ///
    /// # Errors
    /// As for [`Simulation::what_if`]. Called again, it goes on from the runs that had ended.
    pub fn contributions(mut self, options: &ContributionOptions) -> Result<Contributions, Error> {
        self.inquire(|inquiry| inquiry.contributions(options))
    }

    /// Runs a bundle again, as `swarm-sim reproduce` does, with this one's app, threads and workers.
    ///
    /// # Errors
    /// As for [`Simulation::record`], or the bundle is refused. A digest that differs is none.
    pub fn reproduce(
        mut self,
        bundle: impl AsRef<Path>,
        options: &ReproduceOptions,
    ) -> Result<Reproduction, Error> {
        self.recording_runner()?;
        if !matches!(self.base, Base::Defaults) || !self.replacements.is_empty() || self.is_dry {
            return Err(Error::bad_input(
                "reproduce: a bundle has its own scenarios; start from Simulation::new()",
            ));
        }
        let progress = |tally: Tally| (self.on_progress)(tally.into());
        self.app.0.reproduce(bundle.as_ref(), options, (&self.compute, &self.cancel), &progress)
    }

    fn inquire<T>(
        &mut self,
        question: impl FnOnce(&Inquiry) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let runner = &self.recording_runner()?;
        let (Base::Run(recorded), false) = (&self.base, self.is_dry) else {
            return Err(Error::bad_input(
                "name the run with Simulation::from_run, and ask for no dry run",
            ));
        };
        let ((_, run), report) = (recorded.reopen()?, &self.on_progress);
        let (registry, progress) = (&self.app.0, &|tally: Tally| report(tally.into()));
        question(&Inquiry {
            registry,
            runner,
            store: &recorded.store,
            run: &run,
            moved: &self.replacements,
            progress,
        })
    }
}

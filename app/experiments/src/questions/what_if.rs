//! Records a run again without some devices, data or encounters.

use std::time::Instant;

use run_store::{Run, Store};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sim_core::LatestSaved;

use super::trials::{TRIALS_MAX, Trial};
use super::{Difference, Inquiry, prefix};
use crate::Error;
use crate::experiment::InputCache;
use crate::running::{CheckpointOptions, Ended, Fork, Progress, Tally};

/// A run's name tells so many of the things that it is without.
const NAMED_MAX: usize = 3;

/// What to leave out of a run, and how to tell the difference.
#[derive(Clone, Debug, Deserialize)]
pub struct WhatIfOptions {
    /// The labels of the devices to leave out.
    pub devices: Vec<String>,
    /// Those of the devices whose training samples to leave out.
    pub data_of: Vec<String>,
    /// The indices of the encounters to leave out.
    pub encounters: Vec<u32>,
    /// The score to compare; by default accuracy, or mse in regression.
    pub metric: Option<String>,
    /// The seeds, with the run's own, over which its spread is taken; 3 by default.
    pub seeds: u32,
}

impl Default for WhatIfOptions {
    fn default() -> Self {
        let (devices, data_of, encounters, metric) = Default::default();
        Self { devices, data_of, encounters, metric, seeds: 3 }
    }
}

#[derive(Serialize)]
pub struct WhatIf {
    #[serde(flatten)]
    pub run: Run,
    pub difference: Difference,
    /// Those that were taken over from the parent.
    pub jobs_reused: u64,
}

impl WhatIfOptions {
    /// As in `device 7, the data of 9`.
    fn describe(&self) -> String {
        let devices = self.devices.iter().map(|label| format!("device {label}"));
        let data = self.data_of.iter().map(|label| format!("the data of {label}"));
        let mut all = Vec::from_iter(
            devices.chain(data).chain(self.encounters.iter().map(|it| format!("encounter {it}"))),
        );
        let more = all.split_off(all.len().min(NAMED_MAX)).len();
        all.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
    }
}

impl Inquiry<'_> {
    pub fn what_if(
        &self,
        options: &WhatIfOptions,
        checkpoints: &CheckpointOptions,
    ) -> Result<WhatIf, Error> {
        let WhatIfOptions { devices, data_of, encounters, metric, seeds } = options;
        if !(1..=TRIALS_MAX).contains(&(*seeds as usize)) {
            return Err(Error::bad_input(format!("seeds: give 1 to {TRIALS_MAX}")));
        }
        let cache = &mut InputCache::default();
        let (parent, scenario, score) = self.begin(metric.as_deref(), cache)?;
        let texts = |labels: &[String]| labels.iter().map(|label| json!(label)).collect();
        let without = [
            ("devices", texts(devices)),
            ("data_of", texts(data_of)),
            ("encounters", encounters.iter().map(|it| json!(it)).collect()),
        ];
        let mut child = self.varied(&scenario, &without, cache)?;
        let [before, after] = [&parent, &child]
            .map(|it| (&it.loaded_inputs.left_out, &it.loaded_inputs.without_data));
        if before == after {
            return Err(Error::bad_input(format!(
                "this leaves out nothing that run {} has; name a device, a device's data or an encounter",
                self.run.id
            )));
        }
        child.scenario.name = Some(format!("{} without {}", parent.name(), options.describe()));
        child.log_inputs();
        checkpoints.check()?;

        let trials = Vec::from_iter((0..*seeds).map(|seed| Trial::new(seed.into(), [].into())));
        let (scores, _) = self.try_all(&scenario, &[], &trials, cache, 1)?;
        let (started, latest, cancel) =
            (Instant::now(), LatestSaved::default(), &self.runner.cancel);
        cancel.arm();
        let resumption =
            prefix::find(Store::open(self.store)?, self.run, [&parent, &child], &latest, cancel)?;
        let jobs_reused = resumption.as_ref().map_or(0, |it| it.saved.jobs());
        let (ended, all) = (trials.len() - 1, trials.len());
        let mut watcher = |it: Progress| {
            (self.progress)(Tally { ended, all, share: (ended as f64 + it.share) / all as f64 })
        };
        let fork = Some(Fork { parent: self.run, resumption, latest });
        let Ended { run, result, .. } =
            self.runner.start_from(fork, &child, self.store, checkpoints, started, &mut watcher)?;
        result?;

        let after = Store::open(self.store)?.final_scores(&run)?;
        let over_seeds = Vec::from_iter(trials.iter().map(|trial| &scores[&trial.name()]));
        let difference = Difference::of(score, &over_seeds, &after, |device| child.label(device));
        Ok(WhatIf { run, difference, jobs_reused })
    }
}

//! Shows how far a run has come.

use std::time::{Duration, Instant};

use experiments::running::Watcher;
use experiments::{Error, Experiment};
use indicatif::HumanDuration;
use run_store::RunId;
use sim_core::{Position, Record, SimEvent, Telemetry};

use super::status_line::StatusLine;
use super::units;

pub(super) struct RunProgress<'a> {
    experiment: &'a Experiment,
    resumed_from: Option<u32>,
    /// What was replayed rather than computed, and so says nothing of the rate.
    done_before: u64,
    line: StatusLine,
    latest_score: Option<String>,
    started: Instant,
}

impl<'a> RunProgress<'a> {
    pub fn new(experiment: &'a Experiment) -> Self {
        let (resumed_from, done_before, latest_score) = Default::default();
        let (line, started) = (StatusLine::new(), Instant::now());
        Self { experiment, resumed_from, done_before, line, latest_score, started }
    }

    /// The rounds or encounters that are done at `position`, and those in all.
    fn count(&self, position: &Position) -> (u64, u64) {
        let encounters = self.experiment.contacts().encounters().len();
        position.count_of(encounters, self.experiment.plan.rounds)
    }

    fn show(&mut self, computed: &Position) {
        let (done, all) = self.count(computed);
        let unit = if self.experiment.plan.rounds.is_some() { "rounds" } else { "encounters" };
        let mut parts = match all {
            0 => vec![format!("{} simulated", computed.time)],
            _ => vec![format!("{}/{} {unit}", units::count(done), units::count(all))],
        };
        if done > self.done_before {
            let rate = (done - self.done_before) as f64 / self.started.elapsed().as_secs_f64();
            parts.push(if rate < 10.0 {
                format!("{rate:.2}/s")
            } else {
                format!("{}/s", units::count(rate as u64))
            });
            let left =
                Duration::try_from_secs_f64((all - done) as f64 / rate).unwrap_or(Duration::MAX);
            parts.push(format!("{:#} left", HumanDuration(left)));
        }
        parts.extend(self.latest_score.clone());
        self.line.show(done as f64 / all.max(1) as f64, &parts);
    }
}

impl Watcher for RunProgress<'_> {
    fn begun(&mut self, run: RunId, on: &str, checkpoint: Option<u32>) -> Result<(), Error> {
        self.resumed_from = checkpoint;
        self.line.tell(&format!("Run {run}: {} on {on}", self.experiment.name()));
        self.started = Instant::now();
        Ok(())
    }

    fn see(&mut self, record: &Record) {
        match record {
            Record::Telemetry(Telemetry::Progress { computed, .. }) if self.line.is_due() => {
                self.show(computed)
            }
            Record::Event(SimEvent::Checkpoint(checkpoint))
                if Some(checkpoint.number) == self.resumed_from =>
            {
                self.done_before = self.count(&checkpoint.position).0;
                self.started = Instant::now();
            }
            Record::Telemetry(Telemetry::Evaluation(evaluation)) => {
                let (metric, mean) =
                    (&evaluation.columns[0].name, evaluation.columns[0].spread.mean);
                self.latest_score = Some(format!("{metric} {}", units::score(Some(mean))));
            }
            _ => {}
        }
    }
}

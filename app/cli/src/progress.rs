//! Shows how far a run has come.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use experiments::running::Watcher;
use experiments::{Error, Experiment};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use run_store::RunId;
use sim_core::{Position, Record, SimEvent, Telemetry};

use super::{output, units};

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
/// For a log file, which gets whole lines in place of a bar.
const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct RunProgress<'a> {
    name: &'a str,
    resumed_from: Option<u32>,
    /// What was replayed rather than computed, and so says nothing of the rate.
    done_before: u64,
    bar: Option<ProgressBar>,
    encounters: usize,
    rounds: Option<u64>,
    latest_score: Option<String>,
    started: Instant,
    last_shown: Instant,
}

impl<'a> RunProgress<'a> {
    pub fn new(experiment: &'a Experiment) -> Self {
        let bar = std::io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{bar:12.cyan/blue} {wide_msg}");
            ProgressBar::new(1000)
                .with_style(style.expect("the template is valid").progress_chars("━╸─"))
        });
        let started = Instant::now();
        Self {
            name: experiment.name(),
            resumed_from: None,
            done_before: 0,
            bar,
            encounters: experiment.loaded_inputs.contacts.encounters().len(),
            rounds: experiment.plan.rounds,
            latest_score: None,
            started,
            last_shown: started,
        }
    }

    fn show(&mut self, computed: &Position) {
        let interval = if self.bar.is_some() { REDRAW_INTERVAL } else { LINE_INTERVAL };
        if self.last_shown.elapsed() < interval {
            return;
        }
        self.last_shown = Instant::now();
        let (done, all) = computed.count_of(self.encounters, self.rounds);
        let (unit, seconds) = (
            if self.rounds.is_some() { "rounds" } else { "encounters" },
            self.started.elapsed().as_secs_f64(),
        );
        let mut parts = match all {
            0 => vec![format!("{} simulated", computed.time)],
            _ => vec![format!("{}/{} {unit}", units::count(done), units::count(all))],
        };
        if done > self.done_before {
            let rate = (done - self.done_before) as f64 / seconds;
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
        match &self.bar {
            Some(bar) => {
                bar.set_position(
                    (computed.share_of(self.encounters, self.rounds).unwrap_or(0.0) * 1000.0)
                        as u64,
                );
                bar.set_message(parts.join(" · "));
            }
            None => output::tell(&parts.join(", ")),
        }
    }
}

impl Watcher for RunProgress<'_> {
    fn begun(&mut self, run: RunId, on: &str, checkpoint: Option<u32>) -> Result<(), Error> {
        self.resumed_from = checkpoint;
        output::tell(&format!("Run {run}: {} on {on}", self.name));
        (self.started, self.last_shown) = (Instant::now(), Instant::now());
        Ok(())
    }

    fn see(&mut self, record: &Record) {
        match record {
            Record::Telemetry(Telemetry::Progress { computed, .. }) => self.show(computed),
            Record::Event(SimEvent::Checkpoint(checkpoint))
                if Some(checkpoint.number) == self.resumed_from =>
            {
                self.done_before = checkpoint.position.count_of(self.encounters, self.rounds).0;
                self.started = Instant::now();
            }
            Record::Telemetry(Telemetry::Evaluation(evaluation)) => {
                let (metric, mean) = (evaluation.metrics[0].name(), evaluation.spreads[0].mean);
                self.latest_score = Some(format!("{metric} {}", units::score(Some(mean))));
            }
            _ => {}
        }
    }
}

impl Drop for RunProgress<'_> {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

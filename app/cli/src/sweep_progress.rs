//! Shows how far a sweep has come.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use experiments::running::Progress;
use experiments::sweep::{Action, Audience, Fate, Point};
use experiments::{Error, Experiment};
use indicatif::{ProgressBar, ProgressStyle};

use super::{output, units};

/// For a log file, which gets whole lines in place of a bar.
const LINE_INTERVAL: Duration = Duration::from_secs(10);
const BAR_STEPS: u64 = 1000;

pub(super) struct SweepProgress<'a> {
    points: &'a [Point],
    bar: Option<ProgressBar>,
    state: Mutex<State>,
}

struct State {
    settled: usize,
    /// Each point under way, and the share of it that is computed.
    under_way: Vec<(usize, f64)>,
    /// Most points have the same notes and warnings.
    said: BTreeSet<String>,
    last_line: Instant,
}

impl<'a> SweepProgress<'a> {
    pub fn new(points: &'a [Point]) -> Self {
        let bar = std::io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{bar:12.cyan/blue} {wide_msg}");
            ProgressBar::new(BAR_STEPS)
                .with_style(style.expect("the template is valid").progress_chars("━╸─"))
        });
        let (settled, under_way, said) = Default::default();
        let state = Mutex::new(State { settled, under_way, said, last_line: Instant::now() });
        Self { points, bar, state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tell(&self, text: &str) {
        match &self.bar {
            Some(bar) => bar.suspend(|| output::tell(text)),
            None => output::tell(text),
        }
    }
}

impl Audience for SweepProgress<'_> {
    fn prepared(&self, experiment: &Experiment) {
        let (loaded_inputs, mut state) = (&experiment.loaded_inputs, self.state());
        let notes = loaded_inputs.notes.iter().map(|note| format!("note: {note}"));
        for line in
            notes.chain(loaded_inputs.warnings.iter().map(|text| format!("warning: {text}")))
        {
            if state.said.insert(line.clone()) {
                self.tell(&line);
            }
        }
    }

    fn advanced(&self, Progress { point, share, .. }: Progress) {
        let mut state = self.state();
        match state.under_way.iter_mut().find(|(other, _)| *other == point) {
            Some(entry) => entry.1 = share,
            None => state.under_way.push((point, share)),
        }
        let shares = state.under_way.iter().map(|&(_, share)| share);
        let done = (state.settled as f64 + shares.clone().sum::<f64>()) / self.points.len() as f64;
        let shares: Vec<_> = shares.map(|share| format!("{:.0}%", share * 100.0)).collect();
        let (settled, all) = (state.settled, self.points.len());
        let message = format!("{settled}/{all} points done; under way: {}", shares.join(", "));
        if let Some(bar) = &self.bar {
            bar.set_position((done * BAR_STEPS as f64) as u64);
            bar.set_message(message);
        } else if state.last_line.elapsed() >= LINE_INTERVAL {
            state.last_line = Instant::now();
            output::tell(&message);
        }
    }

    fn settled(&self, position: usize, fate: &Fate) {
        let (point, mut state) = (&self.points[position], self.state());
        state.under_way.retain(|&(other, _)| other != position);
        (state.settled, state.last_line) = (state.settled + 1, Instant::now());
        let mut parts: Vec<_> = fate.run.iter().map(|run| format!("run {}", run.id)).collect();
        match (&fate.result, &fate.run) {
            (Err(Error::Interrupted), _) => parts.push("interrupted".to_owned()),
            (Err(error), _) if fate.action == Action::Missing => {
                parts.push(format!("not finished: {error}"));
            }
            (Err(error), _) => parts.push(format!("failed: {error}")),
            (Ok(()), Some(run)) => {
                parts.extend(units::scores(&run.metrics).into_iter().next());
                parts.push(match fate.action {
                    Action::Skipped => "done before".to_owned(),
                    Action::Resumed => "resumed".to_owned(),
                    _ => format!("{:.1} s", run.wall_seconds),
                });
                parts.extend(run.warnings.iter().map(|warning| format!("warning: {warning}")));
            }
            (Ok(()), None) => {}
        }
        let label = point.label.as_ref().map(|label| format!("{label}, ")).unwrap_or_default();
        let (settled, all, seed) = (state.settled, self.points.len(), point.seed);
        self.tell(&format!("[{settled}/{all}] {label}seed {seed}: {}", parts.join(", ")));
    }
}

/// Passes on the notes and warnings of a sweep that is only being checked.
pub(super) struct OnlyNotes<'a>(pub SweepProgress<'a>);

impl Audience for OnlyNotes<'_> {
    fn prepared(&self, experiment: &Experiment) {
        self.0.prepared(experiment);
    }

    fn advanced(&self, _: Progress) {}

    fn settled(&self, _: usize, _: &Fate) {}
}

impl Drop for SweepProgress<'_> {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

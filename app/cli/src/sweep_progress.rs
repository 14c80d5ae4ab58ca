//! Shows how far a sweep has come.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use experiments::running::Progress;
use experiments::sweep::{Action, Point, PointOutcome, SweepWatcher};
use experiments::{Error, Experiment};

use super::status_line::StatusLine;
use super::units;

pub(super) struct SweepProgress<'a> {
    points: &'a [Point],
    state: Mutex<State>,
}

struct State {
    ended: usize,
    /// Each point under way, and the fraction of it that is computed.
    under_way: BTreeMap<usize, f64>,
    /// Most points have the same notes and warnings.
    said: BTreeSet<String>,
    line: StatusLine,
}

impl<'a> SweepProgress<'a> {
    pub fn new(points: &'a [Point]) -> Self {
        let (ended, under_way, said) = Default::default();
        Self {
            points,
            state: Mutex::new(State { ended, under_way, said, line: StatusLine::new() }),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SweepWatcher for SweepProgress<'_> {
    fn prepared(&self, experiment: &Experiment) {
        let (loaded_inputs, mut state) = (&experiment.loaded_inputs, self.state());
        let notes = loaded_inputs.notes.iter().map(|note| format!("note: {note}"));
        for line in
            notes.chain(loaded_inputs.warnings.iter().map(|text| format!("warning: {text}")))
        {
            if state.said.insert(line.clone()) {
                state.line.tell(&line);
            }
        }
    }

    fn advanced(&self, Progress { point, share, .. }: Progress) {
        let mut state = self.state();
        state.under_way.insert(point, share);
        if state.line.is_due() {
            let (ended, all) = (state.ended, self.points.len());
            let done = (ended as f64 + state.under_way.values().sum::<f64>()) / all as f64;
            let each: Vec<_> =
                state.under_way.values().map(|it| format!("{:.0}%", it * 100.0)).collect();
            let message = format!("{ended}/{all} points done; under way: {}", each.join(", "));
            state.line.show(done, &[message]);
        }
    }

    fn ended(&self, position: usize, outcome: &PointOutcome) {
        let (point, mut state) = (&self.points[position], self.state());
        state.under_way.remove(&position);
        state.ended += 1;
        let mut parts: Vec<_> = outcome.run.iter().map(|run| format!("run {}", run.id)).collect();
        match (&outcome.result, &outcome.run) {
            (Err(Error::Interrupted), _) => parts.push("interrupted".to_owned()),
            (Err(error), _) if outcome.action == Action::Missing => {
                parts.push(format!("not finished: {error}"));
            }
            (Err(error), _) => parts.push(format!("failed: {error}")),
            (Ok(()), Some(run)) => {
                parts.extend(units::scores(&run.metrics).into_iter().next());
                parts.push(match outcome.action {
                    Action::Skipped => "done before".to_owned(),
                    Action::Resumed => "resumed".to_owned(),
                    _ => format!("{:.1} s", run.wall_seconds),
                });
                parts.extend(run.warnings.iter().map(|warning| format!("warning: {warning}")));
            }
            (Ok(()), None) => {}
        }
        let label = point.label.as_ref().map(|label| format!("{label}, ")).unwrap_or_default();
        let (ended, all, seed) = (state.ended, self.points.len(), point.seed);
        state.line.tell(&format!("[{ended}/{all}] {label}seed {seed}: {}", parts.join(", ")));
    }
}

/// Passes on the notes and warnings of a sweep that is only being checked.
pub(super) struct OnlyNotes<'a>(pub SweepProgress<'a>);

impl SweepWatcher for OnlyNotes<'_> {
    fn prepared(&self, experiment: &Experiment) {
        self.0.prepared(experiment);
    }
}

//! `swarm-sim state`.

use device_api::Time;
use experiments::Error;
use input_files::one_line;
use run_store::{Moment, RunId, StateAt};
use serde::Serialize;

use super::arguments::{MomentFlags, RecordedRun};
use super::output::{self, Output};
use super::units::{count, scores};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    run: RecordedRun,
    /// The device's label in the trace, its number in a topology, or `server`
    #[arg(long, allow_hyphen_values = true)]
    device: String,
    #[command(flatten)]
    moment: MomentFlags,
}

#[derive(Serialize)]
struct Report<'a> {
    run: RunId,
    #[serde(flatten)]
    state: &'a StateAt,
    /// What `label_counts` and `goal_labels` refer to.
    labels: &'a [String],
}

pub(super) fn show(arguments: &Arguments, output: Output) -> Result<(), Error> {
    let (mut store, run) = arguments.run.open()?;
    let (device, moment) = (store.device(&run, &arguments.device)?, arguments.moment.moment());
    let state = store.state(&run, device, moment)?;
    let labels = store.provenance(&run)?.labels;
    output.result(&Report { run: run.id, state: &state, labels: &labels }, || {
        let title =
            format!("Device {} of run {}, {}", one_line(&state.device), run.id, describe(moment));
        format!("{title}\n{}", output::facts(facts(&state, &labels)))
    })
}

pub(super) fn describe(moment: Moment) -> String {
    match moment {
        Moment::At(index) => format!("at encounter index {index}"),
        Moment::After(index) => format!("after encounter {index}"),
        Moment::Time(time) => format!("at {} s", time.seconds()),
        Moment::Round(round) => format!("after {round} rounds"),
        Moment::End => "at the end".to_owned(),
    }
}

fn facts(state: &StateAt, labels: &[String]) -> Vec<(&'static str, String)> {
    let cause = state.cause.map(|index| format!(", by encounter {index}")).unwrap_or_default();
    let mut facts = vec![
        ("changed", format!("at {}{cause}", Time::from_seconds(state.since_sim_seconds))),
        ("model", format!("#{}", state.model.0)),
        (
            "training",
            format!("{} steps on {} samples", count(state.train_steps), count(state.samples)),
        ),
    ];
    if let Some(counts) = state.label_counts.as_ref().filter(|_| state.samples > 0) {
        let held = labels.iter().zip(counts).filter(|(_, held)| **held > 0);
        let held: Vec<_> = held.map(|(label, held)| format!("{label} × {held}")).collect();
        facts.push(("labels", held.join(", ")));
    }
    if let Some(goal) = &state.goal_labels {
        let names: Vec<_> =
            goal.iter().filter_map(|&label| labels.get(label as usize).cloned()).collect();
        facts.push(("goal", names.join(", ")));
    }
    if let Some(score) = &state.score {
        let (scores, time) =
            (scores(&score.metrics).join(", "), Time::from_seconds(score.sim_seconds));
        let is_earlier = score.model.is_some_and(|model| model != state.model);
        let remark = if is_earlier { ", of an earlier model" } else { "" };
        facts.push(("scored", format!("{scores} at {time}{remark}")));
    }
    facts.extend((!state.beacon.is_null()).then(|| ("beacon", state.beacon.to_string())));
    facts.push(("state", state.state.to_string()));
    facts
}

//! `swarm-sim verify`.

use experiments::verification::{Verdict, Verification};
use experiments::{Cancel, Error, Registry};
use sim_core::Event;

use super::arguments::UnrecordedRun;
use super::output::{self, Output};
use super::units::count;

const POOLS: [&str; 2] = ["on threads", "in shuffled order"];

pub(super) fn verify(
    registry: &Registry,
    arguments: &UnrecordedRun,
    output: Output,
) -> Result<(), Error> {
    let source = arguments.file.source()?;
    let (backend, threads) = (&arguments.backend.options(), arguments.threads.count());
    let verdict =
        Verification { registry, source: &source, backend, threads, cancel: &Cancel::new() }
            .run()?;
    output.result(&verdict, || describe(&verdict))?;
    if verdict.runs_differ() {
        return Err(Error::failed(match verdict.impure_job {
            Some(_) => "the runs differ; a function or module must depend on its inputs alone",
            None => {
                "the runs differ; iterate over a BTreeMap and never a HashMap, draw only from \
                cx.random(), and read neither the clock nor a static. In Python, keep nothing in globals \
                or in the class"
            }
        }));
    }
    let differing = verdict.first_difference.iter().flatten().flatten().map(|event| &event.device);
    if let Some(device) = differing.chain(&verdict.unordered_state).next() {
        output::warn(&format!(
            "what is recorded of device {device} differs between the runs, so `resume` would refuse \
             them; use a BTreeMap or BTreeSet, or mark the field #[serde(skip)]"
        ));
    }
    Ok(())
}

/// A verdict in words.
pub fn describe(verdict: &Verdict) -> String {
    let [one, other] = &verdict.digests;
    let mut text = match one == other {
        true => {
            format!("Both runs have the digest {one}, after {} events\n", count(verdict.events))
        }
        false => {
            output::table(&[0, 1].map(|run| [POOLS[run].to_owned(), verdict.digests[run].clone()]))
        }
    };
    if let Some(job) = &verdict.impure_job {
        return format!(
            "{text}\nThe first difference is at {job} gave other numbers for the same inputs"
        );
    }
    let differences = [
        ("The first event that differs", &verdict.first_difference),
        ("The first in which a device also acts differently", &verdict.first_action),
    ];
    for (title, events) in differences {
        text.extend(events.as_ref().map(|events| format!("\n{title}:\n{}", side_by_side(events))));
    }
    text
}

fn side_by_side(events: &[Option<Event>; 2]) -> String {
    let texts = events
        .each_ref()
        .map(|event| event.as_ref().map_or("the run has ended".to_owned(), Event::to_string));
    if texts[0] == texts[1] {
        return format!(
            "{}\nIts jobs differ in their settings, samples or random draws.\n",
            texts[0]
        );
    }
    POOLS.iter().zip(texts).map(|(pool, text)| format!("  {pool}, {text}\n")).collect()
}

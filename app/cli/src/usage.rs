//! The lines of a summary that say where a run's time and energy went.

use run_store::Run;
use sim_core::Seconds;

use super::units::{bytes, count, score};

/// An algorithm may make up any number of names.
const LOGGED_NAMES_MAX: usize = 8;

pub(super) fn facts(run: &Run) -> Vec<(&'static str, String)> {
    let Some(report) = &run.report else { return Vec::new() };
    let mut facts = Vec::new();
    if let (Some(steps), Some(sent)) = (report.steps_per_second, report.bytes_per_second) {
        facts.push(("a device", percentages(report.device_seconds, run.sim_seconds)));
        facts.extend(
            report.server_seconds.map(|each| ("a server", percentages(each, run.sim_seconds))),
        );
        let rates = format!("{} steps and {}", amount(steps), bytes(sent.round() as u64));
        facts.push(("throughput", format!("{rates} a simulated second")));
    }
    facts.extend(report.energy_joules.map(|joules| ("energy", format!("{} J", amount(joules)))));
    if report.devices_gone > 0 {
        facts.push(("gone", format!("{} devices left for good", count(report.devices_gone))));
    }
    if let Some(staleness) = report.staleness {
        let (mean, max) = (staleness.mean, count(staleness.max));
        facts.push(("staleness", format!("{mean:.2} updates on average, {max} at most")));
    }
    let distance = report.distance.map(|distance| score(Some(distance)));
    facts.extend(
        distance.map(|it| ("distance", format!("{it} from a device's model to their mean"))),
    );
    for (name, logged) in run.logged.iter().take(LOGGED_NAMES_MAX) {
        let (mean, last, times) = (score(logged.mean), score(logged.last), count(logged.count));
        facts.push(("logged", format!("{name}: mean {mean}, last {last}, of {times}")));
    }
    if let more @ 1.. = run.logged.len().saturating_sub(LOGGED_NAMES_MAX) {
        facts.push(("logged", format!("{more} more names")));
    }
    facts
}

fn percentages(seconds: Seconds, whole: f64) -> String {
    let Seconds { computing, sending, waiting, off } = seconds;
    let mut parts = vec![("computing", computing), ("sending", sending), ("waiting", waiting)];
    parts.extend((off > 0.0).then_some(("off", off)));
    let percentage = |&(name, part): &(&str, f64)| format!("{:.1}% {name}", 100.0 * part / whole);
    parts.iter().map(percentage).collect::<Vec<_>>().join(", ")
}

/// Without decimals where they would say nothing.
fn amount(number: f64) -> String {
    if (100.0..1e15).contains(&number) { count(number.round() as u64) } else { score(Some(number)) }
}

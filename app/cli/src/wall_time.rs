//! The part of a summary that `--profile` adds.

use experiments::running::Profile;

use super::output;
use super::units::count;

pub(super) fn describe(profile: &Profile) -> String {
    let (pacing, effort) = (profile.pacing, profile.effort);
    let waits = [
        ("on the pool", pacing.waiting_on_pool_seconds),
        ("on reads", pacing.waiting_on_reads_seconds),
        ("on the store", profile.waiting_on_store_seconds),
    ];
    let mut work = vec![
        ("training", effort.training_seconds),
        ("other jobs", effort.other_jobs_seconds),
        ("evaluation", effort.evaluation_seconds),
    ];
    work.extend((effort.bytes_spilled > 0).then_some(("spilling", effort.spilling_seconds)));
    let (threads, useful) = (profile.threads, profile.useful_threads());
    let verdict = if useful >= 1.5 * threads as f64 {
        format!("would help, up to about {} threads in all", count(useful.round() as u64))
    } else {
        "would hardly help".to_owned()
    };
    let facts = vec![
        ("loading", format!("{:.2} s", profile.loading_seconds)),
        ("event loop", format!("{:.2} s", profile.event_loop_seconds)),
        ("it waited", list(&waits)),
        ("the pool", format!("{}, added up over {threads} threads", list(&work))),
        ("the store", format!("{:.2} s", profile.store_seconds)),
        ("parallelism", format!("{:.1} jobs could run at once, on average", pacing.parallelism)),
        ("more workers", verdict),
    ];
    format!("Wall time:\n{}", output::facts(facts))
}

fn list(parts: &[(&str, f64)]) -> String {
    let parts = parts.iter().map(|(name, seconds)| format!("{seconds:.2} s {name}"));
    parts.collect::<Vec<_>>().join(", ")
}

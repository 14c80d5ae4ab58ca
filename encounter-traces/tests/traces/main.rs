//! Traces and topologies, from the settings to the result.

mod bad_input;
mod cuts;
mod folders;
mod generators;
mod layouts;
mod links;
mod markers;
mod movements;
mod other_columns;
mod positions;
mod properties;
mod real_data;
mod saved_by_people;
mod stats;
mod topologies;

use std::io::Write;

use encounter_traces::{LoadedTrace, Trace, TraceError, TraceSettings};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

fn file(content: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file
}

fn load_section(section: Value) -> Result<LoadedTrace, TraceError> {
    let settings: TraceSettings = serde_json::from_value(section).unwrap();
    settings.load(1, &|_| Err("offline".into()))
}

fn load(content: impl AsRef<[u8]>, mut section: Value) -> Result<LoadedTrace, TraceError> {
    let file = file(content);
    section["path"] = json!(file.path());
    load_section(section)
}

/// Each encounter as `ann-bob 0..40`, in seconds.
fn listed(trace: &Trace) -> String {
    let encounters = trace.encounters().iter().map(|encounter| {
        let (start, end) = (encounter.start_nanos as f64 / 1e9, encounter.end_nanos as f64 / 1e9);
        format!("{}-{} {start}..{end}", trace.label(encounter.a), trace.label(encounter.b))
    });
    encounters.collect::<Vec<_>>().join(", ")
}

fn labels(trace: &Trace) -> String {
    (0..trace.devices() as u32).map(|device| trace.label(device)).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn read_with(content: impl AsRef<[u8]>, section: Value) -> String {
    listed(&load(content, section).unwrap().trace)
}

#[track_caller]
fn read(content: impl AsRef<[u8]>) -> String {
    read_with(content, json!({}))
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} not all in: {message}");
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, TraceError>, parts: &[&str]) {
    let error = result.unwrap_err();
    assert!(error.is_bad_input());
    assert_mentions(&error.to_string(), parts);
}

/// Each encounter's rate there, its rate back and its latency, with `-` for none.
fn links(trace: &Trace) -> String {
    let show = |encounter| {
        let link = trace.link(encounter);
        let numbers = [link.bits_per_second[0], link.bits_per_second[1], link.latency_seconds];
        numbers
            .map(|it| it.map_or("-".into(), |it| ((it * 1e6).round() / 1e6).to_string()))
            .join(" ")
    };
    trace.encounters().iter().map(show).collect::<Vec<_>>().join(", ")
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(128) }
}

use encounter_traces::{Encounter, Trace, TraceStats};
use serde_json::{Value, json};

use crate::{assert_refused, load_section};

const MOVING: [&str; 4] = ["random_walk", "random_waypoint", "levy_walk", "community"];

fn generate(section: &Value) -> Trace {
    load_section(section.clone()).unwrap().trace
}

fn small(kind: &str) -> Value {
    match kind {
        "random" => json!({"generate": kind, "devices": 12, "encounters": 50}),
        _ => json!({"generate": kind, "devices": 12, "span_seconds": 300, "side_meters": 80}),
    }
}

#[test]
fn a_generated_trace_is_valid_and_follows_its_seed() {
    for kind in MOVING.into_iter().chain(["random"]) {
        let mut section = small(kind);
        let trace = generate(&section);
        assert_eq!(
            Trace::new(12, trace.encounters().to_vec()).unwrap().encounters(),
            trace.encounters()
        );
        assert_eq!(trace.encounters()[0].start_nanos, 0);
        // The scenario's seed is 1.
        section["seed"] = json!(1);
        assert_eq!(generate(&section), trace, "{kind}");
        section["seed"] = json!(2);
        assert_ne!(generate(&section), trace, "{kind}");
    }
}

#[test]
fn every_parameter_has_an_effect() {
    for (kind, key, value) in [
        ("random", "span_seconds", json!(10)),
        ("random", "mean_duration_seconds", json!(5)),
        ("random_waypoint", "range_meters", json!(20)),
        ("random_waypoint", "side_meters", json!(50)),
        ("random_waypoint", "meters_per_second", json!(5)),
        ("random_waypoint", "max_pause_seconds", json!(0)),
        ("random_waypoint", "step_seconds", json!(5)),
        ("random_walk", "leg_meters", json!(5)),
        ("levy_walk", "leg_meters", json!(20)),
        ("levy_walk", "exponent", json!(0.5)),
        ("community", "communities", json!(2)),
        ("community", "home_probability", json!(0.2)),
    ] {
        let mut section = small(kind);
        section[key] = value;
        assert_ne!(generate(&section), generate(&small(kind)), "{key}");
    }
}

#[test]
fn random_encounters_are_spread_evenly() {
    let trace = generate(&json!({"generate": "random", "devices": 5, "encounters": 10_000}));
    let stats = TraceStats::of(&trace);
    // Each device has 4,000 ± 49 encounters, ten minutes apart, of 60 ± 0.6 s on average.
    let per_device = stats.encounters_per_device.unwrap();
    assert!(stats.pairs == 10 && per_device.min > 3800.0 && per_device.max < 4200.0);
    assert!((stats.duration_seconds.unwrap().mean - 60.0).abs() < 2.4);
    assert!((stats.span_seconds / 2.4e6 - 1.0).abs() < 0.01);
    assert!((trace.encounters()[5000].start_nanos as f64 / 1.2e15 - 1.0).abs() < 0.04);
}

#[test]
fn random_walkers_are_in_range_as_often_as_geometry_says() {
    // Two uniform points of a unit square lie within r with chance πr² − 8r³/3 + r⁴/2.
    let expected = 0.028_799;
    let section = json!({
        "generate": "random_walk", "devices": 60, "side_meters": 100, "span_seconds": 5000, "step_seconds": 10,
    });
    let share = TraceStats::of(&generate(&section)).contact_seconds / (1770.0 * 5000.0);
    assert!((share / expected - 1.0).abs() < 0.05, "{share}");
}

#[test]
fn communities_that_never_leave_home_never_mix() {
    let mut section = small("community");
    section["home_probability"] = json!(1);
    let trace = generate(&section);
    assert!(trace.encounters().iter().all(|Encounter { a, b, .. }| a % 4 == b % 4));
    assert_eq!(TraceStats::of(&trace).components, 4);
}

#[test]
fn an_impossible_or_endless_request_is_refused_at_once() {
    for (section, cause) in [
        (json!({"generate": "random", "encounters": 5}), "(--devices) is missing"),
        (json!({"generate": "random", "devices": 5}), "(--encounters) is missing"),
        (json!({"generate": "random", "devices": 1, "encounters": 5}), "takes 2"),
        (json!({"generate": "random", "devices": 5, "encounters": 1_000_000_000}), "Give 0 to"),
        (json!({"generate": "random", "devices": 5, "format": "tij"}), "does not apply"),
        (json!({"generate": "community", "devices": 5, "exponent": 2}), "does not apply"),
        (json!({"generate": "levy_walk", "devices": 1000, "span_seconds": 1e9}), "over the limit"),
        (json!({"generate": "random_walk", "devices": 100_000, "side_meters": 1}), "at once"),
    ] {
        assert_refused(load_section(section), &[cause]);
    }
}

//! What a run says of time, energy, staleness, distance and devices' own numbers.

use serde_json::json;
use sim_core::{Record, Seconds, Staleness, Telemetry};

use super::{linked, rough};
use crate::assertions::assert_contains;
use crate::test_dir::{TestDir, number};

#[test]
fn time_is_split_into_computing_sending_and_waiting() {
    // Device 0 sends from 0 to 5 and computes from 0 to 2. Device 1 computes from 6 to 10.
    let script =
        json!({ "0 starts": [{ "send_to": [1, 5] }, { "train": 2 }], "1 gets": [{ "train": 4 }] });
    let hardware = json!({ "seconds_per_step": 1, "compute_watts": 3, "send_joules_per_byte": 0.5, "receive_joules_per_byte": 0.25 });
    let dir = linked(2, script).with("network.latency_seconds", 1);
    let run = dir.with("hardware", hardware).probe();
    assert_eq!([run.seconds(0), run.seconds(1)], [[2.0, 3.0, 0.0], [4.0, 0.0, 0.0]]);
    let report = run.outcome.report;
    assert_eq!(
        report.device_seconds,
        Seconds { computing: 3.0, sending: 1.5, waiting: 5.5, off: 0.0 }
    );
    assert_eq!(report.energy_joules, Some(18.0 + 2.5 + 1.25));
    assert_eq!((report.steps_per_second, report.bytes_per_second), (Some(0.6), Some(0.5)));
}

#[test]
fn work_that_a_stop_cuts_short_counts_up_to_the_stop() {
    let dir = linked(2, json!({ "0 starts": [{ "train": 9 }] })).with("stop.seconds", 4);
    assert_eq!(dir.probe().seconds(0), [4.0, 0.0, 0.0]);
}

#[test]
fn staleness_is_the_receivers_updates_since_the_message_left() {
    // Device 0 gets two models at once, and has trained on the first when it gets to the second.
    let dir = TestDir::new(&["0,1,0,9", "0,2,0,9"]).with("network.latency_seconds", 1);
    assert_eq!(dir.run("")["report"]["staleness"], json!({ "mean": 0.25, "max": 1 }));
}

#[test]
fn an_algorithm_can_count_staleness_itself() {
    let run = linked(2, json!({ "0 starts": [{ "note_staleness": 2 }, { "note_staleness": 5 }] }))
        .probe();
    assert_eq!(run.outcome.report.staleness, Some(Staleness { mean: 3.5, max: 5 }));
}

#[test]
fn distance_is_from_the_models_to_their_mean() {
    // The lines are (0.4, 0.4) and (0, 0), and their mean lies halfway.
    let run =
        TestDir::by_hand(&["0,1,0,5"]).scripted(json!({ "0 meets": [{ "train": 1 }] })).probe();
    assert!((run.outcome.report.distance.unwrap() - 0.08_f64.sqrt()).abs() < 1e-6);
}

#[test]
fn a_device_logs_numbers_and_scalars_without_changing_the_run() {
    // After one step, 0.4x + 0.4 is off by 1.2 at (1, 2).
    let script = json!({ "0 meets": [{ "log": ["mood", 7.5] }, { "train": 1 }, "log_loss"] });
    let run = TestDir::by_hand(&["0,1,0,5"]).scripted(script).probe();
    let logs = run.records.iter().filter_map(|record| match record {
        Record::Telemetry(Telemetry::Log(log)) => {
            Some(format!("{}: {} {:.2}", log.time, log.name, log.value))
        }
        _ => None,
    });
    assert_eq!(logs.collect::<Vec<_>>(), ["0 s: mood 7.50", "1 s: loss 1.44"]);
    let silent =
        TestDir::by_hand(&["0,1,0,5"]).scripted(json!({ "0 meets": [{ "train": 1 }] })).probe();
    assert_eq!(run.outcome.digest, silent.outcome.digest);
}

#[test]
fn usage_is_exported_for_every_device_with_labels_as_text() {
    let dir = TestDir::new(&["=a,b,0,10"]).with("trace.devices", 3).with("training.steps", 2);
    let dir = dir.with("algorithm", json!({ "kind": "local" }));
    let dir = dir.with("hardware", json!({ "seconds_per_step": 1, "compute_watts": 3 }));
    let dir =
        dir.with("groups", json!({ "slow": { "devices": ["b"], "hardware": { "speed": 0.5 } } }));
    dir.run("");
    dir.json("export latest --usage usage.csv");
    let usage = dir.read("usage.csv");
    assert_eq!(usage.lines().count(), 4);
    let rows = [
        "\n'=a,,1.0,2.0,0.0,8.0,0.0,0,0,6.0\n",
        "\nb,slow,0.5,4.0,0.0,6.0,0.0,0,0,12.0\n",
        ",,1.0,0.0,0.0,10.0,0.0,0,0,0.0\n",
    ];
    assert_contains(&usage, &rows);
}

#[test]
fn the_summary_shows_the_report_and_its_times_add_up() {
    let dir = rough();
    let result = dir.run("");
    let parts = result["report"]["device_seconds"].as_object().unwrap().values().map(number);
    assert!(parts.clone().all(|part| part > 0.0));
    assert!((parts.sum::<f64>() - number(&result["sim_seconds"])).abs() < 1e-6);
    let summary = dir.call("run scenario.json").stdout;
    let words = ["% computing", "% off", "throughput", "energy", "gone", "staleness", "distance"];
    assert_contains(&summary, &words);
}

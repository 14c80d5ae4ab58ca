//! Configurations of Swarm.

mod keras;
mod pickles;
mod rounds;

use serde_json::{Value, json};

use crate::assertions::assert_contains;
use crate::test_dir::{TestDir, number};

const CONFIGURATION: &str = r#"{
    "__comment__": "a trial",
    "tag": "trial",
    "dataset": "mnist",
    "rds_config": { "rds_password": "made-up" },
    "swarm_config": {
        "number_of_devices": 4,
        "local-set-size": 2,
        "goal_set_size": 5,
        "local_data_size": 20,
        "repeat": 2,
    },
    "device_config": {
        "device_strategy": "gradient replay",
        "pretrained_model": "none",
        "model_size_in_bits": 8000,
        "encounter_config": {
            "encounter_data_file": "meetings.csv",
            "computation_time": 0.5,
            "communication_rate": 16e3,
        },
        "train_config": {
            "optimizer": "adam",
            "optimizer-params": { "learning_rate": 0.01, "decay": 0, },
            "max_rounds": 3,
            "similarity-threshold": 0.6,
            "kappa": 6, "decay": 0.9, "apply-rate": 2,
            "test-data-per-label": 4,
        },
    },
}"#;

/// The bundled data, and a small model, in place of MNIST's.
const SMALL: &str = "--set data.dataset=digits --set model.hidden=[4]";

/// The configuration with these edits, as `swarm.json`. Device 7 is beyond its four, and device 3 meets nobody.
fn test_dir(edits: &[(&str, &str)]) -> TestDir {
    let dir = TestDir::new(&[]);
    let edit = |text: String, &(old, new): &(&str, &str)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    };
    dir.write("swarm.json", edits.iter().fold(CONFIGURATION.to_owned(), edit));
    dir.write(
        "meetings.csv",
        ",encounter index,client1,client2,time_start,time_end\n0,0,0,1,0,60\n1,1,1,7,10,70\n2,2,1,2,80,140\n",
    );
    dir
}

fn ignored(stderr: &str) -> Vec<&str> {
    let lines = stderr.lines().filter_map(|line| line.strip_prefix("warning: ignored "));
    lines.filter_map(|rest| rest.split(' ').next()).collect()
}

#[test]
fn gossip_trains_and_then_averages_as_swarms_does() {
    let converted = test_dir(&[("gradient replay", "gossip")]).call("convert swarm.json").stdout;
    let scenario: Value = serde_json::from_str(&converted).unwrap();
    assert_eq!(scenario["algorithm"]["kind"], "ad-psgd");
}

#[test]
fn every_key_lands_in_the_scenario_or_is_listed() {
    let dir = test_dir(&[]);
    let printed = dir.call("convert swarm.json");
    let expected = json!({
        "name": "trial",
        "data": { "dataset": "mnist" },
        "model": { "kind": "mlp", "hidden": [200, 200] },
        "trace": { "path": dir.path("meetings.csv").canonicalize().unwrap(), "devices": 4, "labels_below": 4, "repeat": 2 },
        "partition": { "kind": "labels", "with_replacement": true, "labels_per_device": 2, "goal_labels": 5,
            "samples_per_device": 20 },
        "initial_weights": { "scheme": "keras" },
        "training": { "optimizer": "adam", "learning_rate": 0.01, "batch_size": "full", "weight_decay": 0.01,
            "epsilon": 1e-7 * 0.05, "betas": [0.9, 0.999], "optimizer_state": "keep" },
        "algorithm": { "kind": "oppcl", "strategy": "replay", "gate": "jensen_shannon", "max_rounds": 3,
            "threshold": 0.6, "apply_rate": 2, "fading": 0.9, "reply": "gradient" },
        "hardware": { "seconds_per_step": 0.25 },
        "network": { "bits_per_second": 16e3, "model_bits": 8000 },
        "evaluation": { "every_encounters": 4, "samples_per_label": 4 },
    });
    assert_eq!(
        serde_json::from_str::<Value>(&printed.stdout).ok(),
        Some(expected),
        "{}",
        printed.stderr
    );
    let keys = [
        "__comment__",
        "rds_config.rds_password",
        "device_config.train_config.optimizer-params.decay",
        "device_config.train_config.kappa",
    ];
    assert_eq!(ignored(&printed.stderr), keys);
    assert!(!printed.stderr.contains("made-up"));
}

#[test]
fn it_runs_as_the_scenario_that_is_printed_for_it() {
    let dir = test_dir(&[]);
    let printed = dir.call(&format!("run swarm.json {SMALL} --json"));
    assert_eq!((printed.status, ignored(&printed.stderr).len()), (0, 4), "{}", printed.stderr);
    let run: Value = serde_json::from_str(&printed.stdout).unwrap();
    assert_eq!(
        [&run["name"], &run["devices"], &run["encounters"]],
        [&json!("trial"), &json!(4), &json!(4)]
    );
    dir.write("scenario.json", dir.call(&format!("convert swarm.json {SMALL}")).stdout);
    assert_eq!(dir.json("run scenario.json")["digest"], run["digest"]);
}

/// Four encounters, in each of which both sides have time for all three rounds of 1,000-byte models.
#[test]
fn each_strategy_trains_and_sends_as_it_should() {
    let dir = test_dir(&[("\"similarity-threshold\": 0.6", "\"similarity-threshold\": 0")]);
    let strategies = "--vary device_config.device_strategy=local,gossip,greedy,opportunistic";
    let swept = dir.json(&format!("sweep swarm.json {SMALL} {strategies}"));
    let counts = |point: usize| {
        ["train_steps", "bytes_sent"].map(|key| number(&swept["points"][point]["run"][key]))
    };
    assert_eq!(counts(0), [24.0, 0.0]);
    assert_eq!(counts(1), [8.0, 8000.0]);
    assert_eq!(counts(2), [48.0, 48_000.0]);
    // Two labels are never at divergence 0 from five.
    assert_eq!(counts(3), [0.0, 0.0]);

    let stderr = dir.call("convert swarm.json --set device_config.device_strategy=gossip").stderr;
    assert_eq!(ignored(&stderr).len(), 3 + 5);
    assert!(
        stderr.contains("train_config.kappa (not used by the strategy \"gossip\")"),
        "{stderr}"
    );
}

#[test]
fn a_device_is_scored_on_so_many_samples_of_each_goal_label() {
    let dir = test_dir(&[("\"test-data-per-label\": 4", "\"test-data-per-label\": 1")]);
    dir.json(&format!("run swarm.json {SMALL}"));
    // One sample for each of five labels leaves only fifths.
    let query = "SELECT count(*) > 0, total(abs(score * 5 - round(score * 5)) > 1e-6), max(score) > 0 \
        FROM scores WHERE metric = 'accuracy'";
    assert_eq!(dir.query(query), "1|0.0|1");
}

#[test]
fn one_that_leaves_most_keys_out_runs_once_it_is_given_a_trace() {
    let dir = test_dir(&[]);
    dir.write("swarm.json", r#"{ "device_config": { "train_config": { "max_round": 2, }, }, }"#);
    dir.assert_refused("run swarm.json", &["--set trace.path=FILE"]);
    dir.call(&format!("run swarm.json {SMALL} --set trace.path=meetings.csv")).assert_ends(
        0,
        &["local_data_size = 150", "computation_time = 0.24", "did you mean max_rounds?"],
    );
}

#[test]
fn the_trace_is_found_beside_the_configuration_or_from_the_working_folder() {
    let dir = test_dir(&[]);
    std::fs::create_dir(dir.path("configs")).unwrap();
    dir.write("configs/cifar.json", CONFIGURATION.replace("mnist", "cifar"));
    let scenario = dir.json("convert configs/cifar.json");
    assert!(!scenario["trace"]["path"].as_str().unwrap().contains("configs"));
    assert_eq!(
        [&scenario["data"]["dataset"], &scenario["model"]["kind"]],
        ["cifar-10", "swarm_cnn"]
    );
    dir.write("configs/meetings.csv", "");
    let beside = dir.json("convert configs/cifar.json");
    assert_contains(beside["trace"]["path"].as_str().unwrap(), &["configs"]);
}

#[test]
fn layers_start_as_in_keras() {
    let dir = test_dir(&[]);
    let layers = json!([{ "kind": "convolution", "channels": 7, "kernel": 3 }, { "kind": "flatten" },
        { "kind": "dense" }]);
    let model = json!({ "kind": "layers", "layers": layers });
    dir.json(&format!("run swarm.json --set data.dataset=digits --set model={model}"));
    let start = dir.model("latest --device 0 --at 0");
    // The fans are 9 and 63, and then 252 and 10.
    for (layer, fans) in [("0", 72.0_f32), ("2", 262.0)] {
        let largest =
            start[&format!("{layer}.weight")].iter().fold(0.0, |most, it| it.abs().max(most));
        assert!((0.9..=1.0).contains(&(largest / (6.0 / fans).sqrt())), "{layer}: {largest}");
        assert!(start[&format!("{layer}.bias")].iter().all(|&bias| bias == 0.0));
    }
}

#[test]
fn a_model_without_a_counterpart_must_be_described() {
    let dir = test_dir(&[("\"tag\"", "\"model\": \"mobilenet\", \"tag\"")]);
    dir.assert_refused("run swarm.json --set data.dataset=digits", &["swarm.json:3:", "2nn"]);
    dir.json(&format!("run swarm.json {SMALL}"));
}

#[test]
fn a_mistake_is_reported_at_its_line() {
    let cases = [
        (("\"mnist\"", "\"svhn\""), ["swarm.json:4:", "\"cifar\""]),
        (("\"goal_set_size\": 5", "\"goal_set_size\": \"five\""), ["swarm.json:9:", "goal_labels"]),
        (("\"goal_set_size\": 5", "\"goal_set_size\": 1"), ["swarm.json:9:", "goal_labels"]),
        (("\"repeat\": 2", "\"local_set_size\": 3"), ["swarm.json:8:", "one spelling"]),
        (("gradient replay", "telepathy"), ["swarm.json:14:", "\"opportunistic\""]),
        (("\"decay\": 0,", "\"decay\": 0.1,"), ["swarm.json:24:", "optimizer-params.decay"]),
        (
            ("\"model_size_in_bits\": 8000", "\"device_groups\": [{}]"),
            ["swarm.json:16:", "fl-server"],
        ),
        (("meetings.csv", "absent.csv"), ["swarm.json:18:", "--set trace.path=FILE"]),
    ];
    for (edit, words) in cases {
        test_dir(&[edit]).assert_refused(&format!("run swarm.json {SMALL}"), &words);
    }
    TestDir::of_four().assert_refused("convert scenario.json", &["swarm_config"]);
}

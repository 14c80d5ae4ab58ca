//! Bad scenarios and traces end with status 2 before anything is written.

use serde_json::{Value, json};

use crate::test_dir::TestDir;

#[track_caller]
fn assert_bad(dir: &TestDir, flags: &str, words: &[&str]) {
    let before = dir.files();
    for command in ["run", "check"] {
        dir.assert_refused(&format!("{command} scenario.json --json {flags}"), words);
    }
    assert_eq!(dir.files(), before);
}

/// The error must give the line on which the last part of `key` stands.
#[track_caller]
fn assert_bad_key_in(dir: TestDir, key: &str, value: Value, remedy: &str) {
    let dir = dir.with(key, value);
    let name = format!("\"{}\":", key.rsplit('.').next().unwrap());
    let lines: Vec<_> =
        format!("{:#}", dir.scenario).lines().map(|line| line.trim().starts_with(&name)).collect();
    let line = 1 + lines.iter().rposition(|&found| found).unwrap();
    assert_bad(&dir, "", &[&format!("scenario.json:{line}: {key}"), remedy]);
}

#[track_caller]
fn assert_bad_key(key: &str, value: Value, remedy: &str) {
    assert_bad_key_in(TestDir::of_four(), key, value, remedy);
}

#[test]
fn an_unknown_key_suggests_the_nearest() {
    assert_bad_key("training.learning_rat", json!(0.1), "\"learning_rate\"");
    assert_bad_key("algorithm.merg", json!("mean"), "\"merge\"");
    assert_bad_key("algorithm.period_second", json!(1), "\"period_seconds\"");
    assert_bad_key("evalution", json!({}), "\"evaluation\"");
    assert_bad_key("algorithm.kind", json!("gosip"), "\"gossip\"");
}

#[test]
fn a_value_out_of_range_names_its_line() {
    assert_bad_key("training.batch_size", json!(0), "at least 1");
    assert_bad_key("hardware.seconds_per_step", json!(-1), "0");
    assert_bad_key("network.bits_per_second", json!(0), "above 0");
    assert_bad_key("training.learning_rate", json!("0.1"), "quotes");
}

#[test]
fn a_setting_that_would_do_nothing_is_refused() {
    assert_bad_key("training.betas", json!([0.9, 0.99]), "only to the optimizers adam");
    assert_bad_key("training.optimizer_state", json!("keep"), "no state");
    assert_bad_key("algorithm.rounds", json!(5), "period_seconds");
    assert_bad_key("algorithm.mode", json!("pull"), "period_seconds");
    assert_bad_key("evaluation.every_rounds", json!(1), "every_seconds");
    assert_bad_key("evaluation.on", json!("validation"), "data.validation_fraction");
    assert_bad_key("topology", json!({ "kind": "ring", "devices": 3 }), "cannot go with a trace");
    let swarm =
        || TestDir::of_four().with("algorithm", json!({ "kind": "pso", "variant": "gradient" }));
    assert_bad_key_in(swarm(), "training.optimizer", json!("adam"), "would do nothing");
    assert_bad_key_in(swarm(), "pretrain", json!({ "fraction": 0.1 }), "its own");
    let served = TestDir::of_four().with("algorithm", json!({ "kind": "fedavg" }));
    assert_bad_key_in(served, "evaluation.devices", json!(2), "the same samples");
}

#[test]
fn what_could_not_run_or_would_not_end_is_refused() {
    assert_bad_key("evaluation.every_seconds", json!(1e-6), "raise it");
    assert_bad_key_in(
        TestDir::by_hand(&["0,1,0,1"]),
        "training.loss",
        json!("cross_entropy"),
        "\"mse\"",
    );
    assert_bad_key("initial_weights.path", json!("trace.csv"), "safetensors");
    let cases = [
        (TestDir::of_four().on_graph("ring", 3), "algorithm.rounds"),
        (TestDir::of_four().without("trace"), "say who meets whom"),
        (TestDir::new(&[]), "trace.devices"),
        (TestDir::new(&["server,b,0,1"]).with("algorithm", json!({ "kind": "fedavg" })), "rename"),
        (TestDir::of_four().with("model", json!({ "kind": "lenet" })), "shape"),
    ];
    for (dir, words) in cases {
        assert_bad(&dir, "", &["scenario.json", words]);
    }
}

#[test]
fn a_shape_error_names_the_layer() {
    let layers = json!([{ "kind": "convolution", "channels": 2, "kernel": 5 }, { "kind": "convolution", "channels": 2, "kernel": 5 }]);
    let dir = TestDir::of_four().with("data", json!({ "dataset": "digits" }));
    let dir = dir.with("model", json!({ "kind": "layers", "layers": layers }));
    assert_bad(&dir, "", &["model.layers[1] (convolution)"]);
}

#[test]
fn a_bad_trace_names_its_line() {
    for row in ["b,c,NaN,5", "b,c,3,-5", "b,c,1e30,5", "b,c,3"] {
        let dir = TestDir::new(&["a,b,0,10", row]);
        assert_bad(&dir, "", &["trace.csv, line 3"]);
    }
}

#[test]
fn missing_and_broken_files_are_named() {
    let dir = TestDir::of_four();
    std::fs::remove_file(dir.path("scenario.json")).unwrap();
    assert_bad(&dir, "", &["scenario.json"]);
    dir.write("scenario.json", "{\n  \"seed\": 1\n  \"name\": \"x\"\n}");
    assert_bad(&dir, "", &["scenario.json:"]);
    dir.save();
    assert_bad(&dir, "--set trace.path=nowhere.csv", &["nowhere.csv"]);
    assert_bad(&dir, "--set training.epoch=2", &["--set training.epoch", "\"epochs\""]);
}

#[test]
fn a_scenario_may_have_comments_and_trailing_commas() {
    let dir = TestDir::of_four();
    let digest = dir.run("")["digest"].take();
    let text = format!("{:#}", dir.scenario).replace("\n}", ", // the last\r\n}");
    dir.write("scenario.json", format!("\u{feff}/* mine */ {text}"));
    assert_eq!(dir.json("run scenario.json")["digest"], digest);
}

//! What a round of Swarm is: its time, its steps, and how many there are.

use serde_json::{Value, json};

use super::{SMALL, test_dir};
use crate::test_dir::{REPOSITORY, TestDir, number};

/// Greedy devices with these further keys of `encounter_config` and `train_config`.
fn greedy(encounter: Value, training: Value) -> Value {
    let mut configuration = json!({
        "swarm_config": { "number_of_devices": 2, "local_data_size": 20 },
        "device_config": { "device_strategy": "greedy", "model_size_in_bits": 6_224_000,
            "encounter_config": encounter, "train_config": training },
    });
    configuration["device_config"]["encounter_config"]["encounter_data_file"] = json!("trace.csv");
    configuration
}

fn run(configuration: &Value, encounters: &[&str], flags: &str) -> (TestDir, Value) {
    let dir = TestDir::new(encounters);
    dir.write("swarm.json", configuration.to_string());
    let result = dir.json(&format!("run swarm.json {flags}"));
    (dir, result)
}

fn steps(configuration: &Value, encounter: &str) -> f64 {
    number(&run(configuration, &[encounter], SMALL).1["train_steps"])
}

#[test]
fn a_round_is_two_transfers_and_one_computation() {
    // 2 × 6.224 / 16 + 0.24 = 1.018 s, in which each of the two devices gets two steps.
    let mut configuration = greedy(json!({}), json!({ "max_rounds": 3 }));
    let found = ["0,1,0,1.01", "0,1,0,1.1", "0,1,0,2.04"].map(|it| steps(&configuration, it));
    assert_eq!(found, [0.0, 4.0, 8.0]);
    configuration["device_config"]["communication_time"] = json!(2);
    assert_eq!(["0,1,0,2.2", "0,1,0,2.3"].map(|it| steps(&configuration, it)), [0.0, 4.0]);
}

#[test]
fn invoked_functions_give_the_rounds() {
    let invoking = |name: &str| {
        let functions = json!([{ "func_name": name, "params": { "epoch": 1, "iteration": 2 } },
            { "func_name": "!evaluate" }]);
        greedy(json!({ "invoked_functions": functions }), json!({ "max_rounds": 3 }))
    };
    assert_eq!(steps(&invoking("delegate"), "0,1,0,60"), 8.0);
    let dir = test_dir(&[]);
    dir.write("swarm.json", invoking("distil").to_string());
    dir.assert_refused("convert swarm.json", &["invoked_functions", "delegate"]);
}

/// The devices of `TestDir::by_hand`, with two samples each.
const BY_HAND: &str = r#"--set model={"kind":"linear"} --set initial_weights.path=zero.safetensors
    --set data={"dataset":"table","path":"train.csv","test_path":"test.csv","target":"y","features":["x"],"task":"regression","standardize":false}
    --set partition={"kind":"column","column":"owner"}"#;

/// Device 0 holds (1, 2) twice, and device 1 holds (1, 0) twice. Gives device 0's w, which is its b.
fn after_two_rounds(training: Value) -> f32 {
    let mut configuration = greedy(json!({}), training);
    configuration["swarm_config"]["local_data_size"] = json!(2);
    configuration["device_config"]["train_config"]["max_rounds"] = json!(2);
    let dir = TestDir::by_hand(&["0,1,0,60"]);
    dir.write("train.csv", "owner,x,y\n0,1,2\n0,1,2\n1,1,0\n1,1,0\n");
    dir.write_line("zero.safetensors", 0.25, 0.25);
    dir.write("swarm.json", configuration.to_string());
    dir.json(&format!("run swarm.json {BY_HAND}"));
    dir.model("latest --device 0")["0.weight"][0]
}

/// Of the sum over both samples of the squared error and the penalty.
fn gradient(weight: f32, target: f32) -> f32 {
    2.0 * (2.0 * (2.0 * weight - target) + 0.01 * weight)
}

#[test]
fn sgd_steps_against_the_summed_loss_and_its_penalty() {
    let found = after_two_rounds(json!({ "optimizer-params": { "learning_rate": 0.05 } }));
    let step = |weight: f32, target| weight - 0.05 * gradient(weight, target);
    let expected = [0.0, 2.0, 0.0, 2.0].into_iter().fold(0.25, step);
    assert!((found - expected).abs() < 1e-5, "{found} is not {expected}");
}

#[test]
fn one_adam_goes_through_the_steps_on_both_devices_samples() {
    let training = json!({ "optimizer": "adam", "optimizer-params": { "learning_rate": 0.1 } });
    let (mut weight, mut mean, mut square) = (0.25_f32, 0.0, 0.0);
    for (step, target) in (1..).zip([0.0, 2.0, 0.0, 2.0]) {
        let slope = gradient(weight, target);
        (mean, square) = (0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope * slope);
        let unbiased = [mean / (1.0 - 0.9_f32.powi(step)), square / (1.0 - 0.999_f32.powi(step))];
        weight -= 0.1 * unbiased[0] / unbiased[1].sqrt();
    }
    let found = after_two_rounds(training);
    assert!((found - weight).abs() < 1e-4, "{found} is not {weight}");
}

#[test]
fn federated_clients_bring_the_server_one_update_an_encounter() {
    let mut configuration = greedy(json!({ "computation_time": 0 }), json!({ "num-rounds": 3 }));
    let server = json!({ "device_strategy": "fl-server",
        "encounter_config": { "invoked_functions": [{ "func_name": "update_weights", "params": {} }] },
        "train_config": { "update-client-num": 2 } });
    configuration["device_config"]["device_strategy"] = json!("fl-client");
    configuration["device_config"]["device_groups"] = json!([{ "device_config": server }]);
    let encounters =
        ["1,0,0,9", "2,0,10,9", "1,2,20,9", "1,0,30,9", "1,0,40,9", "2,0,50,9", "1,0,50,9"];
    let result = run(&configuration, &encounters, SMALL).1;
    assert_eq!([&result["devices"], &result["rounds"], &result["train_steps"]], [2, 3, 6]);
    assert!(number(&result["sim_seconds"]) > 50.0);
}

/// 0.92 is from a loop in NumPy with draws of its own. Seeds differ by about three points.
#[test]
fn gradient_replay_learns_the_goal_labels() {
    let dir = TestDir::new(&[]);
    dir.write("swarm.json", include_str!("../../cases/swarm-gradient-replay.json"));
    std::fs::copy(format!("{REPOSITORY}/scenarios/ready/office.csv"), dir.path("office.csv"))
        .unwrap();
    let swept = dir.json(
        r#"sweep swarm.json --set data={"dataset":"digits"} --set model={"kind":"mlp","hidden":[32]}
        --set evaluation={"only_at_end":true} --seeds 3"#,
    );
    let of_seed = |seed: usize| number(&swept["points"][seed]["run"]["metrics"]["accuracy"]);
    let accuracy = (0..3).map(of_seed).sum::<f64>() / 3.0;
    assert!((accuracy - 0.92).abs() < 0.05, "{accuracy}");
}

//! The `training`, `pretrain` and `evaluation` sections, from the scenario to the result.

use serde_json::{Value, json};

use crate::test_dir::{TestDir, number};

/// Device 0, which holds (1, 2), trains alone at two encounters. Its w and b stay equal.
#[track_caller]
fn assert_two_trainings_give(settings: Value, expected: f32) {
    let mut dir =
        TestDir::by_hand(&["0,1,0,1", "0,1,5,1"]).with("algorithm", json!({ "kind": "local" }));
    for (key, value) in settings.as_object().unwrap() {
        dir = dir.with(&format!("training.{key}"), value.clone());
    }
    dir.run("");
    dir.assert_line("0", [expected; 2]);
}

#[test]
fn momentum_carries_over_from_one_training_to_the_next() {
    // The gradients are −4 and −2.4.
    assert_two_trainings_give(json!({ "momentum": 0.5 }), 0.84);
    assert_two_trainings_give(json!({ "optimizer": "momentum", "optimizer_state": "keep" }), 1.0);
    // The gradients are −4 and −1.6, the velocities −4 and −3.6, and so the steps 0.6 and 0.34.
    assert_two_trainings_give(json!({ "momentum": 0.5, "nesterov": true }), 0.94);
    // Two trainings of two steps each: 0.4 and 0.44, and then from −0.64, 0.064 and 0.0704.
    let reset = json!({ "momentum": 0.5, "epochs": 2, "optimizer_state": "reset" });
    assert_two_trainings_give(reset, 0.9744);
}

#[test]
fn adams_first_step_is_the_rate_and_its_second_remembers_the_first() {
    assert_two_trainings_give(json!({ "optimizer": "adam", "optimizer_state": "reset" }), 0.2);
    // The gradients are −4 and −3.6: m̂ = 0.72 / 0.19 and v̂ = 0.028944 / 0.001999.
    assert_two_trainings_give(json!({ "optimizer": "adam" }), 0.199_588);
    assert_two_trainings_give(json!({ "optimizer": "adamw", "weight_decay": 1 }), 0.189_588);
}

#[test]
fn decay_clipping_and_schedules_reach_the_step() {
    assert_two_trainings_give(json!({ "weight_decay": 1 }), 0.6);
    assert_two_trainings_give(json!({ "clip_norm": std::f64::consts::SQRT_2 }), 0.2);
    assert_two_trainings_give(
        json!({ "schedule": { "kind": "step", "every_epochs": 1, "factor": 0.5 } }),
        0.52,
    );
    assert_two_trainings_give(json!({ "schedule": { "kind": "cosine", "epochs": 3 } }), 0.58);
}

#[test]
fn a_frozen_tensor_stays_as_it_was_loaded() {
    let dir = TestDir::by_hand(&["0,1,0,1"]).with("algorithm", json!({ "kind": "local" }));
    dir.write_line("zero.safetensors", 0.5, 0.25);
    dir.run(r#"--set training.frozen_layers=["0.weight"]"#);
    dir.assert_line("0", [0.5, 0.5]);
}

#[test]
fn a_growing_batch_takes_fewer_steps() {
    let dir = TestDir::by_hand(&["0,1,0,1"])
        .with("algorithm", json!({ "kind": "local", "max_rounds": 3 }));
    let growth = json!({ "batch_size": 1, "batch_growth": { "every_epochs": 1, "factor": 2 } });
    assert_eq!(dir.with("training", growth).run("")["train_steps"], 3 + (3 + 2 + 1));
}

#[test]
fn pretraining_gives_all_devices_one_trained_start_from_samples_that_none_holds() {
    let dir = TestDir::new(&[]).with("trace.devices", 2);
    let untrained = number(&dir.run("")["metrics"]["loss"]);
    let result = dir.run(r#"--set pretrain={"fraction":0.5,"epochs":20}"#);
    assert!(number(&result["metrics"]["loss"]) < untrained / 2.0);
    assert_eq!(result["train_steps"], 0);
    assert_eq!(dir.json("state latest --device 0")["samples"], 30);
    assert_eq!(dir.model("latest --device 0"), dir.model("latest --device 1"));
}

#[test]
fn devices_start_alike_unless_the_scenario_says_otherwise() {
    let dir = TestDir::of_four().with_a_run();
    assert_eq!(dir.model("1 --device ann --at 0"), dir.model("1 --device dee --at 0"));
    dir.run("--set initial_weights.independent=true");
    assert_ne!(dir.model("2 --device ann --at 0"), dir.model("2 --device dee --at 0"));
}

#[test]
fn the_partitions_seed_keeps_the_data_in_place_while_training_varies() {
    let dir =
        TestDir::of_four().with("partition", json!({ "kind": "dirichlet", "alpha": 1, "seed": 9 }));
    let partition = |flags| dir.json(&format!("check scenario.json {flags}"))["partition"].take();
    assert_eq!(partition("--set seed=1"), partition("--set seed=2"));
    assert_ne!(partition("--set partition.seed=1"), partition("--set partition.seed=2"));
    assert_ne!(dir.run("--set seed=1")["digest"], dir.run("--set seed=2")["digest"]);
}

#[test]
fn a_device_with_goal_labels_is_scored_on_those_alone() {
    let dir = TestDir::new(&["0,1,0,1"])
        .with("partition", json!({ "kind": "labels", "labels_per_device": 1, "goal_labels": 1 }))
        .with("algorithm", json!({ "kind": "local", "max_rounds": 30 }));
    // A device that has seen one label predicts it for everything.
    assert_eq!(dir.run("")["metrics"]["accuracy"], 1.0);
}

#[test]
fn evaluation_can_use_the_validation_split_or_held_out_samples() {
    let dir = TestDir::of_four().with("data.validation_fraction", 0.2);
    let dir = dir.with("partition", json!({ "held_out_fraction": 0.25 }));
    let losses = ["test", "validation", "held_out"]
        .map(|on| dir.run(&format!("--set evaluation.on={on}"))["metrics"]["loss"].take());
    assert!(losses[0] != losses[1] && losses[1] != losses[2] && losses[0] != losses[2]);
}

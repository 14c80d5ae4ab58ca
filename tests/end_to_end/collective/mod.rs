//! Algorithms in which all devices work on one model.

mod all_reduce;
mod hardships;
mod pipeline;
mod relay;
mod routing;
mod vertical;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::test_dir::TestDir;

type Weights = BTreeMap<String, Vec<f32>>;

/// Full batches of unequal shares, and an optimizer with a state, a decay and a schedule.
fn with_full_batches(dir: TestDir) -> TestDir {
    let schedule = json!({ "kind": "step", "every_epochs": 2, "factor": 0.5 });
    let training = json!({ "batch_size": "full", "optimizer": "momentum", "learning_rate": 0.3,
        "weight_decay": 0.01, "epochs": 2, "schedule": schedule });
    dir.with("training", training).with("partition", json!({ "kind": "dirichlet", "alpha": 1 }))
}

/// Runs three rounds, and exports the device's model.
fn trained(dir: &mut TestDir, algorithm: &Value, device: &str) -> Weights {
    dir.scenario["algorithm"] = algorithm.clone();
    dir.scenario["algorithm"]["rounds"] = json!(3);
    dir.run("");
    dir.model(&format!("latest --device {device}"))
}

fn centralized(dir: &mut TestDir) -> Weights {
    trained(dir, &json!({ "kind": "centralized" }), "server")
}

fn distance(one: &Weights, other: &Weights) -> f32 {
    assert!(one.keys().eq(other.keys()));
    let pairs = one.values().flatten().zip(other.values().flatten());
    pairs.map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

#[test]
fn what_cannot_work_is_refused_with_a_remedy() {
    let refused = |dir: TestDir, algorithm: Value, words: &[&str]| {
        dir.with("algorithm", algorithm).assert_refused("run scenario.json", words);
    };
    let (all_reduce, pipeline) = (json!({ "kind": "all-reduce" }), json!({ "kind": "pipeline" }));
    refused(TestDir::of_four(), all_reduce.clone(), &["a static topology"]);
    let redrawn = json!({ "kind": "k_regular", "devices": 4, "degree": 2, "redraw_seconds": 1 });
    refused(TestDir::on("ring", 4).on_topology(redrawn), all_reduce.clone(), &["redraw_seconds"]);
    let with_momentum = json!({ "kind": "top_k", "fraction": 0.1, "momentum": 0.9 });
    let dir = TestDir::on("ring", 4).with("compression", with_momentum);
    refused(dir, all_reduce, &["compression.momentum", "training.momentum"]);
    let layers = json!([{ "kind": "batch_norm" }, { "kind": "dense" }]);
    let dir = TestDir::on("ring", 4).with("model", json!({ "kind": "layers", "layers": layers }));
    refused(dir, pipeline.clone(), &["running statistics"]);
    refused(TestDir::on("line", 6), pipeline.clone(), &["algorithm.replicas", "set it to 3"]);
    refused(TestDir::on("line", 2).with("training.clip_norm", 1), pipeline, &["clip_norm"]);
    let pipedream = json!({ "kind": "pipeline", "schedule": "pipedream", "micro_batches": 2 });
    refused(TestDir::on("line", 2), pipedream, &["algorithm.micro_batches"]);
    refused(
        TestDir::on("line", 2),
        json!({ "kind": "pipeline", "pattern": "tree" }),
        &["algorithm.pattern"],
    );
    refused(TestDir::on("star", 6), json!({ "kind": "vertical" }), &["enough for 5"]);
    let dir = TestDir::on("ring", 4).with("training.steps", 2);
    refused(dir, json!({ "kind": "relay" }), &["training.steps"]);
    for kind in ["all-reduce", "pipeline", "vertical", "relay"] {
        let groups = json!({ "odd": { "count": 1, "training": { "batch_size": 3, "epochs": 2 } } });
        refused(
            TestDir::on("ring", 2).with("groups", groups),
            json!({ "kind": kind }),
            &["groups.odd"],
        );
    }
}

//! An attacked, robust and private run is the same wherever it is computed, and however often it is broken off.

use serde_json::{Value, json};

use crate::test_dir::TestDir;

fn protected(dir: TestDir, rule: Value) -> TestDir {
    let attack = |attack: Value| json!({ "count": 1, "attack": attack });
    let groups = json!({ "sly": attack(json!({ "kind": "alie", "z": 1 })), "liar": attack(json!({ "kind": "backdoor", "target": 1 })) });
    dir.with("groups", groups)
        .with("aggregation", rule)
        .with("privacy", json!({ "kind": "dp_sgd", "clip_norm": 1, "noise_multiplier": 0.5 }))
        .with("evaluation.membership_audit", true)
        .with("evaluation.fine_tune", json!({ "steps": 1 }))
}

fn small(rule: Value) -> TestDir {
    protected(
        TestDir::on("star", 7).with("algorithm", json!({ "kind": "fedavg", "rounds": 3 })),
        rule,
    )
}

#[cfg(unix)]
#[test]
fn on_threads_and_on_a_worker() {
    let dir = small(json!({ "kind": "bulyan", "byzantine": 1 }));
    let worker = crate::remote::Worker::start(&dir, "");
    let runs = ["--threads 1", "--threads 3", &format!("--threads 0 --workers {}", worker.address)]
        .map(|flags| dir.run(flags));
    for key in ["digest", "all_metrics", "privacy", "report"] {
        assert!(runs.iter().all(|run| run[key] == runs[0][key]), "{key}");
    }
}

#[cfg(unix)]
#[test]
fn after_a_kill() {
    let [whole, broken] =
        [(); 2].map(|()| protected(TestDir::lengthy(), json!({ "kind": "krum", "byzantine": 1 })));
    broken.kill_after(3);
    let (resumed, unbroken) = (broken.json("resume 1"), whole.run(""));
    for key in ["digest", "all_metrics", "privacy"] {
        assert_eq!(resumed[key], unbroken[key], "{key}");
    }
    assert_eq!(broken.query("SELECT * FROM verdicts"), whole.query("SELECT * FROM verdicts"));
}

#[cfg(feature = "gpu")]
#[test]
fn on_a_gpu_within_rounding() {
    for rule in [
        json!({ "kind": "geometric_median", "iterations": 3 }),
        json!({ "kind": "median", "bucket_size": 2 }),
    ] {
        let dir = small(rule);
        let [native, gpu] = ["native", "wgpu"].map(|backend| {
            dir.run(&format!("--backend {backend}"));
            dir.model("latest --device server")
        });
        native
            .values()
            .zip(gpu.values())
            .for_each(|(one, other)| crate::assertions::assert_close(one, other));
    }
}

use serde_json::json;

use super::{centralized, distance, trained, with_full_batches};
use crate::assertions::assert_close;
use crate::test_dir::{TestDir, number};

#[test]
fn gpipe_is_centralized_training_however_it_is_cut() {
    let dir =
        &mut with_full_batches(TestDir::on("line", 6)).with("model.hidden", json!([5, 4, 7, 5, 6]));
    let expected = centralized(dir);
    for (replicas, micro_batches) in [(1, 1), (1, 7), (2, 3), (3, 1000), (6, 2)] {
        let algorithm =
            json!({ "kind": "pipeline", "replicas": replicas, "micro_batches": micro_batches });
        assert!(distance(&trained(dir, &algorithm, "server"), &expected) < 1e-5, "{algorithm}");
    }
}

#[test]
fn micro_batches_shrink_the_bubble() {
    // The stages have 6·5, 5·5 and 5·3 of the 70 products of a step, which takes a second. The first
    // of 4 pieces passes all stages, and then the slowest stage sets the pace for the other 3.
    for (micro_batches, seconds) in [(1, 1.0), (4, (1.0 + 3.0 * 30.0 / 70.0) / 4.0)] {
        let algorithm = json!({ "kind": "pipeline", "micro_batches": micro_batches, "rounds": 1 });
        let dir = TestDir::on("line", 3)
            .with("model.hidden", json!([5, 5]))
            .with("training.steps", 1)
            .with("hardware.seconds_per_step", 1)
            .with("algorithm", algorithm);
        let found = number(&dir.run("")["sim_seconds"]);
        assert!((found - seconds).abs() < 1e-6, "{found} is not {seconds}");
    }
}

/// y = v·u·x on two devices, from u = v = 1/2, with the sample (1, 2) on each.
fn two_factors() -> TestDir {
    let dense =
        json!([{ "kind": "dense", "units": 1, "bias": false }, { "kind": "dense", "bias": false }]);
    let dir = TestDir::by_hand(&[])
        .on_graph("line", 2)
        .with("model", json!({ "kind": "layers", "layers": dense }));
    dir.write("train.csv", "owner,x,y\n0,1,2\n1,1,2\n");
    dir.write_tensors(
        "zero.safetensors",
        &[("0.weight", &[1, 1], &[0.5]), ("1.weight", &[1, 1], &[0.5])],
    );
    dir
}

#[test]
fn pipedream_goes_back_through_weights_that_are_one_step_old_in_its_first_stage() {
    let dir = two_factors()
        .with("training.epochs", 5)
        .with("algorithm", json!({ "kind": "pipeline", "schedule": "pipedream", "rounds": 1 }));
    // The paper's rule: w(t+1) = w(t) − η ∇f(u(t−1), v(t)).
    let (mut earlier_u, mut u, mut v) = (0.5_f32, 0.5, 0.5);
    for _ in 0..5 {
        let slope = 2.0 * (earlier_u * v - 2.0);
        (earlier_u, u, v) = (u, u - 0.1 * slope * v, v - 0.1 * slope * earlier_u);
    }
    dir.run("--set network.jitter_seconds=1");
    let model = dir.model("latest --device server");
    assert_close(&[model["0.weight"][0], model["1.weight"][0]], &[u, v]);
}

#[test]
fn the_bytes_are_the_samples_once_and_then_activations_targets_and_gradients() {
    let dir = two_factors().with("algorithm", json!({ "kind": "pipeline", "rounds": 3 }));
    assert_eq!(dir.run("")["bytes_sent"], 8 + 3 * 2 * (4 + 4 + 4));
}

#[test]
fn a_model_that_fits_no_device_fits_a_pipeline() {
    // 6·60 + 60 + 3(60·60 + 60) + 60·3 + 3 = 11,583 weights are 46 kB, and a job takes two copies.
    let dir = TestDir::on("line", 3)
        .with("model.hidden", json!([60, 60, 60, 60]))
        .with("hardware.memory_bytes", 60_000)
        .with("server", json!({ "hardware": { "memory_bytes": 100_000 } }))
        .with("algorithm", json!({ "kind": "pipeline", "rounds": 1 }));
    assert_eq!(dir.run("")["status"], "finished");
    let alone = dir.call("run scenario.json --set algorithm.replicas=3");
    assert!(alone.status != 0 && alone.stderr.contains("memory_bytes"), "{}", alone.stderr);
}

//! Whole scenarios on each backend. `backend-conformance` compares them job by job.

use serde_json::json;

use crate::test_dir::TestDir;

/// A small CNN on the digits, with or without batch normalisation.
fn cnn(normalized: bool) -> TestDir {
    let mut layers = vec![
        json!({ "kind": "convolution", "channels": 3, "kernel": 3 }),
        json!({ "kind": "relu" }),
        json!({ "kind": "max_pool", "kernel": 2 }),
        json!({ "kind": "flatten" }),
        json!({ "kind": "dropout", "probability": 0.1 }),
        json!({ "kind": "dense" }),
    ];
    if normalized {
        layers.insert(1, json!({ "kind": "batch_norm" }));
    }
    TestDir::of_four()
        .with("data", json!({ "dataset": "digits" }))
        .with("partition", json!({ "kind": "iid", "samples_per_device": 20 }))
        .with("model", json!({ "kind": "layers", "layers": layers }))
        .with("evaluation.samples", json!(50))
}

/// The backend repeats itself, rebuilds its own models, and agrees with native within rounding.
#[cfg(feature = "flex")]
fn assert_matches_native(backend: &str, other_pool: &str) {
    let dir = cnn(false);
    dir.run("--backend native");
    let result = dir.run(&format!("--backend {backend}"));
    assert_eq!(result["backend"], backend);
    let again = dir
        .run(&format!("--backend {backend} {other_pool} --set recording.checkpoint_every_steps=1"));
    assert_eq!(again["digest"], result["digest"]);
    assert_eq!(dir.model("2 --device bob --at 4"), dir.model("3 --device bob --at 4"));
    let (native, other) = (dir.model("1 --device bob"), dir.model("2 --device bob"));
    for (a, b) in native.values().flatten().zip(other.values().flatten()) {
        assert!((a - b).abs() < 1e-4, "{a} and {b}");
    }
}

#[cfg(feature = "flex")]
#[test]
fn flex_matches_native() {
    assert_matches_native("flex", "--threads 7");
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_matches_native() {
    assert_matches_native("ndarray", "--threads 7");
}

#[cfg(feature = "gpu")]
#[test]
fn wgpu_matches_native_however_jobs_are_grouped() {
    assert_matches_native("wgpu", "--no-batching --gpu-memory 64KiB --adapter 0,0");
}

#[cfg(feature = "gpu")]
#[test]
fn a_hundred_devices_on_a_gpu_cost_about_as_many_dispatches_as_one() {
    let run = |devices: u32, flags: &str| {
        let dir = cnn(false).on_topology(json!({ "kind": "star", "devices": devices }));
        let dir = dir.with("algorithm", json!({ "kind": "fedavg", "rounds": 3 }));
        let result = dir
            .with("partition.samples_per_device", json!(14))
            .run(&format!("--backend wgpu {flags}"));
        (result["counters"]["dispatches"].as_u64().unwrap(), result["digest"].clone())
    };
    let ((one, _), (batched, digest), (unbatched, same)) =
        (run(1, ""), run(100, ""), run(100, "--no-batching"));
    assert!(batched <= 2 * one && unbatched >= 50 * one, "{one}, {batched}, {unbatched}");
    assert_eq!(digest, same);
}

#[cfg(feature = "gpu")]
#[test]
fn a_pipeline_with_normalisation_runs_on_a_gpu() {
    let layers =
        json!([{ "kind": "dense", "units": 4 }, { "kind": "layer_norm" }, { "kind": "dense" }]);
    let dir = TestDir::new(&[])
        .on_topology(json!({ "kind": "line", "devices": 2 }))
        .with("model", json!({ "kind": "layers", "layers": layers }))
        .with("algorithm", json!({ "kind": "pipeline", "rounds": 1 }));
    let on_cpu = dir.run("--backend native");
    let on_gpu = dir.run("--backend wgpu");
    let loss = |run: &serde_json::Value| crate::test_dir::number(&run["metrics"]["loss"]);
    assert!((loss(&on_cpu) - loss(&on_gpu)).abs() < 1e-4, "{on_cpu} and {on_gpu}");
    assert_eq!(on_gpu["warnings"], json!([]));
}

#[cfg(feature = "gpu")]
#[test]
fn adapters_are_listed_and_a_missing_one_has_a_remedy() {
    let dir = cnn(false);
    assert_eq!(dir.json("adapters")[0]["index"], 0);
    dir.assert_refused("run scenario.json --adapter 99", &["no adapter 99", "choose from"]);
    if cfg!(target_os = "linux") {
        let mut command = dir.command("run scenario.json --backend wgpu");
        let printed = crate::test_dir::Printed::from(
            command.env("VK_DRIVER_FILES", dir.path("none.json")).output().unwrap(),
        );
        assert!(
            printed.status == 2 && printed.stderr.contains("mesa-vulkan-drivers"),
            "{}",
            printed.stderr
        );
    }
}

#[cfg(all(unix, feature = "flex"))]
#[test]
fn only_a_module_leaves_native_and_auto_says_so() {
    let dir = cnn(true);
    assert_eq!(dir.run("")["backend"], "native");
    let run = |flags: &[&str]| {
        let scenario =
            format!("{}/examples/custom_model/scenario.json", crate::test_dir::REPOSITORY);
        let mut command = std::process::Command::new(crate::prerequisites::custom_model());
        command.args(["run", &scenario, "--set=algorithm.rounds=1"]).current_dir(dir.path(""));
        crate::test_dir::Printed::of(command.args(flags))
    };
    run(&[]).assert_ends(0, &["on flex", "burn module"]);
    run(&["--backend=native"]).assert_ends(2, &["burn module", "--backend flex"]);
}

#[test]
fn running_statistics_are_averaged_with_the_model() {
    let dir = cnn(true).with("algorithm", json!({ "kind": "fedavg", "rounds": 1 }));
    dir.run("");
    let mean = |device: &str| dir.model(&format!("1 --device {device}"))["1.running_mean"][0];
    let devices = ["ann", "bob", "cy", "dee"].map(mean);
    assert!(devices[0] != 0.0 && devices[0] != devices[1]);
    assert!((mean("server") - devices.iter().sum::<f32>() / 4.0).abs() < 1e-6);
}

#[test]
fn a_backend_never_stands_in_for_another() {
    let dir = cnn(true);
    dir.assert_refused("run scenario.json --backend native --adapter 0", &["--backend wgpu"]);
    for (name, feature, is_built) in [
        ("flex", "flex", cfg!(feature = "flex")),
        ("ndarray", "ndarray", cfg!(feature = "ndarray")),
        ("wgpu", "gpu", cfg!(feature = "gpu")),
    ] {
        if !is_built {
            let remedy = format!("cargo build --release --features {feature}");
            dir.assert_refused(&format!("run scenario.json --backend {name}"), &[&remedy]);
        }
    }
    assert_eq!(dir.files(), ["scenario.json", "trace.csv"]);
}

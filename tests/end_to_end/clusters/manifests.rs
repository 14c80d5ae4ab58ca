//! What `kubernetes up` and `sweep` make, with `--print`, of a scenario. These tests need no cluster.

use std::fs;

use serde_json::{Value, json};

use super::pods::{decoded, list, text};
use crate::assertions::{assert_contains, assert_has};
use crate::test_dir::{Printed, TestDir};

const PRINT: &str = "kubernetes up scenario.json --image=swarm-sim:1 --print";

fn object(dir: &TestDir, flags: &str, kind: &str) -> Value {
    let manifests = dir.json(&format!("{PRINT} {flags}"));
    list(&manifests["items"]).iter().find(|object| object["kind"] == kind).unwrap().clone()
}

fn scenario_in(files: &Value) -> Value {
    serde_json::from_str(text(&files["data"]["scenario.json"])).unwrap()
}

/// An IDX file of bytes.
fn idx(shape: &[u8], values: impl Iterator<Item = u8>) -> Vec<u8> {
    let sizes = shape.iter().flat_map(|&size| [0, 0, 0, size]);
    [0, 0, 8, shape.len() as u8].into_iter().chain(sizes).chain(values).collect()
}

fn write_four_idx_files(dir: &TestDir, folder: &str, side: u8) {
    fs::create_dir_all(dir.path(folder)).unwrap();
    for split in ["train", "t10k"] {
        let pixels = (0..=255).cycle().take(20 * usize::from(side).pow(2));
        dir.write(&format!("{folder}/{split}-images-idx3-ubyte"), idx(&[20, side, side], pixels));
        dir.write(&format!("{folder}/{split}-labels-idx1-ubyte"), idx(&[20], (0..10).chain(0..10)));
    }
}

#[test]
fn the_files_that_are_read_travel_with_the_scenario_and_no_others() {
    let dir = TestDir::of_four().with("data", json!({ "dataset": "idx", "path": "my images" }));
    write_four_idx_files(&dir, "my images", 2);
    dir.write("my images/private.txt", "not read");
    let files = object(&dir, "--set seed=7 --set name=/etc/passwd", "ConfigMap");
    let scenario = scenario_in(&files);
    assert_has(&scenario, json!({ "seed": 7, "name": "/etc/passwd" }));
    assert_eq!(scenario["trace"]["path"], "/scenario/input-1/trace.csv");
    assert_eq!(scenario["data"]["path"], "/scenario/input-2/my images");

    let job = object(&dir, "", "Job");
    let volumes = list(&job["spec"]["template"]["spec"]["volumes"]);
    let items: Vec<_> =
        volumes.iter().flat_map(|volume| list(&volume["configMap"]["items"])).collect();
    assert_eq!(items.len(), 6);
    for item in items.iter().filter(|item| item["path"] != "scenario.json") {
        let (_, original) = text(&item["path"]).split_once('/').unwrap();
        let carried = decoded(&files["binaryData"][text(&item["key"])]);
        assert_eq!(carried, fs::read(dir.path(original)).unwrap());
    }
}

#[test]
fn a_named_data_set_is_left_to_be_downloaded() {
    let dir = TestDir::of_four().with("data", json!({ "dataset": "mnist" }));
    write_four_idx_files(&dir, "cache/mnist", 28);
    for entry in fs::read_dir(dir.path("cache/mnist")).unwrap().collect::<Vec<_>>() {
        let path = entry.unwrap().path();
        fs::rename(&path, path.with_added_extension("gz")).unwrap();
    }
    let files = object(&dir, "", "ConfigMap");
    assert_eq!(files["binaryData"].as_object().unwrap().len(), 1);
    assert_eq!(scenario_in(&files)["data"]["path"], Value::Null);
}

#[test]
fn a_large_file_needs_a_volume() {
    let dir = TestDir::of_four().with("data", json!({ "dataset": "idx", "path": "data/images" }));
    write_four_idx_files(&dir, "data/images", 170);
    dir.assert_refused(PRINT, &["1048576", "-images-idx3-ubyte", "--volume CLAIM="]);
    let files = object(&dir, "--volume shared=data", "ConfigMap");
    assert_eq!(scenario_in(&files)["data"]["path"], "/volumes/shared/images");
    assert_eq!(files["binaryData"].as_object().unwrap().len(), 1);
}

#[test]
fn each_print_has_its_own_token_and_a_users_dollar_refers_to_nothing() {
    let dir = TestDir::of_four();
    assert_ne!(object(&dir, "", "Secret")["data"], object(&dir, "", "Secret")["data"]);
    let job = object(&dir, "--env NOTE=$(SWARM_SIM_TOKEN) --checkpoints s3://b/$(HOME)", "Job");
    let container = &job["spec"]["template"]["spec"]["containers"][0];
    assert!(list(&container["args"]).contains(&json!("--checkpoints=s3://b/$$(HOME)")));
    assert!(
        list(&container["env"])
            .contains(&json!({ "name": "NOTE", "value": "$$(SWARM_SIM_TOKEN)" }))
    );
}

#[test]
fn workers_get_the_users_variables_and_find_the_driver_of_their_gpus() {
    let dir = TestDir::of_four();
    let spec = |flags| object(&dir, flags, "Deployment")["spec"]["template"]["spec"].clone();
    let values = |spec: &Value, name: &str| -> Vec<_> {
        let variables = list(&spec["containers"][0]["env"]).iter();
        variables.filter(|it| it["name"] == name).map(|it| text(&it["value"]).to_owned()).collect()
    };
    let plain = spec("--env RUST_BACKTRACE=1 --secret bucket");
    assert_eq!(values(&plain, "RUST_BACKTRACE"), ["1"]);
    assert!(values(&plain, "LD_LIBRARY_PATH").is_empty());
    assert!(plain["containers"][0]["envFrom"].is_null() && plain["runtimeClassName"].is_null());
    assert_eq!(values(&spec("--gpus 1"), "LD_LIBRARY_PATH"), ["/usr/local/nvidia/lib64"]);
    let own = spec("--gpus 1 --env LD_LIBRARY_PATH=/mine --runtime-class nvidia-cdi");
    assert_eq!(values(&own, "LD_LIBRARY_PATH"), ["/mine"]);
    assert_eq!(own["runtimeClassName"], "nvidia-cdi");
}

#[test]
fn the_pods_that_compute_log_as_much_as_was_asked_for() {
    let dir = TestDir::of_four();
    let last_word = |object: &Value| {
        list(&object["spec"]["template"]["spec"]["containers"][0]["args"]).last().cloned().unwrap()
    };
    assert_eq!(last_word(&object(&dir, "", "Deployment")), "--threads=2");
    assert_eq!(last_word(&object(&dir, "-vv", "Deployment")), "-vv");
    // So that `up -v` can be given while the run is under way.
    assert_eq!(object(&dir, "-v", "Job"), object(&dir, "", "Job"));
    let sweep = dir.json("-v kubernetes sweep scenario.json --image=i --one-node --print");
    assert_contains(&sweep["items"][2].to_string(), &[r#""--threads=2","-v""#]);
}

/// Asserts that `store` has finished every point of `grid`, with the digests and table of a sweep here.
pub fn assert_is_the_local_sweep(dir: &TestDir, grid: &str, store: &str) {
    let local = dir.json(&format!("sweep {grid} --db=local.db --output=local.csv"));
    let merged = dir.json(&format!("sweep {grid} --db={store} --compare-only --output=merged.csv"));
    let runs = |sweep: &Value| -> Vec<_> {
        let runs = list(&sweep["points"]).iter().map(|point| &point["run"]);
        runs.map(|run| [&run["name"], &run["digest"]].map(|it| text(it).to_owned())).collect()
    };
    assert_eq!(runs(&merged), runs(&local));
    assert_eq!(dir.read("merged.csv"), dir.read("local.csv"));
}

/// The pods' command lines run here, with the folder `pod` as their root.
#[test]
fn the_shards_of_a_sweep_make_the_local_sweep_wherever_its_paths_were_written() {
    let variants = json!({
        "plain": {},
        "idx, alone": { "data": { "dataset": "idx", "path": "images" }, "algorithm": { "kind": "local" }, "network": null, "seed": 7 },
    });
    for seeds in ["--seeds=2", "--vary=seed=9,4"] {
        let dir = TestDir::of_four().with("variants", variants.clone());
        write_four_idx_files(&dir, "images", 2);
        fs::create_dir(dir.path("other")).unwrap();
        dir.write("other/trace.csv", "device_a,device_b,start,duration\nann,bob,0,10\n");
        let grid = format!("scenario.json --vary=trace.path=trace.csv,other/trace.csv {seeds}");
        let print = format!("kubernetes sweep {grid} --image=swarm-sim:1 --shards=3 --print");
        dir.assert_refused(&print, &["ReadWriteMany", "--one-node"]);
        let manifests = dir.json(&format!("{print} --storage-class=shared"));
        let [claim, files, job] = list(&manifests["items"]) else { panic!("{manifests}") };
        assert_eq!(claim["spec"]["accessModes"], json!(["ReadWriteMany"]));
        assert_eq!(job["spec"]["completions"], 3);

        let spec = &job["spec"]["template"]["spec"];
        let here = |text: &str| {
            let root = dir.path("pod").display().to_string();
            text.replace("/scenario/", &format!("{root}/")).replace("/store/", &format!("{root}/"))
        };
        for item in list(&spec["volumes"]).iter().flat_map(|it| list(&it["configMap"]["items"])) {
            let (key, path) = (text(&item["key"]), dir.path("pod").join(text(&item["path"])));
            let plain = files["data"][key].as_str().map(|text| here(text).into_bytes());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, plain.unwrap_or_else(|| decoded(&files["binaryData"][key]))).unwrap();
        }
        let words: Vec<_> = list(&spec["containers"][0]["args"]).iter().map(text).collect();
        for index in ["0", "1", "2"] {
            dir.json(&here(&words.join(" ")).replace("$(JOB_COMPLETION_INDEX)", index));
            dir.json(&format!("merge pod/results/shards/{index}.db --db=merged.db"));
        }
        assert_is_the_local_sweep(&dir, &grid, "merged.db");
    }
}

#[test]
fn bad_flags_are_refused() {
    let dir = TestDir::of_four();
    fs::create_dir(dir.path("empty")).unwrap();
    for (flags, words) in [
        ("--name My_Run", "small letters"),
        ("--workers 0", "--workers"),
        ("--worker-memory 4096", "with its unit"),
        ("--gpus 1 --backend native", "only the wgpu backend"),
        ("--volume data=nowhere", "nowhere is not a folder"),
        ("--volume data=empty", "names no file in"),
        ("--env SWARM_SIM_TOKEN=mine", "drawn for you"),
        ("--env POD_IP=127.0.0.1", "Kubernetes sets"),
        ("--set trace.path=absent.csv", "absent.csv"),
    ] {
        dir.assert_refused(&format!("{PRINT} {flags}"), &[words]);
    }
}

#[test]
fn a_missing_kubectl_is_named() {
    let dir = TestDir::new(&[]);
    Printed::of(dir.command("kubernetes down").env("PATH", dir.path("")))
        .assert_ends(1, &["there is no kubectl on the PATH"]);
}

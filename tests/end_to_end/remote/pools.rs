//! Any mix of threads and workers gives the same run.

use serde_json::json;

use super::gate::{self, Gate};
use super::{Worker, flag};
use crate::process::Unbroken;
use crate::test_dir::{REPOSITORY, TestDir};

#[test]
fn one_worker_three_workers_and_a_mix_give_the_digest_and_rows_of_one_thread() {
    let machine = TestDir::new(&[]);
    let workers = [(); 3].map(|()| Worker::start(&machine, ""));
    for (count, threads) in [(1, 0), (3, 0), (2, 1)] {
        let dir = TestDir::lengthy();
        dir.run(&format!("--threads {threads} {}", flag(&workers[..count])));
        Unbroken::lengthy().assert_same(&dir);
        let query = "SELECT count(*) FROM workers WHERE jobs > 0; SELECT count(*) FROM served";
        assert_eq!(dir.query(query), format!("{}\n12", count + threads));
    }
}

#[test]
fn what_fits_neither_a_cache_nor_the_runs_memory_waits_on_disk() {
    let machine = TestDir::new(&[]);
    let worker = [Worker::start(&machine, "--cache 700kB")];
    for threads in [0, 1] {
        let dir = TestDir::lengthy();
        let run = dir.run(&format!("--memory 100kB --threads {threads} {}", flag(&worker)));
        assert!(run["counters"]["bytes_spilled"].as_u64() > Some(0), "{run}");
        Unbroken::lengthy().assert_same(&dir);
    }
}

#[test]
fn workers_without_any_file_serve_every_bundled_scenario_at_once() {
    let (machine, dir) = (TestDir::new(&[]), TestDir::new(&[]));
    let workers = [(); 2].map(|()| Worker::start(&machine, ""));
    let files = std::fs::read_dir(format!("{REPOSITORY}/scenarios/ready"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|ending| ending == "json")).collect();
    let start = |file, flags: &str| {
        let words = format!("run --json --set evaluation={{\"only_at_end\":true}} {flags}");
        crate::process::Process::start(&dir, dir.command(&words).arg(file))
    };
    for files in files.chunks(4) {
        let remote: Vec<_> = files
            .iter()
            .map(|file| start(file, &format!("--threads 0 {}", flag(&workers))))
            .collect();
        for (file, mut remote) in files.iter().zip(remote) {
            assert_eq!(
                remote.result()["digest"],
                start(file, "--threads 1").result()["digest"],
                "{file:?}"
            );
        }
    }
}

#[test]
fn a_model_of_64_mb_travels_between_workers() {
    // 4,000 × 4,000 weights, and a few more.
    let dir = TestDir::new(&["ann,bob,0,10"])
        .with("model.hidden", json!([4000, 4000]))
        .with("data.samples", json!(20))
        .with("initial_weights", json!({ "independent": true }))
        .with("training.learning_rate", json!(0.001));
    let workers = [(); 2].map(|()| Worker::start(&dir, "--cache 500MB"));
    let remote = dir.run(&format!("--threads 0 {}", flag(&workers)));
    assert_eq!(remote["digest"], dir.run("")["digest"]);
    assert!(remote["counters"]["bytes_between_workers"].as_u64() > Some(64_000_000), "{remote}");
}

#[test]
fn workers_that_cannot_reach_each_other_get_their_values_through_the_run() {
    let machine = TestDir::new(&[]);
    let workers = [(); 2].map(|()| Worker::start(&machine, ""));
    let gates = workers.each_ref().map(|worker| Gate::before(&worker.address));
    let [open, shut] = [false, true].map(|is_shut| {
        gates.iter().for_each(|gate| gate.set_shut(is_shut));
        let dir = TestDir::lengthy();
        let run = dir.run(&format!("--threads 0 --worker-timeout 4 {}", gate::flag(&gates)));
        Unbroken::lengthy().assert_same(&dir);
        run["counters"]["bytes_between_workers"].as_u64().unwrap_or(0)
    });
    assert!(open > 0 && shut == 0, "{open}, {shut}");
    let held = gates.each_ref().map(Gate::held_values);
    assert_eq!(held.iter().max(), Some(&1), "a link that has stalled was tried again: {held:?}");
}

#[test]
fn a_cache_that_holds_a_few_models_changes_nothing() {
    // The data takes 0.5 MB at most, and the twelve models 0.04 MB each.
    let dir = TestDir::lengthy();
    let workers = [Worker::start(&dir, "--cache 700kB")];
    let run = dir.run(&format!("--threads 0 {}", flag(&workers)));
    Unbroken::lengthy().assert_same(&dir);
    assert!(
        run["counters"]["bytes_to_workers"].as_u64() > Some(5_000_000),
        "nothing was evicted: {run}"
    );
}

#[test]
fn a_non_finite_model_on_a_worker_is_reported_where_it_first_was() {
    let dir = TestDir::by_hand(&["0,2,0,1", "0,2,90,1", "0,1,200,1"]);
    let dir = dir
        .with("algorithm", json!({ "kind": "local" }))
        .with("training.learning_rate", json!(1e25));
    let workers = [Worker::start(&dir, "")];
    let run = dir.run(&format!("--threads 0 {}", flag(&workers)));
    assert_eq!(run["non_finite"], "device 0, encounter 1, 1 min 30 s");
}

#[test]
fn a_worker_that_is_named_twice_counts_once() {
    let dir = TestDir::of_four();
    dir.save();
    let worker = Worker::start(&dir, "");
    let port = worker.address.rsplit(':').next().unwrap();
    let printed = dir.call(&format!(
        "run scenario.json --threads 0 --workers {},localhost:{port}",
        worker.address
    ));
    assert!(printed.status == 0 && printed.stderr.contains("by 1 worker\n"), "{}", printed.stderr);
}

#[cfg(feature = "flex")]
#[test]
fn workers_take_the_runs_backend() {
    let dir = TestDir::of_four();
    let workers = [Worker::start(&dir, "")];
    let remote = dir.run(&format!("--backend flex --threads 0 {}", flag(&workers)));
    assert_eq!(
        (&remote["backend"], &remote["digest"]),
        (&json!("flex"), &dir.run("--backend flex")["digest"])
    );
}

#[cfg(feature = "gpu")]
#[test]
fn workers_on_gpus_give_the_digest_of_one_gpu() {
    let dir = TestDir::of_four();
    let workers = [(); 2].map(|()| Worker::start(&dir, "--adapter 0"));
    let remote = dir.run(&format!("--backend wgpu --threads 0 {}", flag(&workers)));
    assert_eq!(remote["digest"], dir.run("--backend wgpu --adapter 0")["digest"]);
}

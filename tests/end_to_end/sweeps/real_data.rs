//! The start of every variant in `scenarios/results`. `.ci/manual.py` sweeps, whole, the scenarios
//! that need no download.

use std::fs;

use crate::prerequisites::shared;
use crate::test_dir::{REPOSITORY, TestDir};

#[test]
#[ignore = "needs the real data, and Debian's dataset-fashion-mnist"]
fn every_variant_of_the_reproduced_results_runs() {
    let data = shared().join("data");
    let mnist = format!("data.path={}", data.join("mnist").display());
    let stocks = format!("data.path={}", data.join("tables/ADANIPORTS.csv").display());
    for file in fs::read_dir(format!("{REPOSITORY}/scenarios/results")).unwrap() {
        let file = file.unwrap().path();
        let settings: &[&str] = match file.file_stem().unwrap().to_str().unwrap() {
            "compression" | "compression-fedavg" => continue,
            "attacks-workplace" => &[&mnist, "stop.seconds=1800"],
            "baselines-workplace" => &[&mnist, "stop.bytes=1000000"],
            "dp-sgd-mnist" => &[&mnist, "algorithm.rounds=1", "training.steps=2"],
            "fedavg-mnist" => &[&mnist, "algorithm.rounds=1"],
            "niid-bench" => &[
                "data.path=/usr/share/datasets/fashion-mnist",
                "algorithm.rounds=1",
                "algorithm.fraction=0.1",
                "training.epochs=1",
            ],
            "oppcl-workplace" => &[&mnist, "stop.seconds=1800"],
            "stocks" => &[&stocks, "algorithm.rounds=1"],
            "stragglers" => &[&mnist, "algorithm.rounds=20"],
            other => panic!("say here how to shorten {other}, or that .ci/manual.py runs it"),
        };
        let dir = TestDir::new(&[]);
        let (cached, name) = (dir.path("cache/workplace-2013"), "workplace_InVS_tij.dat.zip");
        fs::create_dir_all(&cached).unwrap();
        fs::copy(data.join("traces").join(name), cached.join(name)).unwrap();
        let mut sweep = dir.command("sweep --json --set evaluation.samples=100");
        sweep.arg(&file).args(settings.iter().flat_map(|&setting| ["--set", setting]));
        let printed: crate::test_dir::Printed = sweep.output().unwrap().into();
        assert_eq!(printed.status, 0, "{file:?}: {}", printed.stderr);
        let runs = dir.json("runs");
        let runs = runs.as_array().unwrap();
        assert!(!runs.is_empty() && runs.iter().all(|run| run["status"] == "finished"), "{file:?}");
    }
}

//! The scenario files that come with the project.

use std::collections::BTreeSet;
use std::path::PathBuf;

use device_api::Device;
use serde_json::{Value, json};

use crate::test_dir::{Printed, REPOSITORY, TestDir, number};

fn ready_scenarios() -> Vec<PathBuf> {
    let files = std::fs::read_dir(format!("{REPOSITORY}/scenarios/ready")).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
    paths.sort();
    paths
}

struct Kinds(BTreeSet<String>);

impl scenarios::Registry for Kinds {
    fn add<D: Device>(mut self, name: &str) -> Self {
        self.0.insert(name.to_owned());
        self
    }
}

#[test]
fn every_algorithm_has_a_ready_scenario_that_runs_offline_and_learns() {
    let dir = TestDir::new(&[]);
    let Kinds(mut without_scenario) = scenarios::register(Kinds(BTreeSet::new()));
    for path in ready_scenarios() {
        let printed: Printed = dir.command("run --json").arg(&path).output().unwrap().into();
        let is_clean = printed.status == 0 && !printed.stderr.contains("warning");
        assert!(is_clean, "{path:?}: {}", printed.stderr);
        let result: Value = serde_json::from_str(&printed.stdout).unwrap();
        // Guessing gets one digit in ten, and the mean of a standardized target an error of 1.
        let learns = match &result["metrics"]["accuracy"] {
            Value::Null => number(&result["metrics"]["mse"]) < 0.5,
            accuracy => number(accuracy) > 0.3,
        };
        assert!(learns, "{path:?}: {result}");
        dir.json("export latest --scenario resolved.json");
        let resolved = std::fs::read(dir.path("resolved.json")).unwrap();
        let resolved: Value = serde_json::from_slice(&resolved).unwrap();
        without_scenario.remove(resolved["algorithm"]["kind"].as_str().unwrap());
    }
    assert!(without_scenario.is_empty(), "no ready scenario for {without_scenario:?}");
}

#[test]
fn check_finds_an_unknown_key_in_a_variant_and_none_in_those_that_are_bundled() {
    let dir = TestDir::of_four().with("variants", json!({ "odd": { "algorithm.marge": "age" } }));
    dir.assert_refused("check scenario.json", &["marge"]);
    for path in ready_scenarios() {
        let printed: Printed = dir.command("check").arg(&path).output().unwrap().into();
        assert_eq!(printed.status, 0, "{path:?}: {}", printed.stderr);
    }
}

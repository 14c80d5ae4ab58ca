//! A device in Python does what its twin in Rust does, whatever it is combined with.

use std::process::{Command, Stdio};

use swarm_sim::{Error, Random, Value, json};

use super::drawing;
use crate::test_dir::{REPOSITORY, TestDir};

/// Prints each scenario's digest, or that it is refused.
const SCRIPT: &str = r#"
import json, swarm_sim as ss
from tinkerer import Tinkerer
for changes in json.load(open("drawn.json")):
    changes = dict(changes, algorithm=Tinkerer)
    try:
        print(ss.run(set=changes, threads=2).digest)
    except ss.BadInput:
        print("refused")
"#;

#[test]
#[ignore = "needs the Python package, which .ci/python installs"]
fn drawn_scenarios_have_one_digest_in_both_languages() {
    let draw = |seed| {
        let random = &mut Random::shared(seed, "combinations in Python");
        drawing::scenario_of(random, json!([{ "kind": "tinkerer" }]))
    };
    let (drawn, dir) = (Vec::from_iter((0..100).map(draw)), TestDir::of_four());
    dir.write("drawn.json", Value::from_iter(drawn.iter().map(|it| json!(it.0))).to_string());
    let python = Command::new(crate::prerequisites::python())
        .args(["-c", SCRIPT])
        .current_dir(dir.path(""))
        .env("PYTHONPATH", format!("{REPOSITORY}/tests/end_to_end/combinations"))
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    let printed = String::from_utf8(python.stdout).unwrap();
    assert_eq!(printed.lines().count(), drawn.len());
    assert!(printed.matches("refused").count() < drawn.len() / 2);
    for (settings, in_python) in drawn.iter().zip(printed.lines()) {
        let in_rust = match settings.simulation().run() {
            Err(Error::BadInput(_)) => "refused".to_owned(),
            result => result.unwrap().digest,
        };
        assert_eq!(in_python, in_rust, "{}", settings.flags());
    }
}

//! Pickles are never opened, and their converted forms are read in their place.

use std::fs;
use std::process::Command;

use super::{SMALL, test_dir};
use crate::test_dir::{Printed, REPOSITORY, number};

#[test]
fn a_pickled_trace_is_refused_until_it_is_converted() {
    let dir = test_dir(&[("meetings.csv", "walk.pickle")]);
    dir.write("walk.pickle", "never read");
    let command = format!("run swarm.json {SMALL}");
    dir.assert_refused(&command, &["never opened", "read_pickle", "walk.csv"]);
    fs::rename(dir.path("meetings.csv"), dir.path("walk.csv")).unwrap();
    assert_eq!(dir.json(&command)["encounters"], 4);
}

#[test]
fn a_pickled_model_is_refused_until_it_is_converted_or_replaced() {
    let dir = test_dir(&[("\"none\"", "\"start.pickle\"")]);
    dir.write("start.pickle", "never read");
    let command = format!("run swarm.json {SMALL}");
    dir.assert_refused(&command, &["swarm.json:15:", "never opened", "pickle_to_safetensors.py"]);
    dir.json(&format!("{command} --set device_config.pretrained_model=none"));
    let trained = dir.model("latest --device 1");
    fs::rename(dir.path("model.safetensors"), dir.path("start.safetensors")).unwrap();
    dir.json(&command);
    assert_eq!(dir.model("latest --device 2 --at 0"), trained);
}

/// `keras_reference.py` makes a model in Keras's layout, and scores it in that layout with NumPy.
#[test]
#[ignore = "needs Python with NumPy"]
fn a_converted_model_predicts_what_it_did_in_keras() {
    let python = crate::prerequisites::python();
    for dataset in ["mnist", "cifar"] {
        let dir = test_dir(&[("\"none\"", "\"start.pickle\""), ("mnist", dataset)]);
        let run_script = |script: &str, argument: &str| {
            let mut command = Command::new(&python);
            let command = command.current_dir(dir.path("")).arg(format!("{REPOSITORY}/{script}"));
            Printed::of(command.arg(argument)).assert_ends(0, &[]).stdout
        };
        let loss = run_script("tests/end_to_end/swarm/keras_reference.py", dataset);
        run_script("io/swarm-config/pickle_to_safetensors.py", "start.pickle");
        let run = dir.json(
            r#"run swarm.json --set data={"dataset":"numpy","path":"data.npz","test_path":"data.npz"}
            --set partition={"kind":"iid"} --set stop.seconds=0"#,
        );
        let (ours, theirs) = (number(&run["metrics"]["loss"]), loss.trim().parse::<f64>().unwrap());
        assert!((ours - theirs).abs() < 1e-4, "{dataset}: {ours} is not {theirs}");
    }
}

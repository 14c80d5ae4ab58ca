//! Pickles are never opened, and their converted forms are read in their place.

use std::fs;
use std::process::Command;

use super::{SMALL, lab};
use crate::lab::{Printed, REPOSITORY, number};

#[test]
fn a_pickled_trace_is_refused_until_it_is_converted() {
    let lab = lab(&[("meetings.csv", "walk.pickle")]);
    lab.write("walk.pickle", "never read");
    let command = format!("run swarm.json {SMALL}");
    lab.assert_refused(&command, &["never opened", "read_pickle", "walk.csv"]);
    fs::rename(lab.path("meetings.csv"), lab.path("walk.csv")).unwrap();
    assert_eq!(lab.json(&command)["encounters"], 4);
}

#[test]
fn a_pickled_model_is_refused_until_it_is_converted_or_replaced() {
    let lab = lab(&[("\"none\"", "\"start.pickle\"")]);
    lab.write("start.pickle", "never read");
    let command = format!("run swarm.json {SMALL}");
    lab.assert_refused(&command, &["swarm.json:15:", "never opened", "pickle_to_safetensors.py"]);
    lab.json(&format!("{command} --set device_config.pretrained_model=none"));
    let trained = lab.model("latest --device 1");
    fs::rename(lab.path("model.safetensors"), lab.path("start.safetensors")).unwrap();
    lab.json(&command);
    assert_eq!(lab.model("latest --device 2 --at 0"), trained);
}

/// `keras_reference.py` makes a model in Keras's layout, and scores it in that layout with NumPy.
#[test]
#[ignore = "needs Python with NumPy"]
fn a_converted_model_predicts_what_it_did_in_keras() {
    let python = crate::prerequisites::python();
    for dataset in ["mnist", "cifar"] {
        let lab = lab(&[("\"none\"", "\"start.pickle\""), ("mnist", dataset)]);
        let run_script = |script: &str, argument: &str| {
            let mut command = Command::new(&python);
            let command = command.current_dir(lab.path("")).arg(format!("{REPOSITORY}/{script}"));
            Printed::of(command.arg(argument)).assert_ends(0, &[]).stdout
        };
        let loss = run_script("tests/end_to_end/swarm/keras_reference.py", dataset);
        run_script("io/swarm-config/pickle_to_safetensors.py", "start.pickle");
        let run = lab.json(
            r#"run swarm.json --set data={"dataset":"numpy","path":"data.npz","test_path":"data.npz"}
            --set partition={"kind":"iid"} --set stop.seconds=0"#,
        );
        let (ours, theirs) = (number(&run["metrics"]["loss"]), loss.trim().parse::<f64>().unwrap());
        assert!((ours - theirs).abs() < 1e-4, "{dataset}: {ours} is not {theirs}");
    }
}

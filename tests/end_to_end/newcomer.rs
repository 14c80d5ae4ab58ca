//! What a newcomer types first. `.ci/tutorial` builds the crate that `new` makes.

use serde_json::json;

use crate::assertions::assert_has;
use crate::test_dir::{Printed, TestDir};

#[test]
fn bundled_scenarios_run_by_name_and_a_file_comes_first() {
    let dir = TestDir::of_four();
    let listed = dir.json("scenarios");
    let names: Vec<_> =
        listed.as_array().unwrap().iter().map(|each| each["name"].as_str().unwrap()).collect();
    assert!(
        names.contains(&"compare")
            && listed.as_array().unwrap().iter().all(|each| each["about"] != "")
    );
    let run = dir.json("run gossip-digits");
    assert_has(&run, json!({ "name": "gossip-digits", "devices": 24 }));
    dir.model("1 --device 3 --at 100");
    dir.write("gossip-digits", dir.scenario.to_string());
    assert_eq!(dir.json("run gossip-digits")["devices"], 4);
    dir.assert_refused("run gosip", &["no such file", "scenarios` lists"]);
}

#[test]
fn new_never_overwrites_and_names_the_crate_after_its_folder() {
    let dir = TestDir::new(&[]);
    assert_eq!(dir.json("new deep/My.Idea")["name"], "my-idea");
    let manifest = dir.read("deep/My.Idea/Cargo.toml");
    assert!(
        manifest.contains(&format!("swarm-sim = {{ path = {}", json!(crate::test_dir::REPOSITORY)))
    );
    dir.json("check deep/My.Idea/scenario.json --set algorithm={\"kind\":\"gossip\"}");
    dir.assert_refused("new deep", &["no empty folder"]);
    dir.assert_refused("new trace.csv", &["no empty folder"]);
    dir.assert_refused("new 1st", &["starts with a letter"]);
    dir.assert_refused("new swarm-sim", &["one of your own"]);
}

#[test]
fn a_program_without_python_makes_a_python_project_and_says_what_to_install() {
    let dir = TestDir::new(&[]);
    let printed = dir.call("new --python 1st").stdout;
    let install = printed.lines().find(|line| line.contains("pip install")).unwrap();
    assert!(install.contains(crate::test_dir::REPOSITORY), "{printed}");
    assert!(dir.read("1st/mine.py").contains("class Mine(ss.Device)"));
    dir.assert_refused("run 1st/scenario.json", &["install swarm-sim with pip"]);
}

#[test]
fn one_devices_events_are_printed_in_order() {
    let dir = TestDir::by_hand(&["0,1,0,10"])
        .with("hardware.seconds_per_step", 3)
        .with("network.latency_seconds", 2);
    let expected = r##"0 s, device 1: new
    is then {"model":"#0"}
0 s, device 1: on_start
    is then {"model":"#0"}
0 s, device 1: on_encounter 0 with 0
    sends {"model":"#0"} to 0, 8 bytes
    is then {"model":"#0"}
2 s, device 1: on_message from 0: {"model":"#0"}
    asks for #4 = combine(#0, #0)
    asks for #8 = train(#4)
    is busy until 5 s
    is then {"model":"#8"}
"##;
    assert_eq!(dir.call("events scenario.json --device 1 --limit 4").stdout, expected);
    assert_eq!(dir.json("events scenario.json --device 1")[4]["hook"], "on_encounter_end");
    dir.assert_refused("events scenario.json --device 9", &["no device \"9\""]);
    assert!(!dir.files().contains(&"swarm-sim.db".to_owned()));
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_a_command() {
    let dir = TestDir::new(&[]);
    dir.write("completions", dir.call("completions bash").stdout);
    let script = "source completions; COMP_WORDS=(swarm-sim ver); COMP_CWORD=1; \
        $(complete -p swarm-sim | grep -o '_swarm[^ ]*') swarm-sim ver swarm-sim; echo $COMPREPLY";
    let mut bash = std::process::Command::new("bash");
    assert_eq!(Printed::of(bash.args(["-c", script]).current_dir(dir.path(""))).stdout, "verify\n");
}

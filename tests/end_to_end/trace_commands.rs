//! `swarm-sim trace`.

use std::fs;

use encounter_traces::TraceSettings;
use serde_json::json;

use crate::test_dir::TestDir;

fn dir() -> TestDir {
    let dir = TestDir::new(&[]);
    dir.write("in.dat", "20 =cmd() bob\n40 bob bob\n52.5 bob eve\n");
    dir
}

#[test]
fn json_goes_alone_to_standard_output() {
    let dir = dir();
    assert_eq!(dir.json("trace stats in.dat")["contact_seconds"], 40.0);
    let remarks = dir.call("trace stats in.dat --json").stderr;
    assert!(remarks.contains("note: read as `t i j`") && remarks.contains("1 self-contact"));
    assert_eq!(remarks.matches("warning:").count(), 1);
}

#[test]
fn convert_writes_the_encounter_csv_and_nothing_else() {
    let dir = dir();
    let files = dir.files().len();
    let convert =
        "trace convert in.dat --columns time=0,device_a=1,device_b=-1 --resolution-seconds 0.25";
    dir.json(&format!("{convert} --output out.csv"));
    let expected =
        "index,device_a,device_b,start,duration\n0,'=cmd(),bob,0,0.25\n1,bob,eve,32.5,0.25\n";
    assert_eq!(dir.read("out.csv"), expected);
    assert_eq!(dir.files().len(), files + 1);
    assert_eq!(dir.call(&format!("{convert} --output -")).stdout, expected);
}

#[test]
fn a_generated_file_holds_the_trace_that_a_scenario_would_generate() {
    let dir = dir();
    dir.json("trace generate random --devices 9 --encounters 4 --seed 3 -o g.csv.gz");
    let path = dir.path("g.csv.gz");
    assert_eq!(fs::read(&path).unwrap()[..2], [0x1f, 0x8b]);
    let load = |section| {
        let settings: TraceSettings = serde_json::from_value(section).unwrap();
        settings.load(0, &|_| unreachable!()).unwrap().trace
    };
    let generated = json!({"generate": "random", "devices": 9, "encounters": 4, "seed": 3});
    assert_eq!(load(json!({"path": path, "devices": 9})), load(generated));
}

#[test]
fn a_refused_command_leaves_every_file_as_it_was() {
    let dir = dir();
    let before = (fs::read(dir.path("in.dat")).unwrap(), dir.files());
    for (line, cause) in [
        ("convert in.dat --output ./in.dat", "an input"),
        ("convert in.dat --output no/out.csv", "folder does not exist"),
        ("convert absent.dat --output in.dat", "no such file"),
        ("convert in.dat --output out.csv --from-seconds -5", "--from-seconds"),
        ("generate levy-walk --devices 5 --exponent NaN --output in.dat", "--exponent"),
    ] {
        dir.assert_refused(&format!("trace {line}"), &[cause]);
    }
    assert_eq!((fs::read(dir.path("in.dat")).unwrap(), dir.files()), before);
}

#[test]
#[cfg(target_os = "linux")]
fn a_closed_pipe_is_no_failure_but_a_full_disk_is() {
    let dir = dir();
    for line in ["trace stats in.dat", "trace convert in.dat --output -"] {
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(dir.command(line).stdout(closed).output().unwrap().status.code(), Some(0));
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        assert_eq!(dir.command(line).stdout(full).output().unwrap().status.code(), Some(1));
    }
}

#[test]
fn every_key_has_the_flag_that_messages_name() {
    let dir = dir();
    let help = ["stats", "generate"].map(|it| dir.call(&format!("trace {it} -h")).stdout).concat();
    let schema = swarm_sim::schemars::schema_for!(TraceSettings).to_value();
    for key in schema["properties"].as_object().unwrap().keys() {
        let is_source = ["path", "name", "generate"].contains(&key.as_str());
        assert!(is_source || help.contains(&format!("--{}", key.replace('_', "-"))), "{key}");
    }
}

//! Settings and tables that make no sense.

use crate::test_dir::TestDir;

#[test]
fn settings_that_contradict_each_other_or_could_do_nothing_are_refused() {
    let dir = TestDir::of_four();
    let cases: &[(&str, &[&str])] = &[
        (r#"groups.a={"devices":["eve"]}"#, &["groups.a.devices[0]", "no device \"eve\""]),
        (r#"groups={"a":{"devices":["cy"]},"b":{"devices":["cy"]}}"#, &["groups.b", "twice"]),
        (r#"groups.a={"count":1,"fraction":0.5}"#, &["groups.a", "exactly one"]),
        (r#"groups.a={"count":5}"#, &["groups.a.count", "4 of 4"]),
        (r#"groups.a={"fraction":0.1}"#, &["groups.a.fraction", "none of the 4"]),
        (r#"partition={"kind":"blocks","seed":2}"#, &["partition.seed", "data.seed"]),
        (
            r#"server.device=ann --set algorithm={"kind":"fedavg","edge_aggregators":2}"#,
            &["server.device", "past the trace"],
        ),
        (
            r#"initial_weights.independent=true --set algorithm={"kind":"relay"}"#,
            &["initial_weights.independent", "one model"],
        ),
        (r#"groups={"a.b":{"count":1}}"#, &["cannot be a name"]),
        (r#"groups.a={"count":1,"hardware":{"sped":2}}"#, &["groups.a.hardware.sped", "speed"]),
        (r#"groups.a={"count":1,"training":{"loss":"mse"}}"#, &["groups.a.training.loss"]),
        (r#"groups.a={"count":1,"training":{"rho":0.5}}"#, &["groups.a.training.rho"]),
        (r#"groups.a={"count":1,"algorithm":{"kind":"gosip"}}"#, &["groups.a.algorithm.kind"]),
        (r#"groups.a={"count":1,"algorithm":{"kind":"fedavg","rounds":2}}"#, &["other servers"]),
        (r#"hardware.speed={"kind":"uniform","min":2,"max":1}"#, &["hardware.speed.min"]),
        ("hardware.speed=0", &["hardware.speed"]),
        (r#"hardware={"speed":2}"#, &["hardware.speed", "seconds_per_step"]),
        ("hardware.battery_joules=5", &["hardware.battery_joules", "compute_watts"]),
        ("network.loss_probability=10", &["network.loss_probability"]),
        (r#"churn={"off_seconds":5}"#, &["churn.on_seconds"]),
        ("server.hardware.speed=2", &["server", "has no server"]),
        ("server.device=eve", &["server.device", "no device \"eve\""]),
    ];
    for (setting, words) in cases {
        dir.assert_refused(&format!("run scenario.json --set {setting}"), words);
    }
    assert!(!dir.path("swarm-sim.db").exists());
}

#[test]
fn a_bad_table_is_refused_with_its_line() {
    let dir = TestDir::of_four();
    let (speeds, churn) = (r#"hardware.speed={"kind":"file","path":"t.csv"}"#, "churn.path=t.csv");
    let cases: &[(&str, &str, &[&str])] = &[
        (speeds, "device,speed\nann,1\nbob,0\n", &["t.csv, line 3", "cannot be 0"]),
        (speeds, "device,speed\nann,1\nann,2\n", &["line 3", "twice"]),
        (speeds, "device,speed\nann,1\n", &["`bob` has no speed"]),
        (speeds, "device,pace\nann,1\n", &["no column is called `speed`"]),
        (churn, "device,start,end\nann,0,1\nann,5,4\n", &["line 3", "ends before it starts"]),
        (churn, "device,start,duration\nann,0,1\nbob,1,2\nann,x,1\n", &["line 4", "`x`"]),
        (churn, "device,start,end\neve,0,1\n", &["no row names a device", "`ann`"]),
        (churn, "device,start,end\nann,1700000000,1700000100\n", &["looks like a date"]),
    ];
    for (setting, table, words) in cases {
        dir.write("t.csv", table);
        dir.assert_refused(&format!("check scenario.json --set {setting}"), words);
    }
}

//! Which store a command takes without `--db`, in and after Slurm's jobs.

use serde_json::{Value, json};

use crate::test_dir::{Printed, TestDir};

#[track_caller]
fn with(dir: &TestDir, variables: &[(&str, &str)], words: &str) -> Value {
    let mut command = dir.command(&format!("--json {words}"));
    Printed::of(command.envs(variables.iter().copied())).json()
}

#[track_caller]
fn in_job(dir: &TestDir, job: &str, words: &str) -> Value {
    with(dir, &[("SLURM_JOB_ID", job)], words)
}

#[test]
fn a_job_reads_its_own_store_and_the_login_node_is_told_of_all() {
    let dir = TestDir::of_four();
    in_job(&dir, "7", "run scenario.json --set name=first");
    assert_eq!(dir.json("runs")[0]["name"], "first");
    in_job(&dir, "8", "run scenario.json --set name=second");
    assert_eq!(in_job(&dir, "7", "resume latest")["name"], "first");
    assert_eq!(dir.json("resume latest")["name"], "second");
    for words in ["runs", "delete 1", "slurm --print resume 1"] {
        dir.assert_refused(words, &["swarm-sim-8.db, swarm-sim-7.db", "merge swarm-sim-*.db"]);
    }

    // A job that takes over a run stays with its store, whatever is written meanwhile.
    assert_eq!(in_job(&dir, "9", "resume latest")["name"], "second");
    dir.run("--set name=local");
    assert_eq!(in_job(&dir, "9", "runs")[0]["name"], "second");
    assert_eq!(dir.json("resume latest")["name"], "local");
}

#[test]
fn steps_on_several_nodes_have_a_store_for_each_node() {
    let dir = TestDir::of_four();
    let step = [
        ("SLURM_JOB_ID", "7"),
        ("SLURM_STEP_ID", "0"),
        ("SLURM_JOB_NODELIST", "n[1-2]"),
        ("SLURMD_NODENAME", "n2"),
    ];
    with(&dir, &step, "run scenario.json --set name=step");
    assert!(dir.path("swarm-sim-7-n2.db").exists());
    in_job(&dir, "8", "run scenario.json");
    assert_eq!(in_job(&dir, "7", "resume latest")["name"], "step");
}

#[test]
fn a_sweep_goes_on_in_the_next_job_and_on_the_login_node() {
    let dir = TestDir::of_four();
    let actions = |swept: Value| json!([0, 1].map(|at| &swept["points"][at]["action"]));
    in_job(&dir, "7", "sweep scenario.json");
    let sweep = "sweep scenario.json --seeds 2";
    assert_eq!(actions(in_job(&dir, "8", sweep)), json!(["skipped", "started"]));
    assert_eq!(in_job(&dir, "8", "report 1-2")["rows"][0]["seeds"], json!([1, 2]));
    assert_eq!(actions(dir.json(sweep)), json!(["skipped", "skipped"]));
    assert!(!dir.path("swarm-sim.db").exists());
}

#[test]
fn a_named_store_must_exist_to_be_read() {
    let dir = TestDir::of_four();
    assert_eq!(dir.json("runs"), json!([]));
    for command in ["runs", "dashboard --listen 127.0.0.1:0"] {
        dir.assert_refused(&format!("{command} --db slip.db"), &["slip.db", "no run store"]);
    }
}

#[cfg(feature = "gpu")]
#[test]
fn a_job_without_a_gpu_takes_no_adapter() {
    let dir = TestDir::of_four();
    let mut run = dir.command("run scenario.json --adapter 0");
    let run = run.env_remove("SWARM_SIM_ADAPTERS").env("SLURM_JOB_ID", "7");
    Printed::of(run.env("CUDA_VISIBLE_DEVICES", "")).assert_ends(2, &["names no GPU"]);
}

//! `swarm-sim slurm --array`, on the cluster that the tests in `slurm` start.

use std::time::Duration;

use serde_json::{Value, json};

use super::servers::{output_of, wait_until};
use super::slurm::{AWKWARD, Slurm};
use super::{await_checkpoint, long_scenario};
use crate::assertions::assert_has;
use crate::test_dir::TestDir;

const RUNS: &str = "SELECT name, status, digest FROM runs ORDER BY name, digest";

fn tasks_folder(dir: &TestDir) -> Option<String> {
    dir.files().into_iter().find(|name| name.starts_with("swarm-sim.db.tasks-"))
}

/// Waits for a task's first checkpoints.
fn await_task(dir: &TestDir, task: u32) {
    wait_until("a task to start", || tasks_folder(dir).is_some());
    await_checkpoint(&dir.path(&format!("{}/{task}.db", tasks_folder(dir).unwrap())));
}

pub fn a_failed_task_is_named_and_only_its_points_run_again(slurm: &Slurm) {
    let (dir, local) = (long_scenario(), long_scenario());
    let sweep = "sweep scenario.json --vary training.steps=800,1 --seeds 2 --output table.csv";
    local.json(sweep);
    let command = |flags: &str| {
        slurm.command(&dir, &format!("swarm-sim --json slurm --array 4 --cpus 1 {flags} {sweep}"))
    };
    let submit = |flags| serde_json::from_str::<Value>(&output_of(&mut command(flags))).unwrap();
    let first = submit("--sbatch=--hold");
    let [array, merge] = ["array", "job"].map(|key| first[key].as_str().unwrap());
    assert_eq!(first["tasks"], json!([0, 1, 2, 3]));
    let twice = command("").output().unwrap();
    assert!(String::from_utf8_lossy(&twice.stderr).contains("in the queue already"));

    output_of(&mut slurm.command(&dir, &format!("scontrol release {array},{merge}")));
    await_task(&dir, 0);
    output_of(&mut slurm.command(&dir, &format!("scancel {array}_0")));
    slurm.await_quiet(&dir);
    let log = dir.read(&format!("swarm-sim-{merge}.log"));
    assert!(log.contains(&format!("task {array}_0 failed")), "{log}");
    assert!(log.contains("1 of 4 points have not finished"), "{log}");
    let statuses = "SELECT status, count(*) FROM runs GROUP BY 1";
    assert_eq!(dir.query(statuses), "finished|3\ninterrupted|1");

    let second = submit("--sbatch=--wait");
    assert_has(&second, json!({ "tasks": [0], "points_left": 1 }));
    let log = dir.read(&format!("swarm-sim-{}_0.log", second["array"].as_str().unwrap()));
    assert!(log.contains("1 resumed"), "{log}");
    assert_eq!(dir.query(RUNS), local.query(RUNS));
    assert_eq!(dir.read("table.csv"), local.read("table.csv"));
    assert_eq!(tasks_folder(&dir), None);
    slurm.await_quiet(&dir);
    assert_eq!(submit("--sbatch=--wait")["array"], json!(null));
    slurm.await_quiet(&dir);
}

pub fn a_printed_array_survives_a_requeue(slurm: &Slurm) {
    let (dir, local) = (long_scenario(), long_scenario());
    let name = format!("name={AWKWARD}\nEND\n)");
    // The run must outlast the time that Slurm takes to requeue it on a busy machine.
    let sweep = "sweep scenario.json --set training.steps=2400 --set";
    output_of(local.command(sweep).arg(&name));
    let mut print = dir.command(&format!("slurm --array 3%2 --print {sweep}"));
    dir.write("submit.sh", output_of(print.arg(&name)));
    let said = output_of(&mut slurm.command(&dir, "bash submit.sh"));
    let ids: Vec<_> = said.lines().filter_map(|line| line.rsplit(' ').next()).collect();
    let task = format!("{}_0", ids[0]);

    await_task(&dir, 0);
    output_of(&mut slurm.command(&dir, &format!("scontrol requeue {task}")));
    wait_until("the task to be back in the queue", || {
        let state = format!("squeue --noheader --job={task} --format=%T");
        output_of(&mut slurm.command(&dir, &state)).trim() == "PENDING"
    });
    // Slurm would hold the task back for two minutes. It must be held for one second: a node has
    // just revoked its credential, and kills a job that starts again within the same second.
    std::thread::sleep(Duration::from_secs(2));
    output_of(&mut slurm.command(&dir, &format!("scontrol update JobId={task} StartTime=now")));
    slurm.await_quiet(&dir);
    let log = dir.read(&format!("swarm-sim-{task}.log"));
    assert!(log.contains("1 resumed"), "{log}");
    assert!(dir.read(&format!("swarm-sim-{}.log", ids[1])).contains("was requeued"));
    assert_eq!(dir.query(RUNS), local.query(RUNS));
    assert!(!dir.path("broken").exists());
}

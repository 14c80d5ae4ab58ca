//! `swarm-sim slurm`, on a real Slurm of two nodes.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::servers::{child_of, isolate, output_of, signal, wait_until};
use super::{await_checkpoint, long_scenario};
use crate::process::Process;
use crate::test_dir::{Printed, REPOSITORY, TestDir};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_swarm-sim");
/// Text that a shell, or `sbatch`, would make something of.
pub const AWKWARD: &str = r#"it's "$(touch broken)" `touch broken` \ #1; é"#;

pub struct Slurm {
    daemons: Process,
    folder: tempfile::TempDir,
}

impl Slurm {
    pub fn start() -> Self {
        crate::prerequisites::slurm();
        let (folder, mut unshare) = (tempfile::tempdir().unwrap(), Command::new("unshare"));
        isolate(&mut unshare, folder.path())
            .args(["--net", "--pid", "--mount-proc", "--fork", "--kill-child", "bash"])
            .arg(format!("{REPOSITORY}/tests/end_to_end/clusters/slurm.sh"))
            .env("SLURM_CONF", folder.path().join("slurm.conf"));
        let mut daemons = Process::logging_to(&mut unshare, folder.path().join("slurm.log"));
        wait_until("Slurm", || {
            daemons.assert_alive();
            folder.path().join("ready").exists()
        });
        Self { daemons, folder }
    }

    /// A command on the cluster's login node. The word `swarm-sim` stands for the program.
    pub fn command(&self, dir: &TestDir, words: &str) -> Command {
        let mut command = Command::new("nsenter");
        isolate(&mut command, &dir.path(""))
            .args(["--net", "--target", &self.daemons.id().to_string()])
            .args(
                words
                    .split_whitespace()
                    .map(|word| if word == "swarm-sim" { PROGRAM } else { word }),
            )
            .env("SLURM_CONF", self.folder.path().join("slurm.conf"));
        command
    }

    /// The command line of each worker.
    fn workers(&self, dir: &TestDir) -> String {
        let first = child_of(self.daemons.id()).unwrap();
        let words = format!("pgrep --list-full --ns {first} --nslist net --full ^{PROGRAM}.worker");
        String::from_utf8(self.command(dir, &words).output().unwrap().stdout).unwrap()
    }

    pub fn await_quiet(&self, dir: &TestDir) {
        wait_until("an empty queue", || {
            output_of(&mut self.command(dir, "squeue --noheader")).is_empty()
        });
        wait_until("the workers to end", || self.workers(dir).is_empty());
    }
}

/// The cases share one cluster.
#[test]
#[ignore = "needs Slurm from .ci/servers, the Python package, and root"]
fn on_a_real_slurm() {
    let slurm = Slurm::start();
    let digest = long_scenario().run("")["digest"].clone();
    a_cancelled_job_is_resumed_by_the_next(&slurm, &digest);
    an_allocation_is_used_and_left_without_workers_however_the_run_ends(&slurm, &digest);
    a_printed_script_keeps_users_text_as_it_is(&slurm);
    jobs_at_the_same_time_have_a_store_each(&slurm, &digest);
    super::slurm_array::a_failed_task_is_named_and_only_its_points_run_again(&slurm);
    super::slurm_array::a_printed_array_survives_a_requeue(&slurm);
    a_python_device_runs_with_its_function_on_the_nodes(&slurm);
}

fn a_python_device_runs_with_its_function_on_the_nodes(slurm: &Slurm) {
    const DEVICE: &str = "
import swarm_sim as ss

@ss.function
def halved(model):
    return model / 2

class Mine(ss.Device):
    def on_encounter(self, cx, encounter):
        self.model = cx.call(halved, [cx.train(self.model)])
";
    let (dir, program) =
        (TestDir::of_four(), crate::prerequisites::python().with_file_name("swarm-sim"));
    dir.write("mine.py", DEVICE);
    let command = |words: &str| {
        let scenario =
            "gossip-digits --set algorithm={\"kind\":\"mine.py:Mine\"} --set stop.seconds=3600";
        output_of(&mut slurm.command(&dir, &format!("{} {words} {scenario}", program.display())))
    };
    command("run --db here.db");
    command("slurm --nodes 2 --sbatch=--wait run --db nodes.db --threads 0");
    command("slurm --array 2 --sbatch=--wait sweep --seeds 2 --db array.db");
    slurm.await_quiet(&dir);
    let digest = |store| {
        dir.query_in(store, "SELECT digest FROM runs WHERE json_extract(scenario, '$.seed') = 1")
    };
    assert_eq!(digest("here.db").len(), 32);
    assert_eq!([digest("nodes.db"), digest("array.db")], [digest("here.db"), digest("here.db")]);
}

fn a_cancelled_job_is_resumed_by_the_next(slurm: &Slurm, digest: &Value) {
    let dir = long_scenario();
    let mut submit =
        slurm.command(&dir, "swarm-sim slurm --cpus 1 --time 10 run scenario.json --json");
    assert_eq!(Printed::of(&mut submit).json(), json!({ "job": "1" }));
    await_checkpoint(&dir.path("swarm-sim-1.db"));
    output_of(&mut slurm.command(&dir, "scancel 1"));
    slurm.await_quiet(&dir);
    assert_eq!(dir.json("runs")[0]["status"], "interrupted");
    assert_eq!(dir.query_in("swarm-sim-1.db", "SELECT threads FROM workers WHERE jobs > 0"), "1");

    output_of(&mut slurm.command(&dir, "swarm-sim slurm --nodes 2 --sbatch=--wait resume latest"));
    let log = dir.read("swarm-sim-2.log");
    assert!(log.contains(digest.as_str().unwrap()) && !log.contains("error"), "{log}");
    let whole_nodes =
        "SELECT substr(name, 1, 9), threads FROM workers WHERE threads > 1 AND jobs > 0 ORDER BY 1";
    assert_eq!(dir.query_in("swarm-sim-1.db", whole_nodes), "127.0.0.2|2\n127.0.0.3|3");
    slurm.await_quiet(&dir);
}

fn an_allocation_is_used_and_left_without_workers_however_the_run_ends(
    slurm: &Slurm,
    digest: &Value,
) {
    let dir = long_scenario();
    output_of(&mut slurm.command(&dir, "salloc --no-shell --nodes=2 --ntasks=4 --exclusive"));
    let inside = |words: &str| {
        let mut command = slurm.command(&dir, words);
        command.envs([("SLURM_JOB_ID", "3"), ("SLURM_JOB_NUM_NODES", "2"), ("SLURM_NTASKS", "4")]);
        command.env("SLURM_JOB_NODELIST", "one,two");
        // What `--cpus-per-task`, in any version, and an enclosing step leave behind.
        command.envs([("SLURM_CPUS_PER_TASK", "1"), ("SRUN_CPUS_PER_TASK", "1")]);
        command.envs([("SLURM_CPU_BIND", "quiet,mask_cpu:0x8000"), ("SLURM_LABELIO", "1")]);
        command
    };
    let mut run =
        Process::logging_to(&mut inside("swarm-sim slurm scenario.json"), dir.path("log"));
    await_checkpoint(&dir.path("swarm-sim-3.db"));
    signal("STOP", run.id());
    let environment = fs::read_to_string(format!("/proc/{}/environ", run.id())).unwrap();
    let token =
        environment.split('\0').find_map(|each| each.strip_prefix("SWARM_SIM_TOKEN=")).unwrap();
    assert_eq!((token.len(), slurm.workers(&dir).lines().count()), (64, 2));
    let visible = output_of(Command::new("ps").args(["-eww", "-o", "args"]));
    assert!(!visible.contains(token) && !run.log().contains(token));
    signal("KILL", run.id());
    assert_eq!(run.exit_status(), -1);
    wait_until("the workers to end", || slurm.workers(&dir).is_empty());

    let result = output_of(&mut inside("swarm-sim --json slurm resume 1"));
    assert_eq!(&serde_json::from_str::<Value>(&result).unwrap()["digest"], digest);
    let threads = "SELECT DISTINCT threads FROM workers ORDER BY 1";
    assert_eq!(dir.query_in("swarm-sim-3.db", threads), "2\n3");
    wait_until("the workers to end", || slurm.workers(&dir).is_empty());
    // Port 6817 is the controller's.
    Printed::of(&mut inside("swarm-sim slurm --port 6817 scenario.json"))
        .assert_ends(1, &["no worker started"]);
    output_of(&mut slurm.command(&dir, "scancel 3"));
}

fn a_printed_script_keeps_users_text_as_it_is(slurm: &Slurm) {
    let dir = TestDir::of_four();
    let mut print = dir.command("slurm --print --sbatch");
    print.args([
        &format!("--comment={AWKWARD}"),
        "scenario.json",
        "--set",
        &format!("name={AWKWARD}\n."),
    ]);
    dir.write("job.sh", output_of(&mut print));
    output_of(&mut slurm.command(&dir, "sbatch --wait job.sh"));
    assert_eq!(dir.json("runs")[0]["name"], format!("{AWKWARD}\n."));
    let comment =
        output_of(&mut slurm.command(&dir, "squeue --noheader --states=all --job=4 --format=%k"));
    assert_eq!(comment.trim_end(), AWKWARD);
    assert!(!dir.path("broken").exists());

    let mut refused = slurm.command(&dir, "swarm-sim slurm --partition nowhere scenario.json");
    Printed::of(&mut refused).assert_ends(1, &["invalid partition"]);
}

fn jobs_at_the_same_time_have_a_store_each(slurm: &Slurm, digest: &Value) {
    let dir = long_scenario();
    let script = format!(
        "#!/bin/sh\n{PROGRAM} run scenario.json --threads 1 --set name=task-$SLURM_ARRAY_TASK_ID\n\
         {PROGRAM} export latest --scenario $SLURM_ARRAY_TASK_ID.json\n"
    );
    dir.write("own.sh", script);
    let submit = "sbatch --parsable --wait --exclusive --array=0-1 own.sh";
    let job = output_of(&mut slurm.command(&dir, submit));
    let stores = [0, 1].map(|task| format!("swarm-sim-{}_{task}.db", job.trim()));
    for (task, store) in stores.iter().enumerate() {
        let runs = dir.query_in(store, "SELECT name, digest FROM runs");
        assert_eq!(runs, format!("task-{task}|{}", digest.as_str().unwrap()));
        let exported = dir.read(&format!("{task}.json"));
        assert!(exported.contains(&format!("task-{task}")));
    }
    dir.json(&format!("merge {}", stores.join(" ")));
    assert_eq!(dir.query("SELECT name FROM runs ORDER BY id"), "task-0\ntask-1");
}

#[test]
fn workers_and_an_arrays_tasks_log_as_much_as_was_asked_for() {
    let dir = TestDir::of_four();
    for (words, start, flags) in [
        ("slurm --print scenario.json", "worker=(", &[][..]),
        ("slurm --print -v scenario.json", "worker=(", &["-v"]),
        ("slurm --print run scenario.json -vv", "worker=(", &["-vv"]),
        ("slurm --print --array 2 sweep scenario.json -v", "arguments=(", &["-v"]),
    ] {
        let script = dir.call(words).assert_ends(0, &[]).stdout;
        let line = script.lines().find(|line| line.starts_with(start)).unwrap();
        let found = Vec::from_iter(line.split([' ', ')']).filter(|word| word.starts_with("-v")));
        assert_eq!(found, flags, "{words}: {line}");
    }
}

#[test]
fn a_mistake_is_refused_before_it_could_wait_in_the_queue() {
    let dir = TestDir::of_four();
    for (words, expected) in [
        ("run scenario.json --set trace.path=absent.csv", "absent.csv"),
        ("run scenario.json --nodes 2", "go before `run`"),
        ("run scenario.json --workers a:1", "set up for you"),
        ("--sbatch account=lab scenario.json", "one option of sbatch"),
        ("resume 1", "no run store"),
        ("sweep scenario.json --vary trace.path=trace.csv,absent.csv", "absent.csv"),
        ("--array 2 sweep scenario.json --vary trace.path=trace.csv,absent.csv", "absent.csv"),
        ("--array 2 sweep scenario.json --output absent/table.csv", "absent/table.csv"),
        ("--array 2 sweep scenario.json --afresh", "new store"),
        ("--array 2 run scenario.json", "spreads a sweep"),
    ] {
        dir.assert_refused(&format!("slurm --print {words}"), &[expected]);
    }
    let mut inside = dir.command("slurm --nodes 2 scenario.json");
    inside.env("SLURM_JOB_ID", "7").env("PATH", dir.path(""));
    Printed::of(&mut inside).assert_ends(2, &["inside Slurm's job 7"]);
}

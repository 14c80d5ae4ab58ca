//! A store on a file system that several machines share.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::process::{Process, wait_until};
use crate::test_dir::TestDir;

#[test]
fn a_second_machine_is_refused_until_the_first_has_fallen_silent() {
    let dir = TestDir::of_four().with_a_run();
    let inode = fs::metadata(dir.path("swarm-sim.db")).unwrap().ino();
    let lease = json!({ "machine": "node7", "kernel": "another", "store": { "device": 1, "inode": inode } });
    let name = "swarm-sim.db.checkpoints/writers/theirs";
    dir.write(name, lease.to_string());
    let file = fs::File::options().write(true).open(dir.path(name)).unwrap();
    for words in ["run scenario.json", "delete 1"] {
        let mut process = dir.start(words);
        wait_until("it has seen a sign of life", || {
            file.set_modified(SystemTime::now()).unwrap();
            process.has_ended()
        });
        process.wait().assert_ends(1, &["machine node7 is writing"]);
    }
    // That machine's locks cannot be seen from here.
    dir.query("UPDATE runs SET status = 'running'");
    file.set_modified(SystemTime::now() + Duration::from_secs(600)).unwrap();
    assert_eq!(dir.latest()["status"], "running");

    file.set_modified(SystemTime::now() - Duration::from_secs(600)).unwrap();
    assert_eq!(dir.run("")["run"], "2");
    assert_eq!(dir.query("SELECT status FROM runs"), "interrupted\nfinished");
}

mod as_root {
    use super::*;
    use crate::store::endless;

    /// The program after `setup`, which has mounts and processes of its own.
    fn on_a_node(dir: &TestDir, setup: &str, words: &str) -> Process {
        let mut command = Command::new("unshare");
        command.args(["--mount", "--pid", "--fork", "--kill-child", "sh", "-ec"]);
        command.arg(format!("{setup}; \"$0\" {words} --json")).arg(env!("CARGO_BIN_EXE_swarm-sim"));
        Process::start(dir, command.current_dir(dir.path("")))
    }

    const BRIEF: &str = "run scenario.json --set algorithm.rounds=3";

    #[track_caller]
    fn assert_other_machine(mut process: Process) {
        process.wait().assert_ends(1, &["is writing it"]);
    }

    #[track_caller]
    fn assert_nothing_lost(dir: &TestDir) {
        assert_eq!(dir.query("SELECT status FROM runs"), "finished\ninterrupted\nfinished");
        assert_eq!(dir.query("PRAGMA integrity_check"), "ok");
    }

    #[test]
    #[ignore = "needs root"]
    fn a_process_with_a_log_index_of_its_own_neither_writes_nor_reads() {
        let dir = endless();
        dir.json(BRIEF);
        let mut first = dir.start("run scenario.json --threads 1");
        wait_until("it runs", || dir.latest()["rounds"].as_u64() > Some(3));
        let setup = "touch private; mount --bind private swarm-sim.db-shm";
        assert_other_machine(on_a_node(&dir, setup, BRIEF));
        assert_other_machine(on_a_node(&dir, setup, "runs"));
        first.kill();
        on_a_node(&dir, setup, BRIEF).result();
        assert_nothing_lost(&dir);
    }

    /// Each mount through FUSE has its own cache and its own locks, as NFS has with `nolock`.
    #[test]
    #[ignore = "needs root and bindfs"]
    fn two_mounts_that_share_no_locks_take_turns() {
        let dir = endless();
        fs::create_dir(dir.path("mount")).unwrap();
        let setup = "bindfs --no-allow-other -o attr_timeout=0,entry_timeout=0 . mount";
        let node =
            |words: &str| on_a_node(&dir, setup, &format!("{words} --db mount/swarm-sim.db"));
        node(BRIEF).result();
        let mut first = node("run scenario.json --threads 1");
        wait_until("it runs", || {
            let runs = serde_json::from_str(&node("runs").wait().stdout).unwrap_or(json!([]));
            runs[1]["status"] == "running" && runs[1]["rounds"].as_u64() > Some(3)
        });
        assert!(!dir.path("swarm-sim.db-wal").exists());
        assert_other_machine(node(BRIEF));
        assert_other_machine(node("delete 2"));
        first.kill();
        let mut resumed = node("resume 2");
        wait_until("it goes on", || resumed.stderr().contains("Run 2:") || resumed.has_ended());
        assert!(!resumed.has_ended());
        resumed.kill();
        node(BRIEF).result();
        assert_nothing_lost(&dir);
    }

    #[test]
    #[ignore = "needs root"]
    fn a_run_can_be_deleted_from_a_full_disk() {
        let dir = TestDir::lengthy();
        let setup = "mkdir disk; mount -t tmpfs -o size=20m none disk; cd disk; \
            \"$0\" run ../scenario.json --set trace.encounters=50 >&2; cat /dev/zero >fill || true";
        assert_eq!(on_a_node(&dir, setup, "delete 1").result(), json!({ "deleted": ["1"] }));
    }

    #[test]
    #[ignore = "needs root"]
    fn the_files_that_another_users_sqlite3_leaves_do_not_lock_the_owner_out() {
        let dir = TestDir::of_four().with_a_run();
        dir.query("PRAGMA journal_mode = WAL");
        let setup = "cp \"$0\" program; chown -R 1001 .; touch swarm-sim.db-wal swarm-sim.db-shm; \
            setpriv --reuid 1001 ./program run scenario.json >&2";
        assert_eq!(on_a_node(&dir, setup, "runs").result()[1]["status"], "finished");
    }
}

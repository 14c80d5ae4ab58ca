//! SIGHUP, with and without `nohup`.

use serde_json::json;

use super::after;
use crate::process::{Process, wait_until};
use crate::test_dir::TestDir;

const COMMANDS: [&str; 3] =
    ["run scenario.json", "worker --listen 127.0.0.1:0", "dashboard --listen 127.0.0.1:0"];

/// Each says one of these once it has set up its signals.
fn start(shell: &str, dir: &TestDir, words: &str) -> Process {
    let mut process = Process::start(dir, &mut after(shell, dir, words));
    wait_until("it is under way", || {
        process.stderr().contains("Run ") || !process.stdout().is_empty() || process.has_ended()
    });
    process
}

fn dir() -> TestDir {
    TestDir::on("ring", 3).with("algorithm", json!({ "kind": "gossip", "rounds": 10_000_000 }))
}

#[test]
fn under_nohup_a_hangup_stays_ignored() {
    let dir = dir();
    for words in COMMANDS {
        let mut process = start("exec nohup", &dir, words);
        process.signal("HUP");
        // The kernel's own word, since waiting could only show that it has not stopped yet.
        let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
        let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap();
        assert_eq!(u64::from_str_radix(ignored.trim(), 16).unwrap() & 1, 1, "{words}");
        assert!(!process.has_ended(), "{words}");
    }
}

#[test]
fn without_nohup_hangups_stop_cleanly() {
    let dir = dir();
    for (words, status) in COMMANDS.into_iter().zip([130, 0, 130]) {
        let mut process = start("exec env --default-signal=HUP", &dir, words);
        process.signal("HUP");
        process.signal("HUP");
        let printed = process.wait();
        assert_eq!(printed.status, status, "{words}: {}", printed.stderr);
        assert_eq!(printed.stdout.contains("resume 1"), words.starts_with("run"));
    }
}

#[test]
fn a_run_finishes_though_nobody_reads_what_it_prints() {
    let dir = TestDir::of_four();
    let (_, closed) = std::io::pipe().unwrap();
    let mut command = dir.command("run scenario.json");
    command.stdout(closed.try_clone().unwrap()).stderr(closed);
    assert!(command.status().unwrap().success());
    assert_eq!(dir.latest()["status"], "finished");
}

//! What `-v` and `RUST_LOG` add to a run's and a worker's lines.

use super::Worker;
use crate::test_dir::{Printed, TestDir};

#[test]
fn a_worker_logs_plain_lines_unless_it_is_asked_for_more() {
    let dir = TestDir::of_four();
    let workers = ["", "-v"].map(|flag| Worker::start(&dir, flag));
    dir.run(&format!("--threads 0 {}", super::flag(&workers)));
    let [plain, verbose] = workers.each_ref().map(|worker| worker.process.stderr());
    assert!(plain.contains(": a run has come\n"), "{plain}");
    assert!(plain.lines().all(|line| line.starts_with("127.0.0.1:")), "{plain}");
    assert!(
        verbose.contains(" INFO workers::") && verbose.contains("DEBUG run{peer="),
        "{verbose}"
    );
}

#[test]
fn rust_log_chooses_by_module_and_hides_no_warning() {
    let dir = TestDir::of_four();
    dir.save();
    let logged = |filter: &str| {
        let mut run = dir.command("run scenario.json --dry-run --threads 1");
        let printed = Printed::from(run.env("RUST_LOG", filter).output().unwrap());
        assert!(printed.stderr.contains("a dry run computes nothing"), "{}", printed.stderr);
        printed.stderr
    };
    assert!(logged("").contains("warning: a dry run"));
    assert!(logged("experiments=debug").contains("DEBUG experiments::"));
    assert!(!logged("workers=debug").contains("DEBUG") && !logged("off").contains("DEBUG"));
    assert!(logged("workers=loud").contains("warning: ignored RUST_LOG"));
}

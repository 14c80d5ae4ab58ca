//! Kubernetes, Slurm and S3, against real servers on loopback. `.ci/servers` installs them.
#![cfg(target_os = "linux")]

mod api_server;
mod bucket;
mod bucket_faults;
mod containers;
mod job_stores;
mod kubernetes;
mod manifests;
mod nodes;
mod pods;
mod servers;
mod slurm;
mod slurm_array;

use serde_json::json;

use crate::test_dir::TestDir;

/// A second of arithmetic on the fastest cores, in some thirty checkpoints, so that it can be broken off.
fn long_scenario() -> TestDir {
    let pairs = ["ann,bob", "cy,dee", "bob,cy", "ann,dee"].into_iter().cycle();
    let rows = pairs.zip(0..60).map(|(pair, at)| format!("{pair},{at},1"));
    TestDir::of_rows(rows)
        .with("data.features", 64)
        .with("model.hidden", json!([128, 128]))
        .with("training", json!({ "batch_size": 25, "steps": 800, "learning_rate": 0.01 }))
        .with("recording", json!({ "checkpoint_every_steps": 3200 }))
}

/// Waits until the first run in the store at `path` has checkpoints. It asks often, or the run would end first.
fn await_checkpoint(path: &std::path::Path) {
    let query = "SELECT count(*) > 1 FROM checkpoints WHERE run = 1";
    crate::process::wait_until("there is a checkpoint", || {
        let mut sqlite3 = std::process::Command::new("sqlite3");
        sqlite3.arg("-readonly").arg(path).arg(query).output().unwrap().stdout == b"1\n"
    });
}

impl TestDir {
    /// As [`TestDir::query`], in another store than the usual one.
    fn query_in(&self, store: &str, query: &str) -> String {
        let mut sqlite3 = std::process::Command::new("sqlite3");
        servers::output_of(sqlite3.arg(self.path(store)).arg(query)).trim_end().to_owned()
    }
}

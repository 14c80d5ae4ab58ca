//! Runs on workers, each a real process.
#![cfg(unix)]

mod chaos;
mod faults;
mod gate;
mod guards;
mod logging;
mod pools;

use serde_json::Value;

use crate::process::{Process, wait_until};
use crate::test_dir::TestDir;

pub struct Worker {
    pub process: Process,
    pub address: String,
}

impl Worker {
    pub fn start(dir: &TestDir, flags: &str) -> Self {
        Self::at(dir, "127.0.0.1:0", flags)
    }

    fn at(dir: &TestDir, address: &str, flags: &str) -> Self {
        Self::of(dir.start(&format!("worker --threads 1 --listen {address} {flags}")))
    }

    fn of(mut process: Process) -> Self {
        let said = |process: &Process| serde_json::from_str::<Value>(&process.stdout()).ok();
        wait_until("the worker listens", || said(&process).is_some() || process.has_ended());
        let address = said(&process).unwrap()["address"].as_str().unwrap().to_owned();
        Self { process, address }
    }

    /// Kills it if need be, and starts a new one in its place.
    fn restart(&mut self, dir: &TestDir, flags: &str) {
        self.process.signal("KILL");
        self.process.wait();
        *self = Self::at(dir, &self.address, flags);
    }
}

fn flag(workers: &[Worker]) -> String {
    let addresses: Vec<_> = workers.iter().map(|worker| &*worker.address).collect();
    format!("--workers {}", addresses.join(","))
}

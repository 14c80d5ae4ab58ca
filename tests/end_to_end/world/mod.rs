//! Unequal devices, shared links and what a run reports of them.

mod bad_input;
mod churn;
mod dry_run;
mod hardware;
mod mobility;
mod network;
mod reports;
mod resume;

use serde_json::{Value, json};
use sim_core::{Record, SimEvent, Usage};

use crate::probe::Probed;
use crate::test_dir::TestDir;

/// Probes that are all linked to each other.
fn linked(devices: u32, script: Value) -> TestDir {
    TestDir::on("complete", devices).scripted(script)
}

/// Gossip among twelve devices, with every kind of trouble at once.
fn rough() -> TestDir {
    let hardware = json!({ "seconds_per_step": 0.1, "speed": { "kind": "lognormal", "sigma": 0.5 },
        "slowdowns": { "seconds": 3, "probability": 0.3, "factor": 4 }, "uplink_bits_per_second": 4000,
        "downlink_bits_per_second": 8000, "compute_watts": 2, "send_joules_per_byte": 1e-4 });
    let weak = json!({ "fraction": 0.25, "hardware": { "battery_joules": 3 }, "training": { "steps": 1 } });
    let rows = (0..200).map(|k| format!("{},{},{k},4", k % 12, (k + 1 + k / 12 % 11) % 12));
    TestDir::of_rows(rows)
        .with("hardware", hardware)
        .with(
            "network",
            json!({ "latency_seconds": 0.1, "jitter_seconds": 0.2, "loss_probability": 0.1 }),
        )
        .with("churn", json!({ "on_seconds": 30, "off_seconds": 5 }))
        .with("hosts", json!({ "devices_per_host": 2, "cores": 1 }))
        .with("groups", json!({ "weak": weak }))
}

impl Probed {
    fn usages(&self) -> impl Iterator<Item = &Usage> {
        self.records.iter().flat_map(|record| match record {
            Record::Event(SimEvent::Usage(usages)) => &usages[..],
            _ => &[],
        })
    }

    /// The seconds that a device computed, sent and was off.
    fn seconds(&self, device: u32) -> [f64; 3] {
        let usage = self.usages().find(|usage| usage.device.0 == device).unwrap();
        [usage.computing, usage.sending, usage.off].map(|time| time.seconds())
    }

    fn end_seconds(&self) -> f64 {
        self.outcome.position.time.seconds()
    }
}

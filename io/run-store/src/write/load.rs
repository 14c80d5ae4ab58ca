//! The rows that say who computed a run.

use sim_core::{Load, WorkerLoad};

use super::insert::{RunRows, Written, json_list};

/// Each worker's row is its total in `load` and in `earlier` attempts.
pub(super) fn write_load(tables: &mut RunRows, load: &Load, earlier: &[WorkerLoad]) -> Written {
    let nothing = WorkerLoad::default();
    tables.insert_or("REPLACE", "workers", &load.workers, |cells, now| {
        let before = earlier.iter().find(|before| before.name == now.name).unwrap_or(&nothing);
        cells.add(&now.name).count(now.threads as u64).add(now.is_connected);
        cells.count(before.jobs + now.jobs).add(before.busy_seconds + now.busy_seconds);
        cells.count(before.bytes_in + now.bytes_in).count(before.bytes_out + now.bytes_out);
    })?;
    for (position, worker) in load.workers.iter().enumerate() {
        let served = load.served.iter().filter(|&&(_, by)| by == position);
        let devices: Vec<_> = served.map(|(device, _)| device.0).collect();
        if !devices.is_empty() {
            let statement = "INSERT OR REPLACE INTO served SELECT ?3, value, ?1 FROM json_each(?2)";
            tables.execute(statement, |cells| cells.add(&worker.name).add(json_list(&devices)))?;
        }
    }
    Ok(())
}

//! The inputs of a run in store format 1, whose program read some files otherwise. The store has the
//! devices and their shares, so only the data is read again, as it was then.

use datasets::{DataSettings, PartitionSettings};
use encounter_traces::Trace;
use run_store::{Input, Provenance, Run, Store};

use crate::Error;
use crate::experiment::InputCache;
use crate::scenario::Scenario;

/// What stands in for the files of devices and of shares.
pub(crate) struct RecordedDevices {
    labels: Vec<String>,
    shares: Vec<[Vec<u32>; 2]>,
}

impl RecordedDevices {
    /// Nothing for a later run.
    pub fn of(store: &mut Store, run: &Run) -> Result<Option<Self>, Error> {
        if !run.is_of_format_1() {
            return Ok(None);
        }
        let mut labels = store.device_labels(run)?;
        labels.truncate(run.devices as usize);
        Ok(Some(Self { labels, shares: store.device_samples(run)? }))
    }

    /// Returns the recorded inputs from the first that is still read.
    pub fn stand_in<'a>(
        &self,
        provenance: &'a Provenance,
        scenario: &mut Scenario,
        cache: &mut InputCache,
    ) -> &'a [Input] {
        match &mut scenario.data {
            DataSettings::Table(data) => data.is_of_format_1 = true,
            DataSettings::Libsvm(data) => data.is_of_format_1 = true,
            _ => {}
        }
        if matches!(scenario.partition, PartitionSettings::Column(_) | PartitionSettings::File(_)) {
            cache.own_shares = Some(self.shares.clone());
        }
        let is_given = |key| provenance.scenario.pointer(key).is_some_and(|it| !it.is_null());
        if !["/trace/path", "/trace/name", "/topology/path"].into_iter().any(is_given) {
            return &provenance.inputs;
        }
        cache.own_trace = Some(Trace::of_devices(self.labels.clone()));
        scenario.server.iter_mut().for_each(|server| server.device = None);
        provenance.inputs.get(1..).unwrap_or_default()
    }
}

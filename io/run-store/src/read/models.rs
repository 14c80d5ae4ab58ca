//! Which models some devices had, at many moments.

use std::collections::BTreeMap;

use device_api::DeviceId;
use jobs::ValueId;
use pollster::block_on;

use super::states::Limits;
use crate::{Moment, Run, Store, StoreError};

/// Each device's model, in the order in which the devices were given.
type Models = Vec<ValueId>;

impl Store {
    /// Those at each of the moments.
    pub fn models_at(
        &mut self,
        run: &Run,
        devices: &[DeviceId],
        moments: &[Moment],
    ) -> Result<Vec<Models>, StoreError> {
        let limits = moments.iter().map(|&moment| self.limits(run, moment));
        let limits = limits.collect::<Result<Vec<_>, _>>()?;
        let mut all = self.models_within(run, devices, &limits)?;
        // Such a moment is another for each device.
        for (models, &moment) in
            all.iter_mut().zip(moments).filter(|it| matches!(it.1, Moment::After(_)))
        {
            for (model, &device) in models.iter_mut().zip(devices) {
                *model = self.state(run, device, moment)?.model;
            }
        }
        Ok(all)
    }

    /// Those at each of the run's evaluations.
    pub fn models_evaluated(
        &mut self,
        run: &Run,
        devices: &[DeviceId],
    ) -> Result<Vec<Models>, StoreError> {
        run.check_history()?;
        let query =
            sqlx::query_scalar("SELECT changes FROM evaluations WHERE run = ? ORDER BY evaluation");
        let changes: Vec<i64> = block_on(query.bind(run.id.0).fetch_all(self.sql()))?;
        let limits = changes.into_iter().map(|changes| Limits { changes, ..Limits::NONE });
        self.models_within(run, devices, &Vec::from_iter(limits))
    }

    /// In one pass over the states, in whose order all that a limit bounds only grows.
    fn models_within(
        &mut self,
        run: &Run,
        devices: &[DeviceId],
        limits: &[Limits],
    ) -> Result<Vec<Models>, StoreError> {
        let mut bounds: [Vec<_>; 3] = std::array::from_fn(|kind| {
            let bound = |it: &Limits| [it.encounter_index, it.time_ns, it.changes - 1][kind];
            limits.iter().map(bound).zip(0..).collect()
        });
        bounds.iter_mut().for_each(|bounds| bounds.sort_unstable_by(|one, other| other.cmp(one)));
        let mut current = BTreeMap::new();
        let look = |current: &BTreeMap<u32, u64>| -> Option<Models> {
            devices.iter().map(|device| current.get(&device.0).copied().map(ValueId)).collect()
        };
        let mut found = vec![None; limits.len()];
        let query = sqlx::query_scalar("SELECT block FROM blocks WHERE run = ? ORDER BY block");
        let blocks: Vec<i64> = block_on(query.bind(run.id.0).fetch_all(self.sql()))?;
        for block in blocks {
            let query = "SELECT encounter_index, time_ns, change, device, model FROM states \
                WHERE run = ? AND block = ? ORDER BY change";
            let query = sqlx::query_as(query).bind(run.id.0).bind(block);
            let rows: Vec<(i64, i64, i64, u32, u64)> = block_on(query.fetch_all(self.sql()))?;
            for (encounter_index, time_ns, change, device, model) in rows {
                for (bounds, reached) in bounds.iter_mut().zip([encounter_index, time_ns, change]) {
                    while let Some((_, passed)) = bounds.pop_if(|(bound, _)| *bound < reached) {
                        let slot: &mut Option<_> = &mut found[passed as usize];
                        slot.get_or_insert_with(|| look(&current));
                    }
                }
                current.insert(device, model);
            }
        }
        let all: Option<_> =
            found.into_iter().map(|it| it.unwrap_or_else(|| look(&current))).collect();
        all.ok_or_else(|| {
            StoreError::BadRequest(format!(
                "run {} has not recorded its devices' models yet",
                run.id
            ))
        })
    }
}

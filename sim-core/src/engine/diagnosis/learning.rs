//! Tells whether the models that are scored ended as they began.

use device_api::DeviceId;
use foldhash::HashSet;

use crate::RunError;
use crate::engine::world::World;

/// A mean of equal models differs from them by its rounding, which adds up over the rounds.
const ROUNDING: f32 = 1e-4;

impl World<'_> {
    pub(super) fn lack_of_learning(&mut self) -> Result<Option<String>, RunError> {
        let Some(view) = self.dispatcher.evaluator.plan.views.first() else { return Ok(None) };
        let mut replaced = view.scored_devices();
        replaced.retain(|&device| self.has_replaced_its_start(device));
        let is_unchanged =
            replaced.is_empty() || !(self.dispatcher.is_dry || self.any_moved(&replaced)?);
        if !is_unchanged {
            return Ok(None);
        }
        let subject = match view.server {
            Some(_) => "the server's model never changed",
            None if view.candidates.len() < self.contacts.devices() => {
                "no scored device's model ever changed"
            }
            None => "no model ever changed",
        };
        let totals = self.position.totals;
        let cause = if !replaced.is_empty() {
            ": every update left the weights as they were, as a learning rate of 0 does"
        } else if totals.messages_sent == 0 && totals.train_steps == 0 {
            ": no device trained or sent anything"
        } else if totals.messages_sent > 0 && totals.messages_delivered == 0 {
            ": no message arrived"
        } else {
            ""
        };
        Ok(Some(format!("{subject}{cause}")))
    }

    fn has_replaced_its_start(&self, device: DeviceId) -> bool {
        let status = &self.statuses[device.index()];
        match (&status.model, &self.shared_start) {
            (Some(model), Some(start)) => model.id() != start.id(),
            _ => status.updates > 0 || status.train_steps > 0,
        }
    }

    /// Stops at the first that has, so a healthy run pays for two models. A device's own start is
    /// drawn again, since keeping it would double the run's memory.
    fn any_moved(&mut self, devices: &[DeviceId]) -> Result<bool, RunError> {
        // Running statistics move even at a learning rate of 0.
        let trained = self.learner.catalog.outline().trained();
        let mut seen = HashSet::default();
        for &device in devices {
            let start = self.start_of(device);
            let Some(model) = &self.statuses[device.index()].model else { continue };
            if !seen.insert((start.id(), model.id())) {
                continue;
            }
            let before = self.dispatcher.inspect(start.id(), &self.position)?;
            let after = self.dispatcher.inspect(model.id(), &self.position)?;
            let is_same = |at: usize| (after[at] - before[at]).abs() <= ROUNDING * before[at].abs();
            if !trained.runs().flatten().all(is_same) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

//! Counts the run's rounds from those of its devices.

use std::ops::Range;

use device_api::DeviceId;

use super::Halt;
use super::world::World;
use crate::{Cadence, SimEvent};

/// The rounds of a device that is gone, which is never behind.
pub(super) const GONE: u64 = u64::MAX;

impl World<'_> {
    /// Counts the rounds that the device's last hook ended.
    pub(super) fn count_rounds(&mut self, device: DeviceId) -> Result<(), Halt> {
        let status = &mut self.statuses[device.index()];
        let ended = std::mem::take(&mut status.next_rounds);
        let Some(planned) = self.plan.rounds.filter(|_| ended > 0 && status.rounds != GONE) else {
            return Ok(());
        };
        let rounds = status.rounds + ended;
        if rounds > planned {
            let problem = format!("it ended more rounds than the {planned} in its plan");
            return Err(self.fault(device, problem).into());
        }
        self.set_rounds(device, rounds)
    }

    /// Marks the end of a round, or with round 0 the start of the first.
    pub(super) fn note_round(&mut self) -> Result<(), Halt> {
        let Some(round) = self.position.round else { return Ok(()) };
        self.event_queue.note_progress(self.position.time);
        self.dispatcher.record(SimEvent::Round(self.position))?;
        if matches!(self.cadence(), Cadence::Rounds(every) if round.is_multiple_of(every)) {
            self.evaluate()?;
        }
        Ok(())
    }

    /// The devices whose rounds are the run's.
    pub(super) fn leaders(&self) -> Range<usize> {
        let devices = self.contacts.devices();
        if self.plan.server.is_some() { devices..devices + 1 } else { 0..devices }
    }

    pub(super) fn set_rounds(&mut self, device: DeviceId, rounds: u64) -> Result<(), Halt> {
        let Some(mut round) = self.position.round else { return Ok(()) };
        let before = std::mem::replace(&mut self.statuses[device.index()].rounds, rounds);
        self.laggards -= usize::from(before == round && self.leaders().contains(&device.index()));
        while self.laggards == 0 {
            let leaders = &self.statuses[self.leaders()];
            if leaders.iter().all(|status| status.rounds == GONE) {
                break;
            }
            round += 1;
            self.laggards = leaders.iter().filter(|status| status.rounds == round).count();
            self.position.round = Some(round);
            self.note_round()?;
        }
        Ok(())
    }
}

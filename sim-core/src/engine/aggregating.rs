//! Tells the aggregator which hook is running, and records its verdicts.

use device_api::engine::{Turn, Verdict};
use device_api::{DeviceId, WarningKind};

use super::draw_keys::Effect;
use super::world::World;
use crate::{Extent, VerdictEntry};

impl World<'_> {
    pub(super) fn begin_turn(&mut self) {
        let device = self.hook.device;
        let (encounters, rounds) = (self.contacts.encounters().len(), self.plan.rounds);
        let extent = Extent {
            encounters,
            rounds,
            stop_seconds: self.stop.seconds,
            stop_bytes: self.stop.bytes,
        };
        let (model, progress) =
            (self.statuses[device.index()].model.clone(), self.position.share_of(&extent));
        let draw = self.keys.next(Effect::Aggregation).draw(device);
        self.learner.aggregator.borrow_mut().turn = Some(Turn { draw, model, progress });
    }

    /// After the hook's jobs have been taken.
    pub(super) fn end_turn(&mut self, device: DeviceId) {
        let verdicts = {
            let mut aggregator = self.learner.aggregator.borrow_mut();
            aggregator.turn = None;
            std::mem::take(&mut aggregator.verdicts)
        };
        let time = self.position.time;
        for Verdict { shares, senders } in
            verdicts.into_iter().filter(|_| self.fleet.is_honest(device))
        {
            let entry = |(position, sender)| {
                self.verdict_entries += 1;
                let is_attacker =
                    self.fleet.group(sender).attack.as_ref().is_some_and(|it| it.start() <= time);
                (
                    position,
                    VerdictEntry {
                        entry: self.verdict_entries - 1,
                        device,
                        time,
                        changes: self.position.changes,
                        sender,
                        is_attacker,
                        share: 0.0,
                    },
                )
            };
            self.dispatcher.judge(shares.id(), senders.into_iter().map(entry).collect());
        }
    }

    /// Frees the caches before the last checkpoint, and warns of a rule that was never used.
    pub(super) fn end_aggregation(&mut self) {
        let mut aggregator = self.learner.aggregator.borrow_mut();
        aggregator.finish();
        if aggregator.rule.is_some() && !aggregator.has_acted {
            let message =
                "aggregation did nothing, since no device took a mean with a received tensor in it";
            self.symptoms.raise(WarningKind::Algorithm, message);
        } else if aggregator.has_acted && !aggregator.has_had_enough {
            let message = "no device heard from enough others for the aggregation rule, so each mostly kept its own; lower aggregation.byzantine, or give them more neighbours";
            self.symptoms.raise(WarningKind::Algorithm, message);
        }
    }
}

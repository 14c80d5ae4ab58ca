//! Work stealing, round the ring of backups.
//!
//! ```text
//! a has pushed, and must wait for b, whose samples it holds too
//! coordinator ── a's time for a batch ──► b, which answers between two batches
//! coordinator ◄── the unstarted batches that a would end sooner ──
//! coordinator ── those batches ──► a, which pushes again, and has as many more in each later step
//! ```
//!
//! A worker that has become fast again takes its own batches back in the same way.

use std::rc::Rc;

use device_api::{Context, DeviceId};

use super::super::ParameterServer;
use super::super::messages::{Assignment, Batch, Message, Offer};
use super::{Coordinator, Purpose};

impl Coordinator {
    pub(super) fn offer_help(&mut self, cx: &mut Context<ParameterServer>, helper: DeviceId) {
        let is_finished = self.is_finished(cx);
        let state = &mut self.state;
        let member = state.roster.member(helper);
        let (batch_time, is_free) = (member.batch_time, !member.has_offer_out && !is_finished);
        let Some([before, next]) = member.ring.filter(|_| is_free) else { return };
        for (straggler, owner) in [(before, helper), (next, next)] {
            if state.clocks.waits_for(helper, straggler)
                && let Some(id) = state.roster.member(straggler).step
                && let Some(step) = state.under_way.get_mut(&id)
                && step.purpose == Purpose::Regular
                && step.batches.iter().any(|batch| batch.owner == owner)
                && !step.offers.contains(&(helper, owner))
            {
                step.offers.push((helper, owner));
                state.roster.member(helper).has_offer_out = true;
                let offer = Offer { step: id, owner, helper, batch_time };
                return cx.send_reliably(straggler, Message::Offer(offer));
            }
        }
    }

    pub(super) fn take_spared(
        &mut self,
        cx: &mut Context<ParameterServer>,
        Offer { step, owner, helper, .. }: Offer,
        batches: Vec<Batch>,
    ) {
        let state = &mut self.state;
        state.roster.member(helper).has_offer_out = false;
        let Some(step) = state.under_way.get_mut(&step).filter(|_| !batches.is_empty()) else {
            return self.offer_help(cx, helper);
        };
        step.batches.retain(|batch| !batches.contains(batch));
        let straggler = step.team[0];
        if !state.clocks.waits_for(helper, straggler) {
            return state.roster.put_back(&batches);
        }
        state.clocks.reopen(helper);
        state.roster.shift_load(owner, straggler, helper, batches.len() as u32);
        self.progress.batches_stolen += batches.len() as u64;
        let (step, team): (_, Rc<[DeviceId]>) = (state.steps_assigned, Rc::new([helper]));
        let epochs = state.epochs();
        let assignment =
            Assignment { step, batches: batches.clone(), team: Rc::clone(&team), epochs };
        cx.send_reliably(helper, Message::Help(Rc::new(assignment)));
        self.open_step(cx, team, batches, Purpose::Help);
    }
}

//! `dsp`: dynamic synchronous parallelism (Yang et al.).
//!
//! ```text
//! coordinator ◄── how long its step took, and may it enter the barrier? ── worker, after each step
//! coordinator ── no: the next batches ──► worker: θ ← optimizer(θ, the step's g), on its own copy
//! coordinator ── yes ──► worker, which pushes the mean of its steps' g, and waits for all others
//! ```
//!
//! The paper's formula for the threshold was not available, so these are our choices. A worker is
//! admitted once it has taken as many steps as fit into the longest step that any worker last
//! reported, rounded, and at most `staleness` + 1. Equal workers thus do what `bsp` does. A local
//! step is a whole step of the scenario's optimizer, with a state of the worker's own. With plain
//! SGD and equal batches, the new weights are then the mean of where the workers would have got to.

use device_api::{Context, DeviceId};

use super::super::ParameterServer;
use super::super::messages::{Message, Request};
use super::Coordinator;

impl Coordinator {
    pub(super) fn answer_request(
        &mut self,
        cx: &mut Context<ParameterServer>,
        worker: DeviceId,
        request: Request,
    ) {
        let (state, settings) = (&mut self.state, cx.settings());
        let is_working = state.roster.works(worker);
        let Some(step) = state.under_way.get_mut(&request.step).filter(|_| is_working) else {
            return;
        };
        let threshold = state.clocks.report_step_time(settings, worker, request.took);
        let rounds_left = settings.rounds - self.progress.rounds_ended;
        let batches_left = rounds_left.saturating_mul(state.roster.round_batches);
        let is_needed = state.batches_applied + state.batches_assigned < batches_left;
        if request.steps_taken >= threshold || !is_needed {
            return cx.send_reliably(worker, Message::Admitted(request.step));
        }
        let batches = state.roster.draw(worker);
        step.batches.extend(&batches);
        state.batches_assigned += batches.len() as u64;
        self.progress.local_steps += 1;
        cx.send_reliably(worker, Message::TurnedDown(request.step, batches));
    }
}

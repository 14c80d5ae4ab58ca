//! `fssp`: free stale synchronous parallelism ("Effective Parallel Computing via a Free Stale
//! Synchronous Parallel Strategy").
//!
//! ```text
//! w has held others up `penalties` times: it is dropped, and its two neighbours are locked
//! coordinator ◄── its samples ── w
//! coordinator ── those samples ──► the neighbours, whose steps have w's batches from then on
//! ```
//!
//! So a round keeps its number of batches, and each share its part of them. The neighbours cannot be
//! dropped until w's work is done, or the extra load would get them dropped in turn.
//!
//! The paper was not available, so these are our choices. Workers form a ring by number.
//! A worker's work is its batches of all the rounds to come, so a lock holds to the end, and at
//! most half of the workers are dropped. Each batch goes to the neighbour that would end it first.

use device_api::{Context, DeviceId};

use super::super::ParameterServer;
use super::super::messages::{Message, Upload};
use super::super::redistribution::loads_by_speed;
use super::Coordinator;

impl Coordinator {
    /// A team whose push frees a worker that had to wait for it has held that one up.
    pub(super) fn penalize(
        &mut self,
        cx: &mut Context<ParameterServer>,
        team: &[DeviceId],
        released: &mut Vec<DeviceId>,
    ) {
        let roster = &mut self.state.roster;
        if !released.iter().any(|&worker| roster.member(worker).idle_since < cx.now()) {
            return;
        }
        for &worker in team {
            let member = roster.member(worker);
            member.penalties += u32::from(!member.is_locked);
            if !member.is_locked && member.penalties >= cx.settings().penalties.unwrap_or(3) {
                roster.drop_worker(worker);
                roster.lock_neighbours(worker);
                self.state.clocks.leave(worker);
                self.progress.workers_dropped += 1;
                released.retain(|&other| other != worker);
                cx.send_reliably(worker, Message::Collect);
            }
        }
    }

    /// Shares a dropped worker's batches between its neighbours.
    pub(super) fn hand_over(&mut self, cx: &mut Context<ParameterServer>, share: Upload) {
        let roster = &mut self.state.roster;
        // They may be others by now, if one has gone or a newcomer has come between.
        let takers = roster.lock_neighbours(share.owner);
        let pace = |&taker: &DeviceId| {
            let member = roster.member(taker);
            (member.batch_time, member.batches())
        };
        let paces: Vec<_> = takers.iter().map(pace).collect();
        let loads = loads_by_speed(&paces, roster.take_unclaimed(share.owner), &mut cx.random());
        for ((taker, (_, before)), after) in takers.into_iter().zip(paces).zip(loads) {
            if after > before {
                roster.add_load(taker, share.owner, after - before);
                cx.send_reliably(taker, Message::Inheritance(share.clone()));
            }
        }
    }
}

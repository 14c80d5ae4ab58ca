//! How devices become workers, and cease to be.

use device_api::{Context, DeviceId};

use super::super::ParameterServer;
use super::super::messages::{Message, Order, Upload};
use super::super::redistribution::redistribute;
use super::Coordinator;
use crate::reach::{all_devices, await_a_return, reachable_devices};

impl Coordinator {
    pub fn start(&mut self, cx: &mut Context<ParameterServer>) {
        for device in all_devices(cx) {
            cx.watch(device);
            if cx.settings().redistributes() {
                self.state.uploads_awaited.insert(device);
                cx.send_reliably(device, Message::Collect);
            }
        }
        self.admit_all(cx);
    }

    pub fn admit_all(&mut self, cx: &mut Context<ParameterServer>) {
        reachable_devices(cx).into_iter().for_each(|device| self.admit(cx, device));
        self.await_workers(cx);
    }

    /// Unless samples are redistributed, a device works from when it is first within reach.
    pub fn admit(&mut self, cx: &Context<ParameterServer>, device: DeviceId) {
        if !cx.settings().redistributes()
            && !self.state.roster.knows(device)
            && let Some(samples) = cx.beacon::<usize>(device)
        {
            self.state.roster.member(device);
            if *samples > 0 {
                self.add_worker(cx, device, *samples, cx.settings().batches_per_step);
            }
        }
    }

    fn add_worker(
        &mut self,
        cx: &Context<ParameterServer>,
        worker: DeviceId,
        samples: usize,
        load: u32,
    ) {
        self.state.samples_held += samples as u64;
        self.state.roster.add_worker(worker, load);
        self.state.clocks.enter(cx.settings(), worker, None);
    }

    fn await_workers(&self, cx: &mut Context<ParameterServer>) {
        let roster = &self.state.roster;
        let may_come = roster.met() < cx.devices() && !cx.settings().redistributes();
        if roster.workers == 0 && may_come && !self.is_finished(cx) {
            await_a_return(cx, 0);
        }
    }

    /// Goes on without a device, for good.
    pub fn remove(&mut self, cx: &mut Context<ParameterServer>, device: DeviceId) {
        self.state.roster.remove(device);
        self.state.clocks.leave(device);
        if let Some(id) = self.state.roster.member(device).step.take()
            && self.state.under_way.get(&id).is_some_and(|step| step.team[0] == device)
        {
            for &member in self.cancel_step(id).iter().filter(|&&it| self.state.roster.works(it)) {
                self.state.clocks.repeat(cx.settings(), member);
            }
        }
        let had_uploaded = self.state.uploads.remove(&device).is_some();
        if had_uploaded || self.state.uploads_awaited.remove(&device) {
            self.redistribute_if_complete(cx);
        }
        self.await_workers(cx);
    }

    pub(super) fn take_upload(&mut self, cx: &mut Context<ParameterServer>, upload: Upload) {
        if self.state.uploads_awaited.remove(&upload.owner) {
            self.state.uploads.insert(upload.owner, upload);
            self.redistribute_if_complete(cx);
        } else if cx.settings().sync == super::SyncMode::Fssp {
            self.hand_over(cx, upload);
        }
    }

    fn redistribute_if_complete(&mut self, cx: &mut Context<ParameterServer>) {
        if !self.state.uploads_awaited.is_empty() {
            return;
        }
        let settings = cx.settings();
        let uploads =
            redistribute(cx, std::mem::take(&mut self.state.uploads).into_values().collect());
        // Those who are served first through a shared uplink can start first.
        let mut order: Vec<_> = uploads.iter().enumerate().collect();
        cx.random().shuffle(&mut order);
        for (place, (upload, load)) in order {
            let [before, next] =
                [uploads.len() - 1, 1].map(|by| &uploads[(place + by) % uploads.len()].0);
            let backup = (settings.steal && uploads.len() > 1).then(|| next.clone());
            self.add_worker(cx, upload.owner, upload.samples.len(), *load);
            self.state.roster.member(upload.owner).ring =
                backup.is_some().then_some([before.owner, next.owner]);
            let own = (settings.balance || settings.colocate).then(|| upload.samples.clone());
            cx.send_reliably(upload.owner, Message::Deal(own, backup));
            if settings.colocate {
                cx.send_reliably(upload.owner, Message::Sparse);
                self.state
                    .orders
                    .push(Order::Restrict(upload.owner, upload.samples.touched_weights()));
            }
        }
    }
}

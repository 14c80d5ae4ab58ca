//! Who a device is, and its clock.

use keyed_random::Random;

use crate::{Context, Device, DeviceId, Time};

/// Who and when.
impl<'a, D: Device> Context<'a, D> {
    /// The algorithm's settings.
    pub fn settings(&self) -> &'a D::Settings {
        self.settings
    }

    /// This device.
    pub fn id(&self) -> DeviceId {
        self.simulator.device()
    }

    /// The number of devices, a server aside.
    pub fn devices(&self) -> usize {
        self.simulator.devices()
    }

    /// The server, if the algorithm's [`Plan`](crate::Plan) has one.
    pub fn server(&self) -> Option<DeviceId> {
        self.simulator.plan().server.map(|_| DeviceId(self.devices() as u32))
    }

    /// The server and then the [further ones](crate::Plan::with_further_servers).
    pub fn servers(&self) -> impl ExactSizeIterator<Item = DeviceId> + Clone + use<D> {
        let first = self.devices() as u32;
        (first..first + self.simulator.plan().servers() as u32).map(DeviceId)
    }

    /// Whether this device is the server, or the first of several.
    pub fn is_server(&self) -> bool {
        self.server() == Some(self.id())
    }

    /// The time at which the work of this hook so far will be done.
    pub fn now(&self) -> Time {
        self.simulator.now()
    }

    /// A fresh stream of random numbers, which no other device's draws can change.
    pub fn random(&mut self) -> Random {
        Random::new(self.simulator.seed(), "device", self.simulator.next_draw())
    }

    /// Calls [`Device::on_timer`] with `tag` once `delay` has passed from [`Context::now`].
    ///
    /// On a trace, a timer due after the last encounter's end does not fire unless the algorithm
    /// counts rounds. That is what lets a run end although its devices always set another.
    pub fn set_timer(&mut self, delay: Time, tag: u64) {
        self.simulator.set_timer(self.now() + delay, tag);
    }

    /// As [`Context::set_timer`], for a given moment.
    ///
    /// # Panics
    /// If `time` is before [`Context::now`].
    #[track_caller]
    pub fn set_timer_at(&mut self, time: Time, tag: u64) {
        assert!(time >= self.now(), "timer set in the past, for {time}");
        self.simulator.set_timer(time, tag);
    }

    /// Cancels this device's timers with this tag, so that they neither fire nor prolong the run.
    pub fn cancel_timers(&mut self, tag: u64) {
        self.simulator.cancel_timers(tag);
    }

    /// The number of rounds in the algorithm's [`Plan`](crate::Plan).
    pub fn planned_rounds(&self) -> Option<u64> {
        self.simulator.plan().rounds
    }

    /// Ends one of this device's rounds, when the hook's work ends. A round of the run is over when
    /// the server has ended it or, without a server, when every device has.
    ///
    /// # Panics
    /// If the algorithm's [`Plan`](crate::Plan) counts no rounds.
    #[track_caller]
    pub fn end_round(&mut self) {
        let planned = self.planned_rounds().is_some();
        assert!(
            planned,
            "end_round needs a plan with rounds: use Plan::with_rounds in Device::plan"
        );
        self.simulator.end_round();
    }
}

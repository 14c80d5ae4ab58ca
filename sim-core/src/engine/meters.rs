//! Counts what each device spends, and sums it up at the end.

use std::ops::Range;

use device_api::{DeviceId, Presence, Time};

use super::world::World;
use crate::{RunError, RunReport, Seconds, SimEvent, Staleness, Usage, WorkRecord};

/// Usage goes to the recorder in lists of this length, so that few are in memory at once.
const USAGES_AT_ONCE: usize = 64;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Meter {
    computing: Time,
    sending: Time,
    off: Time,
    /// The three times cover the run up to here.
    settled: Time,
    sending_until: Time,
    pub bytes_sent: u64,
    pub bytes_received: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct StalenessCount {
    updates: u64,
    sum: u64,
    max: u64,
}

impl StalenessCount {
    pub fn add(&mut self, staleness: u64) {
        self.updates += 1;
        self.sum = self.sum.saturating_add(staleness);
        self.max = self.max.max(staleness);
    }

    fn summary(self) -> Option<Staleness> {
        let mean = self.sum as f64 / self.updates as f64;
        (self.updates > 0).then_some(Staleness { mean, max: self.max })
    }
}

impl World<'_> {
    /// Counts the time since the last call. It must precede any change in what the device does.
    pub(super) fn meter_until_now(&mut self, device: DeviceId) {
        if self.statuses[device.index()].busy {
            return;
        }
        let (meter, now) = (&mut self.meters[device.index()], self.position.time);
        if self.presences.is_on(device) {
            meter.sending += meter.sending_until.min(now) - meter.settled;
        } else {
            meter.off += now - meter.settled;
        }
        meter.settled = now;
    }

    pub(super) fn meter_sending(&mut self, device: DeviceId, until: Time) {
        self.meter_until_now(device);
        let meter = &mut self.meters[device.index()];
        meter.sending_until = meter.sending_until.max(until);
    }

    /// Frees a busy device, and says how long it has worked.
    pub(super) fn meter_work(&mut self, device: DeviceId) -> Time {
        let (status, meter) =
            (&mut self.statuses[device.index()], &mut self.meters[device.index()]);
        let (start, end) = (status.work_start, self.position.time);
        (status.busy, meter.settled) = (false, end);
        meter.computing += end - start;
        end - start
    }

    /// Records work that has just ended, and left the state as it was.
    pub(super) fn record_work(&mut self, device: DeviceId, busy: Time) -> Result<(), RunError> {
        if busy == Time::ZERO {
            return Ok(());
        }
        let (start, end) = (self.position.time - busy, self.position.time);
        self.dispatcher.record(SimEvent::Work(WorkRecord { device, start, end }))
    }

    pub(super) fn joules(&self, device: DeviceId) -> f64 {
        let (meter, hardware) = (&self.meters[device.index()], self.fleet.hardware(device));
        hardware.compute_watts.unwrap_or(0.0) * meter.computing.seconds()
            + hardware.send_joules_per_byte.unwrap_or(0.0) * meter.bytes_sent as f64
            + hardware.receive_joules_per_byte.unwrap_or(0.0) * meter.bytes_received as f64
    }

    /// Records each device's usage, and gives all of the report that needs no arithmetic.
    pub(super) fn report(&mut self) -> Result<RunReport, RunError> {
        let (devices, all) = (self.contacts.devices(), self.statuses.len());
        let (mut usages, mut joules, mut devices_gone) = (Vec::new(), 0.0, 0);
        for device in (0..all as u32).map(DeviceId) {
            if self.statuses[device.index()].busy {
                let busy = self.meter_work(device);
                self.record_work(device, busy)?;
            }
            self.meter_until_now(device);
            joules += self.joules(device);
            devices_gone += u64::from(self.presences.of(device) == Presence::Gone);
            usages.extend(self.usage(device));
            if usages.len() == USAGES_AT_ONCE || device.index() + 1 == all {
                self.dispatcher.record(SimEvent::Usage(std::mem::take(&mut usages)))?;
            }
        }
        let (seconds, totals) = (self.position.time.seconds(), self.position.totals);
        let rate = |count: u64| (seconds > 0.0).then(|| count as f64 / seconds);
        let uses_energy = self.fleet.groups.iter().any(|group| group.hardware.uses_energy());
        Ok(RunReport {
            device_seconds: self.mean_seconds(0..devices),
            server_seconds: (all > devices).then(|| self.mean_seconds(devices..all)),
            energy_joules: uses_energy.then_some(joules),
            steps_per_second: rate(totals.train_steps),
            bytes_per_second: rate(totals.bytes_sent),
            staleness: self.noted_staleness.summary().or(self.measured_staleness.summary()),
            distance: None,
            devices_gone,
            privacy: self.privacy_report(),
            verdicts: None,
        })
    }

    /// `None` if there is nothing to say of the device.
    fn usage(&self, device: DeviceId) -> Option<Usage> {
        let meter = self.meters[device.index()];
        let (group, speed) = (self.fleet.group(device).name.clone(), self.fleet.speed(device));
        let train_steps = self.statuses[device.index()].train_steps;
        let is_idle =
            train_steps == 0 && meter == Meter { settled: meter.settled, ..Meter::default() };
        let Meter { computing, sending, off, bytes_sent, bytes_received, .. } = meter;
        let joules = self.joules(device);
        (!is_idle || group.is_some() || speed != 1.0).then_some(Usage {
            device,
            group,
            speed,
            train_steps,
            computing,
            sending,
            off,
            bytes_sent,
            bytes_received,
            joules,
        })
    }

    fn mean_seconds(&self, devices: Range<usize>) -> Seconds {
        let meters = &self.meters[devices];
        let mean = |time_of: &dyn Fn(&Meter) -> Time| {
            let nanos: u128 = meters.iter().map(|meter| u128::from(time_of(meter).nanos())).sum();
            nanos as f64 / meters.len() as f64 / 1e9
        };
        Seconds {
            computing: mean(&|meter| meter.computing),
            sending: mean(&|meter| meter.sending),
            waiting: mean(&|meter| {
                self.position.time - meter.computing - meter.sending - meter.off
            }),
            off: mean(&|meter| meter.off),
        }
    }
}

//! When a device's work starts and ends, given its speed, its slowdowns and its host's cores.

use device_api::engine::Work;
use device_api::{DeviceId, Time};
use jobs::Draw;
use keyed_random::Random;

use crate::{Fleet, Slowdowns};

/// Work that outlasts this many intervals goes on at their mean speed.
const INTERVALS_MAX: u32 = 1000;

pub(super) struct Processors<'a> {
    fleet: &'a Fleet,
    devices: usize,
    /// When each core of each host is free; empty if every device has its own.
    free_at: Vec<Time>,
    cores: usize,
}

impl<'a> Processors<'a> {
    pub fn new(fleet: &'a Fleet, devices: usize) -> Self {
        let cores = fleet.hosts.and_then(|hosts| hosts.cores).unwrap_or(0) as usize;
        let all = (0..fleet.group_of.len() as u32).map(DeviceId).filter(|_| cores > 0);
        let hosts = all.map(|device| fleet.host_of(device, devices) + 1).max().unwrap_or(0);
        Self { fleet, devices, free_at: vec![Time::ZERO; hosts as usize * cores], cores }
    }

    /// How long work takes the device with a core to itself and no slowdown.
    pub fn plain_time(&self, device: DeviceId, work: Work) -> Time {
        let time = self.fleet.hardware(device).time_for(work);
        match self.fleet.speed(device) {
            1.0 => time,
            speed => Time::from_nanos((time.nanos() as f64 / speed).round() as u64),
        }
    }

    /// When work that is asked for `now` starts and ends. What takes no time needs no core.
    pub fn span(&self, device: DeviceId, now: Time, work: Work) -> (Time, Time) {
        let time = self.plain_time(device, work);
        if time == Time::ZERO {
            return (now, now);
        }
        let start = self.first_free(device).map_or(now, |core| self.free_at[core].max(now));
        match self.fleet.hardware(device).slowdowns {
            None => (start, start + time),
            Some(slowdowns) => {
                let is_slow = |interval| self.is_slow(device, interval, slowdowns.probability);
                (start, slowed_end(slowdowns, is_slow, start, time))
            }
        }
    }

    pub fn occupy(&mut self, device: DeviceId, until: Time) {
        if let Some(core) = self.first_free(device) {
            self.free_at[core] = until;
        }
    }

    fn first_free(&self, device: DeviceId) -> Option<usize> {
        let first = self.fleet.host_of(device, self.devices) as usize * self.cores;
        (first..first + self.cores).min_by_key(|&core| self.free_at[core])
    }

    /// This depends on the device and the interval alone, so that algorithms that are compared meet
    /// the same slowdowns.
    fn is_slow(&self, device: DeviceId, interval: u64, probability: f64) -> bool {
        let draw = Draw { device: device.0, counter: interval };
        Random::new(self.fleet.seed, "slowdown", draw).unit() < probability
    }
}

/// When something ends that takes `work` outside of slow intervals.
fn slowed_end(
    slowdowns: Slowdowns,
    is_slow: impl Fn(u64) -> bool,
    start: Time,
    work: Time,
) -> Time {
    let Slowdowns { seconds, probability, factor } = slowdowns;
    let length = Time::from_seconds(seconds);
    let after = |time: Time, nanos: f64| time + Time::from_nanos(nanos.round() as u64);
    let (mut time, mut nanos_left) = (start, work.nanos() as f64);
    for interval in (start.nanos() / length.nanos()..).take(INTERVALS_MAX as usize) {
        let (stretch, end) =
            (if is_slow(interval) { factor } else { 1.0 }, length * (interval + 1));
        let room = (end - time).nanos() as f64;
        if nanos_left * stretch <= room {
            return after(time, nanos_left * stretch);
        }
        (time, nanos_left) = (end, nanos_left - room / stretch);
    }
    after(time, nanos_left / (1.0 - probability + probability / factor))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With intervals of 10 s, of which every second is four times slower.
    fn end_seconds(start: f64, work: f64) -> f64 {
        let slowdowns = Slowdowns { seconds: 10.0, probability: 0.5, factor: 4.0 };
        let (start, work) = (Time::from_seconds(start), Time::from_seconds(work));
        slowed_end(slowdowns, |interval| interval % 2 == 1, start, work).seconds()
    }

    #[test]
    fn work_slows_down_only_for_its_part_in_a_slow_interval() {
        assert_eq!(end_seconds(7.0, 3.0), 10.0);
        assert_eq!(end_seconds(7.0, 4.0), 14.0);
        // 3 s before the interval, 2.5 s in it, and 0.5 s after it.
        assert_eq!(end_seconds(7.0, 6.0), 20.5);
    }

    #[test]
    fn very_long_work_goes_on_at_the_mean_speed() {
        // Two intervals do 12.5 s of work in 20 s.
        assert_eq!(end_seconds(0.0, 12_500.0), 20_000.0);
    }
}

//! When a message's bits get through: its link, its sender's uplink and its receiver's downlink.

use std::collections::hash_map::Entry;

use device_api::{DeviceId, Time};
use encounter_traces::Link;
use foldhash::HashMap;
use jobs::Draw;
use keyed_random::Random;

use crate::{Fleet, Hardware, NetworkSettings};

pub(super) struct Wires<'a> {
    fleet: &'a Fleet,
    devices: usize,
    network: NetworkSettings,
    channels: HashMap<(DeviceId, DeviceId), Channel>,
    /// When each host's uplink and downlink are free; empty if none is limited.
    ports: Vec<[Time; 2]>,
}

/// One direction of a link, kept only while messages are on it.
#[derive(Default)]
struct Channel {
    free_at: Time,
    last_arrival: Time,
    messages: u32,
}

/// A message's times, if its link stays open.
#[derive(Clone, Copy)]
pub(super) struct Transit {
    /// When it is through the uplink and the downlink.
    ports: [Time; 2],
    pub last_bit: Time,
    pub arrival: Time,
    pub is_dropped: bool,
}

impl<'a> Wires<'a> {
    pub fn new(fleet: &'a Fleet, devices: usize, network: NetworkSettings) -> Self {
        let is_limited =
            |it: &Hardware| it.uplink_bits_per_second.or(it.downlink_bits_per_second).is_some();
        let has_ports = fleet.groups.iter().any(|group| is_limited(&group.hardware));
        let ports = vec![[Time::ZERO; 2]; if has_ports { fleet.group_of.len() } else { 0 }];
        Self { fleet, devices, network, channels: HashMap::default(), ports }
    }

    pub fn share_a_host(&self, one: DeviceId, other: DeviceId) -> bool {
        self.fleet.hosts.is_some()
            && self.fleet.host_of(one, self.devices) == self.fleet.host_of(other, self.devices)
    }

    /// How long bits take from this device if nothing else is under way.
    pub fn idle_time(&self, from: DeviceId, link: Link, bits: u64) -> Time {
        let network = self.network.on(link);
        let uplink =
            NetworkSettings::transmission(bits, self.fleet.hardware(from).uplink_bits_per_second);
        network.transfer_time(bits).max(uplink + network.latency())
    }

    /// Queues a message. `hard_end` is when its link closes with no chance of being prolonged.
    pub fn enter(
        &mut self,
        (from, to): (DeviceId, DeviceId),
        link: Link,
        bits: u64,
        now: Time,
        hard_end: Time,
        draw: Draw,
    ) -> Transit {
        if self.share_a_host(from, to) {
            return Transit { ports: [now; 2], last_bit: now, arrival: now, is_dropped: false };
        }
        let mut ports = [now; 2];
        if !self.ports.is_empty() {
            let up = (from, self.fleet.hardware(from).uplink_bits_per_second);
            let down = (to, self.fleet.hardware(to).downlink_bits_per_second);
            for (side, (device, rate)) in [up, down].into_iter().enumerate() {
                if rate.is_some() {
                    ports[side] = now.max(*self.port(device, side))
                        + NetworkSettings::transmission(bits, rate);
                }
            }
        }
        let (jitter, is_dropped) = self.jitter_and_loss(draw);
        let channel = self.channels.entry((from, to)).or_default();
        let network = self.network.on(link);
        let on_link = NetworkSettings::transmission(bits, network.bits_per_second);
        let last_bit = (channel.free_at.max(now) + on_link).max(ports[0]).max(ports[1]);
        // Jitter never lets a message overtake another on its link.
        let arrival = (last_bit + network.latency() + jitter).max(channel.last_arrival);
        (channel.free_at, channel.last_arrival) = (last_bit.min(hard_end), arrival.min(hard_end));
        channel.messages += 1;
        Transit { ports, last_bit, arrival, is_dropped }
    }

    /// Keeps the uplink and the downlink for a message, for as long as its link is known to last.
    pub fn hold(&mut self, (from, to): (DeviceId, DeviceId), transit: &Transit, link_end: Time) {
        if self.ports.is_empty() {
            return;
        }
        for (side, device) in [from, to].into_iter().enumerate() {
            let port = self.port(device, side);
            *port = transit.ports[side].min(link_end).max(*port);
        }
    }

    pub fn leave(&mut self, pair: (DeviceId, DeviceId)) {
        if let Entry::Occupied(mut channel) = self.channels.entry(pair) {
            channel.get_mut().messages -= 1;
            if channel.get().messages == 0 {
                channel.remove();
            }
        }
    }

    fn port(&mut self, device: DeviceId, side: usize) -> &mut Time {
        &mut self.ports[self.fleet.host_of(device, self.devices) as usize][side]
    }

    fn jitter_and_loss(&self, draw: Draw) -> (Time, bool) {
        if self.network.jitter_seconds.or(self.network.loss_probability).is_none() {
            return (Time::ZERO, false);
        }
        let mut random = Random::new(self.fleet.seed, "network", draw);
        let jitter = Time::from_seconds(random.unit() * self.network.jitter_seconds.unwrap_or(0.0));
        (jitter, random.unit() < self.network.loss_probability.unwrap_or(0.0))
    }
}

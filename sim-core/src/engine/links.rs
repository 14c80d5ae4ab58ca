//! Who is linked to whom just now.

use std::ops::Range;

use device_api::{DeviceId, Time};
use encounter_traces::{Graph, Topology};

use super::open_encounters::OpenEncounters;
use crate::Contacts;

pub(super) struct Links<'a> {
    /// The servers that are always linked to every other device. They are numbered last.
    hubs: Range<u32>,
    peers: Peers<'a>,
}

enum Peers<'a> {
    Trace(Vec<OpenEncounters>),
    Topology {
        topology: &'a Topology,
        graph: Graph,
        until: Time,
    },
    /// A star whose hub is the server.
    None,
}

impl<'a> Links<'a> {
    pub fn new(contacts: &'a Contacts, servers: usize) -> Self {
        let devices = contacts.devices();
        let first_hub = devices + usize::from(matches!(contacts, Contacts::TraceWithServer(_)));
        let peers = match contacts {
            Contacts::Trace(_) | Contacts::TraceWithServer(_) => {
                Peers::Trace(vec![OpenEncounters::new(); first_hub])
            }
            Contacts::Topology(topology) if servers > 0 && topology.is_star() => Peers::None,
            Contacts::Topology(topology) => Peers::drawn(topology, Time::ZERO),
        };
        Self { hubs: first_hub as u32..(devices + servers) as u32, peers }
    }

    pub fn can_close(&self) -> bool {
        match self.peers {
            Peers::Trace(_) => true,
            Peers::Topology { until, .. } => until < Time::NEVER,
            Peers::None => false,
        }
    }

    pub fn advance_to(&mut self, time: Time) {
        if let Peers::Topology { topology, until, .. } = self.peers
            && time >= until
        {
            self.peers = Peers::drawn(topology, time);
        }
    }

    pub fn encounters_of(&mut self, device: DeviceId) -> &mut OpenEncounters {
        let Peers::Trace(open) = &mut self.peers else {
            unreachable!("only a trace has encounters")
        };
        &mut open[device.index()]
    }

    /// The indices, ascending, of the device's encounters that wait for both devices to be on.
    pub fn unoffered(&self, device: DeviceId) -> Vec<u32> {
        self.open(device).map(OpenEncounters::unoffered).unwrap_or_default()
    }

    /// The encounter that a message between the two goes by: `preferred` if that is open between
    /// them, else the oldest that is.
    pub fn carrier(&self, from: DeviceId, to: DeviceId, preferred: Option<u32>) -> Option<u32> {
        self.open(from)?.carrier(to, preferred)
    }

    pub fn link_end(&self, device: DeviceId, peer: DeviceId) -> Option<Time> {
        if device == peer || peer.0 >= self.hubs.end {
            return None;
        }
        if device.max(peer).0 >= self.hubs.start {
            return Some(Time::NEVER);
        }
        match &self.peers {
            Peers::Trace(_) => self.open(device)?.end_with(peer),
            Peers::Topology { graph, until, .. } => {
                graph.linked(device.0, peer.0).then_some(*until)
            }
            Peers::None => None,
        }
    }

    pub fn degree(&self, device: DeviceId) -> usize {
        if self.hubs.contains(&device.0) {
            return self.hubs.end as usize - 1;
        }
        self.peer_count(device) + self.hubs.len()
    }

    /// The position must be below the degree.
    pub fn neighbour(&self, device: DeviceId, position: usize) -> DeviceId {
        if self.hubs.contains(&device.0) {
            return DeviceId((position + usize::from(position >= device.index())) as u32);
        }
        if let Some(hub) = position.checked_sub(self.peer_count(device)) {
            return DeviceId(self.hubs.start + hub as u32);
        }
        match &self.peers {
            Peers::Topology { graph, .. } => DeviceId(graph.neighbour(device.0, position)),
            _ => self.open(device).and_then(|it| it.peer(position)).expect("it is below the count"),
        }
    }

    pub fn neighbours(&self, device: DeviceId) -> Vec<DeviceId> {
        let Some(open) = self.open(device) else {
            return (0..self.degree(device)).map(|at| self.neighbour(device, at)).collect();
        };
        let mut neighbours = open.peers();
        neighbours.extend(self.hubs.clone().map(DeviceId));
        neighbours
    }

    fn peer_count(&self, device: DeviceId) -> usize {
        match &self.peers {
            Peers::Topology { graph, .. } => graph.degree(device.0),
            _ => self.open(device).map_or(0, OpenEncounters::peer_count),
        }
    }

    fn open(&self, device: DeviceId) -> Option<&OpenEncounters> {
        let Peers::Trace(all) = &self.peers else { return None };
        all.get(device.index())
    }
}

impl<'a> Peers<'a> {
    fn drawn(topology: &'a Topology, time: Time) -> Self {
        let (period, until) = topology.redraw_nanos().map_or((0, Time::NEVER), |nanos| {
            let period = time.nanos() / nanos;
            (period, Time::from_nanos(nanos) * (period + 1))
        });
        Self::Topology { topology, graph: topology.graph(period), until }
    }
}

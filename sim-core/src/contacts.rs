//! Who can reach whom, and what each is called.

use device_api::{DeviceId, Time};
use encounter_traces::{Encounter, Link, MapPosition, Topology, Trace};

/// The links between devices.
pub enum Contacts {
    /// Links that open and close. A server is always linked to every device.
    Trace(Trace),
    /// Links that open and close, the first server's too.
    TraceWithServer(ServedTrace),
    /// A graph of links. A server is always linked to every device.
    Topology(Topology),
}

/// A trace of which one device is the server, and is therefore numbered last.
pub struct ServedTrace {
    trace: Trace,
    /// Its number in the trace.
    server: u32,
    encounters: Vec<Encounter>,
}

impl ServedTrace {
    /// Makes the trace's device of this number the server.
    pub fn new(trace: Trace, server: u32) -> Self {
        let mut served = Self { trace, server, encounters: Vec::new() };
        let renumbered = |row: &Encounter| Encounter {
            a: served.number_of(row.a),
            b: served.number_of(row.b),
            ..*row
        };
        served.encounters = served.trace.encounters().iter().map(renumbered).collect();
        served
    }

    fn number_of(&self, in_trace: u32) -> u32 {
        if in_trace == self.server {
            return self.trace.devices() as u32 - 1;
        }
        in_trace - u32::from(in_trace > self.server)
    }
}

impl Contacts {
    /// The number of devices, servers aside.
    pub fn devices(&self) -> usize {
        match self {
            Self::Trace(trace) => trace.devices(),
            Self::TraceWithServer(served) => served.trace.devices() - 1,
            Self::Topology(topology) => topology.devices(),
        }
    }

    /// The encounters; a topology has none.
    pub fn encounters(&self) -> &[Encounter] {
        match self {
            Self::Trace(trace) => trace.encounters(),
            Self::TraceWithServer(served) => &served.encounters,
            Self::Topology(_) => &[],
        }
    }

    fn trace(&self) -> Option<&Trace> {
        match self {
            Self::Trace(trace) | Self::TraceWithServer(ServedTrace { trace, .. }) => Some(trace),
            Self::Topology(_) => None,
        }
    }

    /// What an encounter says of the way from one of its two devices to the other.
    pub fn link(&self, encounter: Option<u32>, from: DeviceId) -> Link {
        let Some((trace, index)) = self.trace().zip(encounter) else { return Link::default() };
        let row = &self.encounters()[index as usize];
        if row.a == from.0 { trace.link(row) } else { trace.link(row).reversed() }
    }

    /// Where the devices were at some moments, by their numbers here.
    pub fn positions(&self) -> impl Iterator<Item = MapPosition> {
        self.trace().into_iter().flat_map(Trace::positions).map(move |position| match self {
            Self::TraceWithServer(served) => {
                MapPosition { device: served.number_of(position.device), ..*position }
            }
            _ => *position,
        })
    }

    /// Whether the links come from encounters.
    pub fn is_trace(&self) -> bool {
        !matches!(self, Self::Topology(_))
    }

    /// When a trace's last encounter closes. This reads the whole trace.
    pub fn trace_end(&self) -> Option<Time> {
        self.trace().map(|trace| Time::from_nanos(trace.end_nanos()))
    }

    /// Whether the links never change.
    pub fn links_last(&self) -> bool {
        matches!(self, Self::Topology(topology) if topology.redraw_nanos().is_none())
    }

    /// The device with this label, servers aside.
    pub fn device(&self, label: &str) -> Option<DeviceId> {
        let number = match self {
            Self::Trace(trace) => trace.device(label)?,
            Self::TraceWithServer(served) => served.number_of(served.trace.device(label)?),
            Self::Topology(topology) => topology.device(label)?,
        };
        ((number as usize) < self.devices()).then_some(DeviceId(number))
    }

    /// A device's name in every output. After the last come `server`, `server-1` and so on.
    pub fn label(&self, device: DeviceId) -> String {
        match (device.index().checked_sub(self.devices()), self) {
            (Some(0), _) => "server".to_owned(),
            (Some(number), _) => format!("server-{number}"),
            (None, Self::Trace(trace)) => trace.label(device.0).into(),
            (None, Self::TraceWithServer(ServedTrace { trace, server, .. })) => {
                trace.label(device.0 + u32::from(device.0 >= *server)).into()
            }
            (None, Self::Topology(topology)) => topology.label(device.0).into(),
        }
    }
}

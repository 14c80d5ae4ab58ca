//! What an algorithm and the engine tell each other before a run.

use crate::{Aggregation, Compression, KeptState, ModelOutline, Privacy, Time, Training};

/// The scenario as far as [`Device::plan`](crate::Device::plan) needs to know it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outline {
    /// The number of devices, a server aside.
    pub devices: usize,
    /// When the trace's last encounter closes; `None` on a topology.
    pub trace_end: Option<Time>,
    /// Whether samples have labels, as opposed to numbers to predict.
    pub has_labels: bool,
    /// The scenario's `training` section.
    pub training: Training,
    /// Whether the scenario puts devices together on hosts.
    pub has_hosts: bool,
    /// Whether a group has a training of its own.
    pub trainings_differ: bool,
    /// Whether the scenario gives each device a start of its own.
    pub starts_differ: bool,
    /// The most training samples that any device has.
    pub largest_share: usize,
    /// Whether the links never change: on a topology that is not redrawn.
    pub links_last: bool,
    /// Whether the server is one of the trace's devices, and so has encounters.
    pub server_is_on_trace: bool,
    /// Whether `without` leaves out a device, which is then gone from the start.
    pub lacks_devices: bool,
    /// Whether it leaves out a device's samples, with the device or not.
    pub lacks_data: bool,
    /// The scenario's model, layer by layer.
    pub model: ModelOutline,
    /// The `compression` section of the scenario, or of the group.
    pub compression: Option<Compression>,
    /// The scenario's `aggregation`, unless that is the plain mean.
    pub aggregation: Option<Aggregation>,
    /// The scenario's `privacy`.
    pub privacy: Option<Privacy>,
    /// The first group with an attack on its messages.
    pub attacking_group: Option<String>,
    /// The first group with an attack on its samples.
    pub poisoning_group: Option<String>,
}

impl Outline {
    #[doc(hidden)]
    pub fn new(
        devices: usize,
        trace_end: Option<Time>,
        has_labels: bool,
        training: Training,
    ) -> Self {
        Self { devices, trace_end, has_labels, training, ..Self::default() }
    }
}

/// What an algorithm needs. The default is equal peers that start alike and count no rounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The extra device, if there is one.
    pub server: Option<Server>,
    /// How many more servers there are, such as shards or edge aggregators.
    pub further_servers: u32,
    /// The most rounds that the algorithm will end, if it counts rounds.
    pub rounds: Option<u64>,
    /// The least time from the start of a round to that of the next, if a clock paces them.
    pub period: Option<Time>,
    /// Whether each device starts from random weights of its own.
    pub independent_starts: bool,
    /// Whether all devices must have the same algorithm, settings and training.
    pub one_course: bool,
    /// The only keys in which a group may differ from the scenario; `None` for any.
    pub group_keys: Option<&'static [&'static str]>,
    /// What `training.optimizer_state` is unless the scenario says; `Auto` for `Keep`.
    pub optimizer_state: KeptState,
    /// Whether the devices' own models are scored although there is a server.
    pub personal_models: bool,
}

/// A device that never leaves, and is linked to all the others unless the scenario's trace carries
/// its links. Its model is the one that is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Server {
    /// It has no samples.
    WithoutData,
    /// It holds every device's samples.
    WithAllData,
}

impl Plan {
    /// Adds a server.
    pub fn with_server(self, server: Server) -> Self {
        Self { server: Some(server), ..self }
    }

    /// Adds this many servers without data after the first, which [`Plan::with_server`] must add.
    /// They are always linked to every device and server, so a scenario with `server.device` is
    /// refused. They are not evaluated.
    pub fn with_further_servers(self, count: u32) -> Self {
        Self { further_servers: count, ..self }
    }

    /// The number of servers.
    pub fn servers(&self) -> usize {
        self.server.map_or(0, |_| 1 + self.further_servers as usize)
    }

    /// Promises to call [`Context::end_round`](crate::Context::end_round) up to this many times.
    /// Such an algorithm ends by itself, so its timers fire after the trace's end too.
    pub fn with_rounds(self, rounds: u64) -> Self {
        Self { rounds: Some(rounds), ..self }
    }

    /// Says that at most one round begins in this time, which tells how long the run will be.
    pub fn with_period(self, period: impl Into<Option<Time>>) -> Self {
        Self { period: period.into(), ..self }
    }

    /// Refuses independent starts, and groups with an algorithm or a training of their own, for
    /// devices that must agree on every step.
    pub fn with_one_course(self) -> Self {
        Self { one_course: true, ..self }
    }

    /// Refuses a group that differs from the scenario in any key of `algorithm` or
    /// `training` but these, such as `"training.batch_size"` or all of `"training"`, since only the
    /// server reads the others.
    pub fn with_group_keys(self, keys: &'static [&'static str]) -> Self {
        Self { group_keys: Some(keys), ..self }
    }

    /// Makes this the default of `training.optimizer_state`, which is otherwise to keep it.
    pub fn with_optimizer_state(self, state: KeptState) -> Self {
        Self { optimizer_state: state, ..self }
    }

    /// Has the devices' own models scored, and not the server's.
    pub fn with_personal_models(self) -> Self {
        Self { personal_models: true, ..self }
    }

    /// Gives each device its own [`Context::initial_model`](crate::Context::initial_model).
    pub fn with_independent_starts(self) -> Self {
        Self { independent_starts: true, ..self }
    }
}

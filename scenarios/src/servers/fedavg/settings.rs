//! FedAvg's settings.

use device_api::{Direction, KeptState, Optimizer, Outline, Plan, Server, Time};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ServerOptimizer;
use super::secure::SecureAggregation;
use crate::{Pace, refuse, unsuited};

/// Each round a server sends its model to some devices, and averages what they make of it.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The number of rounds.
    #[schemars(range(min = 1))]
    pub rounds: u64,
    /// The share of the devices within reach that is drawn each round, rounded to the nearest and
    /// at least one. With `buffer_updates`, the share of all devices that trains at any time.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub fraction: f64,
    /// The least time from the start of a round to that of the next.
    #[schemars(range(min = 1e-9, max = 1e9))]
    pub period_seconds: Option<f64>,
    /// Ends a round this long after its start, with the replies that have come. Without it, the
    /// server waits for each device for as long as their link lasts.
    #[schemars(range(min = 1e-9, max = 1e9))]
    pub deadline_seconds: Option<f64>,
    /// Draws this many times as many devices, such as 1.3, and ends the round once the usual number
    /// has replied.
    #[schemars(range(min = 1, max = 1e6))]
    pub over_selection: Option<f64>,
    /// FedProx's μ: devices add μ/2 ‖θ − the server's θ‖² to their loss.
    #[schemars(range(min = 0, max = 1e30))]
    pub mu: Option<f64>,
    /// How the server applies the mean change; by default as it is.
    pub server_optimizer: Option<ServerOptimizer>,
    /// Corrects the devices' drift with SCAFFOLD's control variates, which doubles each message.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub scaffold: bool,
    /// FedBuff: devices train without a barrier, and a round is this many of their updates.
    #[schemars(range(min = 1))]
    pub buffer_updates: Option<u32>,
    /// With `buffer_updates` and `server.device`: a device is asked for one update at each of its
    /// encounters with the server.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub once_per_encounter: bool,
    /// Puts this many aggregators between the server and equal ranges of the devices. Each forwards
    /// one merged reply.
    #[schemars(range(min = 1))]
    pub edge_aggregators: Option<u32>,
    /// Ditto's λ: each device also trains a personal model, which this ties to the server's. Those are then scored.
    #[schemars(range(min = 0, max = 1e30))]
    pub ditto: Option<f64>,
    /// Adds the messages, the arithmetic and the lost rounds of secure aggregation; `{}` has the defaults.
    pub secure_aggregation: Option<SecureAggregation>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rounds: 100,
            fraction: 1.0,
            period_seconds: None,
            deadline_seconds: None,
            over_selection: None,
            mu: None,
            server_optimizer: None,
            scaffold: false,
            buffer_updates: None,
            once_per_encounter: false,
            edge_aggregators: None,
            ditto: None,
            secure_aggregation: None,
        }
    }
}

impl Settings {
    /// `fraction` of so many devices.
    pub(super) fn wanted_of(&self, devices: usize) -> usize {
        (self.fraction * devices as f64).round().max(1.0) as usize
    }

    pub(super) fn period(&self) -> Time {
        Time::from_seconds(self.period_seconds.unwrap_or(0.0))
    }

    fn check_protections(&self, outline: &Outline) -> Result<(), Diagnostic> {
        let replies = self.buffer_updates.map_or(self.wanted_of(outline.devices), |it| it as usize);
        outline
            .aggregation
            .iter()
            .try_for_each(|rule| rule.check(replies))
            .map_err(|fault| fault.within("aggregation"))?;
        if self.scaffold {
            unsuited::refuse_central_noise(
                outline,
                "SCAFFOLD's control variates would go past it",
            )?;
            unsuited::refuse_private_layers(
                outline,
                "SCAFFOLD corrects every layer towards all devices' gradient",
            )?;
        }
        if self.secure_aggregation.is_none() {
            return Ok(());
        }
        let keys = [
            ("buffer_updates", self.buffer_updates.is_some()),
            ("scaffold", self.scaffold),
            ("edge_aggregators", self.edge_aggregators.is_some()),
        ];
        refuse(
            &keys,
            "secure_aggregation gives one server one sum a round; remove one of the two",
        )?;
        refuse(
            &[("secure_aggregation", replies < 2)],
            "one device's sum hides nothing; draw more each round",
        )?;
        if outline.aggregation.is_some() {
            return Err(
                diagnostic!("aggregation" => "a rule must see each update, and secure_aggregation shows only their sum"; "remove one"),
            );
        }
        if outline.compression.is_some_and(|it| it.direction() != Direction::Down) {
            return Err(
                diagnostic!("compression" => "a masked update is noise, and cannot be compressed"; "set its direction to \"down\""),
            );
        }
        Ok(())
    }

    pub(super) fn plan(&self, outline: &Outline) -> Result<Plan, Diagnostic> {
        crate::servers::refuse_own_starts(outline)?;
        if self.period_seconds.is_some() {
            Pace { period_seconds: self.period_seconds, rounds: Some(self.rounds) }
                .plan(outline)?;
        }
        let edges = self.edge_aggregators.unwrap_or(0);
        if self.buffer_updates.is_some() {
            let keys = [
                ("period_seconds", self.period_seconds.is_some()),
                ("deadline_seconds", self.deadline_seconds.is_some()),
                ("over_selection", self.over_selection.is_some()),
                ("scaffold", self.scaffold),
                ("edge_aggregators", edges > 0),
            ];
            refuse(
                &keys,
                "needs rounds in lock step, which buffer_updates does away with; remove one",
            )?;
        }
        let has_encounters = self.buffer_updates.is_some() && outline.server_is_on_trace;
        refuse(
            &[("once_per_encounter", self.once_per_encounter && !has_encounters)],
            "needs buffer_updates, and a server that is one of the trace's devices; set \
            server.device, or remove it",
        )?;
        refuse(
            &[("over_selection", self.over_selection.is_some() && self.fraction == 1.0)],
            "every device is drawn already; set a fraction below 1, or remove it",
        )?;
        // Beside devices that take more steps, one that takes a single step is FedProx's straggler.
        let never_strays =
            outline.training.steps_on(outline.largest_share) == 1 && !outline.trainings_differ;
        refuse(
            &[("mu", never_strays && self.mu.is_some_and(|mu| mu > 0.0))],
            "a training is one step, which starts where the pull is zero; raise training.steps or \
            training.epochs, or remove it",
        )?;
        refuse(
            &[("edge_aggregators", edges as usize > outline.devices)],
            &format!("there are only {} devices to share out; use no more", outline.devices),
        )?;
        refuse(
            &[("scaffold", self.scaffold && edges > 0)],
            "the server needs each device's control variate, which edge_aggregators would merge; \
            remove one of the two",
        )?;
        refuse(
            &[("scaffold", self.scaffold && outline.training.update_rule() != Optimizer::Sgd)],
            "its control variates hold for plain SGD alone; set training.optimizer to \"sgd\", \
            without momentum",
        )?;
        self.check_protections(outline)?;
        let plan = Plan::default().with_server(Server::WithoutData).with_further_servers(edges);
        let plan = if self.ditto.is_some() { plan.with_personal_models() } else { plan };
        let plan = plan.with_rounds(self.rounds).with_group_keys(&["algorithm.mu", "training"]);
        let plan = plan.with_period(self.period_seconds.map(Time::from_seconds));
        // The paper's devices keep nothing from one round to the next.
        Ok(plan.with_optimizer_state(KeptState::Reset))
    }
}

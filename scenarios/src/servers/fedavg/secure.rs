//! What secure aggregation (Bonawitz et al., 2017) costs a round. Nothing is encrypted, and the sum is the plain one.
//!
//! ```text
//! phase     server ──► each of n devices         server ◄──
//! keys      nothing                              two public keys
//! shares    everybody's keys                     two sealed shares for each other device
//! input     θ, and the shares for it             θk, masked, which is as long as θk
//! unmask    who has sent an input                a share for each device
//! ```
//!
//! Each phase is among those that answered the last. If they are fewer than the threshold, the round is lost.

use std::collections::BTreeMap;

use device_api::{Context, DeviceId, Model};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::collector::Collector;
use super::{FedAvg, Message, Reply, Request, Ticket};

const KEY_BYTES: usize = 32;
const ID_BYTES: usize = 4;
/// Two shares, the two ids and a tag.
const SEALED_BYTES: usize = 2 * KEY_BYTES + 2 * ID_BYTES + 16;
/// Rough counts of the operations in one key agreement on a 256-bit curve, and for one element of a mask.
const AGREEMENT_FLOPS: usize = 500_000;
const MASK_FLOPS: usize = 10;

/// The settings of secure aggregation.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SecureAggregation {
    /// The share of a round's devices that must stay to its end; at least two must.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub threshold: f64,
}

impl Default for SecureAggregation {
    fn default() -> Self {
        Self { threshold: 0.6 }
    }
}

/// So many bytes of no meaning.
#[derive(Clone, Copy)]
pub struct Bytes(usize);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            self.0.serialize(serializer)
        } else {
            serializer.serialize_bytes(&vec![0; self.0])
        }
    }
}

/// A phase's question or answer. Only its bytes count.
#[derive(Serialize)]
pub struct Protocol {
    bytes: Bytes,
    /// The size of the answer, and the arithmetic that it takes.
    #[serde(skip)]
    cost: (usize, usize),
    #[serde(skip)]
    pub(super) ticket: Ticket,
}

impl Protocol {
    pub(super) fn answer(self, cx: &mut Context<FedAvg>, server: DeviceId) {
        cx.spend(self.cost.1 as u64);
        cx.send(server, Message::Answer(Self { bytes: Bytes(self.cost.0), ..self }));
    }

    pub(super) fn into_reply(self) -> Reply {
        Reply { result: None, control: None, samples: 1, ticket: self.ticket }
    }
}

/// Spends a device's time on a mask for itself, and one for each device whose `shares` it has got.
pub(super) fn mask(cx: &mut Context<FedAvg>, model: &Model, shares: Bytes) {
    let others = shares.0 / SEALED_BYTES;
    cx.spend((others * AGREEMENT_FLOPS + (others + 1) * model.elements() * MASK_FLOPS) as u64);
}

#[derive(Clone, Copy)]
enum Phase {
    Keys,
    Shares,
    Input,
    Unmask,
}

/// The server's side of one round.
pub(super) struct Round {
    request: Request,
    phase: Phase,
    /// How many inputs are waited for, and how many devices must stay.
    wanted: usize,
    needed: usize,
    /// The devices that it began with, and those that have masks in common.
    asked: usize,
    masked: usize,
    inputs: BTreeMap<DeviceId, Reply>,
}

impl Round {
    pub fn begin(
        cx: &mut Context<FedAvg>,
        collector: &mut Collector,
        request: Request,
        drawn: &[DeviceId],
        wanted: usize,
    ) -> Self {
        let mut holders = drawn.to_vec();
        holders.retain(|&device| cx.beacon::<usize>(device).is_some_and(|samples| *samples > 0));
        let devices = if holders.is_empty() { drawn } else { &holders };
        let threshold = cx.settings().secure_aggregation.unwrap_or_default().threshold;
        let needed = (threshold * wanted.min(devices.len()) as f64 - 1e-6).ceil().max(2.0) as usize;
        let round = Self {
            request,
            phase: Phase::Keys,
            wanted,
            needed,
            asked: devices.len(),
            masked: 0,
            inputs: BTreeMap::new(),
        };
        round.ask(cx, collector, devices);
        round
    }

    fn ask(&self, cx: &mut Context<FedAvg>, collector: &mut Collector, devices: &[DeviceId]) {
        // A late answer must not count in the next phase.
        let ticket = Ticket {
            round: 4 * self.request.ticket.round + self.phase as u64,
            ..self.request.ticket
        };
        let (all, others) = (devices.len(), devices.len() - 1);
        let (bytes, cost) = match self.phase {
            Phase::Keys => (0, (2 * KEY_BYTES, 2 * AGREEMENT_FLOPS)),
            Phase::Shares => (
                all * (2 * KEY_BYTES + ID_BYTES),
                (others * SEALED_BYTES, others * AGREEMENT_FLOPS),
            ),
            Phase::Input => {
                let request = Request {
                    shares: Some(Bytes(others * SEALED_BYTES)),
                    ticket,
                    ..self.request.clone()
                };
                return collector.ask(cx, &request, devices, self.wanted);
            }
            Phase::Unmask => (all * ID_BYTES, (self.masked * KEY_BYTES, 0)),
        };
        let quota = if matches!(self.phase, Phase::Unmask) { self.needed } else { all };
        collector.ask_with(cx, ticket, devices, quota, |ticket| {
            Message::Question(Protocol { bytes: Bytes(bytes), cost, ticket })
        });
    }

    /// Takes a phase's replies. If that ends the round, it gives the inputs, or none if the sum cannot be unmasked.
    pub fn advance(
        &mut self,
        cx: &mut Context<FedAvg>,
        collector: &mut Collector,
        replies: BTreeMap<DeviceId, Reply>,
    ) -> Option<BTreeMap<DeviceId, Reply>> {
        let devices = Vec::from_iter(replies.keys().copied());
        if devices.len() < self.needed {
            return Some(self.end(cx, false, devices.len()));
        }
        match self.phase {
            Phase::Keys => self.phase = Phase::Shares,
            Phase::Shares => (self.phase, self.masked) = (Phase::Input, devices.len()),
            Phase::Input => (self.phase, self.inputs) = (Phase::Unmask, replies),
            Phase::Unmask => return Some(self.end(cx, true, self.inputs.len())),
        }
        self.ask(cx, collector, &devices);
        collector.awaited.is_over().then(|| self.end(cx, false, 0))
    }

    fn end(
        &mut self,
        cx: &mut Context<FedAvg>,
        is_unmasked: bool,
        stayed: usize,
    ) -> BTreeMap<DeviceId, Reply> {
        cx.log("secure_round_lost", f64::from(!is_unmasked));
        cx.log("secure_dropouts", (self.asked - stayed) as f64);
        if !is_unmasked {
            return BTreeMap::new();
        }
        // The server takes off each survivor's own mask, and those that it shared with each dropout.
        let (survivors, dropouts) = (self.inputs.len(), self.masked - self.inputs.len());
        let each = self.request.model.elements() * MASK_FLOPS;
        cx.spend((survivors * (each + dropouts * (each + AGREEMENT_FLOPS))) as u64);

        std::mem::take(&mut self.inputs)
    }
}

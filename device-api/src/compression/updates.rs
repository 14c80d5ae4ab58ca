//! Coding changes, with error feedback: what one code leaves out goes with the next.

use std::rc::Rc;

use super::code::Code;
use super::codec::{Codec, Coded};
use super::memory::Pair;
use super::trail::Trail;
use crate::engine::Simulator;
use crate::message_path::Hop;
use crate::{DeviceId, Tensor};
use jobs::ValueId;

/// A place in the messages from one device to another, whose changes add up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Channel {
    from: DeviceId,
    to: DeviceId,
    kind: Option<&'static str>,
    start: Option<u32>,
    len: usize,
    repeat: usize,
}

impl Channel {
    pub fn new(Hop { from, to, kind }: Hop, tensor: &Tensor, repeat: usize) -> Self {
        Self { from, to, kind, start: tensor.facts().start, len: tensor.trained_len(), repeat }
    }

    pub fn pair(self) -> Pair {
        Pair::of(self.from, self.to)
    }
}

/// What a sender of changes still owes a receiver.
#[derive(Default)]
pub(super) struct Backlog {
    residual: Option<Tensor>,
    velocity: Option<Tensor>,
    /// The tensor that was lost last, whose change is in the residual already if it is sent again.
    lost: Option<ValueId>,
}

impl Codec {
    /// Codes an update, or numbers that are no weights.
    pub(super) fn encode_update(
        &self,
        simulator: &mut dyn Simulator,
        channel: Channel,
        code: Option<Code>,
        update: &Tensor,
    ) -> Coded {
        let Some(code) = code else { return Coded::whole(update) };
        if let bits @ Some(_) = update.trail().and_then(|trail| trail.coded_bits) {
            return Coded { bits, ..Coded::whole(update) };
        }
        let Coded { decoded, bits, receipt } = match channel.start {
            Some(_) => self.encode_change(simulator, channel, code, &update.trained(), update.id()),
            None => self.encode_as_it_is(simulator, code, &update.trained()),
        };
        let decoded = update.with_trained(|facts| decoded.copied_as(facts));
        let decoded = decoded.with_trail(Trail { coded_bits: bits, ..Trail::default() });
        Coded { decoded, bits, receipt }
    }

    /// Codes the trained elements of the change that the tensor `id` stands for.
    pub(super) fn encode_change(
        &self,
        simulator: &mut dyn Simulator,
        channel: Channel,
        code: Code,
        change: &Tensor,
        id: ValueId,
    ) -> Coded {
        let Backlog { residual, mut velocity, lost } =
            self.memory.borrow_mut().take_backlog(channel);
        let momentum = simulator.learner().compression.and_then(|settings| settings.momentum());
        self.memory.borrow_mut().has_used_momentum |= momentum.is_some();
        let owed = match (residual, momentum) {
            (Some(residual), _) if lost == Some(id) => residual,
            (residual, Some(momentum)) => {
                let kept = velocity.take().map(|velocity| &velocity * momentum as f32);
                plus(residual, velocity.insert(plus(kept, change)))
            }
            (residual, None) => plus(residual, change),
        };
        let Coded { decoded, bits, .. } = self.encode_as_it_is(simulator, code, &owed);
        let residual = (bits.is_some() && !code.is_unbiased()).then(|| &owed - &decoded);
        // What was sent loses its momentum, which would otherwise act on stale elements.
        let velocity = velocity.map(|velocity| &velocity - &(&velocity * &decoded.sign().abs()));
        self.memory.borrow_mut().keep_backlog(channel, Backlog { residual, velocity, lost: None });

        let (memory, carried) = (Rc::clone(&self.memory), decoded.clone());
        let receipt = move |has_arrived: bool| {
            if !has_arrived {
                let Backlog { residual, velocity, .. } = memory.borrow_mut().take_backlog(channel);
                let (residual, lost) = (Some(plus(residual, &carried)), Some(id));
                memory.borrow_mut().keep_backlog(channel, Backlog { residual, velocity, lost });
            }
        };
        Coded { decoded, bits, receipt: Some(Box::new(receipt)) }
    }

    fn encode_as_it_is(&self, simulator: &mut dyn Simulator, code: Code, tensor: &Tensor) -> Coded {
        let draw = self.next_draw(simulator);
        match code.apply(simulator, tensor, draw) {
            Some((decoded, bits)) => Coded { decoded, bits: Some(bits), receipt: None },
            None => Coded::whole(tensor),
        }
    }
}

fn plus(sum: Option<Tensor>, term: &Tensor) -> Tensor {
    sum.map_or_else(|| term.clone(), |sum| term + &sum)
}

//! Encoding changes, with error feedback: what one message leaves out goes with the next.

use std::rc::Rc;

use device_api::Tensor;
use device_api::engine::Provenance;
use jobs::ValueId;

use super::memory::Pair;
use super::scheme::Scheme;
use super::{Encoded, Encoder, Hop, scheme_for};

/// A place in the messages from one device to another, whose changes add up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Channel {
    hop: Hop,
    start: Option<u32>,
    len: usize,
    repeat: usize,
}

impl Channel {
    pub fn pair(self) -> Pair {
        Pair::of(self.hop.from, self.hop.to)
    }
}

/// What a sender of changes still owes a receiver.
#[derive(Default)]
pub(super) struct ErrorFeedback {
    residual: Option<Tensor>,
    velocity: Option<Tensor>,
    /// The tensor that was lost last, whose change is in the residual already if it is sent again.
    lost: Option<ValueId>,
}

impl Encoder<'_, '_> {
    /// For the next change in the message.
    pub(super) fn next_channel(&mut self, tensor: &Tensor) -> Channel {
        let (start, len) = (tensor.facts().start, tensor.trained_len());
        Channel { hop: self.hop, start, len, repeat: self.count_repeat(tensor, true) }
    }

    /// Encodes an update, or numbers that are no weights.
    pub(super) fn encode_update(&mut self, update: &Tensor) -> Encoded {
        let channel = self.next_channel(update);
        let Some(scheme) = scheme_for(self.settings, update) else { return Encoded::whole(update) };
        if let bits @ Some(_) = update.provenance().and_then(|it| it.encoded_bits) {
            return Encoded { bits, ..Encoded::whole(update) };
        }
        let Encoded { decoded, bits, receipt } = match channel.start {
            Some(_) => self.encode_change(channel, scheme, &update.trained(), update.id()),
            None => self.encode_as_it_is(scheme, &update.trained()),
        };
        let decoded = update.with_trained(|facts| decoded.copied_as(facts));
        let decoded =
            decoded.with_provenance(Provenance { encoded_bits: bits, ..Provenance::default() });
        Encoded { decoded, bits, receipt }
    }

    /// Encodes the trained elements of the change that the tensor `id` stands for.
    pub(super) fn encode_change(
        &mut self,
        channel: Channel,
        scheme: Scheme,
        change: &Tensor,
        id: ValueId,
    ) -> Encoded {
        let ErrorFeedback { residual, mut velocity, lost } =
            self.memory.borrow_mut().take_feedback(channel);
        let momentum = self.settings.and_then(|settings| settings.momentum());
        self.memory.borrow_mut().has_used_momentum |= momentum.is_some();
        let owed = match (residual, momentum) {
            (Some(residual), _) if lost == Some(id) => residual,
            (residual, Some(momentum)) => {
                let kept = velocity.take().map(|velocity| &velocity * momentum as f32);
                plus(residual, velocity.insert(plus(kept, change)))
            }
            (residual, None) => plus(residual, change),
        };
        let Encoded { decoded, bits, .. } = self.encode_as_it_is(scheme, &owed);
        let residual = (bits.is_some() && !scheme.is_unbiased()).then(|| &owed - &decoded);
        // What was sent loses its momentum, which would otherwise act on stale elements.
        let velocity = velocity.map(|velocity| &velocity - &(&velocity * &decoded.sign().abs()));
        let feedback = ErrorFeedback { residual, velocity, lost: None };
        self.memory.borrow_mut().keep_feedback(channel, feedback);

        let (memory, carried) = (Rc::clone(&self.memory), decoded.clone());
        let receipt = move |has_arrived: bool| {
            if !has_arrived {
                let mut feedback = memory.borrow_mut().take_feedback(channel);
                (feedback.residual, feedback.lost) =
                    (Some(plus(feedback.residual.take(), &carried)), Some(id));
                memory.borrow_mut().keep_feedback(channel, feedback);
            }
        };
        Encoded { decoded, bits, receipt: Some(Box::new(receipt)) }
    }

    fn encode_as_it_is(&mut self, scheme: Scheme, tensor: &Tensor) -> Encoded {
        match self.apply(scheme, tensor) {
            Some((decoded, bits)) => Encoded { decoded, bits: Some(bits), receipt: None },
            None => Encoded::whole(tensor),
        }
    }
}

fn plus(sum: Option<Tensor>, term: &Tensor) -> Tensor {
    sum.map_or_else(|| term.clone(), |sum| term + &sum)
}

//! Where a tensor comes from, as far as that decides what it can be coded against.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::averaging::Sent;
use super::memory::Origin;
use crate::tensor::facts::Role;
use crate::{DeviceId, Keys, Scalar, Tensor};
use jobs::{Binary, ValueId};

/// Stands for all that descends from one model that was drawn, or made from the shared start.
#[derive(Default)]
pub(super) struct Line;

/// Every tensor of weights but the shared start has one of its own.
#[derive(Clone, Default)]
pub(crate) struct Trail {
    pub(super) line: Option<Rc<Line>>,
    /// The newest of its ancestors that came in a message.
    pub(super) request: Option<Rc<Request>>,
    /// `Some` if it came in a message, and has at most been cut or scaled since.
    pub(super) origin: Option<Origin>,
    /// `Some` if that message had only some of its weights. A difference from such a model has it too.
    pub(super) sent: Option<Sent>,
    /// `Some` if it is this model times or over this number.
    pub(super) scaling: Option<(Tensor, Binary, Scalar)>,
    /// For an update: the size of the code that it was decoded from, and can be passed on in.
    pub(super) coded_bits: Option<u64>,
}

/// A model that one device has sent another, which may send a descendant back.
pub(super) struct Request {
    pub from: DeviceId,
    pub to: DeviceId,
    /// As it was sent and as it arrived, until it is answered or the two have met for the last time.
    pub models: RefCell<Option<[Tensor; 2]>>,
    /// The one reply that it may have. A later descendant repeats that one's change, which must not
    /// be added up twice.
    pub reply: Cell<Option<ValueId>>,
    /// The request that its sender was passing on.
    pub outer: Option<Rc<Request>>,
}

impl Request {
    /// Without its own outer one, so that a model that is passed on for ever keeps no history.
    pub fn as_outer(self: &Rc<Self>) -> Rc<Self> {
        match self.outer {
            None => Rc::clone(self),
            Some(_) => {
                let (models, reply) = (self.models.clone(), self.reply.clone());
                Rc::new(Self { models, reply, outer: None, ..**self })
            }
        }
    }
}

impl Tensor {
    pub(super) fn is_received(&self) -> bool {
        self.trail().is_some_and(|trail| trail.origin.is_some())
    }

    /// Notes that this new tensor was made from `operands`. It continues the line of the first of
    /// them that is the device's own.
    pub(crate) fn descended_from(self, operands: &[&Self]) -> Self {
        if !self.role().may_hold_weights() || !self.ledger().keeps_trails() {
            return self;
        }
        let parents = operands.iter().filter(|operand| operand.role().may_hold_weights());
        let parent = parents.min_by_key(|parent| parent.is_received()).and_then(|it| it.trail());
        let line = parent.as_ref().and_then(|parent| parent.line.clone()).unwrap_or_default();
        let request = parent.and_then(|parent| parent.request.clone());
        self.with_trail(Trail { line: Some(line), request, ..Trail::default() })
    }

    /// Notes that this new tensor is `parts` end to end. It can be passed on in their codes.
    pub(crate) fn joined_from(self, parts: &[&Self]) -> Self {
        match parts.iter().map(|part| part.trail()?.coded_bits).sum() {
            coded_bits @ Some(_) => self.with_trail(Trail { coded_bits, ..Trail::default() }),
            None => self.descended_from(parts),
        }
    }

    /// Notes that this new tensor is a multiple of `whole`, or its elements at `keys`.
    pub(crate) fn part_of(self, whole: &Self, keys: Option<&Keys>) -> Self {
        let whole = whole.trail().filter(|it| it.origin.is_some() || it.sent.is_some());
        let Some(whole) = whole else { return self };
        let cut = |sent: &Sent| keys.map_or_else(|| sent.clone(), |keys| sent.picked(keys));
        let (own, sent) = (self.trail().unwrap_or_default(), whole.sent.as_ref().map(cut));
        self.with_trail(Trail { origin: whole.origin, sent, ..Trail::clone(&own) })
    }

    /// Notes that this new tensor is `whole` times or over `factor`.
    pub(crate) fn scaled_from(self, whole: &Self, rule: Binary, factor: &Scalar) -> Self {
        let scaled = self.part_of(whole, None);
        let own = scaled.trail().filter(|_| matches!(whole.role(), Role::Weights(_)));
        let Some(own) = own else { return scaled };
        let scaling = Some((whole.bare(), rule, factor.clone()));
        scaled.with_trail(Trail { scaling, ..Trail::clone(&own) })
    }

    /// Notes that this new tensor is a sum of multiples of these two.
    pub(crate) fn sum_of_pair(self, pair: [&Self; 2]) -> Self {
        let received = pair.into_iter().find(|it| it.is_received()).and_then(Self::trail);
        let has_own = pair.iter().any(|it| it.role().may_hold_weights() && !it.is_received());
        match received.and_then(|trail| trail.sent.clone()) {
            sent @ Some(_) if has_own && self.role() == Role::Update => {
                self.with_trail(Trail { sent, ..Trail::default() })
            }
            _ => self,
        }
    }
}

//! Where a tensor comes from, as far as that decides what it can be encoded against.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::facts::Role;
use super::sparse::SparseMask;
use crate::{DeviceId, Keys, Scalar, Tensor};
use jobs::{Binary, ValueId};

/// Stands for all that descends from one model that was drawn, or made from the shared start.
#[derive(Default)]
pub struct Family;

/// Every tensor of weights but the shared start has one of its own.
#[derive(Clone, Default)]
pub struct Provenance {
    /// `None` if it holds no weights.
    pub family: Option<Rc<Family>>,
    /// The newest of its ancestors that came in a message.
    pub request: Option<Rc<Request>>,
    /// `Some` if it came in a message, and has at most been cut or scaled since.
    pub source: Option<Source>,
    /// `Some` if that message had only some of its weights. A difference from such a model has it too.
    pub sparse: Option<SparseMask>,
    /// `Some` if it is this model times or over this number.
    pub scaling: Option<(Tensor, Binary, Scalar)>,
    /// For an update: the size of the encoding that it arrived in, and can be passed on in.
    pub encoded_bits: Option<u64>,
}

/// The device that made a model, and the place in its messages in which it first sent it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    /// That device.
    pub maker: DeviceId,
    /// The kind of the message.
    pub kind: Option<&'static str>,
    /// How many tensors like it came before it in the message.
    pub repeat: usize,
}

/// A model that one device has sent another, which may send a descendant back.
pub struct Request {
    /// The sender and the receiver.
    pub ends: [DeviceId; 2],
    /// As it was sent and as it arrived, until it is answered or the two have met for the last time.
    pub models: RefCell<Option<[Tensor; 2]>>,
    /// The one reply that it may have. A later descendant repeats that one's change, which must not
    /// be added up twice.
    pub reply: Cell<Option<ValueId>>,
    /// The request that its sender was passing on.
    pub outer: Option<Rc<Request>>,
}

impl Tensor {
    pub(crate) fn is_received(&self) -> bool {
        self.provenance().is_some_and(|it| it.source.is_some())
    }

    /// Notes that this new tensor was made from `operands`. It continues the family of the first of
    /// them that is the device's own.
    pub(crate) fn descended_from(self, operands: &[&Self]) -> Self {
        if !self.role().may_hold_weights() || !self.job_log().tracks_provenance() {
            return self;
        }
        let parents = operands.iter().filter(|operand| operand.role().may_hold_weights());
        let parent =
            parents.min_by_key(|parent| parent.is_received()).and_then(|it| it.provenance());
        let family = parent.as_ref().and_then(|parent| parent.family.clone()).unwrap_or_default();
        let request = parent.and_then(|parent| parent.request.clone());
        self.with_provenance(Provenance { family: Some(family), request, ..Provenance::default() })
    }

    /// Notes that this new tensor is `parts` end to end. It can be passed on in their encodings.
    pub(crate) fn joined_from(self, parts: &[&Self]) -> Self {
        match parts.iter().map(|part| part.provenance()?.encoded_bits).sum() {
            encoded_bits @ Some(_) => {
                self.with_provenance(Provenance { encoded_bits, ..Provenance::default() })
            }
            None => self.descended_from(parts),
        }
    }

    /// Notes that this new tensor is a multiple of `whole`, or its elements at `keys`.
    pub(crate) fn part_of(self, whole: &Self, keys: Option<&Keys>) -> Self {
        let whole = whole.provenance().filter(|it| it.source.is_some() || it.sparse.is_some());
        let Some(whole) = whole else { return self };
        let cut =
            |sparse: &SparseMask| keys.map_or_else(|| sparse.clone(), |keys| sparse.picked(keys));
        let (own, sparse) = (self.provenance().unwrap_or_default(), whole.sparse.as_ref().map(cut));
        self.with_provenance(Provenance { source: whole.source, sparse, ..Provenance::clone(&own) })
    }

    /// Notes that this new tensor is `whole` times or over `factor`.
    pub(crate) fn scaled_from(self, whole: &Self, rule: Binary, factor: &Scalar) -> Self {
        let scaled = self.part_of(whole, None);
        let own = scaled.provenance().filter(|_| matches!(whole.role(), Role::Weights(_)));
        let Some(own) = own else { return scaled };
        let scaling = Some((whole.bare(), rule, factor.clone()));
        scaled.with_provenance(Provenance { scaling, ..Provenance::clone(&own) })
    }

    /// Notes that this new tensor is a sum of multiples of these two.
    pub(crate) fn sum_of_pair(self, pair: [&Self; 2]) -> Self {
        let received = pair.into_iter().find(|it| it.is_received()).and_then(Self::provenance);
        let has_own = pair.iter().any(|it| it.role().may_hold_weights() && !it.is_received());
        match received.and_then(|it| it.sparse.clone()) {
            sparse @ Some(_) if has_own && self.role() == Role::Update => {
                self.with_provenance(Provenance { sparse, ..Provenance::default() })
            }
            _ => self,
        }
    }
}

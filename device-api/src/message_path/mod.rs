//! The stages that a message's tensors go through between the sender's hook and the link.
//!
//! Nothing is really packed. Each stage exchanges tensors for what the receiver is to get, and says
//! what they then weigh. The chain is that of the sender's group, whatever its algorithm.

pub(crate) mod walk;

use std::any::Any;

use serde::Serialize;

use crate::engine::{Learner, Parcel, Payload, Simulator};
use crate::{DeviceId, Tensor};

/// Where a message goes.
#[derive(Clone, Copy)]
pub(crate) struct Hop {
    pub from: DeviceId,
    pub to: DeviceId,
    /// See [`Payload::kind`].
    pub kind: Option<&'static str>,
}

/// A tensor on its way, and its size on the link.
pub(crate) struct Item {
    pub tensor: Tensor,
    pub bits: u64,
}

/// Tells a stage whether its message has arrived.
pub(crate) type Receipt = Box<dyn FnOnce(bool)>;

pub(crate) trait Stage {
    /// Changes the tensors of a message as it leaves.
    fn send(&self, simulator: &mut dyn Simulator, hop: Hop, items: &mut [Item]) -> Receipt;
    /// The most that a tensor would weigh after it, without sending anything.
    fn bits(&self, simulator: &dyn Simulator, tensor: &Tensor) -> u64;
}

fn stages(learner: &Learner) -> Vec<Box<dyn Stage>> {
    learner.codec.iter().map(|codec| Box::new(codec.clone()) as _).collect()
}

/// A message whose tensors have been exchanged.
struct Packed<M> {
    message: M,
    originals: Vec<Tensor>,
    receipts: Vec<Receipt>,
}

/// What `content` would weigh in a message.
#[track_caller]
pub(crate) fn measure(simulator: &dyn Simulator, content: &impl Serialize) -> Payload {
    let Some(last) = stages(simulator.learner()).pop() else { return Payload::of(content) };
    let (tensors, mut payload) = walk::collect(content);
    tensors.iter().for_each(|tensor| payload.shrink(tensor, last.bits(simulator, tensor)));
    payload
}

#[track_caller]
pub(crate) fn pack<M: Serialize + 'static>(
    simulator: &mut dyn Simulator,
    to: DeviceId,
    message: M,
) -> Parcel {
    let (from, stages) = (simulator.device(), stages(simulator.learner()));
    // Within a host, bytes cost nothing.
    if stages.is_empty() || simulator.host_of(from) == simulator.host_of(to) {
        return Parcel { payload: Payload::of(&message), message: Box::new(message) };
    }
    let (originals, Payload { kind, shares_tensors, .. }) = walk::collect(&message);
    assert!(
        !shares_tensors,
        "a tensor behind an Rc or an Arc cannot be compressed; put a clone of it in the message, \
         which is as cheap, or wrap the Rc in Uncompressed"
    );
    let whole = |tensor: &Tensor| Item { tensor: tensor.clone(), bits: tensor.whole_bits() };
    let (mut items, hop) =
        (originals.iter().map(whole).collect::<Vec<_>>(), Hop { from, to, kind });
    let receipts = stages.iter().map(|stage| stage.send(simulator, hop, &mut items)).collect();
    walk::exchange(&message, items.iter().map(|item| item.tensor.clone()).collect());

    let (found, mut payload) = walk::collect(&message);
    assert!(
        found.iter().map(Tensor::id).eq(items.iter().map(|item| item.tensor.id())),
        "the message serializes copies of its tensors, so they cannot be compressed; derive \
         Serialize without `into`, or wrap them in Uncompressed"
    );
    items.iter().for_each(|item| payload.shrink(&item.tensor, item.bits));
    Parcel { payload, message: Box::new(Packed { message, originals, receipts }) }
}

/// The message as its receiver decodes it.
pub fn unpack_arrived<M: 'static>(content: Box<dyn Any>) -> M {
    content.downcast::<Packed<M>>().map_or_else(plain, |packed| {
        packed.receipts.into_iter().for_each(|receipt| receipt(true));
        packed.message
    })
}

/// The message as its sender made it.
pub fn unpack_lost<M: Serialize + 'static>(content: Box<dyn Any>) -> M {
    content.downcast::<Packed<M>>().map_or_else(plain, |packed| {
        let Packed { message, originals, receipts } = *packed;
        walk::exchange(&message, originals);
        receipts.into_iter().for_each(|receipt| receipt(false));
        message
    })
}

fn plain<M: 'static>(content: Box<dyn Any>) -> M {
    *content.downcast().expect("a message came from a device of another type")
}

//! The stages that a message's tensors go through between the sender's hook and the link.
//!
//! Nothing is really packed. Each stage replaces tensors by what the receiver is to get, and gives
//! their size on the link. The chain is that of the sender's group, whatever its algorithm.

mod compression;

pub(super) use compression::Codec;

use std::any::Any;

use device_api::engine::{AnyMessage, Content, Payload, bare_model, replace_tensors, tensors_of};
use device_api::{DeviceId, Tensor};

use super::world::World;

/// Where a message goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hop {
    from: DeviceId,
    to: DeviceId,
    /// See [`Payload::kind`].
    kind: Option<&'static str>,
}

/// A tensor on its way, and its size on the link.
struct Item {
    tensor: Tensor,
    bits: u64,
}

/// Tells a stage whether its message has arrived.
type Receipt = Box<dyn FnOnce(bool)>;

trait Stage {
    /// Changes the tensors of a message as it leaves.
    fn send(&self, world: &mut World, hop: Hop, items: &mut [Item]) -> Receipt;
    /// The greatest size that a tensor would have after it, without sending anything.
    fn bits(&self, world: &World, tensor: &Tensor) -> u64;
}

/// A message as the stages have left it.
pub struct Parcel {
    message: Box<dyn AnyMessage>,
    /// The tensors that the sender put in, and the stages' receipts; `None` if it met no stage.
    replaced: Option<Box<(Vec<Tensor>, Vec<Receipt>)>>,
}

impl Parcel {
    /// Leaves the message as its receiver decodes it or, if it is lost, as its sender made it.
    pub(super) fn unpack(&mut self, has_arrived: bool) {
        let Some((originals, receipts)) = self.replaced.take().map(|it| *it) else { return };
        if !has_arrived {
            replace_tensors(&*self.message, originals);
        }
        receipts.into_iter().for_each(|receipt| receipt(has_arrived));
    }

    pub(super) fn to_json(&self) -> serde_json::Value {
        self.message.to_json()
    }

    /// The message as its receiver's type. One of another type must be a bare model, of which
    /// `of_model` makes an `M`.
    pub fn into_message<M: 'static>(self, of_model: Option<fn(Tensor) -> M>) -> M {
        if (&*self.message as &dyn Any).is::<M>() {
            return *(self.message as Box<dyn Any>).downcast().expect("it is one");
        }
        let Some((of_model, model)) = of_model.zip(bare_model(&*self.message)) else {
            std::panic::resume_unwind(Box::new(format!(
                "it was sent {}, and its algorithm reads only bare models from another",
                self.to_json()
            )))
        };
        of_model(model)
    }
}

impl World<'_> {
    fn stages(&self) -> Vec<Box<dyn Stage>> {
        self.codec.iter().map(|codec| Box::new(codec.clone()) as _).collect()
    }

    /// What `content` would be in a message from the device whose hook is running.
    #[track_caller]
    pub(super) fn measure(&self, content: &dyn Content) -> Payload {
        let Some(last) = self.stages().pop() else { return content.payload() };
        let (tensors, mut payload) = tensors_of(content);
        tensors.iter().for_each(|tensor| shrink(&mut payload, tensor, last.bits(self, tensor)));
        payload
    }

    #[track_caller]
    pub(super) fn pack(&mut self, to: DeviceId, message: Box<dyn AnyMessage>) -> (Payload, Parcel) {
        let (from, stages) = (self.hook.device, self.stages());
        // Within a host, bytes cost nothing.
        if stages.is_empty() || self.wires.share_a_host(from, to) {
            return (message.payload(), Parcel { message, replaced: None });
        }
        let (originals, Payload { kind, shares_tensors, .. }) = tensors_of(&*message);
        assert!(
            !shares_tensors,
            "a tensor behind an Rc or an Arc cannot be compressed; put a clone of it in the \
             message, which is as cheap, or wrap the Rc in Uncompressed"
        );
        let whole = |tensor: &Tensor| Item { tensor: tensor.clone(), bits: tensor.whole_bits() };
        let (mut items, hop) =
            (Vec::from_iter(originals.iter().map(whole)), Hop { from, to, kind });
        let receipts = stages.iter().map(|stage| stage.send(self, hop, &mut items)).collect();
        replace_tensors(&*message, items.iter().map(|item| item.tensor.clone()).collect());

        let (found, mut payload) = tensors_of(&*message);
        assert!(
            found.iter().map(Tensor::id).eq(items.iter().map(|item| item.tensor.id())),
            "the message serializes copies of its tensors, so they cannot be compressed; derive \
             Serialize without `into`, or wrap them in Uncompressed"
        );
        items.iter().for_each(|item| shrink(&mut payload, &item.tensor, item.bits));
        (payload, Parcel { message, replaced: Some(Box::new((originals, receipts))) })
    }
}

/// Counts one of the payload's tensors at this smaller size.
fn shrink(payload: &mut Payload, tensor: &Tensor, bits: u64) {
    let saved = tensor.whole_bits() - bits;
    payload.bits -= saved;
    payload.tensor_bits -= saved;
}

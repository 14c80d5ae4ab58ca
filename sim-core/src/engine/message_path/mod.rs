//! The stages that a message's tensors go through between the sender's hook and the link.
//!
//! Nothing is really packed. Each stage replaces tensors by what the receiver is to get, and gives
//! their size on the link. The chain is that of the sender's group, whatever its algorithm.

mod attack;
mod compression;
mod private;

pub(super) use attack::{Adversary, Held};
pub(super) use compression::Codec;

use std::any::Any;

use device_api::engine::{
    AnyMessage, Content, Payload, Reach, Role, Simulator, bare_model, replace_tensors, tensors_of,
};
use device_api::{DeviceId, Tensor};

use self::private::PrivateLayers;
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
    is_compressible: bool,
}

/// Tells a stage whether its message has arrived.
type Receipt = Box<dyn FnOnce(bool)>;

trait Stage {
    /// Changes the tensors of a message as it leaves.
    fn send(&self, world: &mut World, hop: Hop, items: &mut [Item]) -> Receipt;
    /// The greatest size that a tensor would have after it, without sending anything.
    fn bits(&self, world: &World, tensor: &Tensor) -> u64;
}

type Replaced = (Reach, Vec<Tensor>, Vec<Receipt>);

/// A message as the stages have left it.
pub struct Parcel {
    message: Box<dyn AnyMessage>,
    /// The tensors that the sender put in, and the stages' receipts; `None` if it met no stage.
    replaced: Option<Box<Replaced>>,
}

impl Parcel {
    /// Leaves the message as its receiver decodes it or, if it is lost, as its sender made it.
    pub(super) fn unpack(&mut self, has_arrived: bool) {
        let Some((reach, originals, receipts)) = self.replaced.take().map(|it| *it) else { return };
        if !has_arrived {
            replace_tensors(&*self.message, reach, originals);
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
    /// Within a host, bytes cost nothing, and so nothing is compressed.
    fn stages(&self, is_within_host: bool) -> Vec<Box<dyn Stage>> {
        let attack = self.adversary.clone().map(|it| Box::new(it) as _);
        let private = self.has_private_layers().then(|| Box::new(PrivateLayers) as _);
        let codec = self.codec.clone().filter(|_| !is_within_host).map(|it| Box::new(it) as _);
        [attack, private, codec].into_iter().flatten().collect()
    }

    fn has_private_layers(&self) -> bool {
        !self.learner.catalog.outline().private.is_empty()
    }

    /// Compression alone need not reach into what is exempt from it.
    fn reach(&self) -> Reach {
        if self.adversary.is_some() || self.has_private_layers() {
            Reach::All
        } else {
            Reach::Compressible
        }
    }

    /// What `content` would be in a message from the device whose hook is running.
    #[track_caller]
    pub(super) fn measure(&self, content: &dyn Content) -> Payload {
        let stages = self.stages(false);
        if stages.is_empty() {
            return content.payload();
        }
        let (tensors, mut payload) = tensors_of(content, self.reach());
        for (tensor, is_compressible) in &tensors {
            let sizes =
                stages.iter().filter(|_| *is_compressible).map(|stage| stage.bits(self, tensor));
            shrink(&mut payload, tensor, sizes.fold(tensor.shared_bits(), u64::min));
        }
        payload
    }

    #[track_caller]
    pub(super) fn pack(&mut self, to: DeviceId, message: Box<dyn AnyMessage>) -> (Payload, Parcel) {
        let (from, reach) = (self.hook.device, self.reach());
        let stages = self.stages(self.wires.share_a_host(from, to));
        if stages.is_empty() {
            return (message.payload(), Parcel { message, replaced: None });
        }
        let (found, kind) = replaceable(&*message, reach);
        let whole = |(tensor, is_compressible): &(Tensor, bool)| Item {
            tensor: tensor.clone(),
            bits: tensor.whole_bits(),
            is_compressible: *is_compressible,
        };
        let (mut items, hop) = (Vec::from_iter(found.iter().map(whole)), Hop { from, to, kind });
        let receipts = stages.iter().map(|stage| stage.send(self, hop, &mut items)).collect();
        let mut payload =
            replace(&*message, reach, items.iter().map(|item| item.tensor.clone()).collect());
        items.iter().for_each(|item| shrink(&mut payload, &item.tensor, item.bits));
        let originals = found.into_iter().map(|it| it.0).collect();
        (payload, Parcel { message, replaced: Some(Box::new((reach, originals, receipts))) })
    }

    /// Marks an arrived message's tensors with their sender, for the aggregator, and gives them the private layers
    /// of the device whose hook is running.
    pub(super) fn receive(&self, from: DeviceId, parcel: &Parcel) {
        let Some(model) =
            self.statuses[self.hook.device.index()].model.as_ref().filter(|_| self.marks_senders)
        else {
            return;
        };
        let (found, _) = replaceable(&*parcel.message, Reach::All);
        let all = Vec::from_iter(found.iter().map(|it| &it.0));
        let is_to_be_hidden =
            self.fleet.privacy.is_some_and(|it| it.is_central()) && from.index() < self.devices();
        // One that was passed on as it came stays its first sender's.
        let sender = |tensor: &Tensor| {
            tensor.sender().filter(|it| it.index() < self.devices()).or(Some(from))
        };
        let read = |tensor: &&Tensor| {
            let read = private::with_own(tensor, &all, model).sent_by(sender(tensor));
            if is_to_be_hidden { read.exposed(true) } else { read }
        };
        replace(
            &*parcel.message,
            Reach::All,
            self.learner.job_log.for_free(|| all.iter().map(read).collect()),
        );
    }
}

/// How many models a tensor that lies in the model is the sum of, unless it is a change or a state. One of unknown
/// kind counts as a model, unless the message has a known one beside it.
fn stands_for_weights(tensor: &Tensor, all: &[&Tensor]) -> Option<f32> {
    match tensor.facts().start.map(|_| tensor.role())? {
        Role::Weights(multiple) => Some(multiple),
        Role::Unknown if !all.iter().any(|it| matches!(it.role(), Role::Weights(_))) => Some(1.0),
        _ => None,
    }
}

/// The message's tensors, each with whether it is compressible, and its kind.
#[track_caller]
fn replaceable(message: &dyn Content, reach: Reach) -> (Vec<(Tensor, bool)>, Option<&'static str>) {
    let (found, Payload { kind, shares_tensors, .. }) = tensors_of(message, reach);
    assert!(
        !shares_tensors,
        "a tensor behind an Rc or an Arc cannot be compressed, attacked or aggregated; put a clone of it in the \
         message, which is as cheap, or for compression alone wrap the Rc in Uncompressed"
    );
    (found, kind)
}

#[track_caller]
fn replace(message: &dyn Content, reach: Reach, others: Vec<Tensor>) -> Payload {
    let key = |tensor: &Tensor| (tensor.id(), tensor.sender());
    let wanted = Vec::from_iter(others.iter().map(key));
    replace_tensors(message, reach, others);
    let (found, payload) = tensors_of(message, reach);
    assert!(
        found.iter().map(|it| key(&it.0)).eq(wanted),
        "the message serializes copies of its tensors, so they cannot be compressed, attacked or aggregated; derive \
         Serialize without `into`, or for compression alone wrap them in Uncompressed"
    );
    payload
}

/// Counts one of the payload's tensors at this smaller size.
fn shrink(payload: &mut Payload, tensor: &Tensor, bits: u64) {
    let saved = tensor.whole_bits() - bits;
    payload.bits -= saved;
    // A single element counts as a number.
    payload.tensor_bits -= if tensor.whole_bits() > 32 { saved } else { 0 };
}

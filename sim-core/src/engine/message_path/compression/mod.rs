//! The stage of the message path that shrinks tensors, whatever algorithm sends them.

mod memory;
mod scheme;
mod updates;
mod weights;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use device_api::engine::{Provenance, Role};
use device_api::{Compression, DeviceId, Direction, Tensor};

use self::memory::{Memory, Pair};
use self::scheme::Scheme;
use super::{Hop, Item, Receipt, Stage};
use crate::Contacts;
use crate::engine::draw_keys::Effect;
use crate::engine::world::World;

/// What all of a run's devices remember for compression. Clones share it.
#[derive(Clone)]
pub struct Codec(Rc<RefCell<Memory>>);

/// Encodes the tensors of one message.
struct Encoder<'a, 'w> {
    world: &'a mut World<'w>,
    memory: Rc<RefCell<Memory>>,
    /// `None` if messages that go this way are not compressed.
    settings: Option<Compression>,
    hop: Hop,
    /// Counts the tensors that would otherwise share a memory.
    repeats: BTreeMap<(Option<u32>, usize, bool), usize>,
}

/// One tensor as its receiver decodes it.
struct Encoded {
    decoded: Tensor,
    /// The size of its trained elements; `None` if they go whole.
    bits: Option<u64>,
    /// `None` if it makes no difference whether it arrives.
    receipt: Option<Receipt>,
}

impl Encoded {
    fn whole(tensor: &Tensor) -> Self {
        Self { decoded: tensor.clone(), bits: None, receipt: None }
    }
}

impl Encoder<'_, '_> {
    /// How many of its shape came before it, encoded as changes or else against references.
    fn count_repeat(&mut self, tensor: &Tensor, is_change: bool) -> usize {
        let like = (tensor.facts().start, tensor.elements(), is_change);
        *self.repeats.entry(like).and_modify(|count| *count += 1).or_default()
    }

    /// See [`Scheme::apply`].
    fn apply(&mut self, scheme: Scheme, tensor: &Tensor) -> Option<(Tensor, u64)> {
        let draw = self.world.keys.next(Effect::Compression(self.hop.to)).draw(self.hop.from);
        scheme.apply(&mut *self.world, tensor, draw)
    }
}

impl Codec {
    pub fn new(contacts: &Contacts) -> Self {
        Self(Rc::new(RefCell::new(Memory::new(contacts))))
    }

    /// After a pair's last encounter, drops what the two keep for each other.
    pub fn end_encounter(&self, [one, other]: [DeviceId; 2]) {
        self.0.borrow_mut().end_encounter(Pair::of(one, other));
    }

    /// Drops what is kept by and for a device that is gone.
    pub fn forget_device(&self, device: DeviceId) {
        self.0.borrow_mut().forget_device(device);
    }

    /// Drops everything, and says whether any change was given `compression.momentum`.
    pub fn finish(&self) -> bool {
        self.0.borrow_mut().forget_all();
        self.0.borrow().has_used_momentum
    }

    /// See [`Context::compress`](device_api::Context::compress).
    pub(in crate::engine) fn compress(&self, world: &mut World, tensor: &Tensor) -> Tensor {
        if tensor.role().may_hold_weights() {
            return tensor.clone();
        }
        let own = world.hook.device;
        let (settings, hop) =
            (world.fleet.group(own).compression, Hop { from: own, to: own, kind: None });
        let Encoded { decoded, bits, .. } =
            self.encoder(world, settings, hop).encode_update(tensor);
        if bits.is_some() {
            return decoded;
        }
        // What no scheme makes smaller is final too, also as a part of something longer.
        let known = decoded.provenance().unwrap_or_default();
        let encoded_bits = known.encoded_bits.or(Some(32 * tensor.trained_len() as u64));
        decoded.with_provenance(Provenance { encoded_bits, ..Provenance::clone(&known) })
    }

    fn encoder<'a, 'w>(
        &self,
        world: &'a mut World<'w>,
        settings: Option<Compression>,
        hop: Hop,
    ) -> Encoder<'a, 'w> {
        Encoder { world, memory: Rc::clone(&self.0), settings, hop, repeats: BTreeMap::new() }
    }
}

impl Stage for Codec {
    fn send(&self, world: &mut World, hop: Hop, items: &mut [Item]) -> Receipt {
        let settings = settings_towards(world, hop.to);
        let (mut encoder, mut receipts) = (self.encoder(world, settings, hop), Vec::new());
        for item in items.iter_mut().filter(|item| item.is_compressible) {
            let encoded = match item.tensor.role().may_hold_weights() {
                true => encoder.encode_weights(&item.tensor),
                false => encoder.encode_update(&item.tensor),
            };
            receipts.extend(encoded.receipt);
            (item.bits, item.tensor) =
                (size(&item.tensor, encoded.bits).min(item.bits), encoded.decoded);
        }
        Box::new(|has_arrived| receipts.into_iter().for_each(|receipt| receipt(has_arrived)))
    }

    fn bits(&self, world: &World, tensor: &Tensor) -> u64 {
        // The receiver is unknown: a server is taken to send to a device, and a device to the server.
        let server = DeviceId(world.contacts.devices() as u32);
        let to = if world.hook.device < server { server } else { DeviceId(0) };
        let scheme = scheme_for(settings_towards(world, to), tensor);
        let known = tensor.provenance().and_then(|it| it.encoded_bits);
        size(tensor, scheme.and_then(|scheme| known.or(scheme.bits())))
    }
}

/// The size of a tensor whose trained elements take `encoded_bits`. The others go whole, or not at all.
fn size(tensor: &Tensor, encoded_bits: Option<u64>) -> u64 {
    let trained_bits = 32 * tensor.trained_len() as u64;
    tensor.whole_bits() - trained_bits + encoded_bits.unwrap_or(trained_bits).min(trained_bits)
}

fn scheme_for(settings: Option<Compression>, tensor: &Tensor) -> Option<Scheme> {
    let role = tensor.role();
    // Scattered weights have no reference.
    let must_be_exact =
        role == Role::Exact || role.may_hold_weights() && tensor.facts().start.is_none();
    Scheme::new(settings.filter(|_| !must_be_exact)?, tensor.trained_len(), role.may_hold_weights())
}

/// The compression of the device whose hook is running, if it applies on the way to this one.
fn settings_towards(world: &World, to: DeviceId) -> Option<Compression> {
    // Further servers, such as aggregators, stand between the devices and the first.
    let height = |device: DeviceId| match device.index().checked_sub(world.contacts.devices()) {
        None => 0,
        Some(0) => 2,
        Some(_) => 1,
    };
    let from = world.hook.device;
    world.fleet.group(from).compression.filter(|settings| match settings.direction() {
        Direction::Up => height(from) < height(to),
        Direction::Down => height(from) > height(to),
        _ => true,
    })
}

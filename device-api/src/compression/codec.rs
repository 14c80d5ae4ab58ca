//! Chooses how each tensor of a message is coded.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::code::Code;
use super::memory::{Memory, Pair};
use super::trail::Trail;
use super::updates::Channel;
use crate::engine::Simulator;
use crate::message_path::{Hop, Item, Receipt, Stage};
use crate::tensor::facts::Role;
use crate::{Compression, DeviceId, Direction, Tensor};
use jobs::Draw;

/// What all of a run's devices remember for compression. Clones share it.
#[derive(Clone, Default)]
pub struct Codec {
    pub(super) memory: Rc<RefCell<Memory>>,
}

/// One tensor as its receiver decodes it.
pub(super) struct Coded {
    pub decoded: Tensor,
    /// The size of its trained elements; `None` if they go whole.
    pub bits: Option<u64>,
    /// `None` if its fate changes nothing.
    pub receipt: Option<Receipt>,
}

impl Coded {
    pub fn whole(tensor: &Tensor) -> Self {
        Self { decoded: tensor.clone(), bits: None, receipt: None }
    }
}

/// Counts the tensors of a message that would otherwise share a memory.
#[derive(Default)]
pub(super) struct Repeats(BTreeMap<(Option<u32>, usize, bool), usize>);

impl Repeats {
    /// How many of its shape came before it, coded as changes or else against references.
    pub fn count(&mut self, tensor: &Tensor, is_change: bool) -> usize {
        let like = (tensor.facts().start, tensor.elements(), is_change);
        *self.0.entry(like).and_modify(|count| *count += 1).or_default()
    }
}

impl Codec {
    /// Drops what two devices keep for each other, since they will not meet again.
    pub fn forget_pair(&self, one: DeviceId, other: DeviceId) {
        self.memory.borrow_mut().forget(Pair::of(one, other));
    }

    /// Drops what is kept by and for a device that is gone.
    pub fn forget_device(&self, device: DeviceId) {
        self.memory.borrow_mut().forget_device(device);
    }

    /// Drops everything, since the run is over.
    pub fn forget_all(&self) {
        self.memory.borrow_mut().forget_all();
    }

    /// Whether any change has been given `compression.momentum`.
    pub fn has_used_momentum(&self) -> bool {
        self.memory.borrow().has_used_momentum
    }

    /// See [`Context::compress`](crate::Context::compress).
    pub(crate) fn compress(&self, simulator: &mut dyn Simulator, tensor: &Tensor) -> Tensor {
        let (own, settings) = (simulator.device(), simulator.learner().compression);
        let code = code_for(settings, tensor).filter(|_| !tensor.role().may_hold_weights());
        let hop = Hop { from: own, to: own, kind: None };
        let coded = self.encode_update(simulator, Channel::new(hop, tensor, 0), code, tensor);
        if coded.bits.is_some() || tensor.role().may_hold_weights() {
            return coded.decoded;
        }
        // What no code makes smaller is final too, also as a part of something longer.
        let whole = Some(32 * tensor.trained_len() as u64);
        let own = coded.decoded.trail().unwrap_or_default();
        coded
            .decoded
            .with_trail(Trail { coded_bits: own.coded_bits.or(whole), ..Trail::clone(&own) })
    }

    pub(super) fn next_draw(&self, simulator: &dyn Simulator) -> Draw {
        self.memory.borrow_mut().next_draw(simulator.device())
    }
}

impl Stage for Codec {
    fn send(&self, simulator: &mut dyn Simulator, hop: Hop, items: &mut [Item]) -> Receipt {
        let settings =
            simulator.learner().compression.filter(|it| applies(it.direction(), simulator, hop));
        let (mut repeats, mut receipts) = (Repeats::default(), Vec::new());
        for item in items {
            let (tensor, code) = (&item.tensor, code_for(settings, &item.tensor));
            let coded = if tensor.role().may_hold_weights() {
                self.encode_weights(simulator, hop, code, tensor, &mut repeats)
            } else {
                let channel = Channel::new(hop, tensor, repeats.count(tensor, true));
                self.encode_update(simulator, channel, code, tensor)
            };
            receipts.extend(coded.receipt);
            *item = Item { bits: size(tensor, coded.bits), tensor: coded.decoded };
        }
        Box::new(|has_arrived| receipts.into_iter().for_each(|receipt| receipt(has_arrived)))
    }

    fn bits(&self, simulator: &dyn Simulator, tensor: &Tensor) -> u64 {
        // Only what a server sends is surely going down, and anything else is taken to go up.
        let way = if simulator.device().index() < simulator.devices() {
            Direction::Up
        } else {
            Direction::Down
        };
        let applies = |it: &Compression| [Direction::Both, way].contains(&it.direction());
        let code = code_for(simulator.learner().compression.filter(applies), tensor);
        let known = tensor.trail().and_then(|trail| trail.coded_bits);
        size(tensor, code.and_then(|code| known.or(code.bits())))
    }
}

/// The size of a tensor whose trained elements take `coded_bits`. The others go whole, or not at all.
fn size(tensor: &Tensor, coded_bits: Option<u64>) -> u64 {
    let trained_bits = 32 * tensor.trained_len() as u64;
    tensor.whole_bits() - trained_bits + coded_bits.unwrap_or(trained_bits).min(trained_bits)
}

fn code_for(settings: Option<Compression>, tensor: &Tensor) -> Option<Code> {
    let role = tensor.role();
    // Scattered weights have no reference.
    let must_be_exact =
        role == Role::Exact || role.may_hold_weights() && tensor.facts().start.is_none();
    Code::new(settings.filter(|_| !must_be_exact)?, tensor.trained_len(), role.may_hold_weights())
}

/// Further servers, such as aggregators, stand between the devices and the first.
fn applies(direction: Direction, simulator: &dyn Simulator, Hop { from, to, .. }: Hop) -> bool {
    let height = |device: DeviceId| match device.index().checked_sub(simulator.devices()) {
        None => 0,
        Some(0) => 2,
        Some(_) => 1,
    };
    match direction {
        Direction::Both => true,
        Direction::Up => height(from) < height(to),
        Direction::Down => height(from) > height(to),
    }
}

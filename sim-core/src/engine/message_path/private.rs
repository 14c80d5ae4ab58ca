//! The stage that keeps `training.private_layers` at home. A receiver finds its own in their place.

use device_api::Tensor;
use device_api::engine::Role;

use super::{Hop, Item, Receipt, Stage, stands_for_weights};
use crate::engine::world::World;

pub(super) struct PrivateLayers;

impl Stage for PrivateLayers {
    fn send(&self, world: &mut World, _: Hop, items: &mut [Item]) -> Receipt {
        for item in items {
            item.bits = item.tensor.shared_bits();
            // Compression must find nothing to spend its bits on there.
            let is_start =
                world.shared_start.as_ref().is_some_and(|it| it.id() == item.tensor.id());
            if world.codec.is_some() && !is_start && !item.tensor.private_keys().is_empty() {
                let is_model = item.tensor.role() == Role::MODEL;
                let start = world
                    .shared_start
                    .as_ref()
                    .filter(|_| is_model)
                    .map(|it| part_of(it, &item.tensor));
                item.tensor = item
                    .tensor
                    .with_private_of(&start.unwrap_or_else(|| item.tensor.filled_like(0.0)));
            }
        }
        Box::new(|_| ())
    }

    fn bits(&self, _: &World, tensor: &Tensor) -> u64 {
        tensor.shared_bits()
    }
}

/// The slice of `model` where `tensor` lies.
pub(super) fn part_of(model: &Tensor, tensor: &Tensor) -> Tensor {
    let start = tensor.facts().start.unwrap_or(0) as usize;
    model.slice(start..start + tensor.elements())
}

/// One of a message's tensors as a receiver with this model reads it: weights have the receiver's private layers,
/// and a change leaves those alone.
pub(super) fn with_own(tensor: &Tensor, all: &[&Tensor], model: &Tensor) -> Tensor {
    if tensor.private_keys().is_empty() {
        return tensor.clone();
    }
    let own = part_of(model, tensor);
    tensor.with_private_of(&match stands_for_weights(tensor, all) {
        Some(1.0) => own,
        Some(multiple) => &own * multiple,
        None => own.filled_like(0.0).with_statistics_of(&own),
    })
}

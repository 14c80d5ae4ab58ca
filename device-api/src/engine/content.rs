//! A message with its type erased. Its tensors are reached by way of its `Serialize`.

use std::any::Any;
use std::cell::RefCell;

use serde::Serialize;
use serde_json::Value;

use super::Payload;
use crate::Tensor;

/// Anything that can be part of a message.
pub trait Content {
    /// What it carries.
    #[track_caller]
    fn payload(&self) -> Payload;
    /// For a person to read. Its tensors show as their ids.
    fn to_json(&self) -> Value;
}

impl<T: Serialize> Content for T {
    fn payload(&self) -> Payload {
        Payload::of(self)
    }

    fn to_json(&self) -> Value {
        serde_json::to_value(self).unwrap_or_else(|error| format!("(not JSON: {error})").into())
    }
}

/// A whole message, which its receiver can have as its own type again.
pub trait AnyMessage: Content + Any {}

impl<T: Serialize + Any> AnyMessage for T {}

enum Walk {
    Collect(Vec<Tensor>),
    Replace(std::vec::IntoIter<Tensor>),
}

thread_local! {
    /// serde has no way to hand a value anything but the serializer, whose type it cannot see.
    static WALK: RefCell<Option<Walk>> = const { RefCell::new(None) };
}

/// Puts the outer walk back, even after a panic.
struct Scope(Option<Walk>);

impl Scope {
    fn enter(walk: Option<Walk>) -> Self {
        Self(WALK.replace(walk))
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        WALK.set(self.0.take());
    }
}

/// Hides the tensors that `serialize` comes to from any walk.
pub(crate) fn unvisited<T>(serialize: impl FnOnce() -> T) -> T {
    let _pause = Scope::enter(None);
    serialize()
}

/// For every tensor that is serialized.
pub(crate) fn visit(tensor: &Tensor) {
    WALK.with_borrow_mut(|walk| match walk {
        Some(Walk::Collect(found)) => found.push(tensor.clone()),
        Some(Walk::Replace(others)) => others.next().map_or((), |other| tensor.turn_into(other)),
        None => {}
    });
}

/// How many tensors [`tensors_of`] has found so far, if it is under way.
pub(crate) fn found() -> usize {
    WALK.with_borrow(|walk| if let Some(Walk::Collect(found)) = walk { found.len() } else { 0 })
}

/// The message's tensors in order, and its payload.
#[track_caller]
pub fn tensors_of(message: &dyn Content) -> (Vec<Tensor>, Payload) {
    let _scope = Scope::enter(Some(Walk::Collect(Vec::new())));
    let payload = message.payload();
    let Some(Walk::Collect(found)) = WALK.take() else { unreachable!("scopes nest") };
    (found, payload)
}

/// The tensor of a message that is nothing else, or only its variant `model`.
pub fn bare_model(message: &dyn Content) -> Option<Tensor> {
    let (mut tensors, Payload { kind, bits, .. }) = tensors_of(message);
    tensors
        .pop()
        .filter(|it| tensors.is_empty() && kind == Some("model") && bits == it.whole_bits())
}

/// Puts `others` in the places of the tensors that [`tensors_of`] finds.
#[track_caller]
pub fn replace_tensors(message: &dyn Content, others: Vec<Tensor>) {
    let _scope = Scope::enter(Some(Walk::Replace(others.into_iter())));
    message.payload();
}

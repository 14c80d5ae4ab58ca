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

/// Which of a message's tensors are meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Those that are not within an [`Uncompressed`](crate::Uncompressed).
    Compressible,
    All,
}

enum Action {
    /// Each with whether it is compressible.
    Collect(Vec<(Tensor, bool)>),
    Replace(std::vec::IntoIter<Tensor>),
}

struct Walk {
    action: Action,
    reach: Reach,
    /// How many `Uncompressed`s it is within.
    depth: usize,
}

thread_local! {
    /// serde has no way to hand a value anything but the serializer, whose type it cannot see.
    static WALK: RefCell<Option<Walk>> = const { RefCell::new(None) };
}

/// Puts the outer walk back, even after a panic.
struct Scope(Option<Walk>);

impl Scope {
    fn enter(action: Action, reach: Reach) -> Self {
        Self(WALK.replace(Some(Walk { action, reach, depth: 0 })))
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        WALK.set(self.0.take());
    }
}

/// Marks the tensors that `serialize` comes to.
pub(crate) fn uncompressed<T>(serialize: impl FnOnce() -> T) -> T {
    WALK.with_borrow_mut(|walk| walk.iter_mut().for_each(|it| it.depth += 1));
    let result = serialize();
    WALK.with_borrow_mut(|walk| walk.iter_mut().for_each(|it| it.depth -= 1));
    result
}

/// For every tensor that is serialized.
pub(crate) fn visit(tensor: &Tensor) {
    WALK.with_borrow_mut(|walk| match walk {
        None | Some(Walk { reach: Reach::Compressible, depth: 1.., .. }) => {}
        Some(Walk { action: Action::Collect(found), depth, .. }) => {
            found.push((tensor.clone(), *depth == 0))
        }
        Some(Walk { action: Action::Replace(others), .. }) => {
            others.next().map_or((), |other| tensor.turn_into(other))
        }
    });
}

/// How many tensors [`tensors_of`] has found so far, if it is under way.
pub(crate) fn found() -> usize {
    WALK.with_borrow(|walk| {
        if let Some(Walk { action: Action::Collect(found), .. }) = walk { found.len() } else { 0 }
    })
}

/// The message's tensors in order, each with whether it is compressible, and its payload.
#[track_caller]
pub fn tensors_of(message: &dyn Content, reach: Reach) -> (Vec<(Tensor, bool)>, Payload) {
    let _scope = Scope::enter(Action::Collect(Vec::new()), reach);
    let payload = message.payload();
    let Some(Walk { action: Action::Collect(found), .. }) = WALK.take() else {
        unreachable!("scopes nest")
    };
    (found, payload)
}

/// The tensor of a message that is nothing else, or only its variant `model`.
pub fn bare_model(message: &dyn Content) -> Option<Tensor> {
    let (mut tensors, Payload { kind, bits, .. }) = tensors_of(message, Reach::Compressible);
    tensors
        .pop()
        .map(|it| it.0)
        .filter(|it| tensors.is_empty() && kind == Some("model") && bits == it.whole_bits())
}

/// Puts `others` in the places of the tensors that [`tensors_of`] finds.
#[track_caller]
pub fn replace_tensors(message: &dyn Content, reach: Reach, others: Vec<Tensor>) {
    let _scope = Scope::enter(Action::Replace(others.into_iter()), reach);
    message.payload();
}

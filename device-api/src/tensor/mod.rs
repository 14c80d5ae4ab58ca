//! Handles to results that the pool may not have computed yet.

/// Implements operators on references to a handle, each with its right operand's type and its result.
macro_rules! operators {
    ($handle:ty, |$left:ident, $right:ident| $($name:ident $method:ident($type:ty) $result:expr;)*) => {$(
        impl $name<$type> for &$handle {
            type Output = $handle;

            #[track_caller]
            fn $method(self, $right: $type) -> $handle {
                let $left = self;
                $result
            }
        }
    )*};
}

pub(crate) mod age;
mod arithmetic;
mod declared;
pub(crate) mod facts;
mod keys;
pub(crate) mod kinds;
pub(crate) mod means;
mod private;
pub(crate) mod provenance;
mod scalar;
pub(crate) mod sparse;
pub(crate) mod statistics;

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use serde::{Serialize, Serializer};

pub use keys::Keys;
pub use means::Weight;
pub use scalar::Scalar;

use self::age::Age;
use self::facts::{Facts, Role};
use self::kinds::Kinds;
use self::provenance::Provenance;
use crate::DeviceId;
use crate::engine::job_log::Entry;
use crate::engine::payload::serialize_handle;
use crate::engine::{JobLog, content};
use jobs::ValueId;

/// A vector of numbers: a model, an update, a velocity.
///
/// It is immutable and cheap to clone, and can sit in a device's state and in messages. Its memory
/// is freed with its last handle. `&a + &b`, `&a - &b`, `&a * 0.5`, `&a + 0.5`, `&a * &scalar` and
/// the element-wise `&a * &b` and `&a / &b` make new tensors, and panic if the lengths differ.
///
/// Arithmetic, norms and sums act on trained elements alone. A model's frozen elements keep their
/// bits, and its running statistics become a convex mean of the operands'. In their place an update
/// holds the statistics that training arrived at, which adding it to a model moves towards.
#[derive(Clone)]
pub struct Tensor(
    /// The message path cannot rebuild a user's message, so it replaces the tensors in place.
    RefCell<Handle>,
);

#[derive(Clone)]
struct Handle {
    entry: Rc<Entry>,
    /// Only in a run with compression.
    provenance: Option<Rc<Provenance>>,
    /// Only in a run that aggregates or has private layers, and only as it came in a message.
    sender: Option<DeviceId>,
    /// Whether each trained element is 1 or −1, and takes one bit in a message.
    is_signs: bool,
}

impl Handle {
    fn tensor(entry: Rc<Entry>) -> Tensor {
        Tensor(RefCell::new(Self { entry, provenance: None, sender: None, is_signs: false }))
    }
}

/// A tensor that holds all of the scenario's model: weights, biases and running statistics.
pub type Model = Tensor;

/// For the engine's message path and records.
#[doc(hidden)]
impl Tensor {
    /// The value's name in the lineage. Recorded states show it as `"#12"`.
    #[inline]
    pub fn id(&self) -> ValueId {
        self.0.borrow().entry.id
    }

    #[inline]
    pub fn facts(&self) -> Facts {
        self.0.borrow().entry.facts.clone()
    }

    #[inline]
    pub fn role(&self) -> Role {
        self.0.borrow().entry.facts.role
    }

    #[inline]
    pub fn job_log(&self) -> JobLog {
        self.0.borrow().entry.job_log.clone()
    }

    #[inline]
    pub fn provenance(&self) -> Option<Rc<Provenance>> {
        self.0.borrow().provenance.clone()
    }

    pub fn with_provenance(self, provenance: Provenance) -> Self {
        self.0.borrow_mut().provenance = Some(Rc::new(provenance));
        self
    }

    /// The same value without its provenance, which would keep other values alive.
    pub fn bare(&self) -> Self {
        Handle::tensor(Rc::clone(&self.0.borrow().entry))
    }

    #[inline]
    pub fn sender(&self) -> Option<DeviceId> {
        self.0.borrow().sender
    }

    #[inline]
    pub fn is_exposed(&self) -> bool {
        self.0.borrow().entry.is_exposed
    }

    /// All that is computed from an exposed tensor is exposed too.
    pub fn exposed(&self, is_exposed: bool) -> Self {
        self.replaced_by(&self.job_log().alias_exposed(self, self.facts(), is_exposed))
    }

    pub fn sent_by(self, sender: Option<DeviceId>) -> Self {
        self.0.borrow_mut().sender = sender;
        self
    }

    /// The value of `other`, with where this one came from.
    pub fn replaced_by(&self, other: &Self) -> Self {
        let entry = Rc::clone(&other.0.borrow().entry);
        Self(RefCell::new(Handle { entry, is_signs: false, ..self.0.borrow().clone() }))
    }
}

impl Tensor {
    pub(crate) fn new(entry: Entry) -> Self {
        Handle::tensor(Rc::new(entry))
    }

    pub(crate) fn entry(&self) -> Rc<Entry> {
        Rc::clone(&self.0.borrow().entry)
    }

    /// Makes this one handle, and none of its clones, stand for `other`.
    pub(crate) fn turn_into(&self, other: Self) {
        self.0.swap(&other.0);
    }

    #[inline]
    pub(crate) fn age(&self) -> Age {
        self.0.borrow().entry.facts.age
    }

    #[inline]
    pub(crate) fn kinds(&self) -> Option<Kinds> {
        self.0.borrow().entry.facts.kinds.clone()
    }

    #[inline]
    pub(crate) fn chain_flops(&self) -> u64 {
        self.0.borrow().entry.chain_flops
    }

    /// The number of elements.
    #[inline]
    pub fn elements(&self) -> usize {
        self.0.borrow().entry.facts.len as usize
    }

    /// How many training steps led to it, on any device. A combination is as old as its oldest part.
    #[inline]
    pub fn age_steps(&self) -> u64 {
        self.age().steps
    }

    /// That age in passes over the samples that it was trained on, which schedules run on. In a mean,
    /// each part's epochs count by its weight and by the samples that they were passes over.
    pub fn age_epochs(&self) -> f64 {
        self.age().epochs
    }

    /// 1 where an element is above zero, and −1 elsewhere. In a message this very tensor takes one bit for each,
    /// and neither compression nor an attack changes it.
    pub fn signs(&self) -> Self {
        let signs = (&(&self.greater(&self.filled_like(0.0)) * 2.0) + -1.0).bare();
        signs.0.borrow_mut().is_signs = true;
        signs
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bits = || match self.0.borrow().is_signs {
            true => self.trained_len() as u64,
            false => self.whole_bits(),
        };
        serialize_handle(serializer, format_args!("#{}", self.id().0), Some(self.id()), bits)
    }
}

impl Serialize for Tensor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() && !self.0.borrow().is_signs {
            content::visit(self);
        }
        self.write(serializer)
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor(#{}, {} elements)", self.id().0, self.elements())
    }
}

//! Lets an author say what a tensor is, where the engine cannot tell.

use super::Tensor;
use super::facts::{Facts, Role};
use super::kinds::{Frozen, Kinds};
use super::statistics::Share;

/// What a tensor is decides how it is compressed. Sums with constant coefficients keep that known.
/// After a product, a `Scalar` factor or a function of your own it is not, and the tensor gets an
/// encoding that is right for anything. None of these takes simulated time.
impl Tensor {
    /// The same numbers, known to be weights.
    pub fn as_model(&self) -> Self {
        let facts = self.aligned_facts();
        let of_model =
            |kinds: Kinds| Kinds::of_model(kinds.layout, kinds.frozen.unwrap_or(Frozen::Own));
        let kinds = facts.kinds.clone().map(of_model);
        self.copied_as(Facts { role: Role::MODEL, kinds, ..facts }).descended_from(&[self])
    }

    /// The same numbers, known to be a change that the receiver adds up. What compression leaves
    /// out of one is sent with the next.
    pub fn as_update(&self) -> Self {
        let facts = self.aligned_facts();
        let of_update = |kinds: Kinds| Kinds {
            statistics: kinds.statistics.map(|_| Share::WHOLE),
            ..kinds.emptied()
        };
        let kinds = facts.kinds.clone().map(of_update);
        self.copied_as(Facts { role: Role::Update, kinds, ..facts })
    }

    /// The same numbers, known to be a running value that replaces the last one, such as a control
    /// variate or a velocity. It is encoded against that last one.
    pub fn as_state(&self) -> Self {
        let facts = Facts { age: self.facts().age, ..self.aligned_facts().of_update() };
        self.copied_as(Facts { role: Role::Unknown, ..facts }).descended_from(&[self])
    }

    /// A tensor as long as the model has the model's layout.
    fn aligned_facts(&self) -> Facts {
        let (facts, model) = (self.facts(), self.job_log().model_facts(Frozen::Shared));
        if facts.start.is_some() || facts.len != model.len {
            return facts;
        }
        Facts { start: Some(0), kinds: facts.kinds.or(model.kinds.map(Kinds::emptied)), ..facts }
    }
}

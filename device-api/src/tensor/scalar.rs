//! Single numbers.

use std::ops::{Add, Div, Mul, Sub};

use serde::{Serialize, Serializer};

use super::Tensor;
use jobs::Op;

/// One computed number, such as a loss. Branch on it with [`Context::read`](crate::Context::read),
/// or without waiting for it with [`Scalar::if_less`].
///
/// `+`, `-`, `*` and `/` work on references to two, and `+` and `*` with an `f32` too. For any other
/// function of a tensor's, go through [`Scalar::as_tensor`] and [`Tensor::sum`].
#[derive(Clone, Debug)]
pub struct Scalar(pub(crate) Tensor);

impl Scalar {
    #[doc(hidden)]
    pub fn new(one_element: Tensor) -> Self {
        Self(one_element)
    }

    /// `then` if this number is less than `other`, else `otherwise`, without waiting for either.
    /// NaN counts as greater than any number.
    ///
    /// # Panics
    /// If the two tensors' lengths differ.
    #[track_caller]
    pub fn if_less(&self, other: &Self, then: &Tensor, otherwise: &Tensor) -> Tensor {
        let mut facts = Tensor::alike(&[then, otherwise]);
        if let (Some(kinds), Some(others)) = (&mut facts.kinds, otherwise.kinds()) {
            kinds.statistics = others.statistics.and(kinds.statistics);
            kinds.frozen = kinds.frozen.min(others.frozen);
        }
        let inputs = [&self.0, &other.0, then, otherwise];
        then.job_log().make(Op::ChooseIfLess, &inputs, 0, facts).descended_from(&[then, otherwise])
    }

    /// The lesser of the two.
    pub fn min(&self, other: &Self) -> Self {
        Self(self.if_less(other, &self.0, &other.0))
    }

    /// The greater of the two.
    pub fn max(&self, other: &Self) -> Self {
        Self(self.if_less(other, &other.0, &self.0))
    }

    /// The square root.
    pub fn sqrt(&self) -> Self {
        Self(self.0.sqrt())
    }

    /// e to the power of this number.
    pub fn exp(&self) -> Self {
        Self(self.0.exp())
    }

    /// The same number as a tensor of one element.
    pub fn as_tensor(&self) -> &Tensor {
        &self.0
    }
}

operators! { Scalar, |a, b|
    Add add(&Scalar) Scalar(&a.0 + &b.0);
    Sub sub(&Scalar) Scalar(&a.0 - &b.0);
    Mul mul(&Scalar) Scalar(&a.0 * &b.0);
    Div div(&Scalar) Scalar(&a.0 / &b.0);
    Add add(f32) Scalar(&a.0 + b);
    Mul mul(f32) Scalar(&a.0 * b);
}

impl Serialize for Scalar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.write(serializer)
    }
}

//! Arithmetic on whole tensors.

use std::ops::{Add, Div, Mul, Neg, Sub};

use smallvec::SmallVec;

use super::facts::{Facts, Role};
use super::{Scalar, Tensor};
use jobs::{Binary, Op, Unary};

impl Tensor {
    /// A tensor of this length with `value` in every element.
    pub fn filled_like(&self, value: f32) -> Self {
        self.job_log().fill(self.facts().of_update(), value)
    }

    /// The Euclidean norm.
    pub fn norm(&self) -> Scalar {
        Self::reduce(Op::Norm, &[self])
    }

    /// The sum of the elements.
    pub fn sum(&self) -> Scalar {
        Self::reduce(Op::Sum, &[self])
    }

    /// The dot product.
    ///
    /// # Panics
    /// If the lengths differ.
    #[track_caller]
    pub fn dot(&self, other: &Self) -> Scalar {
        Self::reduce(Op::Dot, &[self, other])
    }

    /// Each element's magnitude.
    pub fn abs(&self) -> Self {
        self.map(Unary::Abs)
    }

    /// Each element's sign: −1, 0 or 1.
    pub fn sign(&self) -> Self {
        self.map(Unary::Sign)
    }

    /// Each element's square root.
    pub fn sqrt(&self) -> Self {
        self.map(Unary::Sqrt)
    }

    /// e to the power of each element.
    pub fn exp(&self) -> Self {
        self.map(Unary::Exp)
    }

    /// Each element's natural logarithm.
    pub fn ln(&self) -> Self {
        self.map(Unary::Ln)
    }

    /// Each element to this power.
    pub fn power(&self, exponent: f32) -> Self {
        self.map(Unary::Power(exponent))
    }

    /// Each element moved to within these bounds.
    ///
    /// # Panics
    /// Unless `low` is at most `high`.
    #[track_caller]
    pub fn clamp(&self, low: f32, high: f32) -> Self {
        assert!(low <= high, "cannot clamp to between {low} and {high}");
        self.map(Unary::Clamp { low, high })
    }

    /// The lesser of each pair of elements.
    #[track_caller]
    pub fn min(&self, other: &Self) -> Self {
        Self::element_wise(Op::Zip(Binary::Min), &[self, other], |role| role)
    }

    /// The greater of each pair of elements.
    #[track_caller]
    pub fn max(&self, other: &Self) -> Self {
        Self::element_wise(Op::Zip(Binary::Max), &[self, other], |role| role)
    }

    /// 1 where this tensor's element is greater than the other's, and 0 elsewhere.
    #[track_caller]
    pub fn greater(&self, other: &Self) -> Self {
        let of_mask = |role| if role == Role::Plain { role } else { Role::Update };
        Self::element_wise(Op::Zip(Binary::Greater), &[self, other], of_mask)
    }

    fn map(&self, rule: Unary) -> Self {
        let keeps_role = matches!(rule, Unary::Plus(_) | Unary::Clamp { .. });
        let role = |role: Role| if keeps_role { role } else { role.distorted() };
        Self::element_wise(Op::Map(rule), &[self], role)
    }

    pub(crate) fn scaled(&self, rule: Binary, by: &Scalar) -> Self {
        let facts = Facts { role: self.role().distorted(), ..self.facts() };
        Self::by_kind(&[(1.0, self)], facts, false, |own, facts| {
            self.job_log().make(Op::Zip(rule), &[own[0], &by.0], facts.len.into(), facts)
        })
        .scaled_from(self, rule, by)
    }

    #[track_caller]
    fn reduce(op: Op, tensors: &[&Self]) -> Scalar {
        let Facts { kinds, .. } = Self::alike(tensors);
        let trained = |tensor: &&Self| match &kinds {
            Some(kinds) => tensor.pick_flat(&kinds.layout.trained),
            None => tensor.bare(),
        };
        let trained: SmallVec<[Self; 2]> = tensors.iter().map(trained).collect();
        let inputs: SmallVec<[&Self; 2]> = trained.iter().collect();
        let flops = 2 * inputs[0].elements() as u64;
        Scalar(inputs[0].job_log().make(op, &inputs, flops, Facts::plain(1)))
    }

    /// `role` gives the result's role from the one that the operands have between them.
    #[track_caller]
    fn element_wise(op: Op, tensors: &[&Self], role: impl FnOnce(Role) -> Role) -> Self {
        let facts = Self::alike(tensors);
        let terms: SmallVec<[_; 2]> = tensors.iter().map(|&tensor| (1.0, tensor)).collect();
        Self::by_kind(&terms, Facts { role: role(facts.role), ..facts }, false, |parts, facts| {
            Self::element_wise_job(op, parts, facts)
        })
    }

    pub(super) fn element_wise_job(op: Op, tensors: &[&Self], facts: Facts) -> Self {
        let flops = 2 * u64::from(facts.len) * tensors.len() as u64;
        tensors[0].job_log().make(op, tensors, flops, facts)
    }

    /// What tensors that must have one length have between them, with the greatest age.
    #[track_caller]
    pub(crate) fn alike(tensors: &[&Self]) -> Facts {
        let (first, rest) = tensors.split_first().expect("a combination needs at least one tensor");
        let mut facts = first.facts();
        for other in rest.iter().map(|tensor| tensor.facts()) {
            let (left, right) = (facts.len, other.len);
            assert!(left == right, "cannot combine tensors of {left} and {right} elements");
            facts.age = facts.age.older(other.age);
            facts.role = facts.role.or(other.role);
            facts.start = facts.start.or(other.start);
            facts.kinds = facts.kinds.or(other.kinds);
        }
        facts
    }
}

operators! { Tensor, |a, b|
    Add add(&Tensor) Tensor::combine([(1.0, a), (1.0, b)]);
    Sub sub(&Tensor) Tensor::combine([(1.0, a), (-1.0, b)]);
    Mul mul(&Tensor) Tensor::element_wise(Op::Multiply, &[a, b], Role::distorted);
    Div div(&Tensor) Tensor::element_wise(Op::Zip(Binary::Over), &[a, b], Role::distorted);
    Add add(f32) a.map(Unary::Plus(b));
    Mul mul(f32) Tensor::combine([(b, a)]);
    Mul mul(&Scalar) a.scaled(Binary::Times, b);
    Div div(&Scalar) a.scaled(Binary::Over, b);
}

impl Neg for &Tensor {
    type Output = Tensor;

    fn neg(self) -> Tensor {
        self * -1.0
    }
}

//! What is known of a value without computing it.

use super::age::Age;
use super::kinds::Kinds;

/// What a value is to the model. It follows from how the value was made, or the author says it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    /// Numbers that have nothing to do with weights, such as activations.
    #[default]
    Plain,
    /// The sum of this many models: 1 for a model, or for a mean of them.
    Weights(f32),
    /// A gradient, or a difference of models.
    Update,
    /// Made from weights in a way that does not tell what it is.
    Unknown,
    /// What compression must not change. A rough second moment, for one, makes Adam's steps huge.
    Exact,
}

impl Role {
    /// One model.
    pub const MODEL: Self = Self::Weights(1.0);
    /// For the rounding of a mean's weights.
    pub const MARGIN: f32 = 1e-4;

    /// Whether it can stand for weights, as opposed to a change to them.
    pub fn may_hold_weights(self) -> bool {
        matches!(self, Self::Weights(_) | Self::Unknown)
    }

    /// Of Σ coefficient × term.
    pub(crate) fn of_sum(terms: impl Iterator<Item = (f32, Self)>) -> Self {
        let (mut sum, mut magnitude, mut role) = (0.0, 0.0, Self::Plain);
        for (coefficient, term) in terms {
            if let Self::Weights(multiple) = term {
                sum += f64::from(coefficient * multiple);
                magnitude += f64::from(coefficient * multiple).abs();
            }
            role = role.or(if let Self::Weights(_) = term { Self::Update } else { term });
        }
        let margin = f64::from(Self::MARGIN);
        match role {
            Self::Update if (sum - 1.0).abs() < margin => Self::MODEL,
            Self::Update if sum.abs() > margin * magnitude => Self::Weights(sum as f32),
            role => role,
        }
    }

    /// After a function that does not keep sums, such as a product.
    pub(crate) fn distorted(self) -> Self {
        if let Self::Weights(_) = self { Self::Unknown } else { self }
    }

    /// Of a tensor that takes each element from one of two.
    pub(crate) fn or(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Exact, _) | (_, Self::Exact) => Self::Exact,
            (Self::Plain, role) | (role, Self::Plain) => role,
            _ => Self::Unknown,
        }
    }
}

/// What all handles to one value know of it.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub(crate) len: u32,
    pub(crate) age: Age,
    pub(crate) role: Role,
    /// Where its first element lies in a model, if its elements stand for consecutive weights.
    pub start: Option<u32>,
    /// `None` if all its elements are trained ones, or none is a weight.
    pub(crate) kinds: Option<Kinds>,
}

impl Facts {
    /// Of a value that has nothing to do with the model's weights.
    ///
    /// # Panics
    /// If no tensor can be that long.
    #[track_caller]
    pub fn plain(len: usize) -> Self {
        let Ok(len) = u32::try_from(len) else { panic!("a tensor cannot have {len} elements") };
        Self { len, ..Self::default() }
    }

    /// Of an optimizer's state that has seen this many steps.
    pub(crate) fn optimizer_state(len: usize, steps: u64) -> Self {
        Self { age: Age { steps, ..Age::default() }, role: Role::Exact, ..Self::plain(len) }
    }

    /// Of a gradient or another change to such a value, which carries no statistics.
    pub(crate) fn of_update(self) -> Self {
        let role = if self.role == Role::Plain { Role::Plain } else { Role::Update };
        Self { age: Age::default(), role, kinds: self.kinds.map(Kinds::emptied), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sums_role_follows_from_its_coefficients() {
        let of = |terms: &[(f32, Role)]| Role::of_sum(terms.iter().copied());
        assert_eq!(of(&[(1.0 / 3.0, Role::MODEL); 3]), Role::MODEL);
        assert_eq!(of(&[(1.0, Role::MODEL), (-1.0, Role::MODEL)]), Role::Update);
        assert_eq!(of(&[(1e-6, Role::MODEL)]), Role::Weights(1e-6));
        assert_eq!(of(&[(2.0, Role::MODEL), (9.0, Role::Update)]), Role::Weights(2.0));
        assert_eq!(of(&[(1.0, Role::MODEL), (-1.0, Role::Unknown)]), Role::Unknown);
        assert_eq!(of(&[(1.0, Role::Plain), (1.0, Role::Plain)]), Role::Plain);
    }
}

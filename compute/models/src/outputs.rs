//! What a model must give for a data set.

use device_api::Loss;
use diagnostic::{Diagnostic, diagnostic};

use crate::data::Goal;

/// The outputs for one sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outputs {
    /// If there is a prediction for each step of a sequence.
    pub steps: Option<usize>,
    /// The numbers in one prediction. For tokens there may be more.
    pub width: usize,
}

impl From<usize> for Outputs {
    fn from(width: usize) -> Self {
        Self { steps: None, width }
    }
}

impl Outputs {
    /// Those that this loss takes.
    pub fn of(goal: &Goal, loss: Option<Loss>) -> Self {
        match *goal {
            Goal::Tokens { steps, vocabulary } => Self { steps: Some(steps), width: vocabulary },
            _ if goal.labels().len() == 2 && loss == Some(Loss::BinaryCrossEntropy) => 1.into(),
            _ => goal.outputs().into(),
        }
    }

    /// The fewest that will do.
    pub fn count(self) -> usize {
        self.width.saturating_mul(self.steps.unwrap_or(1))
    }

    /// Whether a model may give this shape, or as many numbers flat if it `is_flat`.
    pub(crate) fn allow(self, shape: &[usize], is_flat: bool) -> bool {
        match (self.steps, shape) {
            (None, _) => shape == [self.width],
            (Some(steps), &[count]) => {
                is_flat && count.is_multiple_of(steps) && count >= self.count()
            }
            (Some(steps), &[own, width]) => own == steps && width >= self.width,
            _ => false,
        }
    }

    /// Checks the number of outputs of a model that was made elsewhere.
    pub fn check(self, count: usize) -> Result<(), Diagnostic> {
        let remedy = match (count, self.count()) {
            _ if self.allow(&[count], true) => return Ok(()),
            (1, 2) => "give it two, or set training.loss to \"binary_cross_entropy\"",
            _ => "give it a last layer of that size",
        };
        Err(diagnostic!("it has {count} outputs, but the data set needs {self}"; "{remedy}"))
    }
}

impl std::fmt::Display for Outputs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} outputs", self.width)?;
        self.steps.iter().try_for_each(|steps| write!(f, " at each of {steps} steps"))
    }
}

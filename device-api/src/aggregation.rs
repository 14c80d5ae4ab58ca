//! The scenario's `aggregation` section.

use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What stands in for every mean that has a received tensor in it.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Aggregation {
    /// The rule.
    pub kind: Rule,
    /// f, how many of the tensors may be bad: for `trimmed_mean`, `krum`, `multi_krum`, `bulyan` and
    /// `nearest_neighbour_mixing`.
    #[schemars(range(max = 100_000))]
    pub byzantine: Option<u32>,
    /// For `multi_krum`: how many are averaged; by default all but f.
    #[schemars(range(min = 1))]
    pub kept: Option<u32>,
    /// τ, for `centered_clipping` and `clipped_gossip`: the longest difference that counts whole.
    #[schemars(range(min = 1e-30, max = 1e30))]
    pub radius: Option<f64>,
    /// For `geometric_median`, 32 by default, and `centered_clipping`, 1 by default.
    #[schemars(range(min = 1, max = 1000))]
    pub iterations: Option<u32>,
    /// For `geometric_median`: starts from no change, and not from the median.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_zero: bool,
    /// For `balance`: γ, the greatest distance at the start, over the norm of the device's model; 0.3 by default.
    #[schemars(range(min = 0, max = 1e30))]
    pub gamma: Option<f64>,
    /// For `balance`: κ, by whose exponential that has shrunk at the end; 1 by default.
    #[schemars(range(min = 0, max = 100))]
    pub kappa: Option<f64>,
    /// For `balance`: α, the share of the device's own; 0.5 by default.
    #[schemars(range(min = 0, max = 1))]
    pub alpha: Option<f64>,
    /// For `function`: a name that your program registers, or `FILE.py:NAME`. It gets one update for each
    /// tensor, and gives one.
    pub function: Option<String>,
    /// Bucketing: the rule gets the means of shuffled groups of so many.
    #[schemars(range(min = 2))]
    pub bucket_size: Option<u32>,
    /// Before the rule, and after any bucketing, each becomes the mean of all but the f furthest from it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub nearest_neighbour_mixing: bool,
    /// Where a device averages with one other, a rule that needs many takes the latest tensors of so many
    /// senders. By default 2f + 2, or 4f + 2 for `bulyan`, and at least 4; times `bucket_size`.
    #[schemars(range(min = 2, max = 1000))]
    pub cache: Option<u32>,
}

/// A way to make one tensor of several. Only `mean` and `clipped_gossip` go by the algorithm's weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// The algorithm's own mean.
    #[default]
    Mean,
    /// Each coordinate's median.
    Median,
    /// Each coordinate's mean, without the f at each end.
    TrimmedMean,
    /// The one whose n − f − 2 nearest are nearest.
    Krum,
    /// The mean of the best by that score.
    MultiKrum,
    /// Krum n − 2f times, and in each coordinate the mean of the n − 4f winners nearest their median.
    Bulyan,
    /// The point with the least sum of distances, by Weiszfeld's method.
    GeometricMedian,
    /// Moves the last aggregate by the mean of the clipped differences from it.
    CenteredClipping,
    /// Moves the device's own by the weighted, clipped differences from it.
    ClippedGossip,
    /// Averages with those that are near the device's own.
    Balance,
    /// A function of yours.
    Function,
}

impl Aggregation {
    /// This rule, with nothing else set.
    pub fn new(kind: Rule) -> Self {
        Self { kind, ..Self::default() }
    }

    /// Whether it leaves every mean as it is.
    pub fn is_plain(&self) -> bool {
        self.kind == Rule::Mean && self.bucket_size.is_none() && !self.nearest_neighbour_mixing
    }

    /// Whether it makes sense of one other's tensor alone.
    pub(crate) fn suits_pairs(&self) -> bool {
        matches!(self.kind, Rule::ClippedGossip | Rule::Balance)
    }

    /// How many tensors it takes to withstand f.
    fn needed(&self) -> usize {
        let bad = self.byzantine.unwrap_or(0) as usize;
        let points = match self.kind {
            Rule::Bulyan => 4 * bad + 3,
            Rule::Krum | Rule::MultiKrum => bad + 3,
            Rule::TrimmedMean => 2 * bad + 1,
            // The median of two is their mean.
            _ if self.is_a_median() => (bad + 1).max(3),
            _ => bad + 1,
        };
        (points - 1) * self.bucket_size.unwrap_or(1) as usize + 1
    }

    fn is_a_median(&self) -> bool {
        matches!(self.kind, Rule::Median | Rule::GeometricMedian)
    }

    /// How many it takes for the honest ones to be the most, if f are bad, or for a median one.
    pub(crate) fn safe_len(&self) -> usize {
        let bad = self.byzantine.unwrap_or(self.is_a_median().into()) as usize;
        self.needed().max(2 * bad * self.bucket_size.unwrap_or(1) as usize + 1)
    }

    pub(crate) fn cache_len(&self) -> usize {
        let each = if self.kind == Rule::Bulyan { 4 } else { 2 };
        let usual = (each * self.byzantine.unwrap_or(0) as usize + 2).max(4)
            * self.bucket_size.unwrap_or(1) as usize;
        self.cache.map_or(usual, |cache| cache as usize)
    }

    /// Refuses keys that are missing or would do nothing, and an f that at most so many `tensors` cannot bear.
    #[doc(hidden)]
    pub fn check(&self, tensors: usize) -> Result<(), Diagnostic> {
        use Rule::*;
        let is = |rules: &[Rule]| rules.contains(&self.kind);
        let counts_bad =
            is(&[TrimmedMean, Krum, MultiKrum, Bulyan]) || self.nearest_neighbour_mixing;
        let (clips, is_plain) = (is(&[CenteredClipping, ClippedGossip]), self.is_plain());
        // Whether each is set, may be, and must be.
        let keys = [
            ("byzantine", self.byzantine.is_some(), counts_bad, counts_bad),
            ("kept", self.kept.is_some(), is(&[MultiKrum]), false),
            ("radius", self.radius.is_some(), clips, clips),
            (
                "iterations",
                self.iterations.is_some(),
                is(&[GeometricMedian, CenteredClipping]),
                false,
            ),
            ("from_zero", self.from_zero, is(&[GeometricMedian]), false),
            ("gamma", self.gamma.is_some(), is(&[Balance]), false),
            ("kappa", self.kappa.is_some(), is(&[Balance]), false),
            ("alpha", self.alpha.is_some(), is(&[Balance]), false),
            ("function", self.function.is_some(), is(&[Function]), is(&[Function])),
            ("cache", self.cache.is_some(), !is_plain && !self.suits_pairs(), false),
        ];
        check_keys(&self.kind, &keys)?;
        let points = tensors.div_ceil(self.bucket_size.unwrap_or(1) as usize);
        if self.kept.is_some_and(|kept| {
            kept as usize > points.saturating_sub(self.byzantine.unwrap_or(0) as usize)
        }) {
            return Err(
                diagnostic!("kept" => "so many of at most {points} tensors would include the bad ones"; "lower it"),
            );
        }
        let (needed, cached) = (self.needed(), self.cache_len() + 1);
        if needed > tensors.min(cached) {
            let (key, most) = if needed > tensors {
                (self.byzantine.map_or("kind", |_| "byzantine"), tensors)
            } else {
                ("cache", cached)
            };
            return Err(diagnostic!(
                "{key}" => "this rule needs {needed} tensors to choose among, and would get at most {most}";
                "give it more, or lower any byzantine or bucket_size"
            ));
        }
        Ok(())
    }
}

/// For a section whose `kind` decides which keys it has. Each comes with whether it is set, may be, and must be.
#[doc(hidden)]
pub fn check_keys(
    kind: &impl Serialize,
    keys: &[(&str, bool, bool, bool)],
) -> Result<(), Diagnostic> {
    let kind = serde_json::json!(kind);
    keys.iter().try_for_each(|&(key, is_set, may, must)| match is_set {
        true if !may => {
            Err(diagnostic!("{key}" => "does not apply to the kind {kind}"; "remove it"))
        }
        false if must => Err(diagnostic!("{key}" => "the kind {kind} needs it here"; "set it")),
        _ => Ok(()),
    })
}

//! The scores of one moment.

use device_api::DeviceId;

use super::{EvaluationPlan, View};
use crate::Position;

/// The scores of the devices' models at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// Its number, from 0.
    pub number: u32,
    /// The moment.
    pub position: Position,
    /// The headline comes first.
    pub columns: Vec<ScoreColumn>,
}

/// One metric of one [`View`], or of a group in it.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoreColumn {
    /// The metric's name, after the prefix.
    pub name: String,
    /// Each device's score. A group's are those of its view, and are not repeated.
    pub scores: Vec<(DeviceId, f32)>,
    /// What they come to.
    pub spread: Spread,
}

impl Evaluation {
    /// `score` takes a view's position, a candidate's, and a metric's position and column.
    pub(super) fn new(
        number: u32,
        position: Position,
        plan: &EvaluationPlan,
        score: impl Fn(usize, usize, (usize, &str)) -> f32,
    ) -> Self {
        let mut columns = Vec::new();
        for (at, view) in plan.views.iter().enumerate() {
            for (metric, name) in plan.metrics_of(view) {
                let whole_name = format!("{}{name}", view.prefix);
                let all = (0..view.candidates.len()).map(|it| score(at, it, (metric, &whole_name)));
                let all = Vec::from_iter(all);
                columns.push(ScoreColumn::of_view(whole_name, view, &all));
                columns.extend(view.groups.iter().map(|(prefix, members)| ScoreColumn {
                    name: format!("{prefix}{name}"),
                    scores: Vec::new(),
                    spread: Spread::of(members.iter().map(|&member| all[member])),
                }));
            }
        }
        Self { number, position, columns }
    }

    /// The column of this name.
    pub fn column(&self, name: &str) -> Option<&ScoreColumn> {
        self.columns.iter().find(|column| column.name == name)
    }
}

impl ScoreColumn {
    /// One whose mean is its greatest score, or 0 if it has none.
    pub(crate) fn of_worst(name: &str, scores: Vec<(DeviceId, f32)>) -> Self {
        let mean = scores.iter().fold(0.0, |worst, it| f64::from(it.1).max(worst));
        Self {
            name: name.to_owned(),
            spread: Spread { mean, ..Spread::of(scores.iter().map(|it| it.1)) },
            scores,
        }
    }
    fn of_view(name: String, view: &View, all: &[f32]) -> Self {
        let spread = Spread::of(all.iter().copied());
        let scores = match view.server {
            Some(server) => vec![(server, spread.mean as f32)],
            None => view.candidates.iter().map(|it| it.0).zip(all.iter().copied()).collect(),
        };
        Self { name, scores, spread }
    }
}

/// One metric over the devices. Those whose score is not finite are left out, unless all are such.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
    /// The [`Spread::QUANTILES`], interpolated linearly as NumPy does.
    pub quantiles: [f64; 5],
}

impl Spread {
    /// The quantiles that are kept.
    pub const QUANTILES: [f64; 5] = [0.1, 0.25, 0.5, 0.75, 0.9];

    fn of(all: impl Iterator<Item = f32> + Clone) -> Self {
        let all = all.map(f64::from);
        let mut scores = Vec::from_iter(all.clone().filter(|score| score.is_finite()));
        if scores.is_empty() {
            let mean = all.sum();
            return Self { mean, min: mean, max: mean, quantiles: [mean; 5] };
        }
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        scores.sort_unstable_by(f64::total_cmp);
        let quantile = |share: f64| {
            let place = share * (scores.len() - 1) as f64;
            let (below, above) = (scores[place.floor() as usize], scores[place.ceil() as usize]);
            below + (above - below) * place.fract()
        };
        Self {
            mean,
            min: quantile(0.0),
            max: quantile(1.0),
            quantiles: Self::QUANTILES.map(quantile),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_interpolate_between_neighbouring_scores() {
        let spread = Spread::of([30.0, 0.0, 10.0].into_iter());
        assert_eq!((spread.min, spread.max), (0.0, 30.0));
        assert_eq!(spread.quantiles, [2.0, 5.0, 10.0, 20.0, 26.0]);
    }

    #[test]
    fn a_diverged_device_leaves_the_others_their_mean() {
        assert_eq!(Spread::of([1.0, f32::NAN, 2.0, f32::INFINITY].into_iter()).mean, 1.5);
        assert!(Spread::of([f32::NAN; 2].into_iter()).mean.is_nan());
    }
}

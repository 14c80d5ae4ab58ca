//! What a what-if changed, beside what another seed would have.

use device_api::DeviceId;
use run_store::TrialScores;
use serde::Serialize;

use crate::comparison::{RunScore, Spread};

/// How a what-if's final scores differ from its parent's.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The score's name.
    pub metric: String,
    /// What it was measured on.
    pub scored_on: String,
    /// The seeds behind each spread.
    pub seeds: usize,
    /// That of the mean over the devices that have a score in both runs.
    #[serde(flatten)]
    pub mean: Change,
    /// That of each device that the what-if scores, the largest first.
    pub devices: Vec<Change>,
}

/// One score in both runs. A score that is missing or not finite is NaN.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Whose it is; `None` for the mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// In the parent.
    pub before: f64,
    /// In the what-if.
    pub after: f64,
    /// The second less the first.
    pub change: f64,
    /// The standard deviation of the parent's score over seeds; `None` with one seed.
    pub seed_deviation: Option<f64>,
    /// Whether two seeds would differ by so much less than one time in twenty.
    pub exceeds_noise: Option<bool>,
}

impl Change {
    /// The parent's own score comes first.
    fn of(device: Option<String>, over_seeds: Vec<f64>, after: f64) -> Self {
        let (before, count) = (over_seeds[0], over_seeds.len() as f64);
        let Spread { deviation, interval, .. } = Spread::of(over_seeds).expect("there is a seed");
        // The interval is that of a mean, and this is the difference of two single runs.
        let noise = interval.map(|[low, high]| (high - low) / 2.0 * (2.0 * count).sqrt());
        let change = after - before;
        let exceeds_noise =
            noise.filter(|it| !(it + change).is_nan()).map(|noise| change.abs() > noise);
        Self { device, before, after, change, seed_deviation: deviation, exceeds_noise }
    }
}

impl Difference {
    /// `over_seeds` are the parent's scores, with its own seed first.
    pub(super) fn of(
        score: RunScore,
        over_seeds: &[&TrialScores],
        after: &TrialScores,
        label: impl Fn(DeviceId) -> String,
    ) -> Self {
        let name = &score.reported;
        let of = |scores: &TrialScores, device: &u32| {
            let score = scores.devices.get(name).and_then(|all| *all.get(device)?);
            score.map_or(f64::NAN, f64::from)
        };
        let scored = Vec::from_iter(after.devices.get(name).into_iter().flat_map(|all| all.keys()));
        let change = |device: &&u32| {
            let before = over_seeds.iter().map(|scores| of(scores, device)).collect();
            Change::of(Some(label(DeviceId(**device))), before, of(after, device))
        };
        let mut devices = Vec::from_iter(scored.iter().map(change));
        let in_both = Vec::from_iter(
            scored.iter().zip(&devices).filter(|it| !it.1.change.is_nan()).map(|it| *it.0),
        );
        let mean = |scores: &TrialScores| match in_both.len() {
            0 => scores.means.get(name).copied().flatten().unwrap_or(f64::NAN),
            count => in_both.iter().map(|device| of(scores, device)).sum::<f64>() / count as f64,
        };
        devices.sort_by(|one, other| other.change.abs().total_cmp(&one.change.abs()));
        let mean =
            Change::of(None, over_seeds.iter().map(|scores| mean(scores)).collect(), mean(after));
        Self {
            metric: score.name,
            scored_on: score.scored_on.to_string(),
            seeds: over_seeds.len(),
            mean,
            devices,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_must_exceed_what_two_seeds_differ_by() {
        // With a deviation of 1 over three seeds, that is √2 times Student's 4.303, or 6.08.
        let exceeds = |after| Change::of(None, vec![10.0, 9.0, 11.0], after).exceeds_noise;
        assert_eq!(
            [16.0, 16.2, 3.8, f64::NAN].map(exceeds),
            [Some(false), Some(true), Some(true), None]
        );
        assert_eq!(Change::of(None, vec![10.0], 20.0).exceeds_noise, None);
    }
}

//! Works schedules out into plain steps, so that backends know nothing of them.

use smallvec::SmallVec;

use super::options::Length;
use super::{BatchSize, Schedule, TrainOptions, Training};
use jobs::Phase;

/// The steps of one training.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct TrainingSchedule {
    pub phases: SmallVec<[Phase; 1]>,
    pub steps: u64,
    pub samples_seen: u64,
    pub epochs_after: f64,
}

/// Whole epochs. The margin keeps ten tenths of an epoch from counting as 0.999….
fn whole(epochs: f64) -> u64 {
    (epochs + 1e-6) as u64
}

impl Training {
    /// Where the length is in steps, an epoch is a pass over `epoch_samples`. Counted in passes over
    /// its own few, a small device would age everybody's model.
    pub(crate) fn training_schedule(
        &self,
        options: &TrainOptions,
        [samples, epoch_samples]: [usize; 2],
        epochs_before: f64,
    ) -> TrainingSchedule {
        let mut schedule =
            TrainingSchedule { epochs_after: epochs_before, ..TrainingSchedule::default() };
        let scenario = self.steps.map_or(Length::Epochs(self.epochs.unwrap_or(1)), Length::Steps);
        let mut left = options.length.unwrap_or(scenario);
        while samples > 0 && !matches!(left, Length::Epochs(0) | Length::Steps(0)) {
            let age = schedule.epochs_after;
            let batch_size = self.batch_size_at(options.batch_size, samples, age);
            let learning_rate = options.learning_rate.unwrap_or_else(|| self.rate_at(age));
            let learning_rate = (learning_rate * options.rate_factor.unwrap_or(1.0)) as f32;
            let epoch_steps = (samples as u32).div_ceil(batch_size);
            let steps;
            (steps, left) = match left {
                Length::Epochs(epochs) => (epoch_steps, Length::Epochs(epochs - 1)),
                Length::Steps(all) => {
                    (all.min(epoch_steps), Length::Steps(all.saturating_sub(epoch_steps)))
                }
            };
            schedule.steps += u64::from(steps);
            schedule.samples_seen += (u64::from(steps) * u64::from(batch_size)).min(samples as u64);
            let counted = if let Length::Steps(_) = left { epoch_samples } else { samples };
            let counted_batch = self.batch_size_at(options.batch_size, counted, age);
            schedule.epochs_after +=
                f64::from(steps) / f64::from((counted as u32).div_ceil(counted_batch));
            match schedule.phases.last_mut() {
                Some(last)
                    if (last.batch_size, last.learning_rate) == (batch_size, learning_rate)
                        && last.steps.checked_add(steps).is_some() =>
                {
                    last.steps += steps;
                }
                _ => schedule.phases.push(Phase { steps, batch_size, learning_rate }),
            }
        }
        schedule
    }

    /// The steps of an untrained model's training on this many samples.
    pub fn steps_on(&self, samples: usize) -> u64 {
        self.training_schedule(&TrainOptions::default(), [samples; 2], 0.0).steps
    }

    /// The learning rate of a model that has been trained for this many epochs.
    pub fn rate_at(&self, epochs: f64) -> f64 {
        let (rate, done) = (self.rate(), whole(epochs));
        match self.schedule {
            None => rate,
            Some(Schedule::Step { every_epochs, factor }) => {
                rate * libm::pow(factor, (done / u64::from(every_epochs)) as f64)
            }
            Some(Schedule::Cosine { epochs, final_learning_rate }) => {
                let angle = std::f64::consts::PI * (done as f64 / f64::from(epochs)).min(1.0);
                final_learning_rate + (rate - final_learning_rate) * (1.0 + libm::cos(angle)) / 2.0
            }
        }
    }

    /// The batch size on this many samples, of a model that has been trained for this many epochs.
    pub fn batch_at(&self, samples: usize, epochs: f64) -> usize {
        self.batch_size_at(None, samples, epochs) as usize
    }

    pub(crate) fn batch_size_at(&self, chosen: Option<u32>, samples: usize, epochs: f64) -> u32 {
        let size = chosen.unwrap_or_else(|| match (self.batch_size, self.batch_growth) {
            (BatchSize::Full(_), _) => u32::MAX,
            (BatchSize::Samples(size), None) => size,
            (BatchSize::Samples(size), Some(growth)) => {
                let changes = whole(epochs) / u64::from(growth.every_epochs);
                let grown = f64::from(size) * libm::pow(growth.factor, changes as f64);
                (grown.round() as u32).min(growth.max.unwrap_or(u32::MAX))
            }
        });
        size.min(samples as u32)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn schedule(settings: Value, samples: [usize; 2], age: f64) -> TrainingSchedule {
        let training: Training = serde_json::from_value(settings).unwrap();
        training.training_schedule(&TrainOptions::default(), samples, age)
    }

    fn phases(settings: Value, samples: usize, age: f64) -> Vec<(u32, u32, f32)> {
        let phases = schedule(settings, [samples; 2], age).phases;
        phases.iter().map(|p| (p.steps, p.batch_size, p.learning_rate)).collect()
    }

    #[test]
    fn an_epoch_ends_with_a_short_batch() {
        assert_eq!(phases(json!({"batch_size": 10, "epochs": 2}), 25, 0.0), [(6, 10, 0.1)]);
        assert_eq!(phases(json!({"batch_size": "full"}), 25, 0.0), [(1, 25, 0.1)]);
        assert_eq!(phases(json!({"batch_size": 10}), 4, 0.0), [(1, 4, 0.1)]);
        assert_eq!(phases(json!({}), 0, 0.0), []);
    }

    #[test]
    fn steps_may_end_within_an_epoch() {
        let schedule = schedule(json!({"batch_size": 10, "steps": 4}), [25; 2], 0.0);
        assert_eq!((schedule.steps, schedule.samples_seen), (4, 35));
        assert!((schedule.epochs_after - 4.0 / 3.0).abs() < 1e-12);
    }

    #[test]
    fn steps_on_a_small_share_age_a_model_as_on_a_mean_one_and_epochs_do_not() {
        let age = |settings| schedule(settings, [1, 80], 0.0).epochs_after;
        assert_eq!(age(json!({"batch_size": 10, "steps": 10})), 1.25);
        assert_eq!(age(json!({"batch_size": 10, "epochs": 3})), 3.0);
    }

    #[test]
    fn a_step_schedule_goes_on_from_the_models_age() {
        let halving = json!({"batch_size": 5, "epochs": 4, "learning_rate": 0.8,
            "schedule": {"kind": "step", "every_epochs": 2, "factor": 0.5}});
        assert_eq!(phases(halving, 10, 1.0), [(2, 5, 0.8), (4, 5, 0.4), (2, 5, 0.2)]);
    }

    #[test]
    fn a_cosine_schedule_stays_at_its_lowest_rate() {
        // cos 60° = 1/2 and cos 120° = −1/2.
        let cosine = json!({"batch_size": "full", "epochs": 5, "learning_rate": 0.5,
            "schedule": {"kind": "cosine", "epochs": 3, "final_learning_rate": 0.1}});
        assert_eq!(phases(cosine, 7, 0.0), [(1, 7, 0.5), (1, 7, 0.4), (1, 7, 0.2), (2, 7, 0.1)]);
    }

    #[test]
    fn a_batch_grows_up_to_its_limit() {
        let growing = json!({"batch_size": 2, "epochs": 4,
            "batch_growth": {"every_epochs": 1, "factor": 2, "max": 6}});
        assert_eq!(phases(growing, 12, 0.0), [(6, 2, 0.1), (3, 4, 0.1), (4, 6, 0.1)]);
    }
}

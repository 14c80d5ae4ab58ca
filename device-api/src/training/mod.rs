//! How devices train: the scenario's settings, a call's own options, and the steps that follow.

mod augmentation;
mod loss;
mod options;
mod settings;
mod stepper;
mod training_schedule;

pub use augmentation::Augmentation;
pub use loss::{Balanced, ClassWeights, Loss};
pub use options::TrainOptions;
pub use settings::{
    BatchGrowth, BatchSize, FullBatch, KeptState, OptimizerName, Schedule, Training,
};
pub use stepper::Stepper;
pub(crate) use training_schedule::TrainingSchedule;

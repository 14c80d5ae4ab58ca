//! How devices train: the scenario's settings, a call's own options, and the steps that follow.

mod options;
mod settings;
mod stepper;
mod training_schedule;

pub use options::TrainOptions;
pub use settings::{
    BatchGrowth, BatchSize, FullBatch, KeptState, Loss, OptimizerName, Schedule, Training,
};
pub use stepper::Stepper;
pub(crate) use training_schedule::TrainingSchedule;

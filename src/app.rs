//! The algorithms, modules and functions that a program knows by name.

use std::path::Path;
use std::process::ExitCode;

use device_api::Device;
use experiments::{Better, Error, Experiment, Predictions, Registry};
use schemars::JsonSchema;

/// The `swarm-sim` command, with the built-in algorithms and any of your own.
#[derive(Clone, Default)]
pub struct App(pub(crate) Registry);

impl App {
    /// Knows the built-in algorithms.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes `D` the algorithm of scenarios with `"algorithm": { "kind": name }`. It replaces an
    /// algorithm of that name, so that a later built-in one cannot break your program.
    pub fn device<D: Device>(self, name: &str) -> Self {
        Self(self.0.device::<D>(name))
    }

    /// As [`App::device`], and the settings' bounds are checked and shown in the `schema` command.
    pub fn device_with_schema<D: Device<Settings: JsonSchema>>(self, name: &str) -> Self {
        Self(self.0.device_with_schema::<D>(name))
    }

    /// Makes `M` the model of scenarios with `"model": { "kind": "module", "name": name }`.
    ///
    /// # Panics
    /// If another module has that name.
    #[cfg(feature = "flex")]
    pub fn module<M: crate::CustomModel>(self, name: &str) -> Self {
        Self(self.0.module::<M>(name))
    }

    /// Lets devices use `function` through [`Context::call`](crate::Context::call). It gets the
    /// inputs and an output of zeros, on any thread or worker, and its result must depend on them alone.
    ///
    /// ```
    /// let app = swarm_sim::App::new().function("median", |inputs, output| {
    ///     for (at, median) in output.iter_mut().enumerate() {
    ///         let mut column: Vec<f32> = inputs.iter().map(|input| input[at]).collect();
    ///         column.sort_by(f32::total_cmp);
    ///         *median = column[column.len() / 2];
    ///     }
    /// });
    /// ```
    ///
    /// # Panics
    /// If another function has that name.
    #[track_caller]
    pub fn function(
        self,
        name: &str,
        function: impl Fn(&[&[f32]], &mut [f32]) + Send + Sync + 'static,
    ) -> Self {
        Self(self.0.function(name, function))
    }

    /// Lets scenarios list `name` in `evaluation.metrics`, and `evaluate` take it. `function` gets one
    /// model's outputs on one set of samples, on the run's own thread.
    ///
    /// ```
    /// let app = swarm_sim::App::new().metric("top_2", swarm_sim::Better::Higher, |it| {
    ///     let is_near = |&(row, &label): &(&[f32], &u32)| {
    ///         row.iter().filter(|&&output| output > row[label as usize]).count() < 2
    ///     };
    ///     it.rows().zip(it.labels).filter(is_near).count() as f64 / it.labels.len() as f64
    /// });
    /// ```
    ///
    /// # Panics
    /// If another metric has that name, or it has a slash.
    #[track_caller]
    pub fn metric(
        self,
        name: &str,
        better: Better,
        function: impl Fn(&Predictions) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self(self.0.metric(name, better, function))
    }

    /// Declares `text` as source of the device, module, function or metric that is registered as `name`.
    ///
    /// Sweeps, reports, resumes and workers then take it for the same code as long as its texts are
    /// the same; without any, only in the same executable. Call it for every file that can change
    /// what that code does, as in `.source("mine", include_str!("mine.rs"))`.
    ///
    /// # Panics
    /// If nothing of yours has that name yet.
    #[track_caller]
    pub fn source(self, name: &str, text: &str) -> Self {
        Self(self.0.source(name, text))
    }

    /// Carries out the command line, and returns the exit status for `main` to return.
    pub fn main(self) -> ExitCode {
        cli::main(&self.0, Path::new(env!("CARGO_MANIFEST_DIR"))).into()
    }

    /// For the project's own tests.
    #[doc(hidden)]
    pub fn load(&self, scenario: &Path, replacements: &[String]) -> Result<Experiment, Error> {
        self.0.load(scenario, replacements)
    }
}

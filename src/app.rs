//! The algorithms, modules and functions that a program knows by name.

use std::any::{Any, TypeId};
use std::process::ExitCode;

use device_api::Device;
use device_api::engine::{Algorithm, algorithm};
use native::Functions;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;
use settings_file::{Document, SettingsError};

use crate::backends::Modules;
use crate::code_fingerprint::{DEVICE, FUNCTION, OwnCode};

/// The `swarm-sim` command, with the built-in algorithms and any of your own.
pub struct App {
    pub(crate) algorithms: Vec<Registered>,
    pub(crate) modules: Modules,
    pub(crate) functions: Functions,
    pub(crate) own_code: OwnCode,
}

pub(crate) struct Registered {
    pub name: String,
    /// The schema of its settings, if their type has one.
    pub schema: Option<fn(&mut SchemaGenerator) -> Schema>,
    pub build: Build,
}

/// Takes the scenario, and an `algorithm` section's key and content as the schema's checker left it.
type Build = fn(&Document, &str, Value) -> Result<Box<dyn Algorithm>, SettingsError>;

impl Default for App {
    fn default() -> Self {
        Self::new()
    }
}

#[doc(hidden)]
impl scenarios::Registry for App {
    fn add<D: Device<Settings: JsonSchema>>(self, name: &str) -> Self {
        self.device_with_schema::<D>(name)
    }
}

impl App {
    /// Knows the built-in algorithms.
    pub fn new() -> Self {
        let (algorithms, modules, functions, own_code) = Default::default();
        let built_in = scenarios::register(Self { algorithms, modules, functions, own_code });
        Self { own_code: OwnCode::default(), ..built_in }
    }

    /// Makes `D` the algorithm of scenarios with `"algorithm": { "kind": name }`. It replaces an
    /// algorithm of that name, so that a later built-in one cannot break your program.
    pub fn device<D: Device>(self, name: &str) -> Self {
        let build = |document: &Document, key: &str, _| {
            document.resolve_unschemed(key, &["kind"]).map(algorithm::<D>)
        };
        self.register::<D>(Registered { name: name.to_owned(), schema: None, build })
    }

    /// As [`App::device`], and the settings' bounds are checked and shown in the `schema` command.
    pub fn device_with_schema<D: Device<Settings: JsonSchema>>(self, name: &str) -> Self {
        let build = |document: &Document, key: &str, settings| {
            let settings =
                serde_json::from_value(settings).map_err(|error| document.error(key, error));
            settings.map(algorithm::<D>)
        };
        self.register::<D>(Registered {
            name: name.to_owned(),
            schema: Some(D::Settings::json_schema),
            build,
        })
    }

    fn register<D: Device>(mut self, entry: Registered) -> Self {
        self.own_code.add(DEVICE, &entry.name, TypeId::of::<D>());
        self.algorithms.retain(|earlier| earlier.name != entry.name);
        self.algorithms.push(entry);
        self
    }

    /// Makes `M` the model of scenarios with `"model": { "kind": "module", "name": name }`.
    ///
    /// # Panics
    /// If another module has that name.
    #[cfg(feature = "flex")]
    pub fn module<M: crate::CustomModel>(mut self, name: &str) -> Self {
        self.modules.add::<M>(name);
        self.own_code.add(crate::code_fingerprint::MODULE, name, TypeId::of::<M>());
        self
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
        mut self,
        name: &str,
        function: impl Fn(&[&[f32]], &mut [f32]) + Send + Sync + 'static,
    ) -> Self {
        self.own_code.add(FUNCTION, name, function.type_id());
        assert!(
            self.functions.add(name, function),
            "two functions are called `{name}`; rename one"
        );
        self
    }

    /// Declares `text` as source of the device, module or function that is registered as `name`.
    ///
    /// Sweeps, reports, resumes and workers then take it for the same code as long as its texts are
    /// the same; without any, only in the same executable. Call it for every file that can change
    /// what that code does, as in `.source("mine", include_str!("mine.rs"))`.
    ///
    /// # Panics
    /// If nothing of yours has that name yet.
    #[track_caller]
    pub fn source(mut self, name: &str, text: &str) -> Self {
        assert!(
            self.own_code.declare(name, text),
            "no device, module or function of yours is called `{name}`; register it before its source"
        );
        self
    }

    /// Carries out the command line, and returns the exit status for `main` to return.
    pub fn main(self) -> ExitCode {
        crate::cli::main(&self)
    }
}

//! Devices that are Python classes. A scenario names one as `FILE.py:Class`, or as `python:Class` if
//! the program that runs it holds the class in memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use diagnostic::{Diagnostic, diagnostic};
use schemars::Schema;
use serde_json::Value;
use settings_file::Document;
use sim_core::Algorithm;
pub use torch_backend::Python;

use crate::code_fingerprint::{DEVICE, FUNCTION, METRIC, MODULE, TORCH};
pub use crate::own_metrics::RegisteredMetric;
use crate::scenario::{Registered, Scenario};
use crate::{Error, Registry};

/// Stands in place of a file.
pub(crate) const IN_MEMORY: &str = "python";

/// Runs Python code. Only the Python package has one.
pub trait Importer: Send + Sync {
    /// The class of this name in `file`, or else in memory.
    fn device(&self, file: Option<&Path>, class: &str) -> Result<PythonDevice, Diagnostic>;

    /// The functions that `file` has, or that its devices use.
    fn functions(&self, file: &Path) -> Result<Vec<PythonFunction>, Diagnostic>;

    /// The function of this name in `file`, or else in memory.
    fn function(&self, file: Option<&Path>, name: &str) -> Result<PythonFunction, Diagnostic>;

    /// The metric of this name, likewise, and a text that changes whenever what it does can.
    fn metric(
        &self,
        file: Option<&Path>,
        name: &str,
    ) -> Result<(RegisteredMetric, String), Diagnostic>;
}

type Build = dyn Fn(Value) -> Result<Box<dyn Algorithm>, Diagnostic> + Send + Sync;

pub struct PythonDevice {
    /// That of its settings.
    pub schema: Schema,
    /// Changes whenever what it does can.
    pub source: String,
    /// Takes its settings. The key of an error is from within their section.
    pub build: Box<Build>,
    pub functions: Vec<PythonFunction>,
}

#[derive(Clone)]
pub struct PythonFunction {
    pub name: String,
    /// Changes whenever what it does can.
    pub source: String,
    pub compute: Arc<native::Function>,
}

/// The file, or [`IN_MEMORY`], and the class.
pub(crate) fn split(kind: &str) -> Option<(&str, &str)> {
    kind.rsplit_once(':').filter(|(file, _)| file.ends_with(".py") || *file == IN_MEMORY)
}

pub fn is_python(kind: &str) -> bool {
    split(kind).is_some()
}

/// A Python class or metric without its file. Any other text stays as it is.
pub(crate) fn short_kind(kind: &str) -> &str {
    split(kind).map_or(kind, |(_, name)| name)
}

/// A kind without its file's folder, which is no part of what it is.
pub fn portable_kind(kind: &str) -> &str {
    let file_name = Path::new(kind).file_name().and_then(|name| name.to_str());
    file_name.filter(|_| is_python(kind)).unwrap_or(kind)
}

/// A Python class that a scenario names.
pub struct NamedClass {
    key: String,
    /// As it is written.
    kind: String,
    pub file: Option<PathBuf>,
    class: String,
}

/// Those of a scenario's own algorithm and of its groups. Nothing is imported.
pub fn named_classes(document: &Document) -> Result<Vec<NamedClass>, Diagnostic> {
    let groups = document.get("groups").and_then(Value::as_object).into_iter().flatten();
    let keys = groups.map(|(name, _)| format!("groups.{name}.algorithm.kind"));
    let mut classes = Vec::new();
    for key in ["algorithm.kind".to_owned()].into_iter().chain(keys) {
        let Some(kind) = document.get(&key).and_then(Value::as_str) else { continue };
        if kind.ends_with(".py") {
            let fault = diagnostic!("this names no class"; "add it, as in \"{kind}:Gossip\"");
            return Err(document.error(&key, fault));
        }
        let Some((file, class)) = split(kind) else { continue };
        let file = (file != IN_MEMORY).then(|| document.path_at(&key, file)).transpose()?;
        classes.push(NamedClass { kind: kind.to_owned(), class: class.to_owned(), file, key });
    }
    Ok(classes)
}

/// The files of the Python functions that a scenario's rule and attacks name. Nothing is imported.
pub fn function_files(document: &Document) -> Result<Vec<PathBuf>, Diagnostic> {
    let groups = document.get("groups").and_then(Value::as_object).into_iter().flatten();
    let keys = groups
        .map(|(name, _)| format!("groups.{name}.attack.function"))
        .chain(["aggregation.function".to_owned()]);
    let file = |key: String| {
        let (file, _) = split(document.get(&key)?.as_str()?).filter(|it| it.0 != IN_MEMORY)?;
        Some(document.path_at(&key, file))
    };
    keys.filter_map(file).collect()
}

impl Registry {
    pub fn importer(self, importer: Arc<dyn Importer>) -> Self {
        Self { importer: Some(importer), ..self }
    }

    /// Lets it run modules in PyTorch.
    pub fn python_for_modules(mut self, python: Python) -> Self {
        self.own_code.add_source(MODULE, TORCH, &python.source);
        self.modules.python = Some(python);
        self
    }

    pub fn can_import(&self) -> bool {
        self.importer.is_some()
    }

    /// Also knows the classes that `document` names. Only this and the next three let a scenario make
    /// code run.
    pub(crate) fn with_classes_of(&self, document: &Document) -> Result<Self, Error> {
        let mut registry = self.clone();
        for NamedClass { key, kind, file, class } in named_classes(document)? {
            if registry.algorithms.iter().any(|known| known.name == kind) {
                continue;
            }
            let at_key = |fault| Error::from(document.error(&key, fault));
            let imported = self.python().and_then(|python| python.device(file.as_deref(), &class));
            let PythonDevice { schema, source, build, functions } = imported.map_err(at_key)?;
            registry = registry.with_functions(functions).map_err(at_key)?;
            let recorded_name =
                file.map_or(kind.clone(), |file| format!("{}:{class}", file.display()));
            registry.own_code.add_source(DEVICE, portable_kind(&recorded_name), &source);
            registry.algorithms.push(Registered {
                name: kind,
                recorded_name,
                schema: Some(Arc::new(move |_| schema.clone())),
                build: Arc::new(move |document, key, settings| {
                    build(settings).map_err(|fault| match fault.key() {
                        Some(_) => document.locate(fault.within(key)),
                        None => document.error(key, fault),
                    })
                }),
            });
        }
        Ok(registry)
    }

    /// Also knows the Python metrics among `listed`, which it renames so that they hold from any folder.
    pub(crate) fn with_metrics(
        &self,
        document: &Document,
        listed: &mut [String],
    ) -> Result<Self, Error> {
        let mut registry = self.clone();
        for (place, written) in listed.iter_mut().enumerate() {
            let Some((file, name)) = split(written) else { continue };
            let key = format!("evaluation.metrics[{place}]");
            let file = (file != IN_MEMORY).then(|| document.path_at(&key, file)).transpose()?;
            let imported = self.python().and_then(|python| python.metric(file.as_deref(), name));
            let (metric, source) = imported.map_err(|fault| document.error(&key, fault))?;
            if let Some(file) = file {
                *written = format!("{}:{name}", file.display());
            }
            registry.own_code.add_source(METRIC, portable_kind(written), &source);
            registry.metrics.insert(written.clone(), metric);
        }
        Ok(registry)
    }

    /// Also knows the Python functions of the scenario's rule and attacks, which it renames likewise.
    pub(crate) fn with_functions_of(
        &self,
        document: &Document,
        scenario: &mut Scenario,
    ) -> Result<Self, Error> {
        let mut registry = self.clone();
        let of_rule = scenario
            .aggregation
            .iter_mut()
            .map(|it| ("aggregation.function".to_owned(), &mut it.function));
        let of_attacks = scenario.groups.iter_mut().filter_map(|(name, group)| {
            Some((format!("groups.{name}.attack.function"), &mut group.attack.as_mut()?.function))
        });
        for (key, written) in
            of_rule.chain(of_attacks).filter_map(|(key, it)| Some((key, it.as_mut()?)))
        {
            let at_key = |fault| Error::from(document.error(&key, fault));
            let Some((file, name)) = split(written) else {
                if !registry.own_code.has(FUNCTION, written) {
                    return Err(at_key(diagnostic!(
                        "this program has no function {written:?}";
                        "register it with App::function, or name one in Python as FILE.py:NAME"
                    )));
                }
                continue;
            };
            let file = (file != IN_MEMORY).then(|| document.path_at(&key, file)).transpose()?;
            let function = self
                .python()
                .and_then(|python| python.function(file.as_deref(), name))
                .map_err(at_key)?;
            registry = registry
                .with_functions(vec![PythonFunction { name: name.to_owned(), ..function }])
                .map_err(at_key)?;
            if let Some(file) = file {
                *written = format!("{}:{name}", file.display());
            }
        }
        Ok(registry)
    }

    /// Also knows the functions of these Python files, which are run for that.
    pub fn import(self, files: &[PathBuf]) -> Result<Self, Error> {
        files.iter().try_fold(self, |registry, file| {
            let functions = registry.python().and_then(|python| python.functions(file));
            let registry = functions.and_then(|functions| registry.with_functions(functions));
            registry.map_err(|fault| fault.after(format!("--import {}: ", file.display())).into())
        })
    }

    pub fn with_functions(mut self, functions: Vec<PythonFunction>) -> Result<Self, Diagnostic> {
        for PythonFunction { name, source, compute } in functions {
            if self.own_code.has_source(FUNCTION, &name, &source) {
                continue;
            }
            if !self.functions.add(&name, move |inputs, output| compute(inputs, output)) {
                return Err(diagnostic!("two functions are called `{name}`"; "rename one"));
            }
            self.own_code.add_source(FUNCTION, &name, &source);
        }
        Ok(self)
    }

    fn python(&self) -> Result<&dyn Importer, Diagnostic> {
        self.importer.as_deref().ok_or_else(|| {
            diagnostic!(
                "this is Python, and this program has none";
                "install swarm-sim with pip, and use the `swarm-sim` command that comes with it"
            )
        })
    }
}

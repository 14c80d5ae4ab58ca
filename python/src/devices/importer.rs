//! Hands the driver the classes and functions that `_importing.py` finds.

use std::panic::resume_unwind;
use std::path::Path;
use std::sync::Arc;

use diagnostic::Diagnostic;
use experiments::python_devices::{Importer, PythonDevice, PythonFunction, RegisteredMetric};
use experiments::{Better, Predictions};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde_json::Value;
use sim_core::Algorithm;

use super::algorithm::{Definition, PythonAlgorithm, Shared};
use crate::errors::Raised;
use crate::json;

pub struct PythonImporter {
    /// An `_importing.Importer`.
    pub importer: Py<PyAny>,
    pub raised: Raised,
}

impl Importer for PythonImporter {
    fn device(&self, file: Option<&Path>, class: &str) -> Result<PythonDevice, Diagnostic> {
        self.attach(|importer| {
            let found = importer.call_method1("device", (file, class))?;
            let text = |name| found.getattr(name)?.extract::<String>();
            let definition = Arc::new(found.extract::<Definition>()?);
            let (read, raised) = (found.getattr("read_settings")?.unbind(), self.raised.clone());
            let build = move |section: Value| {
                Python::attach(|py| {
                    algorithm(&definition, read.bind(py), &section, &raised)
                        .map_err(|error| raised.diagnostic(py, error))
                })
            };
            Ok(PythonDevice {
                schema: json::parse(&text("schema")?)?,
                source: text("source")? + env!("SOURCE_HASH"),
                build: Box::new(build),
                functions: functions(&found.getattr("functions")?, &self.raised)?,
            })
        })
    }

    fn functions(&self, file: &Path) -> Result<Vec<PythonFunction>, Diagnostic> {
        self.attach(|it| functions(&it.call_method1("functions", (file,))?, &self.raised))
    }

    fn function(&self, file: Option<&Path>, name: &str) -> Result<PythonFunction, Diagnostic> {
        self.attach(|it| function(it.call_method1("function", (file, name))?, &self.raised))
    }

    fn metric(
        &self,
        file: Option<&Path>,
        name: &str,
    ) -> Result<(RegisteredMetric, String), Diagnostic> {
        self.attach(|importer| {
            let metric = importer.call_method1("metric", (file, name))?;
            let better = if metric.getattr("better")?.eq("higher")? {
                Better::Higher
            } else {
                Better::Lower
            };
            let source = metric.call_method0("_source")?.extract()?;
            let (metric, raised, place) =
                (metric.unbind(), self.raised.clone(), format!("the metric `{name}`"));
            let compute = move |it: &Predictions| {
                let result = Python::attach(|py| {
                    let arrays = [
                        bytemuck::cast_slice(it.outputs),
                        bytemuck::cast_slice(it.labels),
                        bytemuck::cast_slice(it.values),
                    ];
                    let arrays = arrays.map(|bytes| PyBytes::new(py, bytes));
                    let score =
                        metric.bind(py).call_method1("_compute", (arrays, it.steps, it.width));
                    score
                        .and_then(|it| it.extract())
                        .map_err(|error| raised.keep(py, error, Some(place.clone())))
                });
                result.unwrap_or_else(|text| resume_unwind(Box::new(text)))
            };
            Ok((RegisteredMetric { better, compute: Arc::new(compute) }, source))
        })
    }
}

impl PythonImporter {
    fn attach<T>(&self, code: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> Result<T, Diagnostic> {
        Python::attach(|py| {
            code(self.importer.bind(py)).map_err(|error| self.raised.diagnostic(py, error))
        })
    }
}

fn algorithm(
    definition: &Arc<Definition>,
    read_settings: &Bound<PyAny>,
    section: &Value,
    raised: &Raised,
) -> PyResult<Box<dyn Algorithm>> {
    let (settings, recorded): (_, String) =
        read_settings.call1((section.to_string(),))?.extract()?;
    let (definition, recorded_settings) = (Arc::clone(definition), json::parse(&recorded)?);
    let raised = raised.clone();
    Ok(Box::new(PythonAlgorithm::new(Shared { definition, settings, recorded_settings, raised })))
}

/// Of `swarm_sim.Function`s.
pub fn functions(listed: &Bound<PyAny>, raised: &Raised) -> PyResult<Vec<PythonFunction>> {
    listed.try_iter()?.map(|each| function(each?, raised)).collect()
}

fn function(function: Bound<PyAny>, raised: &Raised) -> PyResult<PythonFunction> {
    let name: String = function.getattr("name")?.extract()?;
    let source = function.call_method0("_source")?.extract()?;
    let (function, raised) = (function.unbind(), raised.clone());
    let place = format!("the function `{name}`");
    let compute = move |inputs: &[&[f32]], output: &mut [f32]| {
        let result = Python::attach(|py| {
            call(function.bind(py), inputs, output)
                .map_err(|error| raised.keep(py, error, Some(place.clone())))
        });
        result.unwrap_or_else(|text| resume_unwind(Box::new(text)))
    };
    Ok(PythonFunction { name, source, compute: Arc::new(compute) })
}

fn call(function: &Bound<PyAny>, inputs: &[&[f32]], output: &mut [f32]) -> PyResult<()> {
    let bytes = |input: &&[f32]| PyBytes::new(function.py(), bytemuck::cast_slice(input));
    let inputs: Vec<_> = inputs.iter().map(bytes).collect();
    let result = function.call_method1("_compute", (inputs, output.len()))?;
    bytemuck::cast_slice_mut(output).copy_from_slice(result.cast::<PyBytes>()?.as_bytes());
    Ok(())
}

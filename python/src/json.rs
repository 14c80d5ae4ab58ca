//! Values that cross between the languages as JSON.

use pyo3::prelude::*;
use serde::Serialize;

use crate::errors::Failed;

/// As dicts, lists, text and numbers.
pub fn to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    let text = serde_json::to_string(value).map_err(|error| Failed::new_err(error.to_string()))?;
    py.import("json")?.call_method1("loads", (text,))
}

/// What the package's own code has written.
pub fn parse<T: serde::de::DeserializeOwned>(text: &str) -> PyResult<T> {
    serde_json::from_str(text).map_err(|error| Failed::new_err(error.to_string()))
}

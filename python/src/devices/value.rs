//! A copy of a Python value that the engine can size, compress and record as it does Rust's.

use std::rc::Rc;

use device_api::Uncompressed;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};
use serde::Serialize;
use serde::ser::{SerializeTupleStruct, Serializer};

use super::handle::Made;
use super::parts::Keys;
use super::table::Held;
use super::walk::Class;

pub enum Value {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Handle(Held),
    Keys(device_api::Keys),
    List(Vec<Value>),
    Tuple(Vec<Value>),
    Dict(Vec<(Value, Value)>),
    /// A set, a `Counter` or the like, which its class makes of a list or a dict.
    Container(Rc<Class>, Box<Value>),
    /// A dataclass or a named tuple.
    Fields(Rc<Class>, Vec<(String, Value)>),
    /// A member of an enum, and its name.
    Member(Py<PyAny>, &'static str),
    Packed(Box<Packed>),
    Uncompressed(Box<Value>),
    Header(Box<Value>),
}

/// An array, one of NumPy's numbers, or bytes.
pub struct Packed {
    pub class: Rc<Class>,
    pub bytes: Vec<u8>,
    /// What else its class needs to make it again.
    pub form: Py<PyAny>,
    /// What is recorded of it.
    pub shown: Value,
}

impl Value {
    /// A new object, which shares nothing that can change with the one that was copied.
    pub fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        let all = |items: &[Self]| -> PyResult<Vec<_>> {
            items.iter().map(|item| item.to_python(py)).collect()
        };
        match self {
            Self::None => Ok(py.None().into_bound(py)),
            Self::Bool(flag) => flag.into_bound_py_any(py),
            Self::Int(number) => number.into_bound_py_any(py),
            Self::Float(number) => number.into_bound_py_any(py),
            Self::Text(text) => text.into_bound_py_any(py),
            Self::Handle(held) => held.clone().into_python(py),
            Self::Keys(keys) => Keys(keys.clone()).into_bound_py_any(py),
            Self::List(items) => Ok(PyList::new(py, all(items)?)?.into_any()),
            Self::Tuple(items) => Ok(PyTuple::new(py, all(items)?)?.into_any()),
            Self::Dict(pairs) => {
                let dict = PyDict::new(py);
                for (key, value) in pairs {
                    dict.set_item(key.to_python(py)?, value.to_python(py)?)?;
                }
                Ok(dict.into_any())
            }
            Self::Container(class, items) => class.make.bind(py).call1((items.to_python(py)?,)),
            Self::Fields(class, fields) => {
                let dict = PyDict::new(py);
                for (name, value) in fields {
                    dict.set_item(name, value.to_python(py)?)?;
                }
                class.make.bind(py).call1((dict,))
            }
            Self::Member(member, _) => Ok(member.bind(py).clone()),
            Self::Packed(it) => {
                it.class.make.bind(py).call1((PyBytes::new(py, &it.bytes), &it.form))
            }
            Self::Uncompressed(inner) | Self::Header(inner) => inner.to_python(py),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("all keys are text")
    }

    /// JSON has only text for keys.
    fn as_key(&self) -> String {
        match serde_json::to_value(self) {
            Ok(serde_json::Value::String(text)) => text,
            _ => self.to_json(),
        }
    }
}

/// For people it is JSON. For the engine's measuring, each part is what it would be in Rust.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_json = serializer.is_human_readable();
        match self {
            Self::None => serializer.serialize_none(),
            Self::Bool(flag) => flag.serialize(serializer),
            Self::Int(number) => number.serialize(serializer),
            Self::Float(number) => number.serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::Handle(Held::Tensor(tensor)) => tensor.serialize(serializer),
            Self::Handle(Held::Scalar(scalar)) => scalar.serialize(serializer),
            Self::Handle(Held::Samples(samples)) => samples.serialize(serializer),
            Self::Handle(Held::Stepper(stepper)) => stepper.serialize(serializer),
            Self::Handle(Held::Part(_)) => "<Part>".serialize(serializer),
            Self::Handle(Held::ForwardPass(_)) => "<ForwardPass>".serialize(serializer),
            Self::Keys(keys) => keys.serialize(serializer),
            Self::List(items) | Self::Tuple(items) => items.serialize(serializer),
            Self::Dict(pairs) if is_json => {
                serializer.collect_map(pairs.iter().map(|(key, value)| (key.as_key(), value)))
            }
            Self::Dict(pairs) => pairs.serialize(serializer),
            Self::Container(_, items) => items.serialize(serializer),
            Self::Fields(_, fields) if is_json => {
                serializer.collect_map(fields.iter().map(|(name, value)| (name, value)))
            }
            Self::Fields(class, fields) => {
                let mut parts = serializer.serialize_tuple_struct(class.name, fields.len())?;
                fields.iter().try_for_each(|(_, value)| parts.serialize_field(value))?;
                parts.end()
            }
            Self::Member(_, name) => serializer.serialize_unit_variant("", 0, name),
            Self::Packed(packed) if is_json => packed.shown.serialize(serializer),
            Self::Packed(packed) => serializer.serialize_bytes(&packed.bytes),
            Self::Uncompressed(inner) => Uncompressed(inner).serialize(serializer),
            Self::Header(inner) if is_json => inner.serialize(serializer),
            Self::Header(_) => serializer.serialize_none(),
        }
    }
}

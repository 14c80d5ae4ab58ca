//! Copies a message, a beacon or a device's attributes out of Python. `_values.py` says how to take
//! apart whatever is not plain.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::handle::{Handle, held};
use super::parts::Keys;
use super::table::{Held, Key};
use super::value::{Packed, Value};

/// With JSON's own limit of 128 levels, any reader can open what is recorded.
const DEPTH_MAX: usize = 100;

/// The engine keeps the names of messages for good. There are as many as classes and enums' members.
pub fn interned(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(name).copied().unwrap_or_else(|| {
        let name = &*name.to_owned().leak();
        names.insert(name);
        name
    })
}

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Container,
    Set,
    Fields,
    Object,
    Member,
    Packed,
    Uncompressed,
    Header,
    Opaque,
}

/// `_values.Form`.
pub struct Class {
    pub name: &'static str,
    pub make: Py<PyAny>,
    shape: Shape,
    take: Py<PyAny>,
    show: Py<PyAny>,
    /// Keeps its address from being used again.
    _class: Py<PyAny>,
}

thread_local!(pub static CLASSES: Classes = Classes::default());

/// The classes that values have had, by their addresses.
#[derive(Default)]
pub struct Classes(RefCell<BTreeMap<usize, Rc<Class>>>);

impl Classes {
    fn of(&self, object: &Bound<PyAny>) -> PyResult<Rc<Class>> {
        let (py, class) = (object.py(), object.get_type());
        if let Some(known) = self.0.borrow().get(&class.as_ptr().addr()) {
            return Ok(Rc::clone(known));
        }
        let form = py.import("swarm_sim._values")?.call_method1("form_of", (&class,))?;
        let part = |name| form.getattr(name).map(Bound::unbind);
        let (address, shape) = (class.as_ptr().addr(), form.getattr("shape")?.to_string());
        let found = Rc::new(Class {
            name: interned(&class.name()?.to_cow()?),
            shape: crate::json::parse(&format!("{shape:?}"))?,
            make: part("make")?,
            take: part("take")?,
            show: part("show")?,
            _class: class.into_any().unbind(),
        });
        self.0.borrow_mut().insert(address, Rc::clone(&found));
        Ok(found)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    /// All must be there for the receiver.
    Message,
    /// What cannot be shown is named.
    State,
    /// Only the handles are wanted.
    PrivateState,
}

pub struct Walk<'a> {
    classes: &'a Classes,
    purpose: Purpose,
    /// The addresses of the containers around the current value.
    around: Vec<usize>,
    /// Those of the objects so far, among which there may be a whole graph of references.
    objects: BTreeSet<(usize, Purpose)>,
    handles: Vec<Key>,
    /// How many values it has seen in private attributes; `None` if it leaves those out.
    private_items: Option<usize>,
}

pub struct Attributes {
    /// Without the private ones, whose names begin with `_`.
    pub json: String,
    pub handles: Vec<Key>,
    pub private_items: usize,
}

impl<'a> Walk<'a> {
    pub fn message(classes: &'a Classes, message: &Bound<PyAny>) -> PyResult<Value> {
        Self::new(classes, Purpose::Message).value(message)
    }

    pub fn state(
        classes: &'a Classes,
        device: &Bound<PyAny>,
        searches_private: bool,
    ) -> PyResult<Attributes> {
        let (mut walk, class) = (Self::new(classes, Purpose::State), classes.of(device)?);
        walk.private_items = searches_private.then_some(0);
        walk.around.push(device.as_ptr().addr());
        let fields = walk.fields(&class.take.bind(device.py()).call1((device,))?)?;
        let json = Value::Fields(class, fields).to_json();
        Ok(Attributes {
            json,
            handles: walk.handles,
            private_items: walk.private_items.unwrap_or(0),
        })
    }

    fn new(classes: &'a Classes, purpose: Purpose) -> Self {
        let (around, objects, handles) = Default::default();
        Self { classes, purpose, around, objects, handles, private_items: None }
    }

    fn value(&mut self, object: &Bound<PyAny>) -> PyResult<Value> {
        if let (Purpose::PrivateState, Some(count)) = (self.purpose, &mut self.private_items) {
            *count += 1;
        }
        if object.is_none() {
            return Ok(Value::None);
        } else if let Ok(flag) = object.cast_exact::<PyBool>() {
            return Ok(Value::Bool(flag.is_true()));
        } else if let Ok(Ok(number)) = object.cast_exact::<PyInt>().map(|it| it.extract()) {
            return Ok(Value::Int(number));
        } else if let Ok(number) = object.cast_exact::<PyFloat>() {
            return Ok(Value::Float(number.value()));
        } else if let Ok(text) = object.cast_exact::<PyString>() {
            return Ok(Value::Text(text.to_cow()?.into_owned()));
        } else if let Ok(handle) = object.cast::<Handle>() {
            return self.handle(handle);
        } else if let Ok(keys) = object.cast_exact::<Keys>() {
            return Ok(Value::Keys(keys.get().0.clone()));
        }
        let (address, is_message) = (object.as_ptr().addr(), self.purpose == Purpose::Message);
        if self.around.contains(&address) {
            let refusal = || PyValueError::new_err("a message cannot contain itself");
            return if is_message { Err(refusal()) } else { named(object) };
        }
        if self.around.len() == DEPTH_MAX {
            return Err(PyValueError::new_err(format!(
                "a message or an attribute is nested more than {DEPTH_MAX} deep; use a flat list or dict"
            )));
        }
        self.around.push(address);
        let value = self.compound(object);
        self.around.pop();
        value
    }

    fn handle(&mut self, handle: &Bound<Handle>) -> PyResult<Value> {
        let found = held(handle)?;
        if self.purpose == Purpose::Message && matches!(found, Held::Part(_) | Held::ForwardPass(_))
        {
            return Err(PyTypeError::new_err(
                "a Part or a ForwardPass stays on its device; send its weights or its output",
            ));
        }
        self.handles.push(handle.get().0);
        Ok(Value::Handle(found))
    }

    fn compound(&mut self, object: &Bound<PyAny>) -> PyResult<Value> {
        if let Ok(list) = object.cast_exact::<PyList>() {
            return list.iter().map(|it| self.value(&it)).collect::<PyResult<_>>().map(Value::List);
        } else if let Ok(tuple) = object.cast_exact::<PyTuple>() {
            return tuple
                .iter()
                .map(|it| self.value(&it))
                .collect::<PyResult<_>>()
                .map(Value::Tuple);
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            // A copy, since taking a value apart runs code that could change it.
            let pair = |(key, value)| Ok((self.value(&key)?, self.value(&value)?));
            return dict.copy()?.iter().map(pair).collect::<PyResult<_>>().map(Value::Dict);
        }
        let (py, class) = (object.py(), self.classes.of(object)?);
        let taken = || class.take.bind(py).call1((object,));
        Ok(match (class.shape, self.purpose) {
            (Shape::Container | Shape::Set, _) => {
                let mut items = self.compound(&taken()?)?;
                if let (Shape::Set, Value::List(items)) = (class.shape, &mut items) {
                    // Their own order changes with PYTHONHASHSEED.
                    items.sort_by_cached_key(|item| match item {
                        Value::Int(number) => (*number, String::new()),
                        other => (0, other.to_json()),
                    });
                }
                Value::Container(class, Box::new(items))
            }
            (Shape::Object | Shape::Opaque, Purpose::Message) => {
                return Err(PyTypeError::new_err(format!(
                    "a message or a beacon cannot hold a {}; make it of tensors, numbers, text, lists, \
                     tuples, dicts and dataclasses",
                    class.name
                )));
            }
            (Shape::Object, _) if !self.objects.insert((object.as_ptr().addr(), self.purpose)) => {
                named(object)?
            }
            (Shape::Fields | Shape::Object, _) => {
                let fields = self.fields(&taken()?)?;
                Value::Fields(class, fields)
            }
            (Shape::Uncompressed, _) => Value::Uncompressed(Box::new(self.value(&taken()?)?)),
            (Shape::Header, _) => {
                let handles = self.handles.len();
                let value = self.value(&taken()?)?;
                if self.handles.len() > handles {
                    return Err(PyTypeError::new_err(
                        "a Header costs nothing, so it cannot hold a tensor or samples; put those beside it",
                    ));
                }
                Value::Header(Box::new(value))
            }
            (_, Purpose::PrivateState) => Value::None,
            (Shape::Member, _) => {
                Value::Member(object.clone().unbind(), interned(&taken()?.to_string()))
            }
            (Shape::Packed, Purpose::Message) => {
                let (bytes, form): (Bound<PyBytes>, _) = taken()?.extract()?;
                let shown = Self::new(self.classes, Purpose::State).compound(object)?;
                let bytes = bytes.as_bytes().to_vec();
                Value::Packed(Box::new(Packed { class, bytes, form, shown }))
            }
            (Shape::Packed | Shape::Opaque, Purpose::State) => {
                self.value(&class.show.bind(py).call1((object,))?)?
            }
        })
    }

    fn fields(&mut self, by_name: &Bound<PyAny>) -> PyResult<Vec<(String, Value)>> {
        let (purpose, mut fields) = (self.purpose, Vec::new());
        for (name, value) in by_name.cast::<PyDict>()?.copy()? {
            let name: String = name.extract()?;
            let is_private = purpose != Purpose::Message && name.starts_with('_');
            if is_private && self.private_items.is_none() {
                continue;
            }
            self.purpose = if is_private { Purpose::PrivateState } else { purpose };
            let value = self.value(&value)?;
            fields.extend((!is_private).then_some((name, value)));
        }
        self.purpose = purpose;
        Ok(fields)
    }
}

fn named(object: &Bound<PyAny>) -> PyResult<Value> {
    Ok(Value::Text(format!("<{}>", object.get_type().name()?)))
}

//! What the engine sees of a device between its hooks, and the handles that live on with it.
//!
//! Those are found by searching its attributes. To search a hub's large private ones after every hook
//! would make a run quadratic. So such a device keeps all that its hooks make, until that has cost as
//! much as a search. The moment follows from counts alone, and is the same in every run.

use device_api::Model;
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;

use super::handle::own;
use super::hook;
use super::table::{Held, Key};
use super::tensor::Tensor;
use super::walk::{CLASSES, Walk};

/// So many private items are searched after every hook.
const FEW_ITEMS: usize = 256;
/// To search one item takes about as long as to compute so many elements.
const ELEMENTS_PER_ITEM: usize = 64;

pub struct State {
    pub model: Model,
    pub json: String,
    kept: Vec<Key>,
    /// How many more elements its hooks may make before the next search.
    credit: usize,
}

impl State {
    /// At the end of the hook that has made the device.
    pub fn new(device: &Bound<PyAny>) -> PyResult<Self> {
        let (model, json, kept) = (model_of(device)?, String::new(), Vec::new());
        let mut state = Self { model, json, kept, credit: 0 };
        state.record(device)?;
        Ok(state)
    }

    /// Whether the next hook must keep every handle that it makes.
    pub fn keeps_all(&self) -> bool {
        self.credit > 0
    }

    /// At the end of any later hook.
    pub fn update(&mut self, device: &Bound<PyAny>) -> PyResult<()> {
        self.model = model_of(device)?;
        let made = hook::take_kept();
        let elements = made.iter().filter_map(|key| {
            key.with(|entry| if let Held::Tensor(it) = &entry.held { it.elements() } else { 0 })
        });
        let cost = elements.sum::<usize>() + (made.len() + 1) * ELEMENTS_PER_ITEM;
        self.credit = self.credit.saturating_sub(cost);
        self.kept.extend(made);
        self.record(device)
    }

    fn record(&mut self, device: &Bound<PyAny>) -> PyResult<()> {
        let is_search_due = !self.keeps_all();
        let found = CLASSES.with(|classes| Walk::state(classes, device, is_search_due))?;
        self.json = found.json;
        if is_search_due {
            found.handles.iter().for_each(|key| key.keep());
            std::mem::replace(&mut self.kept, found.handles).into_iter().for_each(Key::release);
            self.credit = found.private_items.saturating_sub(FEW_ITEMS) * ELEMENTS_PER_ITEM;
        }
        Ok(())
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.kept.iter().for_each(|key| key.release());
    }
}

fn model_of(device: &Bound<PyAny>) -> PyResult<Model> {
    let found = match device.getattr_opt(intern!(device.py(), "model"))? {
        Some(model) if model.is_instance_of::<Tensor>() => return own(&model),
        Some(other) => other.repr()?.to_string(),
        None => "missing".into(),
    };
    Err(PyTypeError::new_err(format!(
        "self.model is what is scored, and must be a Tensor, but it is {found}; begin with \
         self.model = cx.initial_model() in __init__(self, cx)"
    )))
}

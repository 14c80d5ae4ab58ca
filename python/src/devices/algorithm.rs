//! A Python class as an algorithm, and its objects as devices.

use std::any::{Any, TypeId};
use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::Arc;

use device_api::engine::Simulator;
use device_api::{Context as Cx, Device, Model, Outline, Plan};
use diagnostic::Diagnostic;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyString;
use sim_core::{Algorithm, AnyDevice, HookCall, Parcel};

use super::context::Context;
use super::facts::{Encounter, Presence};
use super::handle::Made;
use super::state::State;
use super::table::Held;
use super::value::Value;
use super::{hook, plan};
use crate::driving::forks;
use crate::errors::Raised;
use crate::gil::ThreadState;

/// The type under which every Python device has its `Context`. There is no value of it.
#[derive(serde::Serialize)]
pub enum Dynamic {}

impl Device for Dynamic {
    type Settings = ();
    type Message = Value;

    fn new(_: &mut Cx<Self>) -> Self {
        unreachable!("Python makes the devices")
    }

    fn model(&self) -> &Model {
        match *self {}
    }
}

/// `_importing.Definition`.
#[derive(FromPyObject)]
pub struct Definition {
    device: Py<PyAny>,
    /// Those that the class has.
    hooks: Vec<String>,
    plan: Py<PyAny>,
    /// The names of the functions that its jobs may call.
    pub function_names: Vec<String>,
}

/// What the devices of one algorithm share.
pub struct Shared {
    pub definition: Arc<Definition>,
    pub settings: Py<PyAny>,
    pub recorded_settings: serde_json::Value,
    pub raised: Raised,
}

pub struct PythonAlgorithm(Arc<Shared>);

impl PythonAlgorithm {
    pub fn new(shared: Shared) -> Self {
        Self(Arc::new(shared))
    }
}

impl Algorithm for PythonAlgorithm {
    fn plan(&self, outline: &Outline) -> Result<Plan, Diagnostic> {
        let Shared { definition, settings, raised, .. } = &*self.0;
        Python::attach(|py| {
            let asked = definition.plan.bind(py).call1((settings, plan::Outline(outline.clone())));
            let plan = asked.and_then(|asked| asked.extract::<plan::Asked>()?.plan());
            plan.map_err(|error| raised.diagnostic(py, error))
        })
    }

    fn create(&self, simulator: &mut dyn Simulator) -> Box<dyn AnyDevice> {
        let shared = &self.0;
        let device = shared.run_hook(simulator, false, |cx| {
            let object = shared.definition.device.bind(cx.py()).call1((&cx,))?;
            Ok(PythonDevice {
                state: State::new(&object)?,
                object: object.unbind(),
                shared: Arc::clone(shared),
                _thread: ThreadState::keep(cx.py()),
            })
        });
        Box::new(device)
    }

    fn settings(&self) -> Result<serde_json::Value, serde_json::Error> {
        Ok(self.0.recorded_settings.clone())
    }

    fn device_type(&self) -> TypeId {
        TypeId::of::<Dynamic>()
    }

    fn message_type(&self) -> TypeId {
        TypeId::of::<Value>()
    }

    fn is_silent(&self) -> bool {
        !self.0.has("on_message")
    }

    fn exchanges_bare_models(&self) -> bool {
        true
    }
}

impl Shared {
    fn has(&self, hook: &str) -> bool {
        self.definition.hooks.iter().any(|own| own == hook)
    }

    /// Runs Python as a hook. An exception unwinds out of it, as a panic would.
    fn run_hook<T>(
        self: &Arc<Self>,
        simulator: &mut dyn Simulator,
        keeps_all: bool,
        code: impl FnOnce(Bound<Context>) -> PyResult<T>,
    ) -> T {
        if self.raised.is_cancelled() {
            simulator.interrupt();
        }
        let result = Python::attach(|py| {
            let context = |serial| Bound::new(py, Context { serial, shared: Arc::clone(self) });
            let result = hook::run(simulator, keeps_all, |serial| code(context(serial)?));
            forks::end_child(py);
            result.map_err(|error| match error.is_instance_of::<PyException>(py) {
                _ if simulator.is_unwinding() => None,
                true => Some(self.raised.keep(py, error, Some(simulator.place()))),
                // Ctrl-C and `sys.exit` are no fault of the device.
                false => {
                    self.raised.cancel(Some(error));
                    None
                }
            })
        });
        match result {
            // The engine knows why, even if the hook has caught that.
            _ if simulator.is_unwinding() => resume_unwind(Box::new(())),
            Ok(value) => value,
            Err(Some(text)) => resume_unwind(Box::new(text)),
            Err(None) => simulator.interrupt(),
        }
    }
}

pub struct PythonDevice {
    pub object: Py<PyAny>,
    state: State,
    shared: Arc<Shared>,
    _thread: Rc<ThreadState>,
}

impl AnyDevice for PythonDevice {
    fn handle(&mut self, simulator: &mut dyn Simulator, event: HookCall) -> bool {
        let name = match event {
            HookCall::Start => "on_start",
            HookCall::Encounter(_) => "on_encounter",
            HookCall::EncounterEnd(_) => "on_encounter_end",
            HookCall::Message(..) => "on_message",
            HookCall::MessageLost(..) => "on_message_lost",
            HookCall::Timer(_) => "on_timer",
            HookCall::Presence(..) => "on_presence",
        };
        if !self.shared.has(name) {
            return false;
        }
        self.shared.run_hook(simulator, self.state.keeps_all(), |cx| {
            let (py, device) = (cx.py(), self.object.bind(cx.py()));
            let hook = device.getattr(PyString::intern(py, name))?;
            match event {
                HookCall::Start => hook.call1((cx,)),
                HookCall::Encounter(it) | HookCall::EncounterEnd(it) => {
                    hook.call1((cx, Encounter::from(it)))
                }
                HookCall::Message(other, it) | HookCall::MessageLost(other, it) => {
                    hook.call1((cx, other.0, unpacked(py, it)?))
                }
                HookCall::Timer(tag) => hook.call1((cx, tag)),
                HookCall::Presence(other, it) => {
                    hook.call1((cx, other.0, Presence::from(it).into_py_any(py)?))
                }
            }?;
            self.state.update(device)
        });
        true
    }

    fn model(&self) -> &Model {
        &self.state.model
    }

    fn write_state(&self, json: &mut Vec<u8>) -> Result<(), serde_json::Error> {
        json.extend(self.state.json.as_bytes());
        Ok(())
    }

    fn as_any(&self) -> &dyn Any {
        self
    }
}

fn unpacked(py: Python<'_>, parcel: Parcel) -> Made<'_> {
    parcel.into_message(Some(|model| Value::Handle(Held::Tensor(model)))).to_python(py)
}

//! What all of Python's handles are, and the way between them and the engine's.

use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;

use super::hook::{self, Cx};
use super::table::{Held, Key};
use super::{lazy, parts, tensor, training};

/// A new Python object.
pub type Made<'py> = PyResult<Bound<'py, PyAny>>;

/// Stands for something that the engine holds.
#[pyclass(frozen, subclass, module = "swarm_sim")]
pub struct Handle(pub(super) Key);

impl Drop for Handle {
    fn drop(&mut self) {
        self.0.remove_early();
    }
}

#[pymethods]
impl Handle {
    fn __repr__(slf: &Bound<Self>) -> PyResult<String> {
        Ok(match held(slf) {
            Ok(Held::Tensor(tensor)) => format!("{tensor:?}"),
            Ok(Held::Scalar(scalar)) => format!("Scalar(#{})", scalar.as_tensor().id().0),
            Ok(Held::Samples(samples)) => format!("Samples({})", samples.len()),
            Ok(_) => format!("<{}>", slf.get_type().name()?),
            Err(_) => format!("<{} that no device holds>", slf.get_type().name()?),
        })
    }

    /// Only a stepper can change, so any other is its own copy.
    fn __copy__<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        match held(slf)? {
            stepper @ Held::Stepper(_) => stepper.into_python(slf.py()),
            _ => Ok(slf.clone().into_any()),
        }
    }

    fn __deepcopy__<'py>(slf: &Bound<'py, Self>, _memo: &Bound<PyAny>) -> Made<'py> {
        Self::__copy__(slf)
    }
}

impl Held {
    /// The part of a Python object that stands for it.
    pub(super) fn lent(self) -> PyResult<PyClassInitializer<Handle>> {
        Ok(Handle(hook::lend(self)?).into())
    }

    pub fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        macro_rules! object {
            ($($class:expr),+) => { Bound::new(py, self.lent()?$(.add_subclass($class))+)?.into_any() };
        }
        Ok(match self {
            Self::Tensor(_) => object!(lazy::Lazy, tensor::Tensor),
            Self::Scalar(_) => object!(lazy::Lazy, lazy::Scalar),
            Self::Samples(_) => object!(parts::Samples),
            Self::Part(_) => object!(parts::Part),
            Self::ForwardPass(_) => object!(parts::ForwardPass),
            Self::Stepper(_) => object!(training::Stepper),
        })
    }
}

pub fn held(handle: &Bound<Handle>) -> PyResult<Held> {
    let found = handle.get().0.with(|entry| (entry.held.clone(), entry.job_log.clone()));
    let problem = match found {
        Some((held, job_log)) if !hook::is_of_another_run(&job_log) => return Ok(held),
        Some(_) => "is another run's; make it anew in this one",
        None => {
            "is gone: a handle outlives its hook only in a message, or in a device's attributes and \
             their lists, dicts and objects; keep it there, and not in a global, a class or a closure"
        }
    };
    Err(PyRuntimeError::new_err(format!("this {} {problem}", handle.get_type().name()?)))
}

/// Calls the engine, and gives Python a handle to the result.
pub fn compute<'py, T: Into<Held>>(py: Python<'py>, code: impl FnOnce(&mut Cx) -> T) -> Made<'py> {
    hook::enter(None, code)?.into().into_python(py)
}

/// An argument that must be a handle of one kind.
pub struct Given<T>(pub T);

macro_rules! kinds {
    ($($kind:ident($type:ty)),*) => {$(
        impl From<$type> for Held {
            fn from(held: $type) -> Self {
                Self::$kind(held)
            }
        }

        impl FromPyObject<'_, '_> for Given<$type> {
            type Error = PyErr;

            fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
                if let Ok(handle) = object.cast::<Handle>()
                    && let Held::$kind(found) = held(&handle)?
                {
                    return Ok(Self(found));
                }
                let (wanted, given) = (stringify!($kind), object.get_type().name()?);
                let remedy = match (wanted, &*given.to_cow()?) {
                    ("Tensor", "ndarray") => "; make one with cx.tensor(numbers)",
                    ("Scalar", "float" | "int") => "; make one with cx.scalar(number)",
                    _ => "",
                };
                Err(PyTypeError::new_err(format!("expected a swarm_sim.{wanted}, not {given}{remedy}")))
            }
        }
    )*};
}

kinds!(
    Tensor(device_api::Tensor),
    Scalar(device_api::Scalar),
    Samples(device_api::Samples),
    Part(device_api::Part),
    ForwardPass(Box<device_api::ForwardPass>),
    Stepper(device_api::Stepper)
);

/// What `object`, as a rule a method's `self`, stands for.
pub fn own<T>(object: &Bound<PyAny>) -> PyResult<T>
where
    Given<T>: for<'a, 'py> FromPyObject<'a, 'py, Error = PyErr>,
{
    object.extract().map(|Given(own)| own)
}

/// What each of an iterable's items stands for. A generator may compute, so this comes before that call
/// of the engine which takes them.
pub fn each<T>(iterable: &Bound<PyAny>) -> PyResult<Vec<T>>
where
    Given<T>: for<'a, 'py> FromPyObject<'a, 'py, Error = PyErr>,
{
    iterable.try_iter()?.map(|item| own(&item?)).collect()
}

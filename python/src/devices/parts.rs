//! Parts of the data and of the model: samples, positions, layers and passes through them.

use std::ops::Range;

use device_api::Samples as OwnSamples;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyRange, PyRangeMethods, PySlice};

use super::handle::{Given, Handle, Made, compute, own};
use super::hook;
use super::random::Random;

/// What `slice` covers of so many items.
pub fn span(slice: &Bound<PySlice>, len: usize) -> PyResult<Range<usize>> {
    let indices = slice.indices(len as isize)?;
    if indices.step != 1 {
        return Err(PyValueError::new_err("a slice can have no step here; list the positions"));
    }
    Ok(indices.start as usize..indices.start as usize + indices.slicelength)
}

/// A `range` without a step.
pub struct Run(pub Range<usize>);

impl FromPyObject<'_, '_> for Run {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let range = object.cast::<PyRange>()?;
        match (usize::try_from(range.start()?), usize::try_from(range.stop()?), range.step()?) {
            (Ok(start), Ok(stop), 1) => Ok(Self(start..stop.max(start))),
            _ => Err(PyValueError::new_err("give a range from 0 or more, without a step")),
        }
    }
}

impl<'py> IntoPyObject<'py> for Run {
    type Target = PyRange;
    type Output = Bound<'py, PyRange>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        PyRange::new(py, self.0.start as isize, self.0.end as isize)
    }
}

/// Positions in a tensor, made of positions and ranges. In a message, one costs 32 bits and a run 64.
#[pyclass(frozen, eq, module = "swarm_sim")]
#[derive(PartialEq)]
pub struct Keys(pub device_api::Keys);

#[pymethods]
impl Keys {
    #[new]
    fn new(positions: &Bound<PyAny>) -> PyResult<Self> {
        let run = |item: Bound<PyAny>| -> PyResult<Range<usize>> {
            let run = match item.is_instance_of::<PyRange>() {
                true => item.extract::<Run>()?.0,
                false => item.extract().map(|at: usize| at..at.saturating_add(1))?,
            };
            let too_large = |_| PyValueError::new_err("no tensor has so many elements");
            u32::try_from(run.end).map(|_| run).map_err(too_large)
        };
        positions.try_iter()?.map(|item| run(item?)).collect::<PyResult<_>>().map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __repr__(&self) -> String {
        format!("Keys({} positions)", self.0.len())
    }

    fn __copy__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    fn __deepcopy__(slf: Py<Self>, _memo: &Bound<PyAny>) -> Py<Self> {
        slf
    }

    /// The runs of consecutive positions, ascending.
    fn runs(&self) -> Vec<Run> {
        self.0.runs().map(Run).collect()
    }

    /// Those that lie in `span`, counted from its start.
    fn within(&self, span: Run) -> Self {
        Self(self.0.within(span.0))
    }
}

/// Samples that a device may train or score on: its own, or ones that were sent to it.
///
/// Index them with a slice or a list of positions, and join two with `+`. In a message they cost their size.
#[pyclass(frozen, extends = Handle, module = "swarm_sim")]
pub struct Samples;

fn with_samples<T>(slf: &Bound<Samples>, code: impl FnOnce(&OwnSamples) -> T) -> PyResult<T> {
    let samples = own(slf)?;
    hook::enter(None, |_| code(&samples))
}

fn derive<'py>(
    slf: &Bound<'py, Samples>,
    code: impl FnOnce(&OwnSamples) -> OwnSamples,
) -> Made<'py> {
    super::Held::from(with_samples(slf, code)?).into_python(slf.py())
}

#[pymethods]
impl Samples {
    fn __len__(slf: &Bound<Self>) -> PyResult<usize> {
        Ok(own::<OwnSamples>(slf)?.len())
    }

    fn __getitem__<'py>(slf: &Bound<'py, Self>, index: &Bound<PyAny>) -> Made<'py> {
        if let Ok(slice) = index.cast::<PySlice>() {
            let range = span(slice, Self::__len__(slf)?)?;
            return derive(slf, |samples| samples.range(range));
        }
        let positions = index.try_iter()?.map(|position| position?.extract());
        let positions = positions.collect::<PyResult<Vec<usize>>>()?;
        derive(slf, |samples| samples.select(positions))
    }

    fn __add__<'py>(slf: &Bound<'py, Self>, more: Given<OwnSamples>) -> Made<'py> {
        derive(slf, |samples| samples.join(&more.0))
    }

    /// The same samples in a random order.
    fn shuffled<'py>(slf: &Bound<'py, Self>, mut random: PyRefMut<Random>) -> Made<'py> {
        derive(slf, |samples| samples.shuffled(&mut random.0))
    }

    /// The same samples without their features, which is all that `cx.loss_gradient` needs.
    fn targets<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        derive(slf, OwnSamples::targets)
    }

    /// How many have each label; empty in regression.
    fn label_counts(slf: &Bound<Self>) -> PyResult<Vec<u32>> {
        Ok(own::<OwnSamples>(slf)?.label_counts())
    }

    /// The features that are not zero in all of them, ascending.
    fn touched_features(slf: &Bound<Self>) -> PyResult<Vec<u32>> {
        with_samples(slf, OwnSamples::touched_features)
    }

    /// The weights whose gradient on these samples can be other than zero.
    fn touched_weights(slf: &Bound<Self>) -> PyResult<Keys> {
        with_samples(slf, OwnSamples::touched_weights).map(Keys)
    }
}

/// Consecutive layers, or a sub-model on some of the columns.
#[pyclass(frozen, extends = Handle, module = "swarm_sim")]
pub struct Part;

#[pymethods]
impl Part {
    /// This part's weights: a slice of `model`, or for a sub-model `model` with zeros elsewhere.
    fn weights_of<'py>(slf: &Bound<'py, Self>, model: Given<device_api::Model>) -> Made<'py> {
        let part: device_api::Part = own(slf)?;
        compute(slf.py(), |_| part.weights_of(&model.0))
    }
}

/// A forward pass in training mode. It holds on to its weights and input for the way back.
#[pyclass(frozen, extends = Handle, module = "swarm_sim")]
pub struct ForwardPass;

#[pymethods]
impl ForwardPass {
    /// What leaves the part: `[samples, elements]`.
    #[getter]
    fn output<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        let pass: Box<device_api::ForwardPass> = own(slf)?;
        compute(slf.py(), |_| pass.output().clone())
    }

    /// Says that its samples are one of so many pieces of a batch, which share the time of one step.
    fn one_of<'py>(slf: &Bound<'py, Self>, pieces: usize) -> Made<'py> {
        let pass: Box<device_api::ForwardPass> = own(slf)?;
        compute(slf.py(), |_| Box::new(pass.one_of(pieces)))
    }
}

//! Tensors, and their sums and means.

use device_api::{Scalar, Tensor as Own};
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PySlice;

use super::handle::{Given, Handle, Made, compute, each, own};
use super::lazy::{Lazy, refusal};
use super::parts::{Keys, span};

/// A vector of numbers: a model, an update, a velocity. It never changes, and costs nothing to copy.
///
/// `+`, `-`, `*` and `/` take tensors, scalars and numbers, and `@` is the dot product. Indexing by a
/// position gives a `Scalar`, and by a slice or `Keys` a tensor. Arithmetic acts on trained elements alone.
#[pyclass(frozen, extends = Lazy, module = "swarm_sim")]
pub struct Tensor;

fn of<'py, T>(slf: &Bound<'py, Tensor>, rule: impl FnOnce(&Own) -> T) -> Made<'py>
where
    T: Into<super::Held>,
{
    let tensor = own(slf)?;
    compute(slf.py(), |_| rule(&tensor))
}

#[pymethods]
impl Tensor {
    fn __len__(slf: &Bound<Self>) -> PyResult<usize> {
        Ok(own::<Own>(slf)?.elements())
    }

    fn __iter__(slf: &Bound<Self>) -> PyResult<()> {
        Err(refusal(slf, "be iterated over"))
    }

    fn __getitem__<'py>(slf: &Bound<'py, Self>, index: &Bound<PyAny>) -> Made<'py> {
        let len = Self::__len__(slf)?;
        if let Ok(keys) = index.cast::<Keys>() {
            return of(slf, |tensor| tensor.pick(&keys.get().0));
        }
        if let Ok(slice) = index.cast::<PySlice>() {
            let range = span(slice, len)?;
            return of(slf, |tensor| tensor.slice(range));
        }
        let given: isize = index.extract()?;
        let position = if given < 0 { len.checked_add_signed(given) } else { Some(given as usize) };
        let position = position.filter(|&position| position < len).ok_or_else(|| {
            PyIndexError::new_err(format!(
                "a tensor of {len} elements has none at position {given}"
            ))
        })?;
        of(slf, |tensor| tensor.element(position))
    }

    fn __matmul__<'py>(slf: &Bound<'py, Self>, other: Given<Own>) -> Made<'py> {
        Self::dot(slf, other)
    }

    /// How many training steps led to it, on any device. A combination is as old as its oldest part.
    #[getter]
    fn age_steps(slf: &Bound<Self>) -> PyResult<u64> {
        Ok(own::<Own>(slf)?.age_steps())
    }

    /// That age in passes over the samples that it was trained on, which schedules run on.
    #[getter]
    fn age_epochs(slf: &Bound<Self>) -> PyResult<f64> {
        Ok(own::<Own>(slf)?.age_epochs())
    }

    /// The Euclidean norm.
    fn norm<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        of(slf, Own::norm)
    }

    /// The sum of the elements.
    fn sum<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        of(slf, Own::sum)
    }

    /// The dot product.
    fn dot<'py>(slf: &Bound<'py, Self>, other: Given<Own>) -> Made<'py> {
        of(slf, |tensor| tensor.dot(&other.0))
    }

    /// The lesser of each pair of elements.
    fn min<'py>(slf: &Bound<'py, Self>, other: Given<Own>) -> Made<'py> {
        of(slf, |tensor| tensor.min(&other.0))
    }

    /// The greater of each pair of elements.
    fn max<'py>(slf: &Bound<'py, Self>, other: Given<Own>) -> Made<'py> {
        of(slf, |tensor| tensor.max(&other.0))
    }

    /// 1 where this tensor's element is greater than the other's, and 0 elsewhere.
    fn greater<'py>(slf: &Bound<'py, Self>, other: Given<Own>) -> Made<'py> {
        of(slf, |tensor| tensor.greater(&other.0))
    }

    /// A tensor of this length with `value` in every element.
    fn filled_like<'py>(slf: &Bound<'py, Self>, value: f32) -> Made<'py> {
        of(slf, |tensor| tensor.filled_like(value))
    }

    /// A copy with `values` at `keys`.
    fn put<'py>(slf: &Bound<'py, Self>, keys: &Keys, values: Given<Own>) -> Made<'py> {
        of(slf, |tensor| tensor.put(&keys.0, &values.0))
    }

    /// A received model, with the weights that sparse compression left out taken from `own`.
    fn filled_from<'py>(slf: &Bound<'py, Self>, own: Given<Own>) -> Made<'py> {
        of(slf, |tensor| tensor.filled_from(&own.0))
    }

    /// This tensor with the running statistics of `other`.
    fn with_statistics_of<'py>(slf: &Bound<'py, Self>, other: Given<Own>) -> Made<'py> {
        of(slf, |tensor| tensor.with_statistics_of(&other.0))
    }

    /// This tensor with the elements of `other` in the scenario's private layers.
    fn with_private_of<'py>(slf: &Bound<'py, Self>, other: Given<Own>) -> Made<'py> {
        of(slf, |tensor| tensor.with_private_of(&other.0))
    }

    /// 1 where an element is above zero, and −1 elsewhere. In a message it takes one bit for each.
    fn signs<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        of(slf, Own::signs)
    }

    /// The same numbers, known to be weights. What a tensor is decides how it is compressed.
    fn as_model<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        of(slf, Own::as_model)
    }

    /// The same numbers, known to be a change that the receiver adds up.
    fn as_update<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        of(slf, Own::as_update)
    }

    /// The same numbers, known to be a running value that replaces the last, such as a velocity.
    fn as_state<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        of(slf, Own::as_state)
    }
}

/// The mean of tensors. `weights` are numbers, or scalars such as losses, which are not waited for.
#[pyfunction]
#[pyo3(signature = (tensors, weights = None))]
pub fn mean<'py>(tensors: &Bound<'py, PyAny>, weights: Option<&Bound<'py, PyAny>>) -> Made<'py> {
    let (py, tensors) = (tensors.py(), each::<Own>(tensors)?);
    let Some(weights) = weights else { return compute(py, |_| Own::mean(&tensors)) };
    let weights: Vec<_> = weights.try_iter()?.collect::<PyResult<_>>()?;
    if weights.len() != tensors.len() {
        let (tensors, weights) = (tensors.len(), weights.len());
        return Err(PyValueError::new_err(format!("{tensors} tensors have {weights} weights")));
    }
    if weights.iter().any(|weight| weight.is_instance_of::<Handle>()) {
        let weights = weights.iter().map(own).collect::<PyResult<Vec<Scalar>>>()?;
        return compute(py, |_| Own::weighted_mean(weights.iter().zip(&tensors)));
    }
    let weights = weights.iter().map(|weight| weight.extract()).collect::<PyResult<Vec<f64>>>()?;
    compute(py, |_| Own::weighted_mean(weights.into_iter().zip(&tensors)))
}

/// The sum of `number * tensor` over `(number, tensor)` pairs, as one job.
#[pyfunction]
pub fn combine<'py>(terms: &Bound<'py, PyAny>) -> Made<'py> {
    let pairs = terms.try_iter()?.map(|pair| pair?.extract::<(f32, Given<Own>)>());
    let pairs = pairs.collect::<PyResult<Vec<_>>>()?;
    compute(terms.py(), |_| Own::combine(pairs.iter().map(|(number, it)| (*number, &it.0))))
}

/// The tensors end to end.
#[pyfunction]
pub fn join<'py>(tensors: &Bound<'py, PyAny>) -> Made<'py> {
    let parts = each::<Own>(tensors)?;
    compute(tensors.py(), |_| Own::join(&parts))
}

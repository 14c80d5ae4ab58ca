//! Python's operators on tensors and scalars, and advice where one would need the numbers.

use device_api::Tensor;
use pyo3::exceptions::{PyTypeError, PyZeroDivisionError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::handle::{Given, Handle, Made, compute, held, own};
use super::table::Held;

/// A result that may not have been computed yet.
#[pyclass(frozen, subclass, extends = Handle, module = "swarm_sim")]
pub struct Lazy;

/// One computed number, such as a loss. Get it with `cx.read`, or choose by it with `if_less`.
#[pyclass(frozen, extends = Lazy, module = "swarm_sim")]
pub struct Scalar;

enum Operand {
    Tensor(Tensor),
    Scalar(device_api::Scalar),
    Number(f32),
}

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Operand {
    fn of(object: &Bound<PyAny>) -> PyResult<Option<Self>> {
        Ok(match object.cast::<Handle>().ok().map(held).transpose()? {
            Some(Held::Tensor(tensor)) => Some(Self::Tensor(tensor)),
            Some(Held::Scalar(scalar)) => Some(Self::Scalar(scalar)),
            Some(_) => None,
            None => object.extract().ok().map(Self::Number),
        })
    }

    /// A scalar is a tensor of one element.
    fn as_tensor(&self) -> Option<&Tensor> {
        match self {
            Self::Tensor(tensor) => Some(tensor),
            Self::Scalar(scalar) => Some(scalar.as_tensor()),
            Self::Number(_) => None,
        }
    }
}

impl Operator {
    /// One of the two is a handle.
    fn apply(self, left: &Operand, right: &Operand) -> Tensor {
        use Operand::{Number, Scalar, Tensor};
        let spread = |like: &device_api::Tensor, scalar| &like.filled_like(1.0) * scalar;
        match (self, left, right) {
            (Self::Multiply, Tensor(tensor), Scalar(by))
            | (Self::Multiply, Scalar(by), Tensor(tensor)) => tensor * by,
            (Self::Divide, Tensor(tensor), Scalar(by)) => tensor / by,
            (_, Tensor(tensor), Scalar(scalar)) => self.zip(tensor, &spread(tensor, scalar)),
            (_, Scalar(scalar), Tensor(tensor)) => self.zip(&spread(tensor, scalar), tensor),
            (_, handle, &Number(number))
            | (Self::Add | Self::Multiply, &Number(number), handle) => {
                let tensor = handle.as_tensor().expect("it is the handle");
                match self {
                    // Python's `sum` starts from 0.
                    Self::Add if number == 0.0 => tensor.clone(),
                    Self::Add => tensor + number,
                    Self::Subtract => tensor + -number,
                    Self::Multiply => tensor * number,
                    Self::Divide => tensor * number.recip(),
                }
            }
            (_, &Number(number), handle) => {
                let tensor = handle.as_tensor().expect("it is the handle");
                self.zip(&tensor.filled_like(number), tensor)
            }
            _ => {
                let [left, right] =
                    [left, right].map(|it| it.as_tensor().expect("both are handles"));
                self.zip(left, right)
            }
        }
    }

    fn zip(self, left: &Tensor, right: &Tensor) -> Tensor {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
        }
    }

    fn on<'py>(self, left: &Bound<'py, PyAny>, right: &Bound<'py, PyAny>) -> Made<'py> {
        let py = left.py();
        let (Some(left), Some(right)) = (Operand::of(left)?, Operand::of(right)?) else {
            return Ok(py.NotImplemented().into_bound(py));
        };
        if self == Self::Divide && matches!(right, Operand::Number(0.0)) {
            return Err(PyZeroDivisionError::new_err("division by zero"));
        }
        let is_tensor = [&left, &right].iter().any(|it| matches!(it, Operand::Tensor(_)));
        compute(py, |_| as_held(self.apply(&left, &right), is_tensor))
    }
}

fn as_held(result: Tensor, is_tensor: bool) -> Held {
    if is_tensor { result.into() } else { device_api::Scalar::new(result).into() }
}

/// A tensor of a tensor, and a scalar of a scalar.
fn map<'py>(slf: &Bound<'py, Lazy>, rule: impl FnOnce(&Tensor) -> Tensor) -> Made<'py> {
    let own = Operand::of(slf)?.expect("it is lazy");
    let is_tensor = matches!(own, Operand::Tensor(_));
    compute(slf.py(), |_| as_held(rule(own.as_tensor().expect("it is lazy")), is_tensor))
}

/// `action` is as in "be compared".
pub(super) fn refusal(slf: &Bound<PyAny>, action: &str) -> PyErr {
    PyTypeError::new_err(match slf.is_instance_of::<Scalar>() {
        true => format!(
            "a Scalar is computed later, and cannot {action}; wait for its number with \
             cx.read(scalar), choose without waiting with scalar.if_less(other, then, otherwise), or \
             record it with cx.log(name, scalar)"
        ),
        false => format!(
            "a Tensor is computed later, and cannot {action}; to see if there is one, write `is None`; \
             for a number, cx.read(tensor.norm()); for NumPy, cx.call(function, [tensor])"
        ),
    })
}

#[pymethods]
impl Lazy {
    /// Makes NumPy's numbers leave the operators to this class.
    #[classattr]
    #[allow(non_upper_case_globals)]
    const __array_ufunc__: Option<bool> = None;

    fn __add__<'py>(slf: &Bound<'py, Self>, other: &Bound<'py, PyAny>) -> Made<'py> {
        Operator::Add.on(slf, other)
    }

    fn __radd__<'py>(slf: &Bound<'py, Self>, other: &Bound<'py, PyAny>) -> Made<'py> {
        Operator::Add.on(other, slf)
    }

    fn __sub__<'py>(slf: &Bound<'py, Self>, other: &Bound<'py, PyAny>) -> Made<'py> {
        Operator::Subtract.on(slf, other)
    }

    fn __rsub__<'py>(slf: &Bound<'py, Self>, other: &Bound<'py, PyAny>) -> Made<'py> {
        Operator::Subtract.on(other, slf)
    }

    fn __mul__<'py>(slf: &Bound<'py, Self>, other: &Bound<'py, PyAny>) -> Made<'py> {
        Operator::Multiply.on(slf, other)
    }

    fn __rmul__<'py>(slf: &Bound<'py, Self>, other: &Bound<'py, PyAny>) -> Made<'py> {
        Operator::Multiply.on(other, slf)
    }

    fn __truediv__<'py>(slf: &Bound<'py, Self>, other: &Bound<'py, PyAny>) -> Made<'py> {
        Operator::Divide.on(slf, other)
    }

    fn __rtruediv__<'py>(slf: &Bound<'py, Self>, other: &Bound<'py, PyAny>) -> Made<'py> {
        Operator::Divide.on(other, slf)
    }

    fn __pow__<'py>(slf: &Bound<'py, Self>, exponent: f32, modulus: Option<u64>) -> Made<'py> {
        match modulus {
            Some(_) => Err(refusal(slf, "take a modulus")),
            None => map(slf, |own| own.power(exponent)),
        }
    }

    fn __neg__<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        map(slf, |own| -own)
    }

    fn __abs__<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        map(slf, Tensor::abs)
    }

    /// Each element's magnitude.
    fn abs<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        map(slf, Tensor::abs)
    }

    /// Each element's sign: -1, 0 or 1.
    fn sign<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        map(slf, Tensor::sign)
    }

    /// Each element's square root.
    fn sqrt<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        map(slf, Tensor::sqrt)
    }

    /// e to the power of each element.
    fn exp<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        map(slf, Tensor::exp)
    }

    /// Each element's natural logarithm.
    fn log<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        map(slf, Tensor::ln)
    }

    /// Each element moved to within these bounds.
    #[pyo3(signature = (low = None, high = None))]
    fn clamp<'py>(slf: &Bound<'py, Self>, low: Option<f32>, high: Option<f32>) -> Made<'py> {
        map(slf, |own| own.clamp(low.unwrap_or(f32::NEG_INFINITY), high.unwrap_or(f32::INFINITY)))
    }

    fn __bool__(slf: &Bound<Self>) -> PyResult<bool> {
        Err(refusal(slf, "be true or false"))
    }

    fn __float__(slf: &Bound<Self>) -> PyResult<f64> {
        Err(refusal(slf, "be a float"))
    }

    fn __int__(slf: &Bound<Self>) -> PyResult<i64> {
        Err(refusal(slf, "be an int"))
    }

    /// `==` on a handle and anything but a number is whether they are one object, as lists need.
    fn __richcmp__<'py>(
        slf: &Bound<'py, Self>,
        other: &Bound<'py, PyAny>,
        _comparison: pyo3::basic::CompareOp,
    ) -> Made<'py> {
        match other.is_instance_of::<Self>() || other.extract::<f64>().is_ok() {
            true => Err(refusal(slf, "be compared")),
            false => Ok(slf.py().NotImplemented().into_bound(slf.py())),
        }
    }

    fn __format__(slf: &Bound<Self>, spec: &str) -> PyResult<String> {
        if spec.is_empty() {
            Ok(slf.repr()?.to_string())
        } else {
            Err(refusal(slf, "be formatted"))
        }
    }

    #[pyo3(signature = (*_args))]
    fn __round__(slf: &Bound<Self>, _args: &Bound<PyTuple>) -> PyResult<()> {
        Err(refusal(slf, "be rounded"))
    }

    #[pyo3(signature = (*_args, **_options))]
    fn __array__(
        slf: &Bound<Self>,
        _args: &Bound<PyTuple>,
        _options: Option<&Bound<PyDict>>,
    ) -> PyResult<()> {
        Err(refusal(slf, "be an array"))
    }

    /// Refuses, and says what to do instead.
    fn item(slf: &Bound<Self>) -> PyResult<f64> {
        Self::__float__(slf)
    }
}

/// A scalar, or a number that becomes one.
enum Threshold {
    Computed(device_api::Scalar),
    Number(f32),
}

impl Threshold {
    fn of(object: &Bound<PyAny>) -> PyResult<Self> {
        match object.is_instance_of::<Handle>() {
            true => own(object).map(Self::Computed),
            false => object.extract().map(Self::Number),
        }
    }

    fn scalar(self, cx: &mut super::hook::Cx) -> device_api::Scalar {
        match self {
            Self::Computed(scalar) => scalar,
            Self::Number(number) => cx.scalar(number),
        }
    }
}

#[pymethods]
impl Scalar {
    /// `then` if this number is less than `other`, else `otherwise`, without waiting for either. Both
    /// are tensors, or both scalars. NaN counts as greater than any number.
    fn if_less<'py>(
        slf: &Bound<'py, Self>,
        other: &Bound<PyAny>,
        then: &Bound<PyAny>,
        otherwise: &Bound<PyAny>,
    ) -> Made<'py> {
        let (number, other) = (own::<device_api::Scalar>(slf)?, Threshold::of(other)?);
        let is_tensor = !then.is_instance_of::<Self>();
        let tensor = |choice: &Bound<PyAny>| match is_tensor {
            true => choice.extract().map(|Given(tensor)| tensor),
            false => own::<device_api::Scalar>(choice).map(|scalar| scalar.as_tensor().clone()),
        };
        let (then, otherwise) = (tensor(then)?, tensor(otherwise)?);
        compute(slf.py(), |cx| {
            as_held(number.if_less(&other.scalar(cx), &then, &otherwise), is_tensor)
        })
    }

    /// The lesser of the two.
    fn min<'py>(slf: &Bound<'py, Self>, other: &Bound<PyAny>) -> Made<'py> {
        let (number, other) = (own::<device_api::Scalar>(slf)?, Threshold::of(other)?);
        compute(slf.py(), |cx| number.min(&other.scalar(cx)))
    }

    /// The greater of the two.
    fn max<'py>(slf: &Bound<'py, Self>, other: &Bound<PyAny>) -> Made<'py> {
        let (number, other) = (own::<device_api::Scalar>(slf)?, Threshold::of(other)?);
        compute(slf.py(), |cx| number.max(&other.scalar(cx)))
    }

    /// The same number as a tensor of one element.
    fn as_tensor<'py>(slf: &Bound<'py, Self>) -> Made<'py> {
        Held::from(own::<device_api::Scalar>(slf)?.as_tensor().clone()).into_python(slf.py())
    }
}

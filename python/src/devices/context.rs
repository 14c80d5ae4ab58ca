//! `cx`: each method hands its arguments on to its namesake in Rust.

use std::sync::Arc;

use device_api::{DeviceId, Metric, Model, Samples, Scalar, Tensor, Time, WarningKind};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::de::DeserializeOwned;

use super::algorithm::Shared;
use super::facts::{ModelOutline, Presence, Resources, seconds, time};
use super::handle::{Given, Handle, Made, each, own};
use super::hook::{self, Cx};
use super::parts::Run;
use super::random::Random;
use super::table::Held;
use super::training::{Stepper, Training, options};
use super::value::Value;
use super::walk::{CLASSES, Walk};
use crate::gil::released;

/// A float of seconds cannot hold every nanosecond of a long run, so `cx.now` may round to before now.
const ROUNDING: Time = Time::from_nanos(1000);

/// A device's window on the simulated world, for the length of one hook.
///
/// Devices go by their numbers, and times are seconds. Arithmetic charges simulated time, and returns a
/// handle at once.
#[pyclass(frozen, module = "swarm_sim")]
pub struct Context {
    pub(super) serial: u64,
    pub(super) shared: Arc<Shared>,
}

impl Context {
    fn ask<T>(&self, code: impl FnOnce(&mut Cx) -> T) -> PyResult<T> {
        hook::enter(Some(self.serial), code)
    }

    fn make<'py, T: Into<Held>>(
        &self,
        py: Python<'py>,
        code: impl FnOnce(&mut Cx) -> T,
    ) -> Made<'py> {
        self.ask(code)?.into().into_python(py)
    }

    fn name_of(&self, function: &Bound<PyAny>) -> PyResult<String> {
        let name = function.getattr_opt("name")?.and_then(|name| name.extract::<String>().ok());
        let Some(name) = name.filter(|name| self.shared.definition.function_names.contains(name))
        else {
            return Err(PyTypeError::new_err(format!(
                "{} was not known before the run; define it outside any hook under @ss.function, and \
                 name it in the class's code",
                function.repr()?
            )));
        };
        Ok(name)
    }

    fn copy(&self, message: &Bound<PyAny>) -> PyResult<Value> {
        self.ask(|_| ())?;
        CLASSES.with(|classes| Walk::message(classes, message))
    }
}

fn numbers(devices: impl IntoIterator<Item = DeviceId>) -> Vec<u32> {
    devices.into_iter().map(|device| device.0).collect()
}

/// The variant that has this name in a scenario or a result.
fn named<T: DeserializeOwned>(name: &str) -> PyResult<T> {
    serde_json::from_value(name.into()).map_err(|error| PyValueError::new_err(error.to_string()))
}

#[pymethods]
impl Context {
    /// The algorithm's settings: an object of the class's `Settings`, or `None` if it has none.
    #[getter]
    fn settings(&self) -> &Py<PyAny> {
        &self.shared.settings
    }

    /// This device: from 0 in the order of the trace's labels, and then the servers.
    #[getter]
    fn id(&self) -> PyResult<u32> {
        self.ask(|cx| cx.id().0)
    }

    /// The number of devices, a server aside.
    #[getter]
    fn devices(&self) -> PyResult<usize> {
        self.ask(|cx| cx.devices())
    }

    /// The server, if the plan has one.
    #[getter]
    fn server(&self) -> PyResult<Option<u32>> {
        self.ask(|cx| cx.server().map(|server| server.0))
    }

    /// The server, and then the further ones.
    #[getter]
    fn servers(&self) -> PyResult<Vec<u32>> {
        self.ask(|cx| numbers(cx.servers()))
    }

    /// Whether this device is the server, or the first of several.
    #[getter]
    fn is_server(&self) -> PyResult<bool> {
        self.ask(|cx| cx.is_server())
    }

    /// The time at which the work of this hook so far will be done.
    #[getter]
    fn now(&self) -> PyResult<f64> {
        self.ask(|cx| seconds(cx.now()))
    }

    /// The number of rounds in the plan.
    #[getter]
    fn planned_rounds(&self) -> PyResult<Option<u64>> {
        self.ask(|cx| cx.planned_rounds())
    }

    /// The scenario's `training` section, or that of this device's group.
    #[getter]
    fn training(&self) -> PyResult<Training> {
        self.ask(|cx| Training(cx.training().clone()))
    }

    /// The scenario's model, layer by layer.
    #[getter]
    fn model_outline(&self) -> PyResult<ModelOutline> {
        self.ask(|cx| ModelOutline(cx.model_outline().clone()))
    }

    /// This device's speed, memory and battery.
    #[getter]
    fn resources(&self) -> PyResult<Resources> {
        let device_api::Resources { speed, memory_bytes, battery_joules, .. } =
            self.ask(|cx| cx.resources())?;
        Ok(Resources { speed, memory_bytes, battery_joules })
    }

    /// Whether any device has churn or a battery. If not, there is nobody to watch.
    #[getter]
    fn devices_can_leave(&self) -> PyResult<bool> {
        self.ask(|cx| cx.devices_can_leave())
    }

    /// A fresh stream of random numbers, which no other device's draws can change.
    fn random(&self) -> PyResult<Random> {
        self.ask(|cx| Random(cx.random()))
    }

    /// A stream that is the same on every device for the same `number`.
    fn shared_random(&self, number: u64) -> PyResult<Random> {
        self.ask(|cx| Random(cx.shared_random(number)))
    }

    /// Calls `on_timer` with `tag` once `seconds` have passed from `now`.
    ///
    /// On a trace, a timer due after the last encounter's end does not fire unless the plan has rounds.
    #[pyo3(signature = (seconds, tag = 0))]
    fn set_timer(&self, seconds: f64, tag: u64) -> PyResult<()> {
        let delay = time(seconds)?;
        self.ask(|cx| cx.set_timer(delay, tag))
    }

    /// As `set_timer`, for a given moment.
    #[pyo3(signature = (moment, tag = 0))]
    fn set_timer_at(&self, moment: f64, tag: u64) -> PyResult<()> {
        let due = time(moment)?;
        self.ask(|cx| {
            cx.set_timer_at(if due + ROUNDING >= cx.now() { due.max(cx.now()) } else { due }, tag)
        })
    }

    /// Cancels this device's timers with this tag.
    #[pyo3(signature = (tag = 0))]
    fn cancel_timers(&self, tag: u64) -> PyResult<()> {
        self.ask(|cx| cx.cancel_timers(tag))
    }

    /// Ends one of this device's rounds, when the hook's work ends. A round of the run is over when the
    /// server has ended it or, without a server, when every device has.
    fn end_round(&self) -> PyResult<()> {
        if self.planned_rounds()?.is_none() {
            return Err(PyValueError::new_err(
                "end_round needs a plan with rounds; return ss.Plan(rounds=…) from plan",
            ));
        }
        self.ask(|cx| cx.end_round())
    }

    /// The devices linked to this one as the hook starts, in ascending order.
    fn neighbours(&self) -> PyResult<Vec<u32>> {
        self.ask(|cx| numbers(cx.neighbours()))
    }

    /// How many neighbours there are, at less cost than listing them.
    fn neighbour_count(&self) -> PyResult<usize> {
        self.ask(|cx| cx.neighbour_count())
    }

    /// One of the neighbours, drawn uniformly; `None` if there is none. Device 0 is falsy, so test with
    /// `is not None`.
    fn random_neighbour(&self) -> PyResult<Option<u32>> {
        self.ask(|cx| cx.random_neighbour().map(|peer| peer.0))
    }

    /// When the link to `peer` closes: infinite if it stays open, and `None` if there is none. An oracle.
    fn link_end(&self, peer: u32) -> PyResult<Option<f64>> {
        self.ask(|cx| cx.link_end(DeviceId(peer)).map(seconds))
    }

    /// The devices that a path of the static topology leads to, this one included, in ascending order.
    fn component(&self) -> PyResult<Vec<u32>> {
        self.ask(|cx| numbers(cx.component().iter().copied()))
    }

    /// The devices that the static topology links to this one, whether they are on, off or gone.
    fn neighbours_on_map(&self) -> PyResult<Vec<u32>> {
        self.ask(|cx| numbers(cx.neighbours_on_map()))
    }

    /// The neighbour that begins a shortest path to another device, if there is a path.
    fn next_hop(&self, to: u32) -> PyResult<Option<u32>> {
        self.ask(|cx| cx.next_hop(DeviceId(to)).map(|hop| hop.0))
    }

    /// Sends a copy of `message` once the work before this call is done. If the link is gone by then, or
    /// closes before it arrives, it comes back through `on_message_lost`.
    fn send(&self, to: u32, message: &Bound<PyAny>) -> PyResult<()> {
        let message = self.copy(message)?;
        self.ask(|cx| cx.send(DeviceId(to), message))
    }

    /// As `send`, but like TCP: a lost message is sent again, one without a link waits for it, and those
    /// from one device to another arrive in order.
    fn send_reliably(&self, to: u32, message: &Bound<PyAny>) -> PyResult<()> {
        let message = self.copy(message)?;
        self.ask(|cx| cx.send_reliably(DeviceId(to), message))
    }

    /// How long `content` would take to cross an idle link of the `network`, compressed if the scenario says so.
    fn transfer_time(&self, content: &Bound<PyAny>) -> PyResult<f64> {
        let content = self.copy(content)?;
        self.ask(|cx| seconds(cx.transfer_time(&content)))
    }

    /// The same from one device to another, at the rate and latency of their open encounter if it has its own.
    fn transfer_time_between(&self, sender: u32, to: u32, content: &Bound<PyAny>) -> PyResult<f64> {
        let content = self.copy(content)?;
        self.ask(|cx| seconds(cx.transfer_time_between(DeviceId(sender), DeviceId(to), &content)))
    }

    /// Sets this device's beacon: a small value without handles, which neighbours can read for free from
    /// the moment the hook's work ends.
    fn advertise(&self, beacon: &Bound<PyAny>) -> PyResult<()> {
        let beacon = self.copy(beacon)?;
        self.ask(|cx| cx.advertise(beacon))
    }

    /// A copy of a neighbour's beacon; `None` if it has none, is not linked, or is not in Python.
    fn beacon<'py>(&self, py: Python<'py>, peer: u32) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.ask(|cx| cx.beacon::<Value>(DeviceId(peer)))?.map(|it| it.to_python(py)).transpose()
    }

    /// The number of the host that a device is on.
    fn host_of(&self, device: u32) -> PyResult<u32> {
        self.ask(|cx| cx.host_of(DeviceId(device)))
    }

    /// Whether a device is on as the hook starts.
    fn presence(&self, device: u32) -> PyResult<Presence> {
        self.ask(|cx| cx.presence(DeviceId(device)).into())
    }

    /// Has `on_presence` called whenever `device` leaves or returns from now on.
    fn watch(&self, device: u32) -> PyResult<()> {
        self.ask(|cx| cx.watch(DeviceId(device)))
    }

    /// Records a number under `name`, in the table `logs`. A `Scalar` is not waited for.
    fn log(&self, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
        if value.is_instance_of::<Handle>() {
            let scalar = own(value)?;
            return self.ask(|cx| cx.log_scalar(name, &scalar));
        }
        let number = value.extract()?;
        self.ask(|cx| cx.log(name, number))
    }

    /// Counts an update that is applied although its model has since had so many others.
    fn note_staleness(&self, updates: u64) -> PyResult<()> {
        self.ask(|cx| cx.note_staleness(updates))
    }

    /// Adds to the run's warnings, which follow its result wherever that is shown.
    #[pyo3(signature = (message, kind = "algorithm"))]
    fn warn(&self, message: &str, kind: &str) -> PyResult<()> {
        let kind: WarningKind = named(kind)?;
        self.ask(|cx| cx.warn(kind, message))
    }

    /// The samples that this device trains on.
    fn samples<'py>(&self, py: Python<'py>) -> Made<'py> {
        self.make(py, |cx| cx.samples())
    }

    /// The samples that this device holds out from training, if the partition holds any out.
    fn held_out_samples<'py>(&self, py: Python<'py>) -> Made<'py> {
        self.make(py, |cx| cx.held_out_samples())
    }

    /// How many of this device's training samples have each label; empty in regression.
    fn label_counts(&self) -> PyResult<Vec<u32>> {
        self.ask(|cx| cx.label_counts())
    }

    /// The labels that this device wants a model for: all, unless the partition sets goals.
    fn goal_labels(&self) -> PyResult<Vec<u32>> {
        self.ask(|cx| cx.goal_labels())
    }

    /// The weights to start from: the same for all devices, unless the scenario or the plan says otherwise.
    fn initial_model<'py>(&self, py: Python<'py>) -> Made<'py> {
        self.make(py, |cx| cx.initial_model())
    }

    /// Newly drawn weights, with the frozen layers of the start.
    fn random_model<'py>(&self, py: Python<'py>) -> Made<'py> {
        self.make(py, |cx| cx.random_model())
    }

    /// `model` after the scenario's training on this device's samples. The options replace parts of that.
    #[pyo3(signature = (model, **options))]
    fn train<'py>(
        &self,
        py: Python<'py>,
        model: Given<Model>,
        options: Option<&Bound<PyDict>>,
    ) -> Made<'py> {
        let options = self::options(options)?;
        self.make(py, |cx| cx.train_with(&model.0, &options()))
    }

    /// As `train`, but the optimizer goes on from `state`, or from zeros for `None`. Gives the model and the
    /// new state, to be kept or sent. Plain SGD has none.
    #[pyo3(signature = (model, state, **options))]
    fn train_with_state<'py>(
        &self,
        py: Python<'py>,
        model: Given<Model>,
        state: Option<Given<Tensor>>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<(Bound<'py, PyAny>, Option<Bound<'py, PyAny>>)> {
        let (options, mut state) = (self::options(options)?, state.map(|state| state.0));
        let model = self.make(py, |cx| cx.train_with_state(&model.0, &options(), &mut state))?;
        Ok((model, state.map(|state| Held::from(state).into_python(py)).transpose()?))
    }

    /// How long `train` would keep this device busy with `model`.
    fn training_time(&self, model: Given<Model>) -> PyResult<f64> {
        self.ask(|cx| seconds(cx.training_time(&model.0)))
    }

    /// The gradient of the mean loss on all of `batch`, or else on one random batch of this device's. It
    /// counts as a step.
    #[pyo3(signature = (model, batch = None))]
    fn gradient<'py>(
        &self,
        py: Python<'py>,
        model: Given<Model>,
        batch: Option<Given<Samples>>,
    ) -> Made<'py> {
        self.make(py, |cx| match batch {
            Some(batch) => cx.gradient_on(&model.0, &batch.0),
            None => cx.gradient(&model.0),
        })
    }

    /// What a rule makes of these tensors. `kind` and the settings are those of the scenario's `aggregation`.
    #[pyo3(signature = (tensors, kind, **settings))]
    fn aggregate<'py>(
        &self,
        tensors: &Bound<'py, PyAny>,
        kind: &str,
        settings: Option<Bound<'py, PyDict>>,
    ) -> Made<'py> {
        let (py, tensors) = (tensors.py(), each::<Tensor>(tensors)?);
        let section = settings.unwrap_or_else(|| PyDict::new(py));
        section.set_item("kind", kind)?;
        if let Some(function) = section.get_item("function")? {
            section.set_item("function", self.name_of(&function)?)?;
        }
        let text: String = py.import("json")?.call_method1("dumps", (section,))?.extract()?;
        let rule = serde_json::from_str(&text).and_then(serde_json::from_value);
        let rule = rule.map_err(|error| PyValueError::new_err(error.to_string()))?;
        self.make(py, |cx| cx.aggregate(&rule, &Vec::from_iter(&tensors)))
    }

    /// Whether the scenario has neither an `aggregation` rule nor a server's noise, which act through `ss.mean`.
    #[getter]
    fn means_are_plain(&self) -> PyResult<bool> {
        self.ask(|cx| cx.means_are_plain())
    }

    /// Takes the time of so many floating-point operations, for work that is modelled and not done.
    fn spend(&self, flops: u64) -> PyResult<()> {
        self.ask(|cx| cx.spend(flops))
    }

    /// This device's part of a sum that devices pass on, or what its attack makes of that.
    fn contribute<'py>(&self, py: Python<'py>, update: Given<Tensor>) -> Made<'py> {
        self.make(py, |cx| cx.contribute(&update.0))
    }

    /// As `compress`, with no error fed back, and scaled to lie as near to `tensor` as it can.
    fn approximate<'py>(&self, py: Python<'py>, tensor: Given<Tensor>) -> Made<'py> {
        self.make(py, |cx| cx.approximate(&tensor.0))
    }

    /// `weights`, a model or a slice of one, after one step of `stepper` against `gradient`. `epochs` is how
    /// far training had come, which the rate's schedule runs on.
    fn apply_gradient<'py>(
        &self,
        stepper: &Bound<'py, Stepper>,
        weights: Given<Tensor>,
        gradient: Given<Tensor>,
        epochs: f64,
    ) -> Made<'py> {
        let mut moved = own(stepper)?;
        let stepped = self.make(stepper.py(), |cx| {
            cx.apply_gradient(&mut moved, &weights.0, &gradient.0, epochs)
        })?;
        stepper.as_super().get().0.with(|entry| entry.held = Held::Stepper(moved));
        Ok(stepped)
    }

    /// The mean loss on this device's samples; NaN if it has none.
    fn loss<'py>(&self, py: Python<'py>, model: Given<Model>) -> Made<'py> {
        self.make(py, |cx| cx.loss(&model.0))
    }

    /// A metric, such as `"accuracy"`, on `samples` or else on this device's; NaN if there are none.
    #[pyo3(signature = (model, metric, samples = None))]
    fn score<'py>(
        &self,
        py: Python<'py>,
        model: Given<Model>,
        metric: &str,
        samples: Option<Given<Samples>>,
    ) -> Made<'py> {
        let metric: Metric = named(metric)?;
        self.make(py, |cx| {
            let samples = samples.map_or_else(|| cx.samples(), |given| given.0);
            cx.score(&model.0, metric, &samples)
        })
    }

    /// The number itself. This takes no simulated time, but the whole run waits until it is computed, so
    /// read late, or choose with `Scalar.if_less`.
    fn read(&self, py: Python, scalar: Given<Scalar>) -> PyResult<f32> {
        self.ask(|cx| released(py, || cx.read(&scalar.0)))
    }

    /// The model's outputs in inference mode: `[samples, outputs]`, before any softmax.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        model: Given<Model>,
        samples: Given<Samples>,
    ) -> Made<'py> {
        self.make(py, |cx| cx.predict(&model.0, &samples.0))
    }

    /// The softmax of each sample's outputs. For a temperature, divide the outputs by it first.
    fn probabilities<'py>(&self, py: Python<'py>, outputs: Given<Tensor>) -> Made<'py> {
        self.make(py, |cx| cx.probabilities(&outputs.0))
    }

    /// The gradient of the mean loss at `outputs`, which a model gave for `samples`.
    fn loss_gradient<'py>(
        &self,
        py: Python<'py>,
        outputs: Given<Tensor>,
        samples: Given<Samples>,
    ) -> Made<'py> {
        self.make(py, |cx| cx.loss_gradient(&outputs.0, &samples.0))
    }

    /// This range of `model_outline.layers`.
    fn layer_part<'py>(&self, py: Python<'py>, layers: Run) -> Made<'py> {
        self.make(py, |cx| cx.layer_part(layers.0))
    }

    /// This device's sub-model in vertical learning.
    fn column_part<'py>(&self, py: Python<'py>) -> Made<'py> {
        self.make(py, |cx| cx.column_part())
    }

    /// Every device's training rows as vertical learning has them. A server has only their targets.
    fn shared_rows<'py>(&self, py: Python<'py>) -> Made<'py> {
        self.make(py, |cx| cx.shared_rows())
    }

    /// Takes samples through a part that starts the model, or the output of the layers before through a
    /// later one.
    fn forward<'py>(
        &self,
        part: Given<device_api::Part>,
        weights: Given<Tensor>,
        input: &Bound<'py, PyAny>,
    ) -> Made<'py> {
        if input.is_instance_of::<super::parts::Samples>() {
            let samples = own(input)?;
            return self.make(input.py(), |cx| Box::new(cx.forward(&part.0, &weights.0, &samples)));
        }
        let activations = own(input)?;
        self.make(input.py(), |cx| Box::new(cx.forward_from(&part.0, &weights.0, &activations)))
    }

    /// Takes the gradient of a pass's output back through its part. Gives the gradient of the part's
    /// weights, and that of its input, or `None` if samples entered it.
    fn backward<'py>(
        &self,
        py: Python<'py>,
        forward_pass: Given<Box<device_api::ForwardPass>>,
        gradient: Given<Tensor>,
    ) -> PyResult<(Bound<'py, PyAny>, Option<Bound<'py, PyAny>>)> {
        let gradients = self.ask(|cx| cx.backward(&forward_pass.0, &gradient.0))?;
        let handle = |tensor| Held::Tensor(tensor).into_python(py);
        Ok((handle(gradients.weights)?, gradients.input.map(handle).transpose()?))
    }

    /// These very numbers. They are stored with the run, so keep them few.
    fn tensor<'py>(&self, numbers: &Bound<'py, PyAny>) -> Made<'py> {
        let all = numbers.try_iter()?.map(|it| it?.extract()).collect::<PyResult<Vec<f32>>>()?;
        self.make(numbers.py(), |cx| cx.tensor(&all))
    }

    /// So many zeros.
    fn zeros<'py>(&self, py: Python<'py>, length: u32) -> Made<'py> {
        self.make(py, |cx| cx.zeros(length as usize))
    }

    /// This very number.
    fn scalar<'py>(&self, py: Python<'py>, number: f32) -> Made<'py> {
        self.make(py, |cx| cx.scalar(number))
    }

    /// A tensor as long as `like`, with elements drawn uniformly from [0, 1).
    fn uniform_like<'py>(&self, py: Python<'py>, like: Given<Tensor>) -> Made<'py> {
        self.make(py, |cx| cx.uniform_like(&like.0))
    }

    /// A tensor as long as `like`, with elements drawn from the standard normal distribution.
    fn normal_like<'py>(&self, py: Python<'py>, like: Given<Tensor>) -> Made<'py> {
        self.make(py, |cx| cx.normal_like(&like.0))
    }

    /// What is left of an update after the scenario's `compression`, with the error fed back into this
    /// device's next call. Sending the result changes it no further.
    fn compress<'py>(&self, py: Python<'py>, tensor: Given<Tensor>) -> Made<'py> {
        self.make(py, |cx| cx.compress(&tensor.0))
    }

    /// What a `swarm_sim.function` makes of `inputs`, as a job: a tensor of `length` elements, by default as
    /// many as the first input has.
    #[pyo3(signature = (function, inputs, length = None))]
    fn call<'py>(
        &self,
        function: &Bound<'py, PyAny>,
        inputs: &Bound<'py, PyAny>,
        length: Option<u32>,
    ) -> Made<'py> {
        let name = self.name_of(function)?;
        let inputs: Vec<Tensor> = each(inputs)?;
        let length = length.map(|it| it as usize).or(inputs.first().map(Tensor::elements));
        let length = length.ok_or_else(|| PyValueError::new_err("give an input, or a length"))?;
        self.make(function.py(), |cx| cx.call(&name, &Vec::from_iter(&inputs), length))
    }
}

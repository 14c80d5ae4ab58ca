//! Steps through a simulation, for the tests of a user's device.

use std::cell::RefCell;
use std::rc::Rc;

use device_api::{Device, Tensor, Time};
use self_cell::{MutBorrow, self_cell};
use sim_core::{
    AnyDevice, Event, Pool, Record, Recorder, RunError, SimEvent, Simulation, Stepwise, Telemetry,
};

use crate::Error;
use crate::experiment::Experiment;
use crate::results::{Collector, Message, Results};

/// A simulation that stands still between steps, from `Simulation::start`.
/// It is the real engine, and ends with the digest of an unbroken run.
///
/// As befits a test, its methods panic with the cause if a hook does, or a label is unknown.
pub struct TestRun {
    engine: Engine,
    inbox: Inbox,
    collector: Collector,
    events: Vec<Event>,
    messages: Vec<Message>,
}

struct Parts {
    experiment: Experiment,
    pool_and_recorder: MutBorrow<(Box<dyn Pool>, Inbox)>,
}

/// `None` once it has finished.
type Running<'a> = Option<Stepwise<'a>>;

self_cell!(
    struct Engine {
        owner: Parts,
        #[not_covariant]
        dependent: Running,
    }
);

#[derive(Clone, Default)]
struct Inbox(Rc<RefCell<Vec<Record>>>);

impl Recorder for Inbox {
    fn record(&mut self, record: Record) -> Result<(), RunError> {
        self.0.borrow_mut().record(record)
    }
}

impl TestRun {
    #[doc(hidden)]
    pub fn start(experiment: Experiment, pool: Box<dyn Pool>) -> Result<Self, Error> {
        let inbox = Inbox::default();
        let parts = Parts { experiment, pool_and_recorder: MutBorrow::new((pool, inbox.clone())) };
        let engine = Engine::try_new(parts, |parts| {
            let (pool, recorder) = parts.pool_and_recorder.borrow_mut();
            let simulation = Simulation { is_transcribed: true, ..parts.experiment.simulation() };
            Stepwise::start(simulation, &mut **pool, recorder).map(Some)
        })?;
        let (collector, events, messages) = Default::default();
        let mut run = Self { engine, inbox, collector, events, messages };
        run.read_inbox();
        Ok(run)
    }

    /// Goes on until a hook is called, and returns its events: two if an encounter
    /// opens, one for each side. None means that the run is over.
    #[track_caller]
    pub fn step(&mut self) -> Vec<Event> {
        let known = self.events.len();
        while self.events.len() == known && self.advance() {}
        self.events[known..].to_vec()
    }

    /// Steps until an event meets `condition`, and returns it. Panics if none ever does.
    #[track_caller]
    pub fn step_until(&mut self, mut condition: impl FnMut(&Event) -> bool) -> Event {
        loop {
            let events = self.step();
            assert!(!events.is_empty(), "the run is over, and no event met the condition");
            if let Some(event) = events.into_iter().find(&mut condition) {
                return event;
            }
        }
    }

    /// Steps until nothing is left to happen.
    #[track_caller]
    pub fn step_to_end(&mut self) {
        while self.advance() {}
    }

    /// Steps to the end, and scores the models.
    #[track_caller]
    pub fn finish(mut self) -> Results {
        self.step_to_end();
        let running = |_: &Parts, running: &mut Running| {
            running.take().expect("it has not finished").finish()
        };
        let outcome = or_panic(self.engine.with_dependent_mut(running));
        self.read_inbox();
        self.collector.results(&self.engine.borrow_owner().experiment, outcome)
    }

    /// The simulated time.
    pub fn now(&self) -> Time {
        self.engine.with_dependent(|_, running| running.as_ref().map_or(Time::ZERO, Stepwise::now))
    }

    /// A device as its last hook left it, even if that hook's work has yet to end.
    #[track_caller]
    pub fn device<D: Device>(&self, label: &str) -> &D {
        let found = self.any_device(label).as_any().downcast_ref();
        or_panic(
            found.ok_or_else(|| format!("device {label} is no {}", std::any::type_name::<D>())),
        )
    }

    /// The weights of that device's model, laid out as in [`Results::model`].
    #[track_caller]
    pub fn model(&mut self, label: &str) -> Vec<f32> {
        let model = self.any_device(label).model().clone();
        self.numbers(&model)
    }

    /// The numbers of any tensor of this run. Clone the handle out of its device first.
    #[track_caller]
    pub fn numbers(&mut self, tensor: &Tensor) -> Vec<f32> {
        let value = self.engine.with_dependent_mut(|_, running| {
            running.as_mut().expect("it has not finished").value(tensor)
        });
        or_panic(value).to_vec()
    }

    /// Every event so far, from the devices' making on.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The messages that have arrived or are lost so far, in that order.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    #[doc(hidden)]
    #[track_caller]
    pub fn any_device(&self, label: &str) -> &dyn AnyDevice {
        let id = or_panic(self.engine.borrow_owner().experiment.device(label));
        self.engine
            .with_dependent(|_, running| running.as_ref()?.device(id))
            .expect("the device is made")
    }

    #[track_caller]
    fn advance(&mut self) -> bool {
        let stepped = self
            .engine
            .with_dependent_mut(|_, running| running.as_mut().expect("it has not finished").step());
        self.read_inbox();
        or_panic(stepped)
    }

    fn read_inbox(&mut self) {
        let experiment = &self.engine.borrow_owner().experiment;
        for record in self.inbox.0.take() {
            match record {
                Record::Telemetry(Telemetry::Transcript(event)) => self.events.push(*event),
                Record::Event(SimEvent::Message(message)) => {
                    self.messages.push(Message::of(&message, experiment))
                }
                other => or_panic(self.collector.record(other)),
            }
        }
    }
}

#[track_caller]
fn or_panic<T>(result: Result<T, impl std::fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

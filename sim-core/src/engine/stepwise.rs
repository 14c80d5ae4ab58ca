//! A run that its caller moves on, one event at a time.

use std::sync::Arc;

use device_api::{DeviceId, Tensor, Time};
use jobs::Floats;

use super::{Engine, Halt, World};
use crate::{AnyDevice, Origin, Outcome, Pool, Recorder, RunError, Simulation, StoppedBy};

/// A run that has started. After an error it is of no further use.
pub struct Stepwise<'a> {
    engine: Engine<'a>,
    stopped_by: Option<StoppedBy>,
}

impl<'a> Stepwise<'a> {
    /// Makes the devices, and runs their first hooks.
    pub fn start(
        simulation: Simulation<'a>,
        pool: &'a mut dyn Pool,
        recorder: &'a mut dyn Recorder,
    ) -> Result<Self, RunError> {
        let world = World::new(simulation, pool, recorder)?;
        let engine = Engine { devices: Vec::new(), world, json: Vec::new() };
        let mut run = Self { engine, stopped_by: None };
        let started = run.engine.start().map(|()| true);
        run.settle(started)?;
        Ok(run)
    }

    /// Handles what happens next; false if the run is over.
    pub fn step(&mut self) -> Result<bool, RunError> {
        if self.stopped_by.is_some() {
            return Ok(false);
        }
        let stepped = match self.engine.step() {
            Ok(true) => self.engine.world.after_event().map(|()| true),
            other => other,
        };
        self.settle(stepped)
    }

    fn settle(&mut self, result: Result<bool, Halt>) -> Result<bool, RunError> {
        let world = &mut self.engine.world;
        match result {
            Ok(goes_on) => Ok(goes_on),
            Err(Halt::Stopped(cause)) => {
                self.stopped_by = Some(cause);
                Ok(false)
            }
            Err(Halt::Failed(error)) => {
                // So that the store knows how far its records reach. The first error is the one to tell.
                let _ = world.dispatcher.report_progress(&world.position);
                Err(error)
            }
        }
    }

    /// Runs until nothing is left to happen.
    pub fn finish(mut self) -> Result<Outcome, RunError> {
        while self.step()? {}
        self.engine.world.finish(self.stopped_by)
    }

    /// What the devices have shown so far to be outside their ε.
    pub fn exposures(&self) -> Vec<String> {
        self.engine.world.exposures().into_iter().collect()
    }

    /// The least noise multiplier with which the honest devices' steps so far cost at most `epsilon`; `None` if
    /// there are none, or no noise is enough.
    pub fn noise_for(&self, epsilon: f64) -> Option<f64> {
        let world = &self.engine.world;
        world
            .learner
            .accountant
            .as_ref()?
            .borrow()
            .noise_for(epsilon, |device| world.fleet.is_honest(device))
    }

    /// The simulated time.
    pub fn now(&self) -> Time {
        self.engine.world.position.time
    }

    /// A device as its last hook left it.
    pub fn device(&self, device: DeviceId) -> Option<&dyn AnyDevice> {
        self.engine.devices.get(device.index()).map(AsRef::as_ref)
    }

    /// Waits for a tensor's numbers.
    pub fn value(&mut self, tensor: &Tensor) -> Result<Arc<Floats>, RunError> {
        let world = &mut self.engine.world;
        world.learner.job_log.assert_owns(tensor);
        world.dispatcher.take_jobs(Origin::outside_hooks(world.position.time))?;
        world.dispatcher.notes.iter_mut().for_each(|notes| notes.jobs.clear());
        world.dispatcher.await_value(tensor.id(), &world.position)
    }
}

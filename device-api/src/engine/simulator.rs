//! The engine as a [`Context`](crate::Context) sees it.

use std::any::Any;
use std::rc::Rc;

use super::{AnyMessage, Content, Learner, Work};
use crate::{DeviceId, Model, Plan, Presence, Resources, Tensor, Time, WarningKind};
use jobs::{Draw, ValueId};

/// What a device advertises.
pub struct Beacon {
    /// The value that neighbours read.
    pub value: Rc<dyn Any>,
    /// The value as it is recorded.
    pub json: String,
}

/// The world from the side of the device whose hook is running. A method without a comment does what
/// its namesake in [`Context`](crate::Context) says.
pub trait Simulator {
    fn device(&self) -> DeviceId;
    fn devices(&self) -> usize;
    fn plan(&self) -> &Plan;
    /// The device, the encounter and the time, in words.
    fn place(&self) -> String;
    /// Unwinds out of the hook, and ends the run as if it were cancelled.
    fn interrupt(&mut self) -> !;
    /// Whether the engine has begun to unwind out of the hook, since the run cannot go on.
    fn is_unwinding(&self) -> bool;
    /// The seed of the training.
    fn seed(&self) -> u64;
    /// The device's next unused random stream.
    fn next_draw(&mut self) -> Draw;
    fn now(&self) -> Time;
    /// How long this work takes the device.
    fn work_time(&self, work: Work) -> Time;
    /// How long this takes on an idle link.
    #[track_caller]
    fn transfer_time(&self, content: &dyn Content, ends: Option<[DeviceId; 2]>) -> Time;
    fn set_timer(&mut self, time: Time, tag: u64);
    fn cancel_timers(&mut self, tag: u64);
    fn end_round(&mut self);
    /// The number of neighbours, counting those that are off.
    fn degree(&self) -> usize;
    /// The neighbour at this position in ascending order.
    fn neighbour(&self, position: usize) -> DeviceId;
    fn neighbours(&self) -> Vec<DeviceId>;
    fn neighbour_count(&self) -> usize;
    fn link_end(&self, peer: DeviceId) -> Option<Time>;
    fn component(&self) -> Rc<[DeviceId]>;
    fn next_hop(&self, to: DeviceId) -> Option<DeviceId>;
    /// Sends a message to another device that exists.
    #[track_caller]
    fn send(&mut self, to: DeviceId, message: Box<dyn AnyMessage>, is_reliable: bool);
    fn compress(&mut self, tensor: &Tensor) -> Tensor;
    fn contribute(&mut self, update: &Tensor) -> Tensor;
    fn advertise(&mut self, beacon: Beacon);
    /// Whether or not the two are linked.
    fn beacon(&self, peer: DeviceId) -> Option<Rc<dyn Any>>;
    /// Whether a device is of another Rust type than this one.
    fn is_foreign(&self, device: DeviceId) -> bool;
    /// What turns requests into jobs.
    fn learner(&self) -> &Learner;
    fn initial_model(&mut self) -> Model;
    /// The device has made `result` of `start`, which is what an attack acts on.
    fn note_training(&mut self, start: &Model, result: &Model);
    /// Tells the learner's aggregator which hook is running, unless it knows.
    fn prepare_aggregator(&mut self);
    /// The optimizer state that the device keeps between trainings.
    fn optimizer_state(&mut self) -> &mut Option<Tensor>;
    /// Waits for a scalar. If the run cannot go on, this unwinds out of the hook.
    fn read(&mut self, scalar: ValueId) -> f32;
    fn resources(&self) -> Resources;
    fn host_of(&self, device: DeviceId) -> u32;
    fn presence(&self, device: DeviceId) -> Presence;
    fn devices_can_leave(&self) -> bool;
    fn watch(&mut self, device: DeviceId);
    fn log(&mut self, name: &str, value: f64);
    fn log_scalar(&mut self, name: &str, scalar: ValueId);
    fn note_staleness(&mut self, updates: u64);
    fn warn(&mut self, kind: WarningKind, message: &str);
}

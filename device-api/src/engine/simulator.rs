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

/// The world from the side of the device whose hook is running.
pub trait Simulator {
    /// That device.
    fn device(&self) -> DeviceId;
    /// The number of devices, a server aside.
    fn devices(&self) -> usize;
    /// What the algorithm asked for.
    fn plan(&self) -> &Plan;
    /// The seed of the training.
    fn seed(&self) -> u64;
    /// The device's next unused random stream.
    fn next_draw(&mut self) -> Draw;
    /// The hook's start plus the time of its work so far.
    fn now(&self) -> Time;
    /// How long this work takes the device.
    fn work_time(&self, work: Work) -> Time;
    /// How long this takes on an idle link.
    #[track_caller]
    fn transfer_time(&self, content: &dyn Content) -> Time;
    /// Schedules a timer, no earlier than now.
    fn set_timer(&mut self, time: Time, tag: u64);
    /// Cancels the timers with this tag.
    fn cancel_timers(&mut self, tag: u64);
    /// Counts one more round when the hook's work ends.
    fn end_round(&mut self);
    /// The number of neighbours, counting those that are off.
    fn degree(&self) -> usize;
    /// The neighbour at this position in ascending order.
    fn neighbour(&self, position: usize) -> DeviceId;
    /// The neighbours that are on, in ascending order.
    fn neighbours(&self) -> Vec<DeviceId>;
    /// How many those are.
    fn neighbour_count(&self) -> usize;
    /// When the link to `peer` closes as far as its open encounters say, if there is a link.
    fn link_end(&self, peer: DeviceId) -> Option<Time>;
    /// The devices that the static topology leads to, this one included, in ascending order.
    fn component(&self) -> Rc<[DeviceId]>;
    /// The first device on a shortest path of the static topology.
    fn next_hop(&self, to: DeviceId) -> Option<DeviceId>;
    /// Sends a message to another device that exists.
    #[track_caller]
    fn send(&mut self, to: DeviceId, message: Box<dyn AnyMessage>, is_reliable: bool);
    /// See [`Context::compress`](crate::Context::compress).
    fn compress(&mut self, tensor: &Tensor) -> Tensor;
    /// Replaces the device's beacon when the hook's work ends.
    fn advertise(&mut self, beacon: Beacon);
    /// A device's beacon.
    fn beacon(&self, peer: DeviceId) -> Option<Rc<dyn Any>>;
    /// Whether a device is of another Rust type than this one.
    fn is_foreign(&self, device: DeviceId) -> bool;
    /// What turns requests into jobs.
    fn learner(&self) -> &Learner;
    /// The device's starting weights.
    fn initial_model(&mut self) -> Model;
    /// The optimizer state that the device keeps between trainings.
    fn optimizer_state(&mut self) -> &mut Option<Tensor>;
    /// Waits for a scalar. If the run cannot go on, this unwinds out of the hook.
    fn read(&mut self, scalar: ValueId) -> f32;
    /// The device's speed, memory and battery.
    fn resources(&self) -> Resources;
    /// The number of a device's host.
    fn host_of(&self, device: DeviceId) -> u32;
    /// Whether a device is on.
    fn presence(&self, device: DeviceId) -> Presence;
    /// Whether any device has churn or a battery.
    fn devices_can_leave(&self) -> bool;
    /// Tells this device whenever that one leaves or returns.
    fn watch(&mut self, device: DeviceId);
    /// Records a number.
    fn log(&mut self, name: &str, value: f64);
    /// Records a number once it is computed.
    fn log_scalar(&mut self, name: &str, scalar: ValueId);
    /// Counts an update's staleness.
    fn note_staleness(&mut self, updates: u64);
    /// Adds to the run's warnings.
    fn warn(&mut self, kind: WarningKind, message: &str);
}

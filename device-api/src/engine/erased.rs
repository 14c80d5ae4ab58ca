//! Devices and algorithms with their types erased.

use std::any::{Any, TypeId};
use std::rc::Rc;

use diagnostic::Diagnostic;

use super::{Simulator, content_of};
use crate::message_path::{unpack_arrived, unpack_lost};
use crate::{Context, Device, DeviceId, Encounter, Model, Outline, Plan, Presence, Time};

/// Something that happens to one device. There is a variant for each hook.
pub enum HookCall {
    /// Time zero.
    Start,
    /// An encounter has opened.
    Encounter(Encounter),
    /// An encounter has closed.
    EncounterEnd(Encounter),
    /// A message has come from this device.
    Message(DeviceId, Box<dyn Any>),
    /// A message to this device was lost.
    MessageLost(DeviceId, Box<dyn Any>),
    /// The timer with this tag is due.
    Timer(u64),
    /// A watched device has left or returned.
    Presence(DeviceId, Presence),
}

impl Encounter {
    #[doc(hidden)]
    pub fn new(index: u32, peer: DeviceId, start: Time, end: Time) -> Self {
        Self { index, peer, start, end }
    }
}

/// A device of any type.
pub trait AnyDevice {
    /// Runs the event's hook.
    fn handle(&mut self, simulator: &mut dyn Simulator, event: HookCall);
    /// The device's model.
    fn model(&self) -> &Model;
    /// The device's state as JSON.
    fn state(&self) -> Result<String, serde_json::Error>;
    /// The device as its own type.
    fn as_any(&self) -> &dyn Any;
}

/// A kind of device together with its settings.
pub trait Algorithm {
    /// See [`Device::plan`].
    fn plan(&self, outline: &Outline) -> Result<Plan, Diagnostic>;
    /// Makes the simulator's current device.
    fn create(&self, simulator: &mut dyn Simulator) -> Box<dyn AnyDevice>;
    /// The settings with their defaults filled in.
    fn settings(&self) -> Result<serde_json::Value, serde_json::Error>;
    /// The type of its devices.
    fn device_type(&self) -> TypeId;
    /// The type of their messages. Devices of two algorithms understand each other if it is the same.
    fn message_type(&self) -> TypeId;

    /// Whether its messages are `()`. Such devices can be among any peers, and take no messages.
    fn is_silent(&self) -> bool {
        self.message_type() == TypeId::of::<()>()
    }
}

/// The algorithm whose devices are all `D`.
pub fn algorithm<D: Device>(settings: D::Settings) -> Box<dyn Algorithm> {
    Box::new(TypedAlgorithm::<D>(Rc::new(settings)))
}

struct TypedAlgorithm<D: Device>(Rc<D::Settings>);

impl<D: Device> Algorithm for TypedAlgorithm<D> {
    fn plan(&self, outline: &Outline) -> Result<Plan, Diagnostic> {
        D::try_plan(&self.0, outline)
    }

    fn create(&self, simulator: &mut dyn Simulator) -> Box<dyn AnyDevice> {
        let device = D::new(&mut Context { simulator, settings: &*self.0 });
        Box::new(TypedDevice { device, settings: Rc::clone(&self.0) })
    }

    fn settings(&self) -> Result<serde_json::Value, serde_json::Error> {
        serde_json::to_value(&*self.0)
    }

    fn device_type(&self) -> TypeId {
        TypeId::of::<D>()
    }

    fn message_type(&self) -> TypeId {
        TypeId::of::<D::Message>()
    }
}

struct TypedDevice<D: Device> {
    device: D,
    settings: Rc<D::Settings>,
}

impl<D: Device> AnyDevice for TypedDevice<D> {
    fn handle(&mut self, simulator: &mut dyn Simulator, event: HookCall) {
        let cx = &mut Context { simulator, settings: &*self.settings };
        match event {
            HookCall::Start => self.device.on_start(cx),
            HookCall::Encounter(encounter) => self.device.on_encounter(cx, &encounter),
            HookCall::EncounterEnd(encounter) => self.device.on_encounter_end(cx, &encounter),
            HookCall::Message(from, message) => {
                let message = received(cx.simulator, unpack_arrived(message));
                self.device.on_message(cx, from, message);
            }
            HookCall::MessageLost(to, message) => {
                let message = received(cx.simulator, unpack_lost(message));
                self.device.on_message_lost(cx, to, message);
            }
            HookCall::Timer(tag) => self.device.on_timer(cx, tag),
            HookCall::Presence(device, presence) => self.device.on_presence(cx, device, presence),
        }
    }

    fn model(&self) -> &Model {
        self.device.model()
    }

    fn state(&self) -> Result<String, serde_json::Error> {
        serde_json::to_string(&self.device)
    }

    fn as_any(&self) -> &dyn Any {
        &self.device
    }
}

fn received<M: serde::Serialize>(simulator: &mut dyn Simulator, message: M) -> M {
    if simulator.is_transcribing() {
        simulator.transcribe(content_of(&message), true);
    }
    message
}

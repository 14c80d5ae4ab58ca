//! Devices and algorithms with their types erased.

use std::any::{Any, TypeId};
use std::rc::Rc;

use device_api::engine::Simulator;
use device_api::{Context, Device, DeviceId, Encounter, Model, Outline, Plan, Presence};
use diagnostic::Diagnostic;

use crate::engine::Parcel;

/// The hook to call on one device, and its arguments.
#[allow(missing_docs, reason = "each is its namesake in `Device`")]
pub enum HookCall {
    Start,
    Encounter(Encounter),
    EncounterEnd(Encounter),
    Message(DeviceId, Parcel),
    MessageLost(DeviceId, Parcel),
    Timer(u64),
    Presence(DeviceId, Presence),
}

/// A device of any type.
pub trait AnyDevice {
    /// Runs the event's hook. False if the device is known to lack it.
    fn handle(&mut self, simulator: &mut dyn Simulator, event: HookCall) -> bool;
    /// The device's model.
    fn model(&self) -> &Model;
    /// Appends the device's state as JSON.
    fn write_state(&self, json: &mut Vec<u8>) -> Result<(), serde_json::Error>;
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
    /// The type of their messages.
    fn message_type(&self) -> TypeId;

    /// Whether its messages are `()`. Such devices can be among any peers, and take no messages.
    fn is_silent(&self) -> bool {
        self.message_type() == TypeId::of::<()>()
    }
    /// Whether it can send and read models that stand for themselves, whatever its type of message.
    fn exchanges_bare_models(&self) -> bool;
    /// Whether the devices of the two can read each other's messages.
    fn understands(&self, other: &dyn Algorithm) -> bool {
        self.message_type() == other.message_type()
            || self.exchanges_bare_models() && other.exchanges_bare_models()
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
        let device = D::new(&mut Context::new(simulator, &*self.0));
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

    fn exchanges_bare_models(&self) -> bool {
        D::message_of_model(&self.0).is_some()
    }
}

struct TypedDevice<D: Device> {
    device: D,
    settings: Rc<D::Settings>,
}

impl<D: Device> AnyDevice for TypedDevice<D> {
    fn handle(&mut self, simulator: &mut dyn Simulator, event: HookCall) -> bool {
        let (device, cx) = (&mut self.device, &mut Context::new(simulator, &*self.settings));
        let read = |parcel: Parcel| parcel.into_message(D::message_of_model(&self.settings));
        match event {
            HookCall::Start => device.on_start(cx),
            HookCall::Encounter(it) => device.on_encounter(cx, &it),
            HookCall::EncounterEnd(it) => device.on_encounter_end(cx, &it),
            HookCall::Message(from, it) => device.on_message(cx, from, read(it)),
            HookCall::MessageLost(to, it) => device.on_message_lost(cx, to, read(it)),
            HookCall::Timer(tag) => device.on_timer(cx, tag),
            HookCall::Presence(other, it) => device.on_presence(cx, other, it),
        }
        !cx.lacks_hook
    }

    fn model(&self) -> &Model {
        self.device.model()
    }

    fn write_state(&self, json: &mut Vec<u8>) -> Result<(), serde_json::Error> {
        serde_json::to_writer(json, &self.device)
    }

    fn as_any(&self) -> &dyn Any {
        &self.device
    }
}

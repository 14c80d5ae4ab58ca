//! The trait that an algorithm implements.

use diagnostic::Diagnostic;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Context, Model, Outline, Plan, Presence, Time};

/// A device's number: from 0 in the order of the trace's labels, and then the servers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DeviceId(pub u32);

impl DeviceId {
    /// The number, for indexing.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An encounter as one of its two devices sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Encounter {
    /// Its place in the trace, from 0 in start order.
    pub index: u32,
    /// The other device.
    pub peer: DeviceId,
    /// When it opened. A device that was busy hears of it later.
    pub start: Time,
    /// When it closes. This is an oracle: a real device could only estimate it.
    pub end: Time,
}

impl Encounter {
    #[doc(hidden)]
    pub fn new(index: u32, peer: DeviceId, start: Time, end: Time) -> Self {
        Self { index, peer, start, end }
    }
}

/// One simulated device. Its fields are its state, which is recorded as JSON whenever it changes.
///
/// A device does one thing at a time: while the work of one hook takes simulated time, its other
/// events wait in order. For a reproducible run, draw only from [`Context::random`], and never
/// iterate over a `HashMap` or read the machine's clock.
#[allow(unused_variables)]
pub trait Device: Serialize + Sized + 'static {
    /// The scenario's `algorithm` section without its `kind`; `()` if there is nothing to set.
    type Settings: Serialize + DeserializeOwned + 'static;

    /// What devices send each other. Its size comes from its content: 32 bits for each element of a
    /// tensor, and the width of every number. An enum's variant is free, and is recorded.
    type Message: Serialize + 'static;

    /// Makes the device before time zero. Work done here takes no simulated time.
    fn new(cx: &mut Context<Self>) -> Self;

    /// The model that is evaluated and exported as this device's.
    fn model(&self) -> &Model;

    /// Checks the settings and says what the algorithm needs, before anything runs.
    ///
    /// # Errors
    /// A message that begins with the key at fault, as in `algorithm.rounds: must be even`.
    fn plan(settings: &Self::Settings, outline: &Outline) -> Result<Plan, String> {
        Ok(Plan::default())
    }

    /// Implement this in place of [`Device::plan`] to give the key and the remedy apart.
    fn try_plan(settings: &Self::Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        Self::plan(settings, outline).map_err(|message| {
            let key = message.split([':', ' ']).next().unwrap_or_default();
            let is_key = key.contains('.') || message[key.len()..].starts_with(':');
            let fault = Diagnostic::from(&*message);
            if is_key { fault.about(key) } else { fault }
        })
    }

    /// If its messages are bare models with these settings: what makes one of a model. It can then be
    /// among devices of another language.
    #[doc(hidden)]
    fn message_of_model(settings: &Self::Settings) -> Option<fn(Model) -> Self::Message> {
        None
    }

    /// Runs at time zero, once every device exists.
    fn on_start(&mut self, cx: &mut Context<Self>) {
        cx.lacks_hook = true;
    }

    /// An encounter of the trace has opened. A topology's links raise no such event.
    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        cx.lacks_hook = true;
    }

    /// An encounter that this device did not miss has closed.
    fn on_encounter_end(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        cx.lacks_hook = true;
    }

    /// A message has arrived.
    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Self::Message) {}

    /// A message that this device sent will never be read: the link has gone or dropped it, or the
    /// receiver's algorithm takes no messages.
    fn on_message_lost(&mut self, cx: &mut Context<Self>, to: DeviceId, message: Self::Message) {}

    /// A timer that was set with this tag is due.
    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {}

    /// A device that this one [watches](Context::watch) has left or returned.
    fn on_presence(&mut self, cx: &mut Context<Self>, device: DeviceId, presence: Presence) {}
}

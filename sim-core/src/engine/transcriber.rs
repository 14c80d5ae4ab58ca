//! Writes down what each hook does, in a run that asks for that.

use device_api::DeviceId;
use jobs::{Job, catch_panic};

use super::{Engine, World};
use crate::{Event, Hook, HookCall, RunError, Sent, Telemetry, Timer};

/// Of the hook that is running.
#[derive(Default)]
pub(super) struct Notes {
    pub sent: Vec<Sent>,
    pub jobs: Vec<String>,
    pub reads: Vec<f32>,
    pub timers: Vec<Timer>,
}

/// As in `#12 = train(#8)`.
pub(super) fn describe(job: &Job) -> String {
    let name = job.op.describe().name;
    let inputs: Vec<_> = job.inputs.iter().map(|input| format!("#{}", input.0)).collect();
    format!("#{} = {name}({})", job.id.output(0).0, inputs.join(", "))
}

impl World<'_> {
    /// `None` unless the run is transcribed.
    pub(super) fn hook_for(&self, event: &HookCall) -> Option<Hook> {
        use HookCall::*;

        self.dispatcher.notes.as_ref()?;
        let label = |device: &DeviceId| self.contacts.label(*device);
        Some(match event {
            Start => Hook::OnStart,
            Encounter(each) => Hook::OnEncounter { encounter: each.index, peer: label(&each.peer) },
            EncounterEnd(each) => {
                Hook::OnEncounterEnd { encounter: each.index, peer: label(&each.peer) }
            }
            Message(from, it) => Hook::OnMessage { sender: label(from), content: it.to_json() },
            MessageLost(to, it) => {
                Hook::OnMessageLost { receiver: label(to), content: it.to_json() }
            }
            Timer(tag) => Hook::OnTimer { tag: *tag },
            Presence(device, presence) => {
                Hook::OnPresence { watched: label(device), presence: *presence }
            }
        })
    }
}

impl Engine<'_> {
    /// Records the hook that has just returned.
    pub(super) fn transcribe(
        &mut self,
        device: DeviceId,
        hook: Option<Hook>,
    ) -> Result<(), RunError> {
        let (Some(hook), Some(notes)) = (hook, &mut self.world.dispatcher.notes) else {
            return Ok(());
        };
        let Notes { sent, jobs, reads, timers } = std::mem::take(notes);
        // A state that is no JSON is reported once the hook's work ends.
        let mut json = Vec::new();
        let _ = catch_panic(|| self.devices[device.index()].write_state(&mut json));
        let state = serde_json::from_slice(&json).unwrap_or_default();
        let world = &mut self.world;
        let (time, until, device) =
            (world.position.time, world.hook_time(), world.contacts.label(device));
        let event = Event { time, device, hook, jobs, reads, sent, timers, until, state };
        world.dispatcher.report(Telemetry::Transcript(Box::new(event)))
    }
}

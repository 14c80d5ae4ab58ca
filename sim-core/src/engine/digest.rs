//! The digest of a run.
//!
//! It holds what happened and what came of it, but no label, id of a value, evaluation or
//! checkpoint: those may differ between two runs that are the same.

use device_api::{DeviceId, Presence, Time};

use crate::{EncounterRecord, HookCall, MessageRecord};

/// The hasher is several times faster on long inputs.
const BUFFER_BYTES: usize = 32 * 1024;

#[derive(Default)]
pub(super) struct Digest {
    hasher: blake3::Hasher,
    buffer: Vec<u8>,
}

impl Digest {
    pub fn hook(&mut self, time: Time, device: DeviceId, event: &HookCall) {
        let (kind, detail) = match event {
            HookCall::Start => (0, 0),
            HookCall::Encounter(encounter) => (1, encounter.index.into()),
            HookCall::EncounterEnd(encounter) => (2, encounter.index.into()),
            HookCall::Message(from, _) => (3, from.0.into()),
            HookCall::MessageLost(to, _) => (4, to.0.into()),
            HookCall::Timer(tag) => (5, *tag),
            HookCall::Presence(other, Presence::On) => (10, other.0.into()),
            HookCall::Presence(other, _) => (11, other.0.into()),
        };
        self.add(kind, &[time.nanos(), device.0.into(), detail]);
    }

    pub fn encounter(&mut self, encounter: &EncounterRecord) {
        let [a, b] = encounter.devices.map(|device| u64::from(device.0));
        self.add(6, &[a.min(b), a.max(b), encounter.start.nanos(), encounter.end.nanos()]);
    }

    pub fn message(&mut self, message: &MessageRecord) {
        let pair = u64::from(message.from.0) << 32 | u64::from(message.to.0);
        let times = [message.sent.nanos(), message.ended.nanos()];
        self.add(7 + u8::from(message.delivered), &[pair, message.bits, times[0], times[1]]);
    }

    fn add(&mut self, kind: u8, numbers: &[u64]) {
        self.buffer.push(kind);
        for number in numbers {
            self.buffer.extend_from_slice(&number.to_le_bytes());
        }
        if self.buffer.len() >= BUFFER_BYTES {
            self.hasher.update(&self.buffer);
            self.buffer.clear();
        }
    }

    /// `models` are the [`hash_of`] each device's final model.
    pub fn finish(mut self, end: Time, models: impl Iterator<Item = blake3::Hash>) -> String {
        self.add(9, &[end.nanos()]);
        self.hasher.update(&self.buffer);
        for model in models {
            self.hasher.update(model.as_bytes());
        }
        self.hasher.finalize().to_hex()[..32].to_owned()
    }
}

/// Every NaN counts as the same, since processors disagree on the bits of the ones they make.
pub(super) fn hash_of(weights: &[f32]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    let mut bytes = Vec::new();
    for chunk in weights.chunks(BUFFER_BYTES / size_of::<f32>()) {
        bytes.clear();
        bytes.extend(
            chunk.iter().flat_map(|&x| if x.is_nan() { f32::NAN } else { x }.to_le_bytes()),
        );
        hasher.update(&bytes);
    }
    hasher.finalize()
}

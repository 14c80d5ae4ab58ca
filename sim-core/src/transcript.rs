//! What happened to a device and what it did about it, for people and tests.

use std::fmt;

use device_api::{Presence, Time};
use input_files::one_line;
use serde::{Serialize, Serializer};
use serde_json::Value;

/// One call of a device's hook. Tensors show as their ids, such as `"#12"`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// When the hook ran.
    #[serde(rename = "sim_seconds", serialize_with = "in_seconds")]
    pub time: Time,
    /// The device's label.
    pub device: String,
    /// Which hook it was.
    #[serde(flatten)]
    pub hook: Hook,
    /// The jobs that it asked for, as in `#12 = train(#8)`. The wording may change.
    pub jobs: Vec<String>,
    /// The numbers that it read.
    pub reads: Vec<f32>,
    /// The messages that it sent.
    pub sent: Vec<Sent>,
    /// The timers that it set.
    pub timers: Vec<Timer>,
    /// When its work ends, and others see what it changed.
    #[serde(rename = "until_sim_seconds", serialize_with = "in_seconds")]
    pub until: Time,
    /// The device's fields afterwards.
    pub state: Value,
}

/// A method of `Device`, and its arguments. Devices go by their labels.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "hook", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Hook {
    /// The device was made.
    New,
    /// Time zero.
    OnStart,
    /// An encounter has opened.
    #[non_exhaustive]
    OnEncounter {
        /// Its index.
        encounter: u32,
        /// The other device.
        peer: String,
    },
    /// An encounter has closed.
    #[non_exhaustive]
    OnEncounterEnd {
        /// Its index.
        encounter: u32,
        /// The other device.
        peer: String,
    },
    /// A message has arrived.
    #[non_exhaustive]
    OnMessage {
        /// Who sent it.
        sender: String,
        /// What it says.
        content: Value,
    },
    /// A message of this device's never will.
    #[non_exhaustive]
    OnMessageLost {
        /// Whom it was for.
        receiver: String,
        /// What it says.
        content: Value,
    },
    /// A timer is due.
    #[non_exhaustive]
    OnTimer {
        /// Its tag.
        tag: u64,
    },
    /// A watched device has left or returned.
    #[non_exhaustive]
    OnPresence {
        /// That device.
        watched: String,
        /// What it is now.
        #[serde(serialize_with = "by_name")]
        presence: Presence,
    },
}

/// A message as its sender wrote it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sent {
    /// Whom it is for.
    pub receiver: String,
    /// What it says.
    pub content: Value,
    /// Its size on a link.
    pub bytes: u64,
}

/// A timer as it was set.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Timer {
    /// What `on_timer` will get.
    pub tag: u64,
    /// When.
    #[serde(rename = "due_sim_seconds", serialize_with = "in_seconds")]
    pub due: Time,
}

fn in_seconds<S: Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
    time.seconds().serialize(serializer)
}

fn by_name<S: Serializer>(presence: &Presence, serializer: S) -> Result<S::Ok, S::Error> {
    presence.name().serialize(serializer)
}

impl fmt::Display for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New => write!(f, "new"),
            Self::OnStart => write!(f, "on_start"),
            Self::OnEncounter { encounter, peer } => {
                write!(f, "on_encounter {encounter} with {peer}")
            }
            Self::OnEncounterEnd { encounter, peer } => {
                write!(f, "on_encounter_end {encounter} with {peer}")
            }
            Self::OnMessage { sender, content } => write!(f, "on_message from {sender}: {content}"),
            Self::OnMessageLost { receiver, content } => {
                write!(f, "on_message_lost to {receiver}: {content}")
            }
            Self::OnTimer { tag } => write!(f, "on_timer {tag}"),
            Self::OnPresence { watched, presence } => {
                write!(f, "on_presence: {watched} is {}", presence.name())
            }
        }
    }
}

impl fmt::Display for Event {
    /// A line for the hook, and an indented one for each thing that it did.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (device, hook) = (one_line(&self.device), one_line(&self.hook.to_string()));
        write!(f, "{} s, device {device}: {hook}", self.time.seconds())?;
        self.jobs.iter().try_for_each(|job| write!(f, "\n    asks for {job}"))?;
        self.reads.iter().try_for_each(|number| write!(f, "\n    reads {number}"))?;
        for Sent { receiver, content, bytes } in &self.sent {
            write!(f, "\n    sends {content} to {}, {bytes} bytes", one_line(receiver))?;
        }
        for Timer { tag, due } in &self.timers {
            write!(f, "\n    sets timer {tag} for {} s", due.seconds())?;
        }
        if self.until > self.time {
            write!(f, "\n    is busy until {} s", self.until.seconds())?;
        }
        write!(f, "\n    is then {}", self.state)
    }
}

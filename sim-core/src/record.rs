//! What a run tells the outside as it goes.

use std::sync::Arc;

use device_api::{DeviceId, Presence, Time};
use jobs::{Floats, Job, JobId, ValueId};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::{
    Evaluation, Event, Load, LogEntry, RunError, RunReport, StoppedBy, Usage, VerdictEntry,
};

/// Takes a run's records, in the order in which they come about.
pub trait Recorder {
    /// Takes one record.
    ///
    /// # Errors
    /// Whatever should end the run: [`RunError::Store`], or [`RunError::Interrupted`].
    fn record(&mut self, record: Record) -> Result<(), RunError>;

    /// Whether the loop stands still until each evaluation is recorded, so that an error ends the
    /// run at that very moment.
    fn awaits_evaluations(&self) -> bool {
        false
    }
}

impl Recorder for Vec<Record> {
    fn record(&mut self, record: Record) -> Result<(), RunError> {
        self.push(record);
        Ok(())
    }
}

/// One fact about a run.
#[derive(Clone, Debug)]
pub enum Record {
    /// Its content and its place among the others depend on the scenario alone.
    Event(SimEvent),
    /// It comes whenever the pool delivers, or someone asks.
    Telemetry(Telemetry),
}

/// What the event loop does. A replay repeats these exactly, and is checked by their hash.
#[derive(Clone, Debug, Serialize)]
pub enum SimEvent {
    /// An encounter has closed.
    Encounter(EncounterRecord),
    /// A message has arrived or is lost.
    Message(MessageRecord),
    /// A device has changed.
    State(DeviceState),
    /// A hook's work has taken time, and led to no [`SimEvent::State`].
    Work(WorkRecord),
    /// A device has left or returned.
    Presence(PresenceRecord),
    /// What some of the devices have spent, at the end of the run.
    Usage(Vec<Usage>),
    /// The scenario's `stop` section ends the run here.
    Stopped(StoppedBy),
    /// A round of the run is over; round 0 is the start.
    Round(Position),
    /// A hook has asked for a job. Jobs come in the order of their ids.
    Job(Job, Origin),
    /// The event loop has waited for this number, and may have branched on it.
    Read(f32),
    /// A checkpoint is due. Its values follow as they are computed.
    Checkpoint(Checkpoint),
}

/// What is computed or observed of a run. A replay does not repeat it.
#[derive(Clone, Debug)]
pub enum Telemetry {
    /// A device has logged a number. One that had to be computed comes late.
    Log(LogEntry),
    /// A rule has judged a received tensor. It comes late too.
    Verdict(VerdictEntry),
    /// The run has ended, and all is computed.
    Report(Box<RunReport>),
    /// An evaluation is computed. It comes later than the events of its own moment.
    Evaluation(Box<Evaluation>),
    /// One value of the checkpoint with this number.
    CheckpointValue(u32, ValueId, Arc<Floats>),
    /// All before this checkpoint is computed and recorded, so the run can be resumed from it.
    CheckpointEnd {
        /// Its number.
        number: u32,
        /// The earliest job before it, since the run was last resumed, that made a non-finite value.
        non_finite: Option<JobId>,
    },
    /// A hook has returned, in a run that is transcribed.
    Transcript(Box<Event>),
    /// What the pool's workers have done.
    Load(Box<Load>),
    /// The records so far cover the run up to `recorded`, and the pool has computed it up to
    /// `computed`. This comes at least ten times a second while the event loop waits.
    Progress {
        /// Where the event loop is.
        recorded: Box<Position>,
        /// Where the arithmetic is.
        computed: Box<Position>,
    },
}

/// How far a run has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Position {
    /// The simulated time.
    pub time: Time,
    /// The number of encounters that have opened, which is the index of the next.
    pub encounter_index: u32,
    /// The number of rounds that are over, if the algorithm counts rounds.
    pub round: Option<u64>,
    /// The number of state changes recorded.
    pub changes: u64,
    /// The counts so far.
    pub totals: Totals,
}

/// What is known beforehand of where a run ends.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// The number of encounters.
    pub encounters: usize,
    /// The number of rounds, if the algorithm counts them.
    pub rounds: Option<u64>,
    /// The scenario's `stop.seconds`.
    pub stop_seconds: Option<f64>,
    /// The scenario's `stop.bytes`.
    pub stop_bytes: Option<u64>,
}

impl Position {
    /// How much of a run lies behind, by whichever end is nearest; 0 if none is known.
    pub fn share_of(&self, extent: &Extent) -> f64 {
        let (done, all) = self.count_of(extent.encounters, extent.rounds);
        let shares = [
            (all > 0).then(|| done as f64 / all as f64),
            extent.stop_seconds.map(|seconds| self.time.seconds() / seconds),
            extent.stop_bytes.map(|bytes| self.totals.bytes_sent as f64 / bytes as f64),
        ];
        shares.into_iter().flatten().fold(0.0, f64::max).min(1.0)
    }

    /// What is done and what there is to do: rounds if the algorithm counts them, else encounters.
    pub fn count_of(&self, encounters: usize, rounds: Option<u64>) -> (u64, u64) {
        rounds.map_or((self.encounter_index.into(), encounters as u64), |all| {
            (self.round.unwrap_or(0), all)
        })
    }
}

/// What a run counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    /// Messages that have left.
    pub messages_sent: u64,
    /// Messages that have arrived.
    pub messages_delivered: u64,
    /// Messages that never will.
    pub messages_lost: u64,
    /// The size of all messages that have left, lost ones in full.
    pub bytes_sent: u64,
    /// Training steps of all devices, without pre-training.
    pub train_steps: u64,
    /// Encounters that a device did not hear of, once for each such device.
    pub encounters_missed: u64,
}

/// A closed encounter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct EncounterRecord {
    /// Its index.
    pub index: u32,
    /// Its two devices.
    pub devices: [DeviceId; 2],
    /// When it opened.
    pub start: Time,
    /// When it closed.
    pub end: Time,
    /// Whether each device never heard of it, since it was busy or one of the two was off.
    pub missed: [bool; 2],
    /// The number of state changes recorded before it closed.
    pub changes_at_close: u64,
}

/// A message's whole life.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MessageRecord {
    /// Its place in the order of leaving.
    pub id: u64,
    /// The encounter that carried it, or should have; `None` on a link that no encounter made.
    pub encounter: Option<u32>,
    /// The sender.
    pub from: DeviceId,
    /// The receiver.
    pub to: DeviceId,
    /// The name of its variant or type.
    pub kind: Option<&'static str>,
    /// Its size.
    pub bits: u64,
    /// The tensors and scalars in it.
    pub values: SmallVec<[ValueId; 2]>,
    /// When it left.
    pub sent: Time,
    /// When it arrived or was lost.
    pub ended: Time,
    /// Whether it arrived.
    pub delivered: bool,
}

/// The time for which one hook kept its device computing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct WorkRecord {
    /// The device.
    pub device: DeviceId,
    /// When it began.
    pub start: Time,
    /// When it ended.
    pub end: Time,
}

/// A device's leaving or returning. All are on until their first such record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct PresenceRecord {
    /// The number of these records, of any device, before this one.
    pub change: u64,
    /// The device.
    pub device: DeviceId,
    /// When.
    pub time: Time,
    /// What it is from then on.
    pub presence: Presence,
}

/// A device as it is from one moment until its next change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DeviceState {
    /// The number of changes, of any device, before this one.
    pub change: u64,
    /// The device.
    pub device: DeviceId,
    /// When the work that made this state ended.
    pub time: Time,
    /// How long that work took.
    pub busy: Time,
    /// The first encounter index at which this state is seen.
    pub encounter_index: u32,
    /// The encounter whose opening, closing or message led to it.
    pub cause: Option<u32>,
    /// The device's model.
    pub model: ValueId,
    /// The training steps that this device has done, for any model.
    pub train_steps: u64,
    /// The device's fields, as JSON. Most are only a model's id, and take no allocation.
    pub state: SmolStr,
    /// Its beacon as JSON, if that was set anew.
    pub beacon: Option<String>,
}

/// The hook in which something happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// Its device; `None` for the making of the shared starting model.
    pub device: Option<DeviceId>,
    /// When it ran.
    pub time: Time,
    /// The encounter that led to it or else, on a trace, the index of the next.
    pub encounter: Option<u32>,
}

impl Origin {
    pub(crate) fn outside_hooks(time: Time) -> Self {
        Self { device: None, time, encounter: None }
    }

    /// As in `device alice, encounter 412, 3 h 20 min`.
    pub fn describe(&self, label: impl FnOnce(DeviceId) -> String) -> String {
        let Some(device) = self.device else { return "the starting model".to_owned() };
        let encounter = self.encounter.map(|index| format!(", encounter {index}"));
        format!("device {}{}, {}", label(device), encounter.unwrap_or_default(), self.time)
    }
}

/// Every value that had a handle at one moment. All later jobs follow from these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Checkpoint {
    /// Its number, from 0.
    pub number: u32,
    /// The number of jobs made before it.
    pub jobs: u64,
    /// A hash of the ids of its values, and of those that were logged before it.
    pub ids_hash: u64,
    /// The moment.
    pub position: Position,
}

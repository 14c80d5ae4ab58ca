//! Works out a finished run's warnings.

mod learning;
mod waits;

use device_api::{DeviceId, Presence, Warning, WarningKind};

use self::waits::Exchanges;
use super::messages::Message;
use super::world::World;
use crate::{Contacts, RunError, StoppedBy};

/// The most devices that one list in a warning names.
const NAMES_MAX: usize = 6;
/// The most warnings of the algorithm's own that are kept.
const RAISED_MAX: usize = 8;

/// What is noted during a run, so that its warnings can give causes.
#[derive(Default)]
pub(super) struct Symptoms {
    pub exchanges: Exchanges,
    raised: Vec<Warning>,
    lost_without_link: u64,
    lost_at_random: u64,
    reliable_given_up: u64,
}

impl Symptoms {
    /// Only a run that counts rounds can end short, so only there is it noted who waits.
    pub fn new(devices: usize, counts_rounds: bool) -> Self {
        let exchanges = Exchanges::new(if counts_rounds { devices } else { 0 });
        Self { exchanges, ..Self::default() }
    }

    pub fn raise(&mut self, kind: WarningKind, message: &str) {
        let is_known = |known: &Warning| known.kind == kind && known.message == message;
        if self.raised.len() < RAISED_MAX && !self.raised.iter().any(is_known) {
            self.raised.push(Warning::new(kind, message));
        }
    }

    /// For each try that fails.
    pub fn note_failed_try(&mut self, message: &Message) {
        self.lost_without_link += u64::from(message.transit.is_none());
        self.lost_at_random += u64::from(message.transit.is_some_and(|way| way.is_dropped));
    }

    /// For a message that has arrived, or is not tried again.
    pub fn note_outcome(&mut self, message: &Message, delivered: bool) {
        if delivered {
            self.exchanges.note_arrival(message.from, message.to);
        } else {
            self.exchanges.note_loss(message.from, message.to);
            self.reliable_given_up += u64::from(message.attempt.is_some());
        }
    }
}

impl World<'_> {
    /// At most one of each kind. All jobs must be computed.
    pub(super) fn warnings(
        &mut self,
        stopped_by: Option<StoppedBy>,
    ) -> Result<Vec<Warning>, RunError> {
        let found = [
            (WarningKind::Short, stopped_by.is_none().then(|| self.shortfall()).flatten()),
            (WarningKind::Diverged, self.divergence()),
            (WarningKind::NoLearning, self.lack_of_learning()?),
            (WarningKind::MessagesLost, self.losses()),
        ];
        let mut warnings: Vec<_> = (found.into_iter())
            .filter_map(|(kind, message)| Some(Warning::new(kind, message?)))
            .collect();
        for raised in std::mem::take(&mut self.symptoms.raised) {
            match warnings.iter_mut().find(|warning| warning.kind == raised.kind) {
                Some(warning) => warning.message += &format!("; {raised}"),
                None => warnings.push(raised),
            }
        }
        warnings.sort_by_key(|warning| warning.kind);
        Ok(warnings)
    }

    fn shortfall(&self) -> Option<String> {
        let (ended, planned) = self.position.round.zip(self.plan.rounds)?;
        if ended >= planned {
            return None;
        }
        let mut parts = vec![format!("the run ended after {ended} of {planned} rounds")];
        let devices = (0..self.contacts.devices() as u32).map(DeviceId);
        let gone: Vec<_> = devices.filter(|&device| self.is_gone(device)).collect();
        parts.extend(match gone.len() {
            0 => None,
            all if all == self.contacts.devices() => Some("every device is gone".to_owned()),
            1 => Some(format!("device {} is gone", self.names(&gone))),
            _ => Some(format!("devices {} are gone", self.names(&gone))),
        });
        let has_static_hub =
            self.plan.server.is_some() && matches!(self.contacts, Contacts::Trace(_));
        if self.contacts.is_trace() && !has_static_hub {
            parts.push("the trace is over".to_owned());
        }
        parts.extend(match (self.symptoms.reliable_given_up, self.position.totals.messages_lost) {
            (0, 0) => None,
            (0, 1) => Some("a message was lost".to_owned()),
            (0, lost) => Some(format!("{lost} messages were lost")),
            (1, _) => Some("a reliable message was given up".to_owned()),
            (given_up, _) => Some(format!("{given_up} reliable messages were given up")),
        });
        parts.extend(self.who_waits(ended, planned));
        Some(parts.join("; "))
    }

    fn divergence(&self) -> Option<String> {
        let divergence = &self.dispatcher.divergence;
        if let Some(origin) = divergence.origin {
            return Some(describe_divergence(&origin.describe(|each| self.contacts.label(each))));
        }
        divergence.score_time.map(|time| {
            format!(
                "a score was NaN or infinite at {time}, although every weight is finite: the \
                 model's outputs overflow, or a variance is negative; {DIVERGENCE_REMEDY}"
            )
        })
    }

    fn losses(&self) -> Option<String> {
        let (lost, delivered) =
            (self.position.totals.messages_lost, self.position.totals.messages_delivered);
        let Symptoms { lost_without_link, lost_at_random, .. } = self.symptoms;
        let causes = [
            (
                lost - lost_without_link - lost_at_random,
                "on a link that closed before they arrived",
            ),
            (lost_without_link, "for want of a link"),
            (lost_at_random, "to network.loss_probability"),
        ];
        let causes = causes.iter().filter(|(count, _)| *count > 0);
        let causes: Vec<_> = causes.map(|(count, cause)| format!("{count} {cause}")).collect();
        (lost > delivered).then(|| {
            format!("{lost} of {} messages were lost: {}", lost + delivered, causes.join(", "))
        })
    }

    fn is_gone(&self, device: DeviceId) -> bool {
        self.presences.of(device) == Presence::Gone
    }

    fn names(&self, devices: &[DeviceId]) -> String {
        abridged(devices.iter().map(|&device| self.contacts.label(device)), devices.len())
    }
}

const DIVERGENCE_REMEDY: &str =
    "lower training.learning_rate, set training.clip_norm, or standardize the data";

/// The message of a run in which a job at this place first made a NaN or an infinity.
pub fn describe_divergence(place: &str) -> String {
    format!("a model first turned NaN or infinite at {place}; {DIVERGENCE_REMEDY}")
}

/// The first few of `count` items.
fn abridged(items: impl Iterator<Item = String>, count: usize) -> String {
    let named = items.take(NAMES_MAX).collect::<Vec<_>>().join(", ");
    match count.saturating_sub(NAMES_MAX) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

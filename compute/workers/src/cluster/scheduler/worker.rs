//! What the scheduler knows of one worker.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jobs::Job;
use sim_core::WorkerLoad;

use super::Rank;
use crate::exchange::{Attempt, Command, Peer};

/// Each thread has this much work queued, and more over a slow network.
const DEPTH_SECONDS: f64 = 0.024;
/// A job may wait one round trip for its input to be fetched, and one for its result to be answered.
const DEPTH_ROUND_TRIPS: f64 = 3.0;
const IN_FLIGHT_MAX: usize = 8192;
/// What a job costs beside its arithmetic.
const JOB_SECONDS: f64 = 5e-6;
/// Until a worker's speed is measured, it is taken to be slow.
const FIRST_FLOPS_A_SECOND: f64 = 5e9;
/// The measured speed looks back over about this much work.
const MEMORY_SECONDS: f64 = 0.5;

/// What a worker can take on.
#[derive(Clone, Copy)]
pub(crate) struct Capacity {
    pub threads: usize,
    /// How many ready jobs keep it busy.
    pub slots: usize,
    pub cache_bytes: u64,
}

pub(super) struct WorkerSlot {
    pub load: WorkerLoad,
    pub capacity: Capacity,
    /// `None` for the run's own threads.
    pub peer: Option<Arc<Peer>>,
    /// This run's part of its cache.
    pub share_bytes: u64,
    pub is_draining: bool,
    pub last_heard: Instant,
    pub round_trip: Option<Duration>,
    pub commands: Vec<Command>,
    /// The tasks that would best run here: see `Queue`.
    pub stealable: BTreeSet<Rank>,
    pub pinned: BTreeSet<Rank>,
    pub in_flight: BTreeMap<Attempt, InFlight>,
    in_flight_flops: u128,
    in_flight_bytes: u64,
    recent_flops: f64,
    recent_seconds: f64,
}

/// A job that a worker was sent, and has not answered for.
pub(super) struct InFlight {
    pub job: Arc<Job>,
    pub sent: Instant,
    /// Its inputs and outputs.
    pub bytes: u64,
    pub is_cancelled: bool,
}

impl WorkerSlot {
    pub fn new(name: &str, capacity: Capacity, now: Instant) -> Self {
        Self {
            load: WorkerLoad { name: name.to_owned(), ..WorkerLoad::default() },
            capacity,
            peer: None,
            share_bytes: capacity.cache_bytes,
            is_draining: false,
            last_heard: now,
            round_trip: None,
            commands: Vec::new(),
            stealable: BTreeSet::new(),
            pinned: BTreeSet::new(),
            in_flight: BTreeMap::new(),
            in_flight_flops: 0,
            in_flight_bytes: 0,
            recent_flops: FIRST_FLOPS_A_SECOND * 1e-3,
            recent_seconds: 1e-3,
        }
    }

    pub fn connect(&mut self, capacity: Capacity, now: Instant) {
        let load =
            WorkerLoad { threads: capacity.threads, is_connected: true, ..self.load.clone() };
        *self = Self { load, ..Self::new("", capacity, now) };
    }

    pub fn takes_work(&self) -> bool {
        self.load.is_connected && !self.is_draining
    }

    pub fn has_idle_slot(&self) -> bool {
        self.in_flight.len() < self.capacity.slots
    }

    /// Whether less than this share of its queue is filled.
    pub fn is_below(&self, share: f64) -> bool {
        let depth = DEPTH_SECONDS + DEPTH_ROUND_TRIPS * self.round_trip_seconds();
        self.queued_seconds() < share * depth && self.in_flight.len() < IN_FLIGHT_MAX
    }

    /// Any one job that fits its cache at all may go to an idle worker.
    pub fn has_room_for(&self, bytes: u64) -> bool {
        self.in_flight.is_empty() || self.in_flight_bytes + bytes <= self.share_bytes / 2
    }

    pub fn queued_seconds(&self) -> f64 {
        let overhead = self.in_flight.len() as f64 * JOB_SECONDS;
        (overhead + self.in_flight_flops as f64 * self.seconds_a_flop())
            / self.capacity.threads as f64
    }

    pub fn seconds_for(&self, job: &Job) -> f64 {
        JOB_SECONDS + job.flops as f64 * self.seconds_a_flop()
    }

    pub fn round_trip_seconds(&self) -> f64 {
        self.round_trip.unwrap_or_default().as_secs_f64()
    }

    pub fn start_attempt(&mut self, attempt: Attempt, flight: InFlight) {
        self.in_flight_flops += u128::from(flight.job.flops);
        self.in_flight_bytes += flight.bytes;
        self.commands.push(Command::Run(attempt, Arc::clone(&flight.job)));
        self.in_flight.insert(attempt, flight);
    }

    pub fn end_attempt(&mut self, attempt: Attempt) -> Option<InFlight> {
        let flight = self.in_flight.remove(&attempt)?;
        self.in_flight_flops -= u128::from(flight.job.flops);
        self.in_flight_bytes -= flight.bytes;
        Some(flight)
    }

    pub fn cancel(&mut self, attempt: Attempt) {
        if let Some(flight) = self.in_flight.get_mut(&attempt) {
            flight.is_cancelled = true;
            self.commands.push(Command::Cancel(attempt));
        }
    }

    /// Learns that `flops` took this long, or longer.
    pub fn measure(&mut self, flops: u64, seconds: f64) {
        let kept = MEMORY_SECONDS / (MEMORY_SECONDS + seconds);
        self.recent_flops = self.recent_flops * kept + flops as f64;
        self.recent_seconds = self.recent_seconds * kept + seconds;
    }

    fn seconds_a_flop(&self) -> f64 {
        self.recent_seconds / self.recent_flops.max(1.0)
    }
}

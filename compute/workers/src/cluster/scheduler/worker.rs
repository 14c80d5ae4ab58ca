//! What the scheduler knows of one worker.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jobs::Job;
use sim_core::WorkerLoad;

use super::Rank;
use crate::exchange::{Attempt, Command};

/// Each thread has this much work queued, and more over a slow network.
const DEPTH_SECONDS: f64 = 0.024;
/// A job may wait one round trip for its input to be fetched, and one for its result to be answered.
const DEPTH_ROUND_TRIPS: f64 = 3.0;
const FLIGHTS_MAX: usize = 8192;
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
    /// This run's part of its cache.
    pub share_bytes: u64,
    pub is_draining: bool,
    pub last_heard: Instant,
    pub round_trip: Option<Duration>,
    pub commands: Vec<Command>,
    /// The tasks that would best run here: see `Queue`.
    pub loose: BTreeSet<Rank>,
    pub bound: BTreeSet<Rank>,
    pub flights: BTreeMap<Attempt, Flight>,
    flights_flops: u128,
    flights_bytes: u64,
    recent_flops: f64,
    recent_seconds: f64,
}

/// A job that a worker was sent, and has not answered for.
pub(super) struct Flight {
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
            share_bytes: capacity.cache_bytes,
            is_draining: false,
            last_heard: now,
            round_trip: None,
            commands: Vec::new(),
            loose: BTreeSet::new(),
            bound: BTreeSet::new(),
            flights: BTreeMap::new(),
            flights_flops: 0,
            flights_bytes: 0,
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
        self.flights.len() < self.capacity.slots
    }

    /// Whether less than this share of its queue is filled.
    pub fn is_below(&self, share: f64) -> bool {
        let depth = DEPTH_SECONDS + DEPTH_ROUND_TRIPS * self.round_trip_seconds();
        self.queued_seconds() < share * depth && self.flights.len() < FLIGHTS_MAX
    }

    /// Any one job that fits its cache at all may go to a worker that has none.
    pub fn has_room_for(&self, bytes: u64) -> bool {
        self.flights.is_empty() || self.flights_bytes + bytes <= self.share_bytes / 2
    }

    pub fn queued_seconds(&self) -> f64 {
        let overhead = self.flights.len() as f64 * JOB_SECONDS;
        (overhead + self.flights_flops as f64 * self.seconds_a_flop())
            / self.capacity.threads as f64
    }

    pub fn seconds_for(&self, job: &Job) -> f64 {
        JOB_SECONDS + job.flops as f64 * self.seconds_a_flop()
    }

    pub fn round_trip_seconds(&self) -> f64 {
        self.round_trip.unwrap_or_default().as_secs_f64()
    }

    pub fn take_off(&mut self, attempt: Attempt, flight: Flight) {
        self.flights_flops += u128::from(flight.job.flops);
        self.flights_bytes += flight.bytes;
        self.commands.push(Command::Run(attempt, Arc::clone(&flight.job)));
        self.flights.insert(attempt, flight);
    }

    pub fn land(&mut self, attempt: Attempt) -> Option<Flight> {
        let flight = self.flights.remove(&attempt)?;
        self.flights_flops -= u128::from(flight.job.flops);
        self.flights_bytes -= flight.bytes;
        Some(flight)
    }

    pub fn cancel(&mut self, attempt: Attempt) {
        if let Some(flight) = self.flights.get_mut(&attempt) {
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

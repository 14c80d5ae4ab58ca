//! What the event loop's thread and the network's share.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use sim_core::Wait;
use tokio::sync::mpsc::UnboundedSender;

use super::scheduler::{Capacity, Scheduler, WorkerId};
use crate::exchange::{Command, WorkerEvent};
use crate::identity::Identity;

pub(super) struct Hub {
    state: Mutex<State>,
    pub has_news: Condvar,
    started: Instant,
}

pub(super) struct State {
    pub scheduler: Scheduler,
    /// What every worker must match: this machine's backend, or else the first worker's.
    pub identity: Option<Identity>,
    /// What the event loop is asleep for.
    pub awaited: Option<Wait>,
    /// How the last try at each name and address went.
    pub standings: BTreeMap<String, Standing>,
    /// The workers that are connected, or being so.
    pub instances: Vec<u64>,
    /// Whether the run has begun, after which workers' coming and going is told.
    pub is_under_way: bool,
    /// Each worker's link. The scheduler bounds what it queues there.
    links: BTreeMap<WorkerId, UnboundedSender<Vec<Command>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Untried,
    Joined,
    /// It is another address of a worker that has joined.
    Twin,
    Absent(String),
    Refused(String),
}

impl Hub {
    pub fn new(scheduler: Scheduler, identity: Option<Identity>) -> Self {
        let (standings, instances, links) = Default::default();
        let state = State {
            scheduler,
            identity,
            awaited: None,
            standings,
            instances,
            is_under_way: false,
            links,
        };
        Self { state: Mutex::new(state), has_news: Condvar::new(), started: Instant::now() }
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_poisoned(&self) -> bool {
        self.state.is_poisoned()
    }

    /// Makes a change, and sends and tells all that follows from it.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.lock();
        let result = change(&mut state);
        state.dispatch();
        if state.awaited.is_some_and(|wait| state.scheduler.meets(wait)) {
            state.awaited = None;
            self.has_news.notify_one();
        }
        result
    }

    pub fn join(
        &self,
        name: &str,
        capacity: Capacity,
        link: UnboundedSender<Vec<Command>>,
    ) -> WorkerId {
        self.update(|state| {
            let worker = state.scheduler.join(name, capacity, Instant::now());
            state.links.insert(worker, link);
            worker
        })
    }

    pub fn hear(&self, worker: WorkerId, events: Vec<WorkerEvent>, bytes: usize) {
        self.update(|state| {
            let now = Instant::now();
            state.scheduler.count_traffic(worker, 0, bytes);
            events
                .into_iter()
                .for_each(|event| state.scheduler.hear(worker, event, self.started, now));
        });
    }

    pub fn lose(&self, worker: WorkerId) {
        self.update(|state| {
            state.links.remove(&worker);
            state.scheduler.lose(worker);
        });
    }
}

impl State {
    pub fn dispatch(&mut self) {
        self.scheduler.dispatch(Instant::now());
        for (worker, commands) in self.scheduler.commands() {
            // A link that has ended is about to report its loss.
            let _ = self.links.get(&worker).map(|link| link.send(commands));
        }
    }
}

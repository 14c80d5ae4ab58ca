//! The state that the event loop's thread shares with the thread that talks to workers.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use sim_core::Wait;
use tokio::sync::mpsc::UnboundedSender;

use super::scheduler::{Capacity, Scheduler, WorkerId};
use crate::exchange::{Command, Notice, Peer};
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
    /// The result of the last lookup of each name that succeeded.
    pub addresses: BTreeMap<String, Vec<SocketAddr>>,
    /// How the last try at each name and address went.
    pub statuses: BTreeMap<String, LinkStatus>,
    /// The instance numbers of the workers that are connected or connecting.
    pub instances: Vec<u64>,
    /// Whether the run has begun, after which workers that join or leave are logged.
    pub is_under_way: bool,
    /// Each worker's link. The scheduler bounds what it queues there.
    pub links: BTreeMap<WorkerId, UnboundedSender<Vec<Command>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum LinkStatus {
    Untried,
    Joined,
    /// It is another address of a worker that has joined.
    Duplicate,
    Absent(String),
    Refused(String),
}

impl Hub {
    pub fn new(scheduler: Scheduler, identity: Option<Identity>) -> Self {
        let (awaited, addresses, statuses, instances, is_under_way, links) = Default::default();
        let state = State {
            scheduler,
            identity,
            awaited,
            addresses,
            statuses,
            instances,
            is_under_way,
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

    /// Makes a change, sends the commands that follow from it, and wakes the event loop if need be.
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
        peer: Option<Peer>,
        link: UnboundedSender<Vec<Command>>,
    ) -> WorkerId {
        self.update(|state| {
            let worker = state.scheduler.join(name, capacity, peer, Instant::now());
            state.links.insert(worker, link);
            worker
        })
    }

    pub fn handle(&self, worker: WorkerId, notices: Vec<Notice>, bytes: usize) {
        self.update(|state| {
            let now = Instant::now();
            state.scheduler.count_traffic(worker, 0, bytes);
            for notice in notices {
                state.scheduler.handle(worker, notice, self.started, now);
            }
        });
    }

    pub fn set_status(&self, address: SocketAddr, status: LinkStatus) {
        use LinkStatus::{Absent, Joined, Refused};

        tracing::debug!(%address, ?status, "called a worker");
        let mut state = self.lock();
        let before = state.statuses.insert(address.to_string(), status.clone());
        let is_news = state.is_under_way && before.as_ref() != Some(&status);
        drop(state);
        self.has_news.notify_one();
        match (status, before) {
            _ if !is_news => {}
            (Joined, _) => tracing::info!("worker {address} has joined"),
            (Absent(cause), Some(Joined)) => tracing::info!("worker {address} has left: {cause}"),
            (Refused(cause), _) => tracing::info!("worker {address} is refused: {cause}"),
            _ => {}
        }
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

//! A pool, and the workers that it finds.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jobs::{Job, JobId, Op};
use pools::{MemoryBudget, Spill};
use sim_core::{Order, Pool, RunError, Ticket, Wait};
use workers::{ClusterOptions, ClusterPool, ConnectError, Work};

use crate::fixture::{FATAL, SLOW, TestWorker, dataset, workload};

fn options(addresses: &[SocketAddr]) -> ClusterOptions {
    ClusterOptions {
        names: addresses.iter().map(SocketAddr::to_string).collect(),
        lookup: |name| Ok(name.to_socket_addrs()?.collect()),
        token: None,
        tls: None,
        timeout: Duration::from_secs(30),
        patience: Duration::from_secs(60),
    }
}

fn connect(options: ClusterOptions) -> Result<ClusterPool, ConnectError> {
    let workload = &workload(Arc::new(dataset()), Arc::default(), 0);
    let spill = Spill::new(&MemoryBudget::new(u64::MAX), &std::env::temp_dir());
    let work =
        Work { workload, settings: String::new(), local: None, latest: Default::default(), spill };
    ClusterPool::connect(work, options, || false)
}

/// Has `value` put into a tensor, as the job with this number, and fetches it.
fn fill(pool: &mut ClusterPool, number: u64, value: f32) -> Result<f32, RunError> {
    let job = Job {
        id: JobId(number),
        op: Op::Fill { len: 1, value },
        inputs: Default::default(),
        flops: 1,
    };
    pool.submit(&mut vec![Order::Compute(job), Order::Fetch(Ticket(0), JobId(number).output(0))])?;
    loop {
        if let Some(delivery) = pool.poll(Wait::Delivery)?.deliveries.pop() {
            return Ok(delivery.value.to_host()?[0]);
        }
    }
}

#[test]
fn a_long_job_is_not_mistaken_for_a_dead_worker() {
    let worker = TestWorker::default();
    let timeout = Duration::from_millis(1500);
    let mut pool = connect(ClusterOptions { timeout, ..options(&[worker.serve()]) }).unwrap();
    assert_eq!((fill(&mut pool, 0, SLOW), worker.jobs()), (Ok(SLOW), 1));
}

#[test]
fn a_panic_on_every_worker_ends_the_run_with_its_cause_and_harms_no_worker() {
    let workers = [TestWorker::default(), TestWorker::default()];
    let addresses = workers.each_ref().map(TestWorker::serve);
    let error = fill(&mut connect(options(&addresses)).unwrap(), 0, FATAL).unwrap_err().to_string();
    assert!(error.contains("the backend gives up"), "{error}");
    assert!(addresses.iter().all(|address| error.contains(&address.to_string())), "{error}");
    assert_eq!(workers.each_ref().map(TestWorker::jobs), [1, 1]);
    assert_eq!(fill(&mut connect(options(&addresses)).unwrap(), 0, 4.0), Ok(4.0));
}

#[test]
fn a_worker_that_computes_other_bits_is_refused() {
    let addresses =
        [TestWorker::default().serve(), TestWorker { seed: 1, ..TestWorker::default() }.serve()];
    let Err(ConnectError::Refused(cause)) = connect(options(&addresses)) else {
        panic!("both joined")
    };
    assert!(cause.contains("computes another gradient"), "{cause}");
}

#[test]
fn workers_join_and_leave_through_one_name() {
    static LISTED: Mutex<Vec<SocketAddr>> = Mutex::new(Vec::new());

    let workers = [(); 3].map(|()| TestWorker::default());
    let addresses = workers.each_ref().map(TestWorker::serve);
    *LISTED.lock().unwrap() = addresses[..2].to_vec();
    let names = vec!["workers.invalid:7070".to_owned()];
    let lookup = |_: &str| Ok(LISTED.lock().unwrap().clone());
    let mut pool = connect(ClusterOptions { names, lookup, ..options(&[]) }).unwrap();
    assert_eq!((pool.workers(), fill(&mut pool, 0, 1.0)), (2, Ok(1.0)));

    *LISTED.lock().unwrap() = vec![addresses[2]];
    workers[..2]
        .iter()
        .for_each(|worker| worker.stop.store(true, std::sync::atomic::Ordering::Relaxed));
    let mut number = 1;
    while workers[2].jobs() == 0 || pool.workers() != 1 {
        assert_eq!(fill(&mut pool, number, 2.0), Ok(2.0));
        std::thread::sleep(Duration::from_millis(20));
        number += 1;
    }
    let connected = pool.load().workers.into_iter().filter(|worker| worker.is_connected);
    assert_eq!(connected.map(|worker| worker.name).collect::<Vec<_>>(), [addresses[2].to_string()]);
}

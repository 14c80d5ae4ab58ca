//! A tiny workload, and workers for it.

use std::net::{SocketAddr, TcpListener};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use diagnostic::Diagnostic;
use jobs::{Backend, JobError, JobId, Op, Task, Values};
use models::data::{Dataset, Features, Goal, Partition, Samples, Targets};
use models::{ModelSpec, Network};
use native::{Loss, NativeBackend, Workload};
use workers::{BackendFactory, OpenBackend, Prepared, Worker, WorkerOptions};

pub const CACHE_BYTES: u64 = 4 << 20;
/// An `Op::Fill` with this value takes three seconds, and one with the next panics.
pub const SLOW: f32 = -1.0;
pub const FATAL: f32 = -2.0;

pub fn dataset() -> Dataset {
    let test = Samples {
        count: 2,
        features: Features::Floats(vec![1.0, 2.0]),
        targets: Targets::Values(vec![3.0, 5.0]),
    };
    let (train, validation) = (test.clone(), test.clone());
    Dataset { shape: vec![1], goal: Goal::Values(1), train, validation, test }
}

pub fn workload(dataset: Arc<Dataset>, partition: Arc<Partition>, seed: u64) -> Arc<Workload> {
    let network = Network::new(&ModelSpec::Linear {}, &dataset.shape, 1).unwrap();
    Arc::new(Workload::new(network, dataset, partition, Loss::Mse, &[], seed).unwrap())
}

#[derive(Clone, Default)]
pub struct TestWorker {
    pub seed: u64,
    pub jobs: Arc<AtomicUsize>,
    pub stop: Arc<AtomicBool>,
}

struct FaultyBackend(NativeBackend, Arc<AtomicUsize>);

impl TestWorker {
    pub fn serve(&self) -> SocketAddr {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let cores = NonZeroUsize::MIN.into();
        let options = WorkerOptions { cores, cache_bytes: CACHE_BYTES, token: None, tls: None };
        let (worker, stop) = (Worker::new(self.clone(), options).unwrap(), Arc::clone(&self.stop));
        let address = listener.local_addr().unwrap();
        std::thread::spawn(move || {
            worker.serve(listener, || stop.load(Ordering::Relaxed)).unwrap()
        });
        address
    }

    pub fn jobs(&self) -> usize {
        self.jobs.load(Ordering::Relaxed)
    }
}

impl BackendFactory for TestWorker {
    fn accept(&self, _: &str, _: u64) -> Result<OpenBackend, Diagnostic> {
        let Self { seed, jobs, .. } = self.clone();
        Ok(Box::new(move |dataset, partition, _| {
            let workload = workload(dataset, partition, seed);
            let native = NativeBackend::new(Arc::clone(&workload))?;
            Ok(Prepared { backend: Arc::new(FaultyBackend(native, jobs)), workload })
        }))
    }
}

impl Backend for FaultyBackend {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn hardware(&self) -> String {
        self.0.hardware()
    }

    fn run(&self, task: Task) -> Result<Values, JobError> {
        self.1.fetch_add(usize::from(task.job.is_some()), Ordering::Relaxed);
        match task.op {
            Op::Fill { value: SLOW, .. } => std::thread::sleep(Duration::from_secs(3)),
            Op::Fill { value: FATAL, .. } => panic!("the backend gives up"),
            _ => {}
        }
        self.0.run(task)
    }

    fn first_non_finite(&self) -> Result<Option<JobId>, JobError> {
        self.0.first_non_finite()
    }
}

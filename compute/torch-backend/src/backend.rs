//! The [`Backend`], which lends each job a child and replaces one that has crashed.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use diagnostic::{Diagnostic, diagnostic};
use jobs::{Backend, JobError, JobId, Op, Task, Values};
use native::Workload;
use native::workload::NonFinite;

use crate::child::{Child, Fault, Launch};
use crate::learner::Learner;

/// A job that ends this many children is taken to be the cause.
const ATTEMPTS: usize = 3;
/// Each takes seconds to start and much memory, so any further one waits until a job needs it.
const FIRST_CHILDREN_MAX: usize = 4;

/// Computes the jobs of one run. It has a child for each thread that calls it.
///
/// Its counter is `children_replaced`.
pub struct TorchBackend {
    workload: Arc<Workload>,
    has_own_loss: bool,
    launch: Launch,
    hardware: String,
    idle: Mutex<Vec<Child>>,
    replaced: AtomicU64,
    non_finite: NonFinite,
}

impl TorchBackend {
    /// Starts the first children, for so many threads. They run the code in the module's file.
    pub fn new(
        workload: Arc<Workload>,
        launch: Launch,
        has_own_loss: bool,
        threads: usize,
    ) -> Result<Self, Diagnostic> {
        let started: Result<Vec<Child>, Fault> = std::thread::scope(|scope| {
            let start = |_| scope.spawn(|| Child::start(&launch, workload.network().len()));
            let starting = Vec::from_iter((0..threads.clamp(1, FIRST_CHILDREN_MAX)).map(start));
            starting
                .into_iter()
                .map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)))
                .collect()
        });
        let idle = started.map_err(|fault| match fault {
            Fault::Job(JobError(text)) => Diagnostic::from(text),
            Fault::Crash(error) => diagnostic!(
                "PyTorch did not start in {}: {error}", launch.python.program.display();
                "check that it can import torch, and that the folder for temporary files has room"
            ),
        })?;
        let (hardware, (replaced, non_finite)) = (idle[0].hardware.clone(), Default::default());
        Ok(Self {
            workload,
            has_own_loss,
            launch,
            hardware,
            idle: Mutex::new(idle),
            replaced,
            non_finite,
        })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Child>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A job depends on its inputs alone, so it can be begun again.
    fn run_in_child(&self, op: &Op, inputs: &Values) -> Result<Values, JobError> {
        let (workload, has_own_loss, mut cause) =
            (&*self.workload, self.has_own_loss, String::new());
        for _ in 0..ATTEMPTS {
            let idle = self.idle().pop();
            let mut child = match idle
                .map_or_else(|| Child::start(&self.launch, workload.network().len()), Ok)
            {
                Ok(child) => child,
                Err(Fault::Job(error)) => return Err(error),
                Err(Fault::Crash(error)) => {
                    cause = error.to_string();
                    continue;
                }
            };
            match (Learner { workload, child: &mut child, has_own_loss }).run(op, inputs) {
                Ok(outputs) => {
                    self.idle().push(child);
                    return Ok(outputs);
                }
                Err(Fault::Job(error)) => return Err(error),
                Err(Fault::Crash(error)) => {
                    cause = child.end().map_or(error.to_string(), |status| status.to_string())
                }
            }
            tracing::warn!(target: "experiments", "a process of PyTorch ended ({cause}); its job begins again in another");
            self.replaced.fetch_add(1, Relaxed);
        }
        Err(JobError(format!(
            "{ATTEMPTS} processes of PyTorch ended on one job ({cause}); if memory ran out, use fewer threads or smaller batches"
        )))
    }
}

impl Backend for TorchBackend {
    fn name(&self) -> &'static str {
        "torch"
    }

    fn hardware(&self) -> String {
        self.hardware.clone()
    }

    fn run(&self, Task { job, op, inputs }: Task) -> Result<Values, JobError> {
        let outputs = match op {
            Op::LossGradient(_) if self.has_own_loss => {
                return Err(JobError(
                    "this algorithm takes the loss apart from the model, which a module's own loss does not allow; \
                     remove the module's loss, and set training.loss"
                        .into(),
                ));
            }
            Op::Tuned(_) | Op::ClippedGradient(_) => {
                return self.workload.run_in_parts(self, Task { job, op, inputs });
            }
            _ if op.describe().runs_model => self.run_in_child(&op, &inputs)?,
            _ => self.workload.run_vector_op(&op, inputs)?,
        };
        for output in &outputs {
            self.non_finite.inspect(job, &op, &output.to_host()?);
        }
        Ok(outputs)
    }

    fn first_non_finite(&self) -> Result<Option<JobId>, JobError> {
        Ok(self.non_finite.first())
    }

    fn counters(&self) -> Vec<(&'static str, u64)> {
        vec![("children_replaced", self.replaced.load(Relaxed))]
    }
}

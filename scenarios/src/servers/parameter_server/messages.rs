//! What workers and servers send. Tensors, keys and samples cost bits; the bookkeeping is framing.

use std::rc::Rc;

use device_api::{DeviceId, Keys, Samples, Tensor, Time};
use serde::Serialize;

/// All are sent reliably.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// A shard's weights, for a worker's next step.
    Pull(Tensor, #[serde(skip)] Rc<Assignment>),
    /// A shard's part of a gradient.
    Push(Gradient),
    /// A whole gradient, for the worker that pushes for the host.
    Handover(Gradient),
    /// A further shard has its part of this step's gradient.
    Receipt(#[serde(skip)] StepId),
    /// What the coordinator has all shards do.
    Orders(Vec<Order>),
    /// A further shard's weights as a round ends. They are for evaluation alone, and so are free.
    Snapshot(#[serde(skip)] Tensor),
    /// Asks a worker for its samples.
    Collect,
    /// The answer.
    Upload(Upload),
    /// A worker's new share if it changes, and any backup of the next worker's.
    Deal(Option<Samples>, Option<Upload>),
    /// From now on, the worker is to exchange only the weights that its share touches.
    Sparse,
    /// A dropped worker's samples.
    Inheritance(Upload),
    /// A worker asks to enter the barrier.
    Request(#[serde(skip)] Request),
    /// It is to push.
    Admitted(#[serde(skip)] StepId),
    /// It is to step on its own gradient, and then compute these batches too.
    TurnedDown(#[serde(skip)] StepId, #[serde(skip)] Vec<Batch>),
    /// Asks a worker to spare some batches.
    Offer(#[serde(skip)] Offer),
    /// Those that it spares.
    Spared(#[serde(skip)] Offer, #[serde(skip)] Vec<Batch>),
    /// Those batches, for the helper to compute on the weights that it has.
    Help(#[serde(skip)] Rc<Assignment>),
}

/// Steps are numbered as they are assigned, over all workers.
pub type StepId = u64;

/// One of the endless batches that a share is cut into, epoch after epoch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Batch {
    pub owner: DeviceId,
    pub index: u64,
}

/// A worker's next step.
pub struct Assignment {
    pub step: StepId,
    pub batches: Vec<Batch>,
    /// Those whose gradients make one push, which the first of them sends.
    pub team: Rc<[DeviceId]>,
    /// How far training has come, for the rate's schedule in local steps.
    pub epochs: f64,
}

/// What a worker reports as it asks to enter the barrier.
#[derive(Clone, Copy)]
pub struct Request {
    pub step: StepId,
    /// Its steps since it pulled.
    pub steps_taken: u64,
    /// How long the last of them took.
    pub took: Time,
}

/// A mean gradient, and what lies behind it.
#[derive(Serialize)]
pub struct Gradient {
    pub gradient: Tensor,
    #[serde(skip)]
    pub step: StepId,
    #[serde(skip)]
    pub totals: Totals,
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub samples: u64,
    pub batches: u64,
    /// How long the last batch took.
    pub batch_time: Time,
}

impl Gradient {
    /// The mean of the two, weighted by samples.
    pub fn joined(self, other: Self) -> Self {
        let terms = [&self, &other].map(|part| (part.totals.samples as f64, &part.gradient));
        let totals = Totals {
            samples: self.totals.samples + other.totals.samples,
            batches: self.totals.batches + other.totals.batches,
            ..other.totals
        };
        Self { gradient: Tensor::weighted_mean(terms), step: self.step, totals }
    }
}

/// A worker's samples, and how it gets through them.
#[derive(Clone, Serialize)]
pub struct Upload {
    pub samples: Samples,
    #[serde(skip)]
    pub owner: DeviceId,
    #[serde(skip)]
    pub batch_size: usize,
    #[serde(skip)]
    pub batch_time: Time,
}

/// An idle worker's offer to take batches of one share out of a step.
#[derive(Clone, Copy)]
pub struct Offer {
    pub step: StepId,
    pub owner: DeviceId,
    pub helper: DeviceId,
    pub batch_time: Time,
}

/// Every shard carries these out in one order, so that together they act as one server.
#[derive(Clone, Serialize)]
pub enum Order {
    /// Exchange only these weights with this worker.
    Restrict(#[serde(skip)] DeviceId, Keys),
    /// Send this worker the weights.
    Serve(#[serde(skip)] DeviceId, #[serde(skip)] Rc<Assignment>),
    /// Take a step of the optimizer.
    Apply(#[serde(skip)] Update),
    /// Forget this step's gradient.
    Discard(#[serde(skip)] StepId),
    /// Send a snapshot.
    Report,
}

/// What the optimizer is to apply.
#[derive(Clone)]
pub struct Update {
    /// The pushes, each with its number of samples.
    pub pushes: Vec<(StepId, u64)>,
    /// Their batches over a round's, which is how many steps are taken: most often a part of one.
    pub share: f32,
    /// How far training had come, for the rate's schedule.
    pub epochs: f64,
}

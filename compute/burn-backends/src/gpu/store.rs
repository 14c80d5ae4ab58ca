//! Holds results on the GPU between jobs, within a budget.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use burn::tensor::{Device, Tensor};
use jobs::{Floats, JobError, Resident, Value};

use super::on_stream;
use crate::learner::{download, upload};
use crate::panics::lock;

/// Every transfer of a value to or from the GPU goes through here, and is counted.
pub(super) struct Store {
    pub device: Device,
    budget_bytes: u64,
    held: Mutex<Held>,
    uploads: AtomicU64,
    read_backs: AtomicU64,
}

/// Values by number, which is their order of age.
#[derive(Default)]
struct Held {
    on_gpu: BTreeMap<u64, Tensor<1>>,
    on_host: BTreeMap<u64, Arc<Floats>>,
    made: u64,
    bytes: u64,
    peak_bytes: u64,
    evictions: u64,
}

/// Names a value in a store, and frees it when dropped.
struct Handle {
    store: Arc<Store>,
    number: u64,
    len: usize,
}

/// A job's input or output, where it is now.
#[allow(clippy::large_enum_variant, reason = "a job has a few, for a moment")]
pub(super) enum Vector {
    Gpu(Tensor<1>),
    Host(Arc<Floats>),
}

impl Vector {
    pub fn len(&self) -> usize {
        match self {
            Self::Gpu(tensor) => tensor.dims()[0],
            Self::Host(floats) => floats.len(),
        }
    }
}

fn bytes(len: usize) -> u64 {
    (len * size_of::<f32>()) as u64
}

impl Store {
    pub fn new(device: Device, budget_bytes: u64) -> Arc<Self> {
        let (held, uploads, read_backs) = Default::default();
        Arc::new(Self { device, budget_bytes, held, uploads, read_backs })
    }

    /// Keeps a job's output, and moves the oldest values to main memory until the budget is met.
    pub fn keep(self: &Arc<Self>, tensor: Tensor<1>) -> Result<Value, JobError> {
        let len = tensor.dims()[0];
        let mut held = lock(&self.held);
        while held.bytes + bytes(len) > self.budget_bytes {
            let Some(oldest) = held.on_gpu.first_entry() else {
                return Ok(Floats::from(&self.read(tensor)?[..]).into());
            };
            let floats = Floats::from(&self.read(oldest.get().clone())?[..]);
            let (number, _) = oldest.remove_entry();
            held.bytes -= bytes(floats.len());
            held.evictions += 1;
            held.on_host.insert(number, floats.into());
        }
        let number = held.made;
        held.made += 1;
        held.on_gpu.insert(number, tensor);
        held.bytes += bytes(len);
        held.peak_bytes = held.peak_bytes.max(held.bytes);
        Ok(Value::Resident(Arc::new(Handle { store: Arc::clone(self), number, len })))
    }

    /// Finds a value without moving it, unless another backend holds it.
    pub fn find(self: &Arc<Self>, value: &Value) -> Result<Vector, JobError> {
        let handle = match value {
            Value::Resident(resident) => (&**resident as &dyn Any).downcast_ref::<Handle>(),
            Value::Host(_) => None,
        };
        match handle.filter(|handle| Arc::ptr_eq(&handle.store, self)) {
            Some(handle) => Ok(handle.find()),
            None => value.to_host().map(Vector::Host),
        }
    }

    pub fn tensor(&self, input: &Vector) -> Tensor<1> {
        match input {
            Vector::Gpu(tensor) => tensor.clone(),
            Vector::Host(floats) => self.upload(floats.to_vec(), [floats.len()]),
        }
    }

    pub fn floats(&self, input: &Vector) -> Result<Floats, JobError> {
        Ok(match input {
            Vector::Gpu(tensor) => Floats::from(&self.read(tensor.clone())?[..]),
            Vector::Host(floats) => Floats::clone(floats),
        })
    }

    pub fn upload<const D: usize>(&self, values: Vec<f32>, shape: [usize; D]) -> Tensor<D> {
        self.uploads.fetch_add(1, Ordering::Relaxed);
        upload(values, shape, &self.device)
    }

    pub fn read(&self, tensor: Tensor<1>) -> Result<Vec<f32>, JobError> {
        self.read_backs.fetch_add(1, Ordering::Relaxed);
        download(tensor)
    }

    pub fn counters(&self) -> Vec<(&'static str, u64)> {
        let held = lock(&self.held);
        vec![
            ("uploads", self.uploads.load(Ordering::Relaxed)),
            ("read_backs", self.read_backs.load(Ordering::Relaxed)),
            ("evictions", held.evictions),
            ("peak_resident_bytes", held.peak_bytes),
        ]
    }
}

impl Handle {
    fn find(&self) -> Vector {
        let held = lock(&self.store.held);
        match held.on_gpu.get(&self.number) {
            Some(tensor) => Vector::Gpu(tensor.clone()),
            None => Vector::Host(Arc::clone(&held.on_host[&self.number])),
        }
    }
}

impl Resident for Handle {
    fn elements(&self) -> usize {
        self.len
    }

    fn read(&self) -> Result<Floats, JobError> {
        super::guarded(|| on_stream(|| self.store.floats(&self.find())))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let mut held = lock(&self.store.held);
        held.on_host.remove(&self.number);
        if held.on_gpu.remove(&self.number).is_some() {
            held.bytes -= bytes(self.len);
        }
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({} elements)", self.len)
    }
}

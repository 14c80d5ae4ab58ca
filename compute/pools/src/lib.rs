//! The pools that run jobs in this process, of which the usual one is the [`ThreadPool`].
//!
//! ```no_run
//! # fn run(simulation: sim_core::Simulation, backend: std::sync::Arc<dyn jobs::Backend>) -> Result<(), sim_core::RunError> {
//! let mut pool = pools::ThreadPool::new(backend, std::thread::available_parallelism().unwrap())?;
//! let outcome = simulation.run(&mut pool, &mut Vec::new())?;
//! # Ok(()) }
//! ```

mod cores;
mod idle;
mod shuffled;
mod spill;
mod thread_pool;
mod threads;

pub use cores::Cores;
pub use idle::IdlePool;
pub use shuffled::ShuffledPool;
pub use spill::{MemoryBudget, Spill, disk_failure};
pub use thread_pool::ThreadPool;
pub use threads::{TaskQueue, Threads, Turn};

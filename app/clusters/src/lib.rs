//! Starts a run and its workers on Kubernetes or Slurm, through the cluster's own programs.
//!
//! ```
//! use clusters::slurm::{Allocation, Launch};
//!
//! let launch = Launch {
//!     program: "/opt/swarm-sim".into(),
//!     folder: "/home/ann".into(),
//!     command: "run".into(),
//!     arguments: vec!["my scenario.json".into()],
//!     ..Launch::default()
//! };
//! let script = launch.batch_script(&Allocation { nodes: Some(4), ..Allocation::default() })?;
//! assert!(script.contains("#SBATCH --nodes=4\n"));
//! assert!(script.contains(" 'my scenario.json'\n"));
//! # Ok::<(), clusters::ClusterError>(())
//! ```

pub mod gpus;
pub mod kubernetes;
pub mod slurm;
mod tool;

/// Why something could not be started or removed. The text names the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClusterError {
    /// The request is at fault, and nothing was changed.
    #[error("{0}")]
    BadRequest(String),
    /// The cluster, or the way to it, is at fault.
    #[error("{0}")]
    Failed(String),
}

//! A run as a Job with a Deployment of workers, or a sweep as an indexed Job, and the stores on a
//! volume that outlasts them.

mod bundle;
mod cluster;
mod follow;
mod kubectl;
mod manifests;
mod name;
mod pod;

pub use bundle::{Bundle, Volume};
pub use kubectl::Kubectl;
pub use name::Name;

/// The folder of a fetched copy in which each shard of a sweep has its store, as `INDEX.db`.
pub const SHARDS_FOLDER: &str = "shards";
/// An index of three digits still fits into its pod's host name, after the longest [`Name`].
pub const SHARDS_MAX: u32 = 1000;

/// Everything that is started for one run or sweep.
pub struct Launch {
    /// Tells its objects from those of other launches.
    pub name: Name,
    /// An image whose entry point is swarm-sim, or a program built on it.
    pub image: String,
    /// The Secret with which the image is pulled.
    pub pull_secret: Option<String>,
    /// The scenario and its input files.
    pub bundle: Bundle,
    /// A run or a sweep.
    pub work: Work,
    /// The pods that compute: a run's workers, or a sweep's shards.
    pub compute: Compute,
    /// Further flags of `swarm-sim run` or `swarm-sim sweep`.
    pub flags: Vec<String>,
    /// Further environment variables, for all pods.
    pub variables: Vec<(String, String)>,
    /// Secrets whose keys become environment variables of the Job's pods.
    pub secrets: Vec<String>,
    /// The account that the Job's pods run as, for a bucket that trusts one.
    pub service_account: Option<String>,
    /// The size of the store's volume; by default what it has, or else 20 GiB.
    pub store_bytes: Option<u64>,
    /// The storage class of the store's volume; by default what it has, or else the cluster's.
    pub storage_class: Option<String>,
}

/// What the Job does.
#[derive(Clone, Copy, Debug)]
pub enum Work {
    /// One pod runs the event loop and writes the store, and workers compute for it.
    Run {
        /// What that pod gets.
        size: Size,
        /// How many workers there are.
        workers: u32,
    },
    /// Each pod computes one shard by itself, into a store of its own.
    Sweep {
        /// How many there are, up to [`SHARDS_MAX`].
        shards: u32,
        /// How many run at a time.
        at_once: u32,
        /// Whether they keep to one node, so that any kind of volume will do.
        is_on_one_node: bool,
    },
}

/// What a pod that computes gets, and where.
pub struct Compute {
    /// It has a thread for each core, and half its memory for data and models.
    pub size: Size,
    /// NVIDIA GPUs.
    pub gpus: u32,
    /// The RuntimeClass that it runs under, if not the node's default.
    pub runtime_class: Option<String>,
    /// The labels that its node must have.
    pub node_labels: Vec<(String, String)>,
    /// Further flags of its command.
    pub flags: Vec<String>,
}

/// What a pod both requests and is limited to.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// Whole cores.
    pub cores: u32,
    /// Main memory.
    pub memory_bytes: u64,
}

//! A run as a Job, its workers as a Deployment, and its store on a volume that outlasts both.

mod bundle;
mod cluster;
mod kubectl;
mod manifests;
mod name;
mod pod;

pub use bundle::{Bundle, Volume};
pub use cluster::Started;
pub use kubectl::Kubectl;
pub use name::Name;

/// Everything that is started for one run.
pub struct Launch {
    /// Tells its objects from those of other launches.
    pub name: Name,
    /// An image whose entry point is swarm-sim, or a program built on it.
    pub image: String,
    /// The Secret with which the image is pulled.
    pub pull_secret: Option<String>,
    /// The scenario and its input files.
    pub bundle: Bundle,
    /// The pods that compute.
    pub workers: Workers,
    /// The pod that runs the event loop and writes the store.
    pub run: Run,
    /// The size of the store's volume; by default what it has, or else 20 GiB.
    pub store_bytes: Option<u64>,
    /// The storage class of the store's volume; by default what it has, or else the cluster's.
    pub storage_class: Option<String>,
}

/// The pods that compute.
pub struct Workers {
    /// How many there are.
    pub count: u32,
    /// What each one gets. It has a thread for each core, and half its memory as its cache.
    pub size: Size,
    /// The NVIDIA GPUs of each.
    pub gpus: u32,
    /// The labels that their nodes must have.
    pub node_labels: Vec<(String, String)>,
}

/// The pod that runs the event loop and writes the store.
pub struct Run {
    /// What it gets.
    pub size: Size,
    /// Further flags of `swarm-sim run`.
    pub flags: Vec<String>,
    /// Further environment variables.
    pub variables: Vec<(String, String)>,
    /// Secrets whose keys become environment variables.
    pub secrets: Vec<String>,
    /// The account that it runs as, for a bucket that trusts one.
    pub service_account: Option<String>,
}

/// What a pod both requests and is limited to.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// Whole cores.
    pub cores: u32,
    /// Main memory.
    pub memory_bytes: u64,
}

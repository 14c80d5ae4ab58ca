//! What `kubernetes up` and `kubernetes sweep` have in common.

use std::path::PathBuf;

use clap::value_parser;
use clusters::kubernetes::{Bundle, Compute, Launch, Size, Volume, Work};
use diagnostic::{Diagnostic, diagnostic};
use experiments::python_devices::is_python;
use experiments::sweep::absolute_paths;
use experiments::{BackendName, Error, Registry};
use serde_json::{Value, json};

use super::Place;
use crate::flags::CheckpointFlags;
use crate::output::{self, Output};
use crate::parse_bytes;

/// Less is a mistake, such as a number without its unit.
const POD_BYTES_MIN: u64 = 64 << 20;

#[derive(clap::Args)]
pub(super) struct LaunchFlags {
    /// The image that you built from the Dockerfile and pushed
    #[arg(long, value_parser = parse_image)]
    image: String,
    /// The Secret with which the cluster pulls the image
    #[arg(long, value_name = "NAME")]
    pull_secret: Option<String>,
    /// Only print the manifests, with a fresh token if there are workers
    #[arg(long, conflicts_with_all = ["context", "kubeconfig"])]
    print: bool,
    /// Set a variable in every pod, such as AWS_REGION or SWARM_SIM_MIRROR
    #[arg(long = "env", value_name = "NAME=VALUE", value_parser = parse_variable)]
    variables: Vec<(String, String)>,
    #[command(flatten)]
    pub compute: PodFlags,
    #[command(flatten)]
    storage: StorageFlags,
    #[command(flatten)]
    pub place: Place,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The pods that compute")]
pub(super) struct PodFlags {
    /// The cores, and so the threads, of each
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=4096))]
    pub cpus: u32,
    /// The memory of each; half of it is for data and models
    #[arg(long, value_name = "SIZE", default_value = "4GiB", value_parser = parse_pod_bytes)]
    worker_memory: u64,
    /// What does the arithmetic; with --gpus it is wgpu
    #[arg(long, value_parser = crate::flags::choice::<BackendName>(), default_value_t)]
    backend: BackendName,
    /// The NVIDIA GPUs of each, for an image with the gpu feature
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=64))]
    gpus: Option<u32>,
    /// Their RuntimeClass, or "" for none; with --gpus it is `nvidia` if the cluster has that one
    #[arg(long, value_name = "NAME")]
    runtime_class: Option<String>,
    /// Put them only on nodes with this label
    #[arg(long = "node-label", value_name = "KEY=VALUE", value_parser = parse_pair)]
    node_labels: Vec<(String, String)>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Inputs and results")]
struct StorageFlags {
    /// Read the input files in this folder from a volume claim that holds a copy of it
    #[arg(long = "volume", value_name = "CLAIM=FOLDER")]
    volumes: Vec<Volume>,
    /// The size of the volume for the store, checkpoints and downloads; at first 20GiB
    #[arg(long, value_name = "SIZE", value_parser = parse_pod_bytes)]
    store_size: Option<u64>,
    /// The storage class of that volume; by default the cluster's
    #[arg(long, value_name = "NAME")]
    storage_class: Option<String>,
    #[command(flatten)]
    checkpoints: CheckpointFlags,
    /// Set a variable for each key of this Secret, such as a bucket's credentials; not in workers
    #[arg(long = "secret", value_name = "NAME")]
    secrets: Vec<String>,
    /// The service account of the pods that write checkpoints, for a bucket that trusts one
    #[arg(long, value_name = "NAME")]
    service_account: Option<String>,
}

/// What a command wants done.
pub(super) struct Task {
    pub work: Work,
    /// With absolute paths.
    pub scenario: Value,
    /// The files that it reads.
    pub inputs: Vec<PathBuf>,
    /// Further flags for the Job's pods.
    pub flags: Vec<String>,
}

impl LaunchFlags {
    pub fn names_a_storage_class(&self) -> bool {
        self.storage.storage_class.is_some()
    }

    /// Returns whether it made a Job, or `None` if it has only printed the manifests.
    pub fn start(
        &self,
        registry: &Registry,
        task: Task,
        output: Output,
    ) -> Result<Option<bool>, Error> {
        let mut launch = self.launch(registry, task)?;
        launch.compute.flags.extend(output.verbose_flag());
        if self.print {
            let mut manifests = launch.manifests()?;
            if let Some(namespace) = &self.place.namespace {
                for object in manifests["items"].as_array_mut().into_iter().flatten() {
                    object["metadata"]["namespace"] = json!(namespace);
                }
            }
            return output::json(&manifests).map(|()| None);
        }
        let kubectl = self.place.kubectl();
        if self.compute.gpus.is_some() && self.compute.runtime_class.is_none() {
            launch.compute.runtime_class = kubectl.gpu_runtime_class();
        }
        Ok(Some(kubectl.up(&launch)?))
    }

    fn launch(&self, registry: &Registry, task: Task) -> Result<Launch, Error> {
        let Self { compute, storage, .. } = self;
        if absolute_paths(&mut task.scenario.clone()).into_iter().any(|text| is_python(text)) {
            return Err(Error::bad_input(
                "the image has no Python, so a Python device or metric cannot run in a pod; run it \
                 on a machine of your own with --workers, or on Slurm",
            ));
        }
        let backend = match (compute.backend, compute.gpus) {
            (BackendName::Auto | BackendName::Wgpu, Some(_)) => BackendName::Wgpu,
            (_, Some(_)) => {
                return Err(Error::bad_input(
                    "--gpus: only the wgpu backend uses them; remove --gpus or --backend",
                ));
            }
            (backend, None) => backend,
        };
        let mut flags = task.flags;
        flags.push(format!("--backend={backend}"));
        flags.push(format!("--checkpoint-budget={}", storage.checkpoints.budget_bytes));
        flags.extend(storage.checkpoints.url.iter().map(|url| format!("--checkpoints={url}")));

        let schema = experiments::scenario::schema(&registry.algorithms);
        Ok(Launch {
            name: self.place.name.clone(),
            image: self.image.clone(),
            pull_secret: self.pull_secret.clone(),
            bundle: Bundle::pack(task.scenario, &schema, &task.inputs, storage.volumes.clone())?,
            work: task.work,
            compute: Compute {
                size: Size { cores: compute.cpus, memory_bytes: compute.worker_memory },
                gpus: compute.gpus.unwrap_or(0),
                runtime_class: compute.runtime_class.clone().filter(|class| !class.is_empty()),
                node_labels: compute.node_labels.clone(),
                flags: Vec::new(),
            },
            flags,
            variables: self.variables.clone(),
            secrets: storage.secrets.clone(),
            service_account: storage.service_account.clone(),
            store_bytes: storage.store_size,
            storage_class: storage.storage_class.clone(),
        })
    }
}

fn parse_image(text: &str) -> Result<String, Diagnostic> {
    let is_image = !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic());
    is_image.then(|| text.to_owned()).ok_or_else(|| diagnostic!("give REGISTRY/IMAGE:TAG"))
}

pub(super) fn parse_pod_bytes(text: &str) -> Result<u64, Diagnostic> {
    let bytes = Some(parse_bytes(text)?).filter(|&bytes| bytes >= POD_BYTES_MIN);
    bytes.ok_or_else(|| diagnostic!("give at least 64MiB, with its unit, as in 4GiB"))
}

fn parse_pair(text: &str) -> Result<(String, String), Diagnostic> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or_else(|| diagnostic!("give a name, = and a value"))
}

fn parse_variable(text: &str) -> Result<(String, String), Diagnostic> {
    match parse_pair(text)? {
        (name, _) if name == "SWARM_SIM_TOKEN" => Err(diagnostic!("the token is drawn for you")),
        (name, _) if ["POD_IP", "JOB_COMPLETION_INDEX"].contains(&&*name) => {
            Err(diagnostic!("Kubernetes sets this one"))
        }
        pair => Ok(pair),
    }
}

//! `swarm-sim kubernetes up`.

use std::path::PathBuf;

use clap::value_parser;
use clusters::kubernetes::{Bundle, Launch, Run, Size, Started, Volume, Workers};
use experiments::{BackendName, Error, Registry};
use serde_json::json;

use super::Place;
use crate::arguments::ScenarioFile;
use crate::flags::CheckpointFlags;
use crate::output::Output;
use crate::parse_bytes;

/// Less is a slip, such as a number without its unit.
const POD_BYTES_MIN: u64 = 64 << 20;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    #[command(flatten)]
    file: ScenarioFile,
    /// The image that you built from the Dockerfile and pushed
    #[arg(long, value_parser = parse_image)]
    image: String,
    /// The Secret with which the cluster pulls the image
    #[arg(long, value_name = "NAME")]
    pull_secret: Option<String>,
    /// Only print the manifests, a fresh token included
    #[arg(long, conflicts_with_all = ["context", "kubeconfig"])]
    print: bool,
    #[command(flatten)]
    workers: WorkerFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The workers")]
struct WorkerFlags {
    /// How many pods compute; give another number to change it during a run
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=10_000))]
    workers: u32,
    /// The cores, and so the threads, of each
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=4096))]
    cpus: u32,
    /// The memory of each; half of it is its cache
    #[arg(long, value_name = "SIZE", default_value = "4GiB", value_parser = parse_pod_bytes)]
    worker_memory: u64,
    /// The NVIDIA GPUs of each, for an image with the wgpu feature
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=64))]
    gpus: Option<u32>,
    /// Put them only on nodes with this label
    #[arg(long = "node-label", value_name = "KEY=VALUE", value_parser = parse_pair)]
    node_labels: Vec<(String, String)>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The run")]
struct RunFlags {
    /// What does the arithmetic; with --gpus it is wgpu
    #[arg(long, value_parser = crate::flags::choice::<BackendName>(), default_value_t)]
    backend: BackendName,
    /// The cores for the event loop, the store and the network
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=4096))]
    run_cpus: u32,
    /// The memory of the run's pod
    #[arg(long, value_name = "SIZE", default_value = "4GiB", value_parser = parse_pod_bytes)]
    run_memory: u64,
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
    /// Set a variable in the run's pod, such as AWS_REGION or SWARM_SIM_MIRROR
    #[arg(long = "env", value_name = "NAME=VALUE", value_parser = parse_variable)]
    variables: Vec<(String, String)>,
    /// Set a variable for each key of this Secret, such as a bucket's credentials
    #[arg(long = "secret", value_name = "NAME")]
    secrets: Vec<String>,
    /// The service account of the run's pod, for a bucket that trusts one
    #[arg(long, value_name = "NAME")]
    service_account: Option<String>,
}

pub(super) fn up(registry: &Registry, arguments: &Arguments, output: Output) -> Result<(), Error> {
    let (launch, place) = (launch(registry, arguments)?, &arguments.place);
    if arguments.print {
        let mut manifests = launch.manifests()?;
        if let (Some(namespace), Some(objects)) =
            (&place.namespace, manifests["items"].as_array_mut())
        {
            objects
                .iter_mut()
                .for_each(|object| object["metadata"]["namespace"] = json!(namespace));
        }
        return Output { json: true }.result(&manifests, String::new);
    }
    let is_new = place.kubectl().up(&launch)? == Started::Anew;
    let [job, deployment, store] = ["run", "workers", "store"].map(|part| place.name.of(part));
    let report = json!({ "job": job, "is_new": is_new, "deployment": deployment, "store": store });
    output.result(&report, || {
        format!(
            "job/{job} {}, with {} × {} cores in deployment/{deployment}\n\
             To follow it, to get its store, and to remove it and its workers:\n  {}\n  {}\n  {}",
            if is_new { "is starting" } else { "goes on" },
            launch.workers.count,
            launch.workers.size.cores,
            place.kubectl_line(&format!("logs --follow job/{job}")),
            place.own_line("fetch results"),
            place.own_line("down"),
        )
    })
}

fn launch(registry: &Registry, arguments: &Arguments) -> Result<Launch, Error> {
    let Arguments { workers, run, .. } = arguments;
    let backend = match (run.backend, workers.gpus) {
        (BackendName::Auto | BackendName::Wgpu, Some(_)) => BackendName::Wgpu,
        (_, Some(_)) => {
            return Err(Error::BadInput(
                "--gpus: only the wgpu backend uses them; remove --gpus or --backend".to_owned(),
            ));
        }
        (backend, None) => backend,
    };
    let mut flags = vec![
        format!("--backend={backend}"),
        format!("--checkpoint-budget={}", run.checkpoints.budget_bytes),
    ];
    flags.extend(run.checkpoints.url.iter().map(|url| format!("--checkpoints={url}")));

    let experiment = arguments.file.load(registry)?;
    let inputs: Vec<_> =
        experiment.loaded_inputs.inputs.iter().map(|input| PathBuf::from(&input.path)).collect();
    let schema = experiments::scenario::schema(&registry.algorithms);
    Ok(Launch {
        name: arguments.place.name.clone(),
        image: arguments.image.clone(),
        pull_secret: arguments.pull_secret.clone(),
        bundle: Bundle::pack(experiment.resolved()?, &schema, &inputs, run.volumes.clone())?,
        workers: Workers {
            count: workers.workers,
            size: Size { cores: workers.cpus, memory_bytes: workers.worker_memory },
            gpus: workers.gpus.unwrap_or(0),
            node_labels: workers.node_labels.clone(),
        },
        run: Run {
            size: Size { cores: run.run_cpus, memory_bytes: run.run_memory },
            flags,
            variables: run.variables.clone(),
            secrets: run.secrets.clone(),
            service_account: run.service_account.clone(),
        },
        store_bytes: run.store_size,
        storage_class: run.storage_class.clone(),
    })
}

fn parse_image(text: &str) -> Result<String, String> {
    let is_image = !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic());
    is_image.then(|| text.to_owned()).ok_or_else(|| "give REGISTRY/IMAGE:TAG".to_owned())
}

fn parse_pod_bytes(text: &str) -> Result<u64, String> {
    let bytes = Some(parse_bytes(text)?).filter(|&bytes| bytes >= POD_BYTES_MIN);
    bytes.ok_or_else(|| "give at least 64MiB, with its unit, as in 4GiB".to_owned())
}

fn parse_pair(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or_else(|| "give a name, = and a value".to_owned())
}

fn parse_variable(text: &str) -> Result<(String, String), String> {
    match parse_pair(text)? {
        (name, _) if name == "SWARM_SIM_TOKEN" => Err("the token is drawn for you".to_owned()),
        pair => Ok(pair),
    }
}

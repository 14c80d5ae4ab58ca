//! The flags that give the driver's options.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use diagnostic::{Diagnostic, diagnostic};
use experiments::running::{
    CheckpointOptions, ComputeOptions, Runner, THREADS_MAX, Workers, parse_worker,
};
use experiments::sweep::GridOptions;
use experiments::{BackendName, BackendOptions, Error};
use run_store::CheckpointsUrl;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{interrupts, parse_bytes};

const SECONDS_MAX: f64 = 1e6;
/// Other spellings of what [`choice`] reads.
const ALIASES: &[(&str, &str)] = &[
    ("ns", "nanoseconds"),
    ("us", "microseconds"),
    ("ms", "milliseconds"),
    ("s", "seconds"),
    ("min", "minutes"),
    ("h", "hours"),
    ("d", "days"),
    ("random-walk", "random_walk"),
    ("random-waypoint", "random_waypoint"),
    ("levy-walk", "levy_walk"),
];

#[derive(Clone, clap::Args)]
pub(super) struct ComputeFlags {
    /// Threads for the arithmetic on this machine; by default one for each core, and 0 for workers only
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=THREADS_MAX))]
    pub threads: Option<u32>,
    /// What models may take on this machine; the rest waits on disk, beside the store. By default
    /// half the memory of the machine or its cgroup
    #[arg(long = "memory", value_name = "SIZE", value_parser = parse_bytes)]
    pub memory_bytes: Option<u64>,
    #[command(flatten)]
    pub backend: BackendFlags,
    #[command(flatten)]
    pub workers: WorkerFlags,
}

#[derive(Clone, clap::Args)]
pub(super) struct CheckpointFlags {
    /// Keep checkpoints in an S3 bucket, set up by the AWS_… variables, instead of beside the store
    #[arg(long = "checkpoints", value_name = "s3://BUCKET/PREFIX")]
    pub url: Option<CheckpointsUrl>,
    /// Thin out a run's older checkpoints beyond this size; the newest always stays
    #[arg(long = "checkpoint-budget", value_name = "SIZE", default_value = "10GiB", value_parser = parse_bytes)]
    pub budget_bytes: u64,
}

#[derive(Clone, clap::Args)]
pub(super) struct BackendFlags {
    /// What does the arithmetic
    #[arg(long, value_parser = choice::<BackendName>(), default_value_t)]
    pub backend: BackendName,
    /// The GPUs to use, by their numbers in the `adapters` command; several must be of one kind
    #[arg(long = "adapter", value_name = "N,…", value_delimiter = ',')]
    pub adapters: Vec<usize>,
    /// What models may take on each GPU, such as 8GiB; the rest wait in host memory
    #[arg(long = "gpu-memory", value_name = "SIZE", value_parser = parse_bytes)]
    pub gpu_memory_bytes: Option<u64>,
    /// Send jobs to the GPU one by one, to see what batching gains
    #[arg(long)]
    pub no_batching: bool,
}

#[derive(Clone, clap::Args)]
pub(super) struct WorkerFlags {
    /// Also compute on these workers. A name may stand for many addresses, which may change
    #[arg(long, value_name = "HOST:PORT,…", value_delimiter = ',', value_parser = parse_worker)]
    workers: Vec<String>,
    /// A file with the workers' secret; by default it is in SWARM_SIM_TOKEN
    #[arg(long, value_name = "FILE", requires = "workers")]
    token_file: Option<PathBuf>,
    /// Use TLS, and trust workers whose certificates this one signed
    #[arg(long, value_name = "FILE", requires = "workers")]
    tls_ca: Option<PathBuf>,
    /// The name in the workers' certificates, if it is not the one in --workers
    #[arg(long, value_name = "NAME", requires = "tls_ca")]
    tls_name: Option<String>,
    /// Give a worker up after this much silence
    #[arg(long, value_name = "SECONDS", default_value = "10", requires = "workers")]
    #[arg(value_parser = |text: &str| parse_seconds(text, 0.5))]
    worker_timeout: Duration,
    /// With --threads 0, stop after this long without any worker; the run can then be resumed
    #[arg(long, value_name = "SECONDS", default_value = "60", requires = "workers")]
    #[arg(value_parser = |text: &str| parse_seconds(text, 0.0))]
    wait_for_workers: Duration,
}

#[derive(clap::Args)]
pub(super) struct GridFlags {
    /// Run only these of the scenario's variants; by default all
    #[arg(long = "variant", value_name = "NAME,…")]
    variants: Vec<String>,
    /// Try each of these values, written as for --set; several --vary make a grid
    #[arg(long = "vary", value_name = "KEY.PATH=A,B,…")]
    varied: Vec<String>,
    /// Run everything with this many seeds, counting up from the scenario's
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    seeds: u32,
}

impl ComputeFlags {
    pub fn runner(&self) -> Result<Runner, Error> {
        Runner::new(&self.options(), interrupts::cancel())
    }

    pub fn options(&self) -> ComputeOptions {
        ComputeOptions {
            threads: self.threads.map(|threads| threads as usize),
            memory_bytes: self.memory_bytes,
            backend: self.backend.options(),
            workers: self.workers.options(),
        }
    }
}

impl CheckpointFlags {
    pub fn options(&self) -> CheckpointOptions {
        CheckpointOptions { url: self.url.clone(), budget_bytes: self.budget_bytes }
    }
}

impl BackendFlags {
    pub fn options(&self) -> BackendOptions {
        let Self { backend, adapters, gpu_memory_bytes, no_batching } = self.clone();
        BackendOptions { backend, adapters, gpu_memory_bytes, no_batching }
    }
}

impl WorkerFlags {
    fn options(&self) -> Option<Workers> {
        let mut workers = Workers::at(&self.workers);
        workers.token_file.clone_from(&self.token_file);
        (workers.tls_ca, workers.tls_name) = (self.tls_ca.clone(), self.tls_name.clone());
        (workers.timeout, workers.wait) = (self.worker_timeout, self.wait_for_workers);
        (!self.workers.is_empty()).then_some(workers)
    }
}

impl GridFlags {
    /// The flags that give this grid again, each with its value.
    pub fn flags(&self) -> impl Iterator<Item = (&'static str, String)> {
        let variants = self.variants.iter().map(|names| ("--variant", names.clone()));
        let varied = self.varied.iter().map(|text| ("--vary", text.clone()));
        variants.chain(varied).chain((self.seeds > 1).then(|| ("--seeds", self.seeds.to_string())))
    }

    pub fn options(&self) -> GridOptions {
        let Self { variants, varied, seeds } = self;
        GridOptions { variants: variants.clone(), varied: varied.clone(), seeds: *seeds }
    }
}

/// Reads an enum's variant by the name that a scenario has for it, with its doc comment as the help.
pub(super) fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: JsonSchema + DeserializeOwned + Clone + Send + Sync + 'static,
{
    choice_among(schemars::schema_for!(T).as_value())
        .map(|name| serde_json::from_value(name.into()).expect("it is one of the list"))
}

pub(super) fn choice_among(schema: &Value) -> impl TypedValueParser<Value = String> + use<> {
    let value = |variant: &Value| {
        let text = |key: &str| variant[key].as_str().expect("it has a name and a doc comment");
        // clap borrows the names for as long as the program runs.
        let name: &str = text("const").to_owned().leak();
        let aliases = ALIASES.iter().filter(|(_, whole)| *whole == name).map(|(alias, _)| *alias);
        PossibleValue::new(name)
            .aliases(aliases)
            .help(text("description").trim_end_matches('.').to_owned())
    };
    PossibleValuesParser::new(schema["oneOf"].as_array().into_iter().flatten().map(value)).map(
        |given| {
            let whole = ALIASES.iter().find(|(alias, _)| *alias == given).map(|(_, whole)| *whole);
            whole.unwrap_or(&given).to_owned()
        },
    )
}

fn parse_seconds(text: &str, least: f64) -> Result<Duration, Diagnostic> {
    let seconds = text.parse().ok().filter(|seconds| (least..=SECONDS_MAX).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| diagnostic!("give {least} to {SECONDS_MAX} seconds"))
}

//! The fingerprint of the code that decides a run's results: a hash for each part of it that the run
//! uses, so that an edit to one part leaves the runs without it valid.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fs::File;
use std::sync::OnceLock;

use models::ModelSpec;
use run_store::Fingerprint;
use serde_json::{Map, Value};

use crate::Error;
use crate::python_devices::{portable_kind, short_kind};
use crate::scenario::Scenario;

const ENGINE: &str = "engine";
const ALGORITHMS: &str = "algorithms";
const BACKEND: &str = "backend";
/// The kinds of a user's own code. The name of such a part is as in `function:median`.
pub const DEVICE: &str = "device";
pub const MODULE: &str = "module";
pub const FUNCTION: &str = "function";
pub const METRIC: &str = "metric";
/// The name of what serves every module that PyTorch runs. A module's own code is in its file, which is an input.
pub const TORCH: &str = "PyTorch";

/// The devices, modules and functions that a program has added to the built-in ones.
#[derive(Clone, Default)]
pub struct OwnCode(BTreeMap<String, Identity>);

#[derive(Clone)]
enum Identity {
    /// Nothing tells what a compiled type depends on, so the whole executable stands for it.
    Compiled(TypeId),
    /// The hash of the texts that the program has declared as its source.
    Declared(String),
}

/// The parts that one experiment uses, but for its backend. They are hashed on demand, since that
/// may mean reading the executable.
pub struct UsedCode {
    own: OwnCode,
    has_built_in_algorithm: bool,
}

impl OwnCode {
    pub fn add(&mut self, kind: &str, name: &str, compiled: TypeId) {
        self.0.insert(format!("{kind}:{name}"), Identity::Compiled(compiled));
    }

    /// Adds a part that `source` identifies. Two classes in files of one name are one part.
    pub fn add_source(&mut self, kind: &str, name: &str, source: &str) {
        let part = format!("{kind}:{name}");
        let hashed = match self.0.get(&part) {
            Some(Identity::Declared(earlier)) => hash(&[earlier, source]),
            _ => hash(&[source]),
        };
        self.0.insert(part, Identity::Declared(hashed));
    }

    pub fn has(&self, kind: &str, name: &str) -> bool {
        self.0.contains_key(&format!("{kind}:{name}"))
    }

    pub fn has_source(&self, kind: &str, name: &str, source: &str) -> bool {
        let known = self.0.get(&format!("{kind}:{name}"));
        matches!(known, Some(Identity::Declared(hashed)) if *hashed == hash(&[source]))
    }

    /// Returns whether anything has that name.
    pub fn declare(&mut self, name: &str, source: &str) -> bool {
        let mut is_found = false;
        for (_, identity) in self.0.iter_mut().filter(|(part, _)| kind_and_name(part).1 == name) {
            let earlier = match identity {
                Identity::Compiled(_) => "",
                Identity::Declared(earlier) => earlier.as_str(),
            };
            *identity = Identity::Declared(hash(&[earlier, &source.replace("\r\n", "\n")]));
            is_found = true;
        }
        is_found
    }

    pub fn used_by(&self, scenario: &Scenario) -> UsedCode {
        let of_groups = scenario.groups.values().filter_map(|group| group.algorithm.as_ref());
        let device = |section: &Map<String, Value>| {
            format!("{DEVICE}:{}", portable_kind(section["kind"].as_str().unwrap_or_default()))
        };
        let (devices, built_in): (Vec<_>, Vec<_>) = (of_groups.chain([&scenario.algorithm]))
            .map(device)
            .partition(|part| self.0.contains_key(part));
        let mut own = self.clone();
        own.0.retain(|part, _| match kind_and_name(part) {
            (MODULE, TORCH) => matches!(scenario.model, ModelSpec::Torch { .. }),
            (MODULE, own) => {
                matches!(&scenario.model, ModelSpec::Module { name, .. } if name == own)
            }
            // No built-in algorithm calls one, and there is no telling which a device will.
            (FUNCTION, own) => {
                !devices.is_empty() || scenario.functions().any(|it| short_kind(it) == own)
            }
            (METRIC, own) => scenario.evaluation.metrics.iter().any(|it| portable_kind(it) == own),
            _ => devices.contains(part),
        });
        UsedCode { own, has_built_in_algorithm: !built_in.is_empty() }
    }

    /// The hashes of the modules and functions.
    pub fn of_jobs(&self) -> Result<Fingerprint, Error> {
        self.hashes(decides_jobs)
    }

    fn hashes(&self, is_wanted: fn(&str) -> bool) -> Result<Fingerprint, Error> {
        let hashed = |(part, identity): (&String, &Identity)| {
            let hash = match identity {
                Identity::Compiled(id) => hash(&[&executable_hash()?, &format!("{id:?}")]),
                Identity::Declared(hash) => hash.clone(),
            };
            Ok((part.clone(), hash))
        };
        self.0.iter().filter(|(part, _)| is_wanted(part)).map(hashed).collect()
    }
}

impl UsedCode {
    /// Of a run on the backend of this name.
    pub fn fingerprint(&self, backend: &str) -> Result<Fingerprint, Error> {
        let mut parts = with_built_in_jobs(self.own.hashes(|_| true)?, backend);
        if self.has_built_in_algorithm {
            parts.insert(ALGORITHMS.to_owned(), hash(&[scenarios::SOURCE_HASH]));
        }
        Ok(parts)
    }
}

/// The hash of what every run uses.
pub fn engine() -> String {
    hash(&[
        env!("SOURCE_HASH"),
        env!("ENGINE_DEPENDENCIES"),
        datasets::SOURCE_HASH,
        device_api::SOURCE_HASH,
        encounter_traces::SOURCE_HASH,
        input_files::SOURCE_HASH,
        jobs::SOURCE_HASH,
        keyed_random::SOURCE_HASH,
        models::SOURCE_HASH,
        native::SOURCE_HASH,
        sim_core::SOURCE_HASH,
    ])
}

/// Adds the engine and, if it is no part of the engine and this program has it, the backend.
pub fn with_built_in_jobs(mut parts: Fingerprint, backend: &str) -> Fingerprint {
    let code: &[&str] = match backend {
        #[cfg(feature = "flex")]
        "flex" | "ndarray" => &[burn_backends::SOURCE_HASH, env!("BURN_DEPENDENCIES")],
        #[cfg(feature = "gpu")]
        "wgpu" => &[
            burn_backends::SOURCE_HASH,
            env!("BURN_DEPENDENCIES"),
            gpu_backend::SOURCE_HASH,
            env!("GPU_DEPENDENCIES"),
        ],
        "torch" => &[torch_backend::SOURCE_HASH],
        _ => &[],
    };
    parts.extend((!code.is_empty()).then(|| (BACKEND.to_owned(), hash(code))));
    parts.insert(ENGINE.to_owned(), engine());
    parts
}

/// The name is empty unless the part is a user's own.
pub fn kind_and_name(part: &str) -> (&str, &str) {
    part.split_once(':').unwrap_or((part, ""))
}

/// Jobs name no algorithm, so workers and rebuilds need none.
fn decides_jobs(part: &str) -> bool {
    !matches!(kind_and_name(part).0, ALGORITHMS | DEVICE | METRIC)
}

/// The parts that both have, with other hashes, in words.
pub fn changed(one: &Fingerprint, other: &Fingerprint) -> Option<String> {
    let differs = |part: &&String| other.get(*part).is_some_and(|hash| *hash != one[*part]);
    let words = |part: &String| match kind_and_name(part) {
        (ALGORITHMS, _) => "the built-in algorithms".to_owned(),
        (kind, "") => format!("the {kind}"),
        (kind, name) => format!("the {kind} `{name}`"),
    };
    let parts: Vec<_> = one.keys().filter(differs).map(words).collect();
    (!parts.is_empty()).then(|| parts.join(" and "))
}

fn hash(texts: &[&str]) -> String {
    let text = serde_json::json!(texts).to_string();
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}

fn executable_hash() -> Result<String, Error> {
    static HASH: OnceLock<Result<String, Error>> = OnceLock::new();
    let read = || -> std::io::Result<String> {
        // On Linux this is the file that is running, even once a new build has taken its name.
        let file =
            File::open("/proc/self/exe").or_else(|_| File::open(std::env::current_exe()?))?;
        Ok(blake3::Hasher::new().update_reader(file)?.finalize().to_string())
    };
    let explain = |error| {
        Error::failed(format!(
            "cannot read this program's file, whose hash identifies your own code: {error}; make it \
             readable, or declare that code with App::source"
        ))
    };
    HASH.get_or_init(|| read().map_err(explain)).clone()
}

//! Starts a launch, fetches its store, and removes it.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::kubectl::{DRY_RUN, name_of, text};
use super::manifests::{IMAGE, JOB_HASH, PULL_SECRET, SHARED, fresh_token};
use super::pod::{Pod, RESULTS_FOLDER};
use super::{Kubectl, Launch, Name, Size};
use crate::ClusterError;

/// All that we make but the store's claim.
const REMOVED_KINDS: &str = "job,deployment,pod,service,networkpolicy,configmap,secret";
/// What k3s and NVIDIA's GPU Operator call the runtime that brings the driver into a container.
const GPU_RUNTIME_CLASS: &str = "nvidia";
/// Bounds the life of a pod that an interrupted `fetch` leaves behind.
const FETCH_SECONDS_MAX: u32 = 6 * 3600;

impl Kubectl {
    /// Makes the cluster hold `launch`. A Job that has ended is replaced, and one under way never is.
    /// Returns whether it made a Job; if not, only the number of pods that compute can have changed.
    pub fn up(&self, launch: &Launch) -> Result<bool, ClusterError> {
        let (name, fresh) = (&launch.name, fresh_token()?);
        let existing = self.ours(name, &launch.objects(&fresh, &Value::Null))?;
        // Living pods would not learn of a new token.
        let token = of_kind(&existing, "Secret")["data"]["token"].as_str().unwrap_or(&fresh);
        let objects = launch.objects(token, of_kind(&existing, "PersistentVolumeClaim"));
        let modes = of_kind(&objects, "PersistentVolumeClaim")["spec"]["accessModes"].as_array();
        if launch.shares_its_volume() && !modes.is_some_and(|modes| modes.contains(&json!(SHARED)))
        {
            return Err(ClusterError::BadRequest(format!(
                "only one node at a time can mount the volume claim {}; add --one-node, or choose another --name",
                name.of("store")
            )));
        }
        self.check_references(launch)?;

        let (old, new) = (of_kind(&existing, "Job"), of_kind(&objects, "Job"));
        let hash = |job: &Value| job["metadata"]["annotations"][JOB_HASH].clone();
        let is_new = !is_under_way(old);
        if !is_new && hash(old) != hash(new) {
            return Err(ClusterError::BadRequest(format!(
                "job/{} is under way with another scenario, input file or flag; wait for it, stop it \
                 with `kubernetes down`, or start this one beside it with another --name",
                name.of("run")
            )));
        }
        let is_replaced = !old.is_null() && is_new;
        // A trial first, so that a refusal of one object leaves none behind. A Job cannot be
        // changed, so a successor is tried under another name.
        let mut trial = objects.clone();
        for job in trial.iter_mut().filter(|object| is_replaced && object["kind"] == "Job") {
            job["metadata"]["name"] = json!(name.of("trial"));
        }
        self.apply(trial, &[DRY_RUN])?;
        if is_replaced {
            self.call(&["delete", "job", &name.of("run"), "--cascade=background"], "")?;
        }
        self.apply(objects, &[]).map(|()| is_new)
    }

    /// The RuntimeClass for pods with GPUs, if the cluster has the usual one. On k3s a pod without it
    /// is given its GPU but no driver.
    pub fn gpu_runtime_class(&self) -> Option<String> {
        let found = self.has("RuntimeClass", GPU_RUNTIME_CLASS).unwrap_or_else(|error| {
            tracing::warn!(
                "{error}; if the cluster's GPUs need a RuntimeClass, add --runtime-class {GPU_RUNTIME_CLASS}"
            );
            false
        });
        found.then(|| GPU_RUNTIME_CLASS.to_owned())
    }

    /// Removes all of a launch but its store, waits for its pods to end, and says what went.
    pub fn down(&self, name: &Name) -> Result<Vec<String>, ClusterError> {
        let selector = name.selector_flag();
        let words = [
            "delete",
            REMOVED_KINDS,
            &selector,
            "--cascade=foreground",
            "--ignore-not-found",
            "--output=name",
        ];
        // kubectl says "No resources found" among the names.
        let is_name = |line: &&str| !line.contains(' ');
        Ok(self.call(&words, "")?.lines().filter(is_name).map(str::to_owned).collect())
    }

    /// Whether the cluster has the store of a launch.
    pub fn has_store(&self, name: &Name) -> Result<bool, ClusterError> {
        let claim = name.object("v1", "PersistentVolumeClaim", "store");
        Ok(self.existing(&[claim])?.iter().any(|claim| name.owns(claim)))
    }

    /// Copies a launch's stores and their checkpoints into a new folder, through a pod of its own.
    pub fn fetch(&self, name: &Name, folder: &Path) -> Result<(), ClusterError> {
        let refuse = |problem: String| Err(ClusterError::BadRequest(problem));
        let (partial, destination) = partial_of(folder)?;
        let mut pod = name.object("v1", "Pod", "fetch");
        let claim = name.object("v1", "PersistentVolumeClaim", "store");
        let existing =
            self.ours(name, &[claim, name.object("batch/v1", "Job", "run"), pod.clone()])?;
        let claim = of_kind(&existing, "PersistentVolumeClaim");
        if claim.is_null() {
            return refuse(format!(
                "there is no volume claim {}; check --name, --namespace and --context",
                name.of("store")
            ));
        }
        if is_under_way(of_kind(&existing, "Job")) {
            return refuse(format!(
                "job/{} is still writing the store; wait for it, or stop it with `kubernetes down`",
                name.of("run")
            ));
        }
        pod["spec"] = fetching_pod(name, &claim["metadata"]["annotations"]);

        let pod_name = name.of("fetch");
        let remove_pod = || self.call(&["delete", "pod", &pod_name, "--ignore-not-found"], "");
        if !of_kind(&existing, "Pod").is_null() {
            remove_pod()?;
        }
        self.apply(vec![pod], &[])?;
        let source = format!("{pod_name}:{RESULTS_FOLDER}");
        let copied = (self
            .call(&["wait", "pod", &pod_name, "--for=condition=Ready", "--timeout=10m"], ""))
        .and_then(|_| self.call(&["cp", "--retries=10", &source, &destination], ""));
        let removed = remove_pod();
        let kept = copied.and_then(|_| {
            fs::rename(&partial, folder).map_err(|error| {
                ClusterError::Failed(format!(
                    "{}: {error}; if no run got as far as making the store, its pod's log says why",
                    partial.display()
                ))
            })
        });
        // Half a store is of no use, and the whole one is still in the cluster.
        kept.inspect_err(|_| _ = fs::remove_dir_all(&partial)).and(removed).map(drop)
    }

    /// Those of `objects` that exist. It is an error if one is somebody else's.
    fn ours(&self, name: &Name, objects: &[Value]) -> Result<Vec<Value>, ClusterError> {
        let existing = self.existing(objects)?;
        for object in &existing {
            let problem = if !name.owns(object) {
                "exists, and swarm-sim did not make it; choose another --name"
            } else if object["kind"] != "Pod" && !object["metadata"]["deletionTimestamp"].is_null()
            {
                "is still being removed; try again when it is gone"
            } else {
                continue;
            };
            let (kind, name) = (text(&object["kind"]), name_of(object));
            return Err(ClusterError::BadRequest(format!("{kind} {name} {problem}")));
        }
        Ok(existing)
    }

    /// A pod that lacks one of these would wait for it in silence.
    fn check_references(&self, launch: &Launch) -> Result<(), ClusterError> {
        let claims =
            launch.bundle.volumes.iter().map(|each| ("PersistentVolumeClaim", &each.claim));
        let secrets = launch.secrets.iter().chain(&launch.pull_secret).map(|name| ("Secret", name));
        let others = [
            ("ServiceAccount", &launch.service_account),
            ("RuntimeClass", &launch.compute.runtime_class),
        ];
        let others = others.into_iter().filter_map(|(kind, name)| Some((kind, name.as_ref()?)));
        for (kind, name) in claims.chain(secrets).chain(others) {
            // A user may be allowed to use what they may not read.
            if self.has(kind, name) == Ok(false) {
                return Err(ClusterError::BadRequest(format!(
                    "there is no {kind} {name} here; make it first"
                )));
            }
        }
        Ok(())
    }

    fn has(&self, kind: &str, name: &str) -> Result<bool, ClusterError> {
        let path = format!("{kind}/{name}");
        Ok(!self.call(&["get", &path, "--ignore-not-found", "--output=name"], "")?.is_empty())
    }
}

fn of_kind<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    objects.iter().find(|object| object["kind"] == kind).unwrap_or(&Value::Null)
}

/// The condition with which a Job has ended.
pub(super) fn ending_of(job: &Value) -> Option<&Value> {
    job["status"]["conditions"].as_array()?.iter().find(|condition| {
        condition["status"] == "True" && ["Complete", "Failed"].contains(&text(&condition["type"]))
    })
}

fn is_under_way(job: &Value) -> bool {
    !job.is_null() && ending_of(job).is_none()
}

fn fetching_pod(name: &Name, notes: &Value) -> Value {
    let size = Size { cores: 1, memory_bytes: 256 << 20 };
    let mut pod = Pod::new("fetch", text(&notes[IMAGE]), notes[PULL_SECRET].as_str(), size);
    pod.container()["command"] = json!(["sleep", FETCH_SECONDS_MAX.to_string()]);
    pod.spec()["restartPolicy"] = json!("Never");
    // As a container's first process, `sleep` ignores SIGTERM.
    pod.spec()["terminationGracePeriodSeconds"] = json!(1);
    pod.mount_store(name);
    pod.into_spec()
}

/// Where the copy grows before it becomes `folder`, and that place as `kubectl cp` takes it.
fn partial_of(folder: &Path) -> Result<(PathBuf, String), ClusterError> {
    let refuse = |problem| ClusterError::BadRequest(format!("{}: {problem}", folder.display()));
    if folder.symlink_metadata().is_ok() {
        return Err(refuse("this exists already; name a new folder"));
    }
    if !folder.with_file_name(".").is_dir() {
        return Err(refuse("the folder above it does not exist"));
    }
    let partial =
        Path::new(".").join(folder).with_added_extension(format!("{}.partial", std::process::id()));
    let destination = partial.to_str().filter(|text| !text.contains(':')).map(str::to_owned);
    let destination = destination.ok_or_else(|| {
        refuse("kubectl would read this as a place in a pod; give a path without a colon")
    })?;
    Ok((partial, destination))
}

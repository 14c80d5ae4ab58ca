//! The objects of a launch.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::bundle::{CARRIED_FOLDER, SCENARIO_FILE};
use super::pod::{Pod, RESULTS_FOLDER, VOLUME_FOLDER, literal, quantity};
use super::{Launch, SHARDS_FOLDER, Size, Work};
use crate::ClusterError;

const PORT: u16 = 7070;
const STORE_BYTES: u64 = 20 << 30;
const GPU_RESOURCE: &str = "nvidia.com/gpu";
/// Where GKE mounts the driver's libraries. Unlike NVIDIA's runtime, it leaves the linker's cache alone.
const GPU_LIBRARIES: &str = "/usr/local/nvidia/lib64";
/// The access mode of a volume that pods on several nodes write to.
pub(super) const SHARED: &str = "ReadWriteMany";
/// How often a pod that has crashed is started again.
const RETRIES: u32 = 4;
/// Long enough for a cluster to add a node and pull the image.
const WAIT_FOR_WORKERS_SECONDS: u32 = 900;
/// A worker drains within 30 s.
const GRACE_SECONDS: u32 = 45;
/// The hash of a Job and all that it reads, which tells whether `up` would change it.
pub(super) const JOB_HASH: &str = "swarm-sim/fingerprint";
/// These two, on the store's claim, let `fetch` start a pod after all else is gone.
pub(super) const IMAGE: &str = "swarm-sim/image";
pub(super) const PULL_SECRET: &str = "swarm-sim/pull-secret";

impl Launch {
    /// All objects as one `List`, with a fresh token in its Secret.
    pub fn manifests(&self) -> Result<Value, ClusterError> {
        Ok(list(self.objects(&fresh_token()?, &Value::Null)))
    }

    /// `token` is in Base64, and `claim` is the store's claim as the cluster has it, or null.
    pub(super) fn objects(&self, token: &str, claim: &Value) -> Vec<Value> {
        let (files, items) = self.files();
        let mut objects = vec![self.claim(claim), files.clone()];
        match self.work {
            Work::Run { size, workers } => {
                let mut secret = self.name.object("v1", "Secret", "token");
                secret["data"] = json!({ "token": token });
                objects.extend([secret, self.policy(), self.service(), self.deployment(workers)]);
                let spec = json!({ "backoffLimit": RETRIES });
                objects.push(self.job(spec, "FailJob", self.run_pod(size), &files, items));
            }
            Work::Sweep { shards, at_once, is_on_one_node } => {
                let spec = json!({ "completionMode": "Indexed", "completions": shards, "backoffLimitPerIndex": RETRIES });
                let pod = self.shard_pod(shards, is_on_one_node);
                let mut job = self.job(spec, "FailIndex", pod, &files, items);
                // No part of the hash, since it can change while the Job is under way.
                job["spec"]["parallelism"] = json!(at_once);
                objects.push(job);
            }
        }
        objects
    }

    pub(super) fn shares_its_volume(&self) -> bool {
        matches!(self.work, Work::Sweep { is_on_one_node: false, .. })
    }

    fn claim(&self, existing: &Value) -> Value {
        let mut claim = self.name.object("v1", "PersistentVolumeClaim", "store");
        claim["metadata"]["annotations"] = json!({ IMAGE: self.image });
        if let Some(secret) = &self.pull_secret {
            claim["metadata"]["annotations"][PULL_SECRET] = json!(secret);
        }
        let size = (self.store_bytes.map(quantity))
            .or_else(|| Some(existing["spec"]["resources"]["requests"]["storage"].as_str()?.into()))
            .unwrap_or_else(|| quantity(STORE_BYTES));
        let modes = match &existing["spec"]["accessModes"] {
            Value::Null => json!([if self.shares_its_volume() { SHARED } else { "ReadWriteOnce" }]),
            unchangeable => unchangeable.clone(),
        };
        claim["spec"] =
            json!({ "accessModes": modes, "resources": { "requests": { "storage": size } } });
        let class = self.storage_class.as_deref().or(existing["spec"]["storageClassName"].as_str());
        if let Some(class) = class {
            claim["spec"]["storageClassName"] = json!(class);
        }
        claim
    }

    /// The ConfigMap, and the path of each of its keys, which cannot hold every file's name.
    fn files(&self) -> (Value, Vec<Value>) {
        let (mut contents, mut items) = (Map::new(), Vec::new());
        let mut files = self.name.object("v1", "ConfigMap", "files");
        for (path, bytes) in &self.bundle.files {
            let key = if path == SCENARIO_FILE {
                files["data"] = json!({ path: String::from_utf8_lossy(bytes) });
                path.clone()
            } else {
                let key = format!("file-{}", contents.len() + 1);
                contents.insert(key.clone(), json!(BASE64_STANDARD.encode(bytes)));
                key
            };
            items.push(json!({ "key": key, "path": path }));
        }
        files["binaryData"] = contents.into();
        (files, items)
    }

    fn policy(&self) -> Value {
        let pods = |part| json!({ "matchLabels": self.name.labels(part) });
        let mut policy = self.name.object("networking.k8s.io/v1", "NetworkPolicy", "workers");
        policy["spec"] = json!({
            "podSelector": pods("workers"),
            "policyTypes": ["Ingress"],
            "ingress": [{
                "from": [{ "podSelector": pods("run") }, { "podSelector": pods("workers") }],
                "ports": [{ "protocol": "TCP", "port": PORT }],
            }],
        });
        policy
    }

    fn service(&self) -> Value {
        let mut service = self.name.object("v1", "Service", "workers");
        service["spec"] = json!({
            "clusterIP": "None",
            "selector": self.name.labels("workers"),
            "ports": [{ "name": "grpc", "port": PORT }],
        });
        service
    }

    fn deployment(&self, replicas: u32) -> Value {
        let cache = format!("--cache={}", self.compute.size.memory_bytes / 2);
        let mut pod = self.computing_pod(
            "worker",
            ["worker".into(), format!("--listen=$(POD_IP):{PORT}"), cache],
        );
        pod.take_variable_from("POD_IP", json!({ "fieldRef": { "fieldPath": "status.podIP" } }));
        self.give_token(&mut pod);
        let container = pod.container();
        container["ports"] = json!([{ "name": "grpc", "containerPort": PORT }]);
        // A worker whose threads use up its share of the processor answers late.
        let probe = |period: u32, failures: u32| json!({ "grpc": { "port": PORT }, "periodSeconds": period, "timeoutSeconds": 5, "failureThreshold": failures });
        container["readinessProbe"] = probe(5, 3);
        container["livenessProbe"] = probe(10, 6);
        let labels = self.name.labels("workers");
        let mut deployment = self.name.object("apps/v1", "Deployment", "workers");
        deployment["spec"] = json!({
            "replicas": replicas,
            "selector": { "matchLabels": labels },
            // A run outlives any worker, and a spare GPU for a surge may never come.
            "strategy": { "rollingUpdate": { "maxSurge": 0, "maxUnavailable": "50%" } },
            "template": { "metadata": { "labels": labels }, "spec": self.finish(pod) },
        });
        deployment
    }

    /// `on_bad_input` is the action that gives up.
    fn job(
        &self,
        mut spec: Value,
        on_bad_input: &str,
        mut pod: Pod,
        files: &Value,
        items: Vec<Value>,
    ) -> Value {
        self.flags.iter().for_each(|flag| pod.add_argument(literal(flag)));
        pod.set_variable("SWARM_SIM_CACHE", &format!("{VOLUME_FOLDER}/downloads"));
        if !self.secrets.is_empty() {
            let source = |secret| json!({ "secretRef": { "name": secret } });
            pod.container()["envFrom"] = self.secrets.iter().map(source).collect();
        }
        if let Some(account) = &self.service_account {
            pod.spec()["serviceAccountName"] = json!(account);
        }
        pod.spec()["restartPolicy"] = json!("Never");
        self.mount_files(&mut pod, items);
        spec["podFailurePolicy"] = json!({ "rules": [
            { "action": "Ignore", "onPodConditions": [{ "type": "DisruptionTarget", "status": "True" }] },
            { "action": "Ignore", "onExitCodes": { "operator": "In", "values": [130] } },
            { "action": on_bad_input, "onExitCodes": { "operator": "In", "values": [2] } },
        ] });
        spec["template"] =
            json!({ "metadata": { "labels": self.name.labels("run") }, "spec": self.finish(pod) });
        let mut job = self.name.object("batch/v1", "Job", "run");
        job["spec"] = spec;
        let hash = hexadecimal(&Sha256::digest(json!([job, files]).to_string()));
        job["metadata"]["annotations"] = json!({ JOB_HASH: hash });
        job
    }

    fn mount_files(&self, pod: &mut Pod, items: Vec<Value>) {
        pod.mount_store(&self.name);
        let files = json!({ "name": self.name.of("files"), "items": items });
        pod.mount(CARRIED_FOLDER, json!({ "name": "files", "configMap": files }));
        for (number, volume) in (1..).zip(&self.bundle.volumes) {
            let claim = json!({ "claimName": volume.claim, "readOnly": true });
            let source =
                json!({ "name": format!("data-{number}"), "persistentVolumeClaim": claim });
            pod.mount(&volume.mount_path(), source);
        }
    }

    fn run_pod(&self, size: Size) -> Pod {
        let mut pod = self.pod("run", size);
        pod.container()["args"] = json!([
            "kubernetes",
            "drive",
            format!("{CARRIED_FOLDER}/{SCENARIO_FILE}"),
            format!("--db={RESULTS_FOLDER}/swarm-sim.db"),
            format!("--workers={}:{PORT}", self.name.of("workers")),
            format!("--wait-for-workers={WAIT_FOR_WORKERS_SECONDS}"),
            "--threads=0",
        ]);
        self.give_token(&mut pod);
        pod
    }

    /// The Job's controller sets `JOB_COMPLETION_INDEX`, and gives an evicted pod's successor the same.
    fn shard_pod(&self, shards: u32, is_on_one_node: bool) -> Pod {
        let arguments = [
            "sweep".into(),
            format!("{CARRIED_FOLDER}/{SCENARIO_FILE}"),
            format!("--shard=$(JOB_COMPLETION_INDEX)/{shards}"),
            format!("--db={RESULTS_FOLDER}/{SHARDS_FOLDER}/$(JOB_COMPLETION_INDEX).db"),
        ];
        let mut pod = self.computing_pod("run", arguments);
        if is_on_one_node {
            let together = json!({ "labelSelector": { "matchLabels": self.name.labels("run") }, "topologyKey": "kubernetes.io/hostname" });
            pod.spec()["affinity"] = json!({ "podAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": [together] } });
        }
        pod
    }

    fn computing_pod(&self, role: &str, arguments: impl IntoIterator<Item = String>) -> Pod {
        let compute = &self.compute;
        let mut pod = self.pod(role, compute.size);
        pod.container()["args"] = arguments.into_iter().collect();
        pod.add_argument(format!("--threads={}", compute.size.cores));
        compute.flags.iter().for_each(|flag| pod.add_argument(literal(flag)));
        if compute.gpus > 0 {
            pod.container()["resources"]["limits"][GPU_RESOURCE] = json!(compute.gpus.to_string());
            pod.add_argument(crate::gpus::adapter_flag(compute.gpus));
            // Without this, NVIDIA's runtime brings CUDA, but neither Vulkan's driver nor its ICD file.
            pod.set_variable("NVIDIA_DRIVER_CAPABILITIES", "all");
            pod.set_variable("LD_LIBRARY_PATH", GPU_LIBRARIES);
            pod.spec()["tolerations"] =
                json!([{ "key": GPU_RESOURCE, "operator": "Exists", "effect": "NoSchedule" }]);
        }
        if let Some(class) = &compute.runtime_class {
            pod.spec()["runtimeClassName"] = json!(class);
        }
        for (key, value) in &compute.node_labels {
            pod.spec()["nodeSelector"][key] = json!(value);
        }
        pod
    }

    fn pod(&self, role: &str, size: Size) -> Pod {
        let mut pod = Pod::new(role, &self.image, self.pull_secret.as_deref(), size);
        pod.spec()["terminationGracePeriodSeconds"] = json!(GRACE_SECONDS);
        pod
    }

    fn give_token(&self, pod: &mut Pod) {
        let token = json!({ "secretKeyRef": { "name": self.name.of("token"), "key": "token" } });
        pod.take_variable_from("SWARM_SIM_TOKEN", token);
    }

    /// The user's variables come last, so that they replace ours.
    fn finish(&self, mut pod: Pod) -> Value {
        self.variables.iter().for_each(|(name, value)| pod.set_variable(name, value));
        pod.into_spec()
    }
}

pub(super) fn list(objects: Vec<Value>) -> Value {
    json!({ "apiVersion": "v1", "kind": "List", "items": objects })
}

/// In Base64, as a Secret holds it.
pub(super) fn fresh_token() -> Result<String, ClusterError> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| ClusterError::Failed(format!("cannot draw a token: {error}")))?;
    Ok(BASE64_STANDARD.encode(hexadecimal(&bytes)))
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

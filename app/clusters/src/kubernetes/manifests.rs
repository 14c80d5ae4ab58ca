//! The objects of a launch.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::bundle::{CARRIED_FOLDER, SCENARIO_FILE};
use super::pod::{Pod, RESULTS_FOLDER, VOLUME_FOLDER, literal, quantity};
use super::{Launch, Size};
use crate::ClusterError;

const PORT: u16 = 7070;
const STORE_BYTES: u64 = 20 << 30;
const GPU_RESOURCE: &str = "nvidia.com/gpu";
/// Long enough for a cluster to add a node and pull the image.
const WAIT_FOR_WORKERS_SECONDS: u32 = 900;
/// A worker drains within 30 s.
const GRACE_SECONDS: u32 = 45;
/// The hash of a Job and all that it reads, which tells whether `up` would change it.
pub(super) const FINGERPRINT: &str = "swarm-sim/fingerprint";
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
        let mut secret = self.name.object("v1", "Secret", "token");
        secret["data"] = json!({ "token": token });
        let (files, items) = self.files();
        let job = self.job(&files, items);
        vec![
            self.claim(claim),
            secret,
            files,
            self.policy(),
            self.service(),
            self.deployment(),
            job,
        ]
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
        claim["spec"] = json!({
            "accessModes": ["ReadWriteOnce"],
            "resources": { "requests": { "storage": size } },
        });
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
                "from": [{ "podSelector": pods("run") }],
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

    fn deployment(&self) -> Value {
        let workers = &self.workers;
        let mut pod = self.pod("worker", workers.size);
        pod.take_variable_from("POD_IP", json!({ "fieldRef": { "fieldPath": "status.podIP" } }));
        let container = pod.container();
        container["args"] = json!([
            "worker",
            format!("--listen=$(POD_IP):{PORT}"),
            format!("--threads={}", workers.size.cores),
            format!("--cache={}", workers.size.memory_bytes / 2),
        ]);
        container["ports"] = json!([{ "name": "grpc", "containerPort": PORT }]);
        // A worker whose threads use up its share of the processor answers late.
        let probe = |period: u32, failures: u32| json!({ "grpc": { "port": PORT }, "periodSeconds": period, "timeoutSeconds": 5, "failureThreshold": failures });
        container["readinessProbe"] = probe(5, 3);
        container["livenessProbe"] = probe(10, 6);
        if workers.gpus > 0 {
            container["resources"]["limits"][GPU_RESOURCE] = json!(workers.gpus.to_string());
            let adapters: Vec<_> = (0..workers.gpus).map(|adapter| adapter.to_string()).collect();
            if let Value::Array(arguments) = &mut container["args"] {
                arguments.push(json!(format!("--adapter={}", adapters.join(","))));
            }
            // Without this, NVIDIA's runtime brings CUDA but not Vulkan.
            pod.set_variable("NVIDIA_DRIVER_CAPABILITIES", "all");
            pod.spec()["tolerations"] =
                json!([{ "key": GPU_RESOURCE, "operator": "Exists", "effect": "NoSchedule" }]);
        }
        for (key, value) in &workers.node_labels {
            pod.spec()["nodeSelector"][key] = json!(value);
        }
        let labels = self.name.labels("workers");
        let mut deployment = self.name.object("apps/v1", "Deployment", "workers");
        deployment["spec"] = json!({
            "replicas": workers.count,
            "selector": { "matchLabels": labels },
            // A run outlives any worker, and a spare GPU for a surge may never come.
            "strategy": { "rollingUpdate": { "maxSurge": 0, "maxUnavailable": "50%" } },
            "template": { "metadata": { "labels": labels }, "spec": pod.into_spec() },
        });
        deployment
    }

    fn job(&self, files: &Value, items: Vec<Value>) -> Value {
        let mut job = self.name.object("batch/v1", "Job", "run");
        job["spec"] = json!({
            "backoffLimit": 4,
            "podFailurePolicy": { "rules": [
                { "action": "Ignore", "onPodConditions": [{ "type": "DisruptionTarget", "status": "True" }] },
                { "action": "Ignore", "onExitCodes": { "operator": "In", "values": [130] } },
                { "action": "FailJob", "onExitCodes": { "operator": "In", "values": [2] } },
            ] },
            "template": { "metadata": { "labels": self.name.labels("run") }, "spec": self.run_pod(items) },
        });
        let fingerprint = hexadecimal(&Sha256::digest(json!([job, files]).to_string()));
        job["metadata"]["annotations"] = json!({ FINGERPRINT: fingerprint });
        job
    }

    fn run_pod(&self, items: Vec<Value>) -> Value {
        let run = &self.run;
        let mut pod = self.pod("run", run.size);
        let own = [
            "kubernetes".to_owned(),
            "drive".to_owned(),
            format!("{CARRIED_FOLDER}/{SCENARIO_FILE}"),
            format!("--db={RESULTS_FOLDER}/swarm-sim.db"),
            format!("--workers={}:{PORT}", self.name.of("workers")),
            format!("--wait-for-workers={WAIT_FOR_WORKERS_SECONDS}"),
            "--threads=0".to_owned(),
        ];
        let flags = run.flags.iter().map(|flag| literal(flag));
        pod.container()["args"] = own.into_iter().chain(flags).collect();
        if !run.variables.iter().any(|(name, _)| name == "SWARM_SIM_CACHE") {
            pod.set_variable("SWARM_SIM_CACHE", &format!("{VOLUME_FOLDER}/downloads"));
        }
        run.variables.iter().for_each(|(name, value)| pod.set_variable(name, value));
        if !run.secrets.is_empty() {
            let source = |secret| json!({ "secretRef": { "name": secret } });
            pod.container()["envFrom"] = run.secrets.iter().map(source).collect();
        }
        if let Some(account) = &run.service_account {
            pod.spec()["serviceAccountName"] = json!(account);
        }
        pod.spec()["restartPolicy"] = json!("Never");
        pod.mount_store(&self.name);
        let files = json!({ "name": self.name.of("files"), "items": items });
        pod.mount(CARRIED_FOLDER, json!({ "name": "files", "configMap": files }));
        for (number, volume) in (1..).zip(&self.bundle.volumes) {
            let claim = json!({ "claimName": volume.claim, "readOnly": true });
            let source =
                json!({ "name": format!("data-{number}"), "persistentVolumeClaim": claim });
            pod.mount(&volume.mount_path(), source);
        }
        pod.into_spec()
    }

    fn pod(&self, role: &str, size: Size) -> Pod {
        let mut pod = Pod::new(role, &self.image, self.pull_secret.as_deref(), size);
        pod.spec()["terminationGracePeriodSeconds"] = json!(GRACE_SECONDS);
        let token = json!({ "secretKeyRef": { "name": self.name.of("token"), "key": "token" } });
        pod.take_variable_from("SWARM_SIM_TOKEN", token);
        pod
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

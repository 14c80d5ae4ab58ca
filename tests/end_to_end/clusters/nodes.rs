//! A whole Kubernetes: the API server, a scheduler, CoreDNS, and two nodes with a kubelet and containerd.

use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::api_server::ApiServer;
use super::pods::{list, text};
use super::servers::{child_of, isolate, output_of, signal, wait_until};
use crate::prerequisites;
use crate::process::Process;
use crate::test_dir::REPOSITORY;

pub const NODES: [&str; 2] = ["node-1", "node-2"];
/// As node.sh has it.
const ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 0, 0, 1);

pub struct Cluster {
    nodes: Vec<Process>,
    pub api: ApiServer,
}

impl Cluster {
    pub fn start() -> Self {
        let containers = prerequisites::containers();
        for words in ["link add cluster up type bridge", "address add 10.0.0.1/16 dev cluster"] {
            output_of(Command::new("ip").args(words.split(' ')));
        }
        let mut api = ApiServer::for_nodes(ADDRESS);
        let zone = "cluster.local {\nkubernetes {\nkubeconfig kubeconfig test\n}\nerrors\n}\n";
        fs::write(api.path("Corefile"), zone).unwrap();
        api.serve_from(&containers.join("node/bin"), "coredns -conf Corefile");

        let scripts = Path::new(REPOSITORY).join("tests/end_to_end/clusters");
        let start = |(number, name): (u32, &str)| {
            // A node has its own /proc, so it gets this network as an open file.
            let mut node = Command::new("sh");
            isolate(&mut node, &api.path(""))
                .args(["-c", r#"exec "$@" /dev/fd/9 9</proc/self/ns/net"#, "sh"])
                .args([scripts.join("isolated.sh"), scripts.join("node.sh")])
                .arg(number.to_string())
                .env("SWARM_SIM_CONTAINERS", &containers)
                .env("SWARM_SIM_SERVERS", prerequisites::servers());
            Process::logging_to(&mut node, api.path(&format!("{name}.log")))
        };
        let mut this = Self { nodes: (1..).zip(NODES).map(start).collect(), api };
        wait_until("the nodes", || {
            this.nodes.iter_mut().for_each(Process::assert_alive);
            let nodes = this.api.get("nodes");
            let ready = list(&nodes["items"]).iter().filter(|node| is(node, "Ready"));
            ready.count() == NODES.len()
        });
        this
    }

    /// Offers a folder that belongs to root as a volume, which these nodes can mount.
    pub fn offer_volume(&self, class: &str, mode: &str, nodes: &[&str]) -> PathBuf {
        let folder = self.api.path(class);
        fs::create_dir(&folder).unwrap();
        let place = json!({ "key": "kubernetes.io/hostname", "operator": "In", "values": nodes });
        let spec = json!({
            "storageClassName": class, "accessModes": [mode], "capacity": { "storage": "20Gi" },
            "local": { "path": folder },
            "nodeAffinity": { "required": { "nodeSelectorTerms": [{ "matchExpressions": [place] }] } },
        });
        self.api.create(&json!({ "apiVersion": "v1", "kind": "PersistentVolume", "metadata": { "name": class }, "spec": spec }));
        folder
    }

    /// The pods of a launch's `run` or `workers`.
    pub fn pods(&self, part: &str) -> Vec<Value> {
        let found = self.api.get(&format!("pods --selector=app.kubernetes.io/component={part}"));
        list(&found["items"]).to_vec()
    }

    /// Waits for this many that are ready, and are not on their way out.
    pub fn ready_pods(&self, part: &str, count: usize) -> Vec<Value> {
        let mut pods = Vec::new();
        wait_until(&format!("{count} ready pods of the {part}"), || {
            pods = self.pods(part);
            pods.retain(|pod| is(pod, "Ready") && pod["metadata"]["deletionTimestamp"].is_null());
            pods.len() == count
        });
        pods
    }

    /// As a node's drain does.
    pub fn evict(&self, pod: &Value) {
        let name = name_of(pod);
        let eviction =
            json!({ "apiVersion": "policy/v1", "kind": "Eviction", "metadata": { "name": name } });
        fs::write(self.api.path("eviction.json"), eviction.to_string()).unwrap();
        self.api.kubectl(&format!(
            "create --raw=/api/v1/namespaces/lab/pods/{name}/eviction -f eviction.json"
        ));
    }

    /// Signals the pod's program from outside, as the kernel does to one that is out of memory.
    pub fn signal(&self, name: &str, pod: &Value) {
        let container = text(&pod["status"]["containerStatuses"][0]["containerID"]);
        let container = container.strip_prefix("containerd://").unwrap();
        let processes = fs::read_dir("/proc").unwrap();
        let process = processes
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
            .find(|process: &u32| {
                let groups = fs::read_to_string(format!("/proc/{process}/cgroup"));
                groups.is_ok_and(|groups| groups.contains(container))
            });
        signal(name, process.expect("the container is running"));
    }

    pub fn log(&self, pod: &Value) -> String {
        self.api.kubectl(&format!("logs {}", name_of(pod)))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for words in [
                "get pods --output=wide",
                "events",
                "logs --prefix --selector=app.kubernetes.io/managed-by=swarm-sim",
            ] {
                let output = self.api.kubectl_command(words).output().unwrap();
                eprintln!("{words}:\n{}", String::from_utf8_lossy(&output.stdout));
            }
        }
        // The end of a node's first process ends all its others, and isolated.sh then tidies up.
        for node in &mut self.nodes {
            if let Some(first) = child_of(node.id()).and_then(child_of) {
                signal("KILL", first);
                node.exit_status();
            }
        }
    }
}

pub fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

fn is(object: &Value, condition: &str) -> bool {
    let mut conditions = list(&object["status"]["conditions"]).iter();
    conditions.any(|each| each["type"] == condition && each["status"] == "True")
}

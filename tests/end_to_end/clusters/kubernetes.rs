//! `kubernetes up`, `fetch` and `down` against a real API server.

use std::fs;
use std::net::TcpStream;

use serde_json::{Value, json};

use super::api_server::ApiServer;
use super::pods::{LocalPod, Node, decoded, text};
use super::servers::{signal, wait_until};
use super::{await_checkpoint, long_scenario};
use crate::assertions::assert_has;
use crate::test_dir::{Printed, TestDir};

const UP: &str = "up scenario.json --image=registry.invalid/swarm-sim:1 --cpus=1";
pub const EVERYTHING: &str = "get job,deployment,replicaset,pod,service,networkpolicy,configmap,secret,pvc \
    --selector=app.kubernetes.io/managed-by=swarm-sim --output=name";

#[track_caller]
pub fn expect(printed: Printed, status: i32, words: &str) -> String {
    let all = format!("{}{}", printed.stdout, printed.stderr);
    assert!(printed.status == status && all.contains(words), "status {}: {all}", printed.status);
    all
}

/// The cases share one server.
#[test]
#[ignore = "needs the servers of .ci/servers"]
fn on_a_real_api_server() {
    let cluster = ApiServer::start();
    a_refusal_leaves_nothing_behind(&cluster);
    a_run_outlives_its_pods_and_its_store_outlives_the_launch(&cluster);
    printed_manifests_with_every_option_make_pods_and_bad_input_is_not_retried(&cluster);
    gpus_get_the_clusters_runtime_and_a_shard_fails_alone(&cluster);
}

fn a_refusal_leaves_nothing_behind(cluster: &ApiServer) {
    let dir = TestDir::of_four();
    cluster.kubectl("create secret generic taken-token");
    for (flags, status, words) in [
        ("--name=taken", 2, "Secret taken-token exists, and swarm-sim did not make it"),
        ("--volume=absent=.", 2, "no PersistentVolumeClaim absent"),
        ("--secret=absent", 2, "no Secret absent"),
        ("--service-account=absent", 2, "no ServiceAccount absent"),
        ("--runtime-class=absent", 2, "no RuntimeClass absent"),
        ("--node-label=not/a/label=x", 1, "nodeSelector"),
    ] {
        expect(cluster.swarm_sim(&dir, &format!("{UP} {flags}")), status, words);
    }
    expect(cluster.swarm_sim(&dir, "fetch results"), 2, "no volume claim swarm-sim-store");
    expect(cluster.swarm_sim(&dir, "follow"), 2, "there is no job/swarm-sim-run");
    expect(cluster.swarm_sim(&dir, "down --name=taken"), 0, "Nothing of taken");
    cluster.kubectl("delete secret taken-token");
    assert_eq!(cluster.kubectl(EVERYTHING), "");
}

fn a_run_outlives_its_pods_and_its_store_outlives_the_launch(cluster: &ApiServer) {
    // The trace travels in the ConfigMap, and the first weights lie on a volume.
    let dir = long_scenario();
    fs::create_dir(dir.path("large")).unwrap();
    dir.run("--set training.steps=1 --db first.db");
    dir.json("export 1 --db first.db --device ann --model large/first.safetensors");
    let dir = dir.with("initial_weights", json!({ "path": "large/first.safetensors" }));
    let digest = dir.run("")["digest"].clone();
    let spec = json!({ "accessModes": ["ReadOnlyMany"], "resources": { "requests": { "storage": "1Gi" } } });
    let claim = json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": { "name": "data" }, "spec": spec });
    cluster.create(&claim);

    let up = |flags: &str| cluster.swarm_sim(&dir, &format!("{UP} --volume=data=large {flags}"));
    let mut said =
        expect(up("--workers=1 --store-size=1GiB --storage-class=fast"), 0, "is starting");
    let (token, pod) =
        (cluster.get("secret/swarm-sim-token")["data"].clone(), cluster.pods("run", 1));
    said += &expect(up("--workers=2"), 0, "goes on");
    said += &expect(up("--set seed=2"), 2, "is under way with another scenario");
    expect(cluster.swarm_sim(&dir, "fetch results"), 2, "is still writing the store");
    assert_eq!(cluster.get("secret/swarm-sim-token")["data"], token);
    assert_eq!(cluster.pods("run", 1), pod);
    said += &fs::read_to_string(cluster.path("calls")).unwrap();
    let plain = String::from_utf8(decoded(&token["token"])).unwrap();
    assert!(plain.len() == 64 && !said.contains(&plain) && !said.contains(text(&token["token"])));

    run_the_pods(cluster, &dir, &pod[0], text(&digest));
    cluster.report_exit(&pod[0], 0);
    cluster.kubectl("wait job/swarm-sim-run --for=condition=Complete --timeout=3m");
    expect(up("--set seed=2"), 0, "is starting");
    assert_ne!(cluster.pods("run", 1)[0]["metadata"]["uid"], pod[0]["metadata"]["uid"]);

    expect(cluster.swarm_sim(&dir, "down"), 0, "The store stays");
    expect(cluster.swarm_sim(&dir, "fetch large"), 2, "exists already");
    expect(cluster.swarm_sim(&dir, "fetch results"), 0, "results/swarm-sim.db");
    assert_eq!(cluster.kubectl(EVERYTHING), "persistentvolumeclaim/swarm-sim-store\n");
    let runs = dir.json("runs --db results/swarm-sim.db");
    assert_eq!((runs.as_array().unwrap().len(), &runs[0]["digest"]), (1, &digest));
    let moved = "--set trace.path=trace.csv --set initial_weights.path=large/first.safetensors";
    let fetched = dir.model(&format!("1 --device cy --at 31 --db results/swarm-sim.db {moved}"));
    assert_eq!(fetched, dir.model("1 --device cy --at 31"));
}

/// The run's pod is killed, then evicted, and at last started once too often.
fn run_the_pods(cluster: &ApiServer, dir: &TestDir, run: &Value, digest: &str) {
    let store = cluster.path("store");
    fs::create_dir(&store).unwrap();
    let claims = vec![("swarm-sim-store", store.clone()), ("data", dir.path("large"))];
    let mut node = Node { cluster, claims, hosts: String::new() };
    let specs = cluster.pods("workers", 2);
    let mut workers: Vec<LocalPod> = specs.iter().map(|pod| node.start(pod)).collect();
    let service = cluster.get("service/swarm-sim-workers");
    assert_eq!(service["spec"]["clusterIP"], "None");
    for (worker, pod) in workers.iter_mut().zip(&specs) {
        let mut selector = service["spec"]["selector"].as_object().unwrap().iter();
        assert!(selector.all(|(label, value)| pod["metadata"]["labels"][label] == *value));
        let port = pod["spec"]["containers"][0]["readinessProbe"]["grpc"]["port"].as_u64().unwrap();
        wait_until("a worker", || {
            worker.process.assert_alive();
            TcpStream::connect((worker.address, port as u16)).is_ok()
        });
        node.hosts += &format!("{} {}\n", worker.address, text(&service["metadata"]["name"]));
    }

    for (name, status) in [("KILL", 137), ("TERM", 130)] {
        let mut pod = node.start(run);
        wait_until("the run to begin", || {
            pod.process.assert_alive();
            pod.process.log().contains("Run 1: ")
        });
        await_checkpoint(&store.join("results/swarm-sim.db"));
        signal(name, pod.id());
        assert_eq!(pod.process.exit_status(), status);
    }
    for is_needed in [true, false] {
        let mut pod = node.start(run).process;
        assert_eq!(pod.exit_status(), 0);
        let log = pod.log();
        assert!(log.contains("Run 1 finished") && log.contains(digest), "{log}");
        assert_eq!(log.contains("Run 1: "), is_needed, "{log}");
    }
    let mut opened = run_store::Store::open(&store.join("results/swarm-sim.db")).unwrap();
    let loads = opened.workers(run_store::RunId(1)).unwrap();
    assert_eq!(loads.iter().filter(|load| load.jobs > 0).count(), 2);
    for mut worker in workers {
        signal("TERM", worker.id());
        assert_eq!(worker.process.exit_status(), 0);
    }
}

fn printed_manifests_with_every_option_make_pods_and_bad_input_is_not_retried(cluster: &ApiServer) {
    let dir = TestDir::of_four();
    let longest = "n".repeat(55);
    let manifests = dir.json(&format!(
        "kubernetes {UP} --print --name={longest} --namespace=lab --workers=3 --gpus=2 --node-label=pool=gpu \
         --pull-secret=registry --secret=bucket --env=AWS_REGION=north --service-account=default \
         --checkpoints=s3://lab/runs --worker-memory=1500MB"
    ));
    fs::write(cluster.path("all.json"), manifests.to_string()).unwrap();
    cluster.kubectl("apply --validate=strict --warnings-as-errors -f all.json");
    let amounts = json!({ "cpu": "1", "memory": "1500M", "nvidia.com/gpu": "2" });
    let resources = &cluster.pods("workers", 3)[0]["spec"]["containers"][0]["resources"];
    assert_eq!(resources, &json!({ "limits": amounts, "requests": amounts }));

    cluster.report_exit(&cluster.pods("run", 1)[0], 2);
    cluster.kubectl(&format!("wait job/{longest}-run --for=condition=Failed --timeout=3m"));
    let job = cluster.get(&format!("job/{longest}-run"));
    assert_eq!(job["status"]["conditions"][0]["reason"], "PodFailurePolicy");
    expect(cluster.swarm_sim(&dir, &format!("down --name={longest}")), 0, "Removed");
    assert!(
        cluster.kubectl(EVERYTHING).lines().all(|line| line.starts_with("persistentvolumeclaim/"))
    );
}

fn gpus_get_the_clusters_runtime_and_a_shard_fails_alone(cluster: &ApiServer) {
    let (dir, name) = (TestDir::of_four(), "s".repeat(55));
    let start = format!(
        "sweep scenario.json --seeds=3 --image=registry.invalid/swarm-sim:1 --name={name} --gpus=1 \
         --storage-class=shared --env=LD_LIBRARY_PATH=/mine"
    );
    // As k3s has it.
    cluster.create(&json!({ "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": { "name": "nvidia" }, "handler": "nvidia" }));
    expect(cluster.swarm_sim(&dir, &format!("{start} --at-once=1")), 0, "is starting");
    assert_eq!(cluster.pods("run", 1)[0]["spec"]["runtimeClassName"], "nvidia");
    expect(cluster.swarm_sim(&dir, &start), 0, "goes on");
    expect(cluster.swarm_sim(&dir, &format!("{start} --runtime-class=")), 2, "is under way");

    for (pod, status) in cluster.pods("run", 3).iter().zip([0, 2, 0]) {
        cluster.report_exit(pod, status);
    }
    let mut follow = cluster.follow(&dir, &name);
    assert_eq!(follow.exit_status(), 1);
    assert!(follow.log().contains("2 of 3 pods have finished"));
    let status = &cluster.get(&format!("job/{name}-run"))["status"];
    assert_has(status, json!({ "succeeded": 2, "failed": 1 }));
}

//! The image, under Podman and in real pods. `.ci/containers` builds it and runs these.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::kubernetes::{EVERYTHING, expect};
use super::long_scenario;
use super::nodes::{Cluster, NODES, name_of};
use super::pods::{list, text};
use super::servers::{isolate, output_of, wait_until};
use crate::prerequisites;
use crate::process::Process;
use crate::test_dir::TestDir;

const SMALL_PODS: &str = "--image=localhost/swarm-sim:1 --cpus=1 --worker-memory=512MiB";

fn podman(dir: &TestDir, words: &str) -> Command {
    let mut podman = Command::new("podman");
    isolate(&mut podman, &dir.path(""))
        .arg("--root")
        .arg(prerequisites::containers().join("storage"));
    let flags = "--runroot=/run/containers --storage-driver=overlay --runtime=runc \
        --cgroup-manager=cgroupfs --events-backend=none";
    podman.args(flags.split_whitespace()).args(words.split_whitespace());
    podman
}

/// In the tests' own network, with nothing to write to but its volumes.
fn container(dir: &TestDir, name: &str, flags: &str, words: &str) -> Process {
    let line = format!(
        "run --rm --replace --name={name} --pull=never --network=host --ulimit=host --read-only \
         --read-only-tmpfs=false --cap-drop=all --env=SWARM_SIM_TOKEN=made-up-for-this-test {flags} \
         localhost/swarm-sim {words}"
    );
    Process::logging_to(&mut podman(dir, &line), dir.path(&format!("{name}.log")))
}

fn await_words(process: &mut Process, words: &str) {
    wait_until(words, || {
        process.assert_alive();
        process.log().contains(words)
    });
}

#[test]
#[ignore = "needs .ci/containers"]
fn a_run_and_two_workers_under_podman_give_the_local_digest() {
    let dir = long_scenario();
    let digest = dir.run("")["digest"].clone();
    fs::create_dir(dir.path("results")).unwrap();
    for (folder, mode) in [("", 0o755), ("results", 0o777)] {
        fs::set_permissions(dir.path(folder), PermissionsExt::from_mode(mode)).unwrap();
    }
    let mut workers = [1, 2].map(|number| {
        let words = format!("worker --listen=127.0.0.1:707{number} --threads=1");
        container(&dir, &format!("worker-{number}"), "", &words)
    });
    workers.iter_mut().for_each(|worker| await_words(worker, "Listening"));
    let volumes =
        format!("--volume={0}:/lab:ro --volume={0}results:/results", dir.path("").display());
    let run = "run /lab/scenario.json --db=/results/runs.db --threads=0";
    let mut coordinator =
        container(&dir, "run", &volumes, &format!("{run} --workers=127.0.0.1:7071,127.0.0.1:7072"));
    assert_eq!(coordinator.exit_status(), 0);

    assert_eq!(fs::metadata(dir.path("results/runs.db")).unwrap().uid(), 65532);
    assert_eq!(dir.json("runs --db results/runs.db")[0]["digest"], digest);
    assert_eq!(busy_workers(&dir.path("results/runs.db")), 2);
    output_of(&mut podman(&dir, "stop --time=120 worker-1 worker-2"));
    assert_eq!(workers.each_mut().map(Process::exit_status), [0; 2]);

    // The kernel keeps from a container's first process any signal that it has no handler for.
    output_of(Command::new("mkfifo").arg(dir.path("slow.json")));
    let mut waiting = container(&dir, "run", &volumes, "check /lab/slow.json");
    let _unfinished = fs::File::create(dir.path("slow.json")).unwrap();
    output_of(&mut podman(&dir, "stop --time=30 run"));
    assert_eq!(waiting.exit_status(), 130);
}

fn busy_workers(store: &Path) -> usize {
    let loads = run_store::Store::open(store).unwrap().workers(run_store::RunId(1)).unwrap();
    loads.iter().filter(|load| load.jobs > 0).count()
}

/// The cases share one cluster.
#[test]
#[ignore = "needs .ci/containers"]
fn on_real_nodes() {
    let cluster = Cluster::start();
    a_run_outlives_its_pods(&cluster);
    a_sweep_on_both_nodes_is_stopped_and_goes_on(&cluster);
    a_sweep_keeps_to_the_node_of_its_volume(&cluster);
}

/// Some seconds of arithmetic, since a pod takes longer to stop than a process.
fn longer_scenario() -> TestDir {
    long_scenario().with("training.steps", 1500).with("recording.checkpoint_every_steps", 3000)
}

/// Waits until a running pod has saved a checkpoint of the store at `path`.
fn await_new_checkpoint(path: &Path) {
    let files = || -> BTreeSet<_> {
        let runs = fs::read_dir(path.with_added_extension("checkpoints")).into_iter().flatten();
        let files = runs.flatten().filter_map(|run| fs::read_dir(run.path()).ok()).flatten();
        let paths = files.flatten().map(|file| file.path());
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "values")).collect()
    };
    let before = files();
    wait_until("two new checkpoints", || files().difference(&before).count() > 1);
}

fn nodes_of(pods: &[Value]) -> BTreeSet<&str> {
    pods.iter().map(|pod| text(&pod["spec"]["nodeName"])).collect()
}

fn a_run_outlives_its_pods(cluster: &Cluster) {
    let (dir, api) = (longer_scenario(), &cluster.api);
    let digest = dir.run("")["digest"].clone();
    let store =
        cluster.offer_volume("disk", "ReadWriteOnce", &NODES[..1]).join("results/swarm-sim.db");
    let up = format!(
        "up scenario.json {SMALL_PODS} --run-cpus=1 --run-memory=512MiB --storage-class=disk --env=NOTE=$(HOME)"
    );
    expect(api.swarm_sim(&dir, &up), 0, "is starting");

    let mut follow = api.follow(&dir, "swarm-sim");
    let workers = cluster.ready_pods("workers", 2);
    await_new_checkpoint(&store);
    cluster.signal("KILL", &cluster.ready_pods("run", 1)[0]);
    assert_eq!(
        api.kubectl(&format!("exec {} -- printenv NOTE", name_of(&workers[0]))),
        "$(HOME)\n"
    );
    await_new_checkpoint(&store);
    cluster.evict(&cluster.ready_pods("run", 1)[0]);
    expect(api.swarm_sim(&dir, "fetch results"), 2, "is still writing the store");

    // A worker that hangs fails its probes: it leaves the Service, and is started again.
    cluster.signal("STOP", &workers[0]);
    cluster.ready_pods("workers", 1);
    assert_eq!(follow.exit_status(), 0);
    let log = follow.log();
    assert!(log.matches("Run 1: ").count() == 3 && log.contains(text(&digest)), "{log}");
    // The kill counts against the Job's limit, and the eviction does not.
    assert_eq!(api.get("job/swarm-sim-run")["status"]["failed"], 1);
    let again = cluster.ready_pods("workers", 2);
    let restarts = again.iter().map(|pod| &pod["status"]["containerStatuses"][0]["restartCount"]);
    assert_eq!(restarts.filter_map(Value::as_u64).sum::<u64>(), 1);

    expect(api.swarm_sim(&dir, "down"), 0, "The store stays");
    expect(api.swarm_sim(&dir, "fetch results"), 0, "results/swarm-sim.db");
    assert_eq!(api.kubectl(EVERYTHING), "persistentvolumeclaim/swarm-sim-store\n");
    let runs = dir.json("runs --db results/swarm-sim.db");
    assert_eq!((list(&runs).len(), &runs[0]["digest"]), (1, &digest));
    let fetched =
        dir.model("1 --device cy --at 31 --db results/swarm-sim.db --set trace.path=trace.csv");
    assert_eq!(fetched, dir.model("1 --device cy --at 31"));
}

fn a_sweep_on_both_nodes_is_stopped_and_goes_on(cluster: &Cluster) {
    let (dir, api) = (longer_scenario().with("training.steps", 600), &cluster.api);
    let shards = cluster.offer_volume("shared", "ReadWriteMany", &NODES).join("results/shards");
    let grid = "scenario.json --vary=training.learning_rate=0.01,0.02 --seeds=2";
    let start = format!("sweep {grid} {SMALL_PODS} --name=wide --storage-class=shared --shards=3");
    expect(api.swarm_sim(&dir, &start), 0, "4 points in 3 pods");
    await_new_checkpoint(&shards.join("0.db"));
    assert_eq!(nodes_of(&cluster.pods("run")).len(), 2);
    expect(api.swarm_sim(&dir, "fetch early --name=wide"), 2, "is still writing");
    expect(api.swarm_sim(&dir, "down --name=wide"), 0, "The store stays");
    expect(api.swarm_sim(&dir, "fetch early --name=wide"), 0, "early/swarm-sim.db");
    let early = dir.call(&format!("sweep {grid} --compare-only --db=early/swarm-sim.db"));
    expect(early, 1, "have not finished");

    expect(api.swarm_sim(&dir, &format!("{start} --at-once=1")), 0, "is starting");
    await_new_checkpoint(&shards.join("0.db"));
    cluster.evict(&cluster.ready_pods("run", 1)[0]);
    expect(api.swarm_sim(&dir, &start), 0, "goes on");
    let mut follow = api.follow(&dir, "wide");
    assert_eq!(follow.exit_status(), 0);
    assert!(follow.log().contains("3 of 3 pods have finished"));
    let logs: String = cluster.pods("run").iter().map(|pod| cluster.log(pod)).collect();
    assert!(logs.contains("1 resumed"), "{logs}");
    assert_fetched_sweep_is_local(cluster, &dir, "wide", grid);
}

fn a_sweep_keeps_to_the_node_of_its_volume(cluster: &Cluster) {
    let dir = TestDir::of_four();
    dir.write("other.csv", "device_a,device_b,start,duration\nann,bob,0,10\nbob,cy,20,10\n");
    let grid = "scenario.json --vary=trace.path=trace.csv,other.csv";
    let start = format!("sweep {grid} {SMALL_PODS} --name=narrow --storage-class=single");
    expect(cluster.api.swarm_sim(&dir, &format!("{start} --one-node")), 0, "2 points in 2 pods");
    let mut follow = cluster.api.follow(&dir, "narrow");
    await_words(&mut follow, "unbound immediate PersistentVolumeClaims");
    // Either node could mount it, as with a cloud's disk.
    cluster.offer_volume("single", "ReadWriteOnce", &NODES);
    assert_eq!(follow.exit_status(), 0);
    assert_eq!(nodes_of(&cluster.pods("run")).len(), 1);
    expect(cluster.api.swarm_sim(&dir, &start), 2, "add --one-node");
    assert_fetched_sweep_is_local(cluster, &dir, "narrow", grid);
}

fn assert_fetched_sweep_is_local(cluster: &Cluster, dir: &TestDir, name: &str, grid: &str) {
    expect(
        cluster.api.swarm_sim(dir, &format!("fetch results --name={name}")),
        0,
        "results/swarm-sim.db",
    );
    expect(cluster.api.swarm_sim(dir, &format!("down --name={name}")), 0, "Removed");
    super::manifests::assert_is_the_local_sweep(dir, grid, "results/swarm-sim.db");
}

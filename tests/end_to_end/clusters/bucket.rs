//! Checkpoints in a bucket of SeaweedFS. What is in the bucket is asked with curl.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::servers::{isolate, output_of, own_address, server, wait_until};
use super::{await_checkpoint, long_scenario};
use crate::process::Process;
use crate::test_dir::{Printed, TestDir, tensors};

const KEY_ID: &str = "made-up-id";
const SECRET: &str = "made-up-secret-4f9a1c";
const IN_BUCKET: &str = "run scenario.json --threads 1 --checkpoints s3://lab/deep/prefix";

struct Bucket {
    server: Process,
    endpoint: String,
    folder: tempfile::TempDir,
}

impl Bucket {
    fn start() -> Self {
        let programs = crate::prerequisites::servers();
        let (folder, address) = (tempfile::tempdir().unwrap(), own_address());
        let credentials = json!([{ "accessKey": KEY_ID, "secretKey": SECRET }]);
        // For a plain `Admin`, SeaweedFS would make any bucket that is written to.
        let actions = ["Admin:lab", "Read", "Write", "List"];
        let identity = json!({ "name": "test", "credentials": credentials, "actions": actions });
        fs::write(folder.path().join("s3.json"), json!({ "identities": [identity] }).to_string())
            .unwrap();
        let line = format!(
            "weed server -dir=. -ip={address} -ip.bind={address} -master.telemetry=false -master.peers=none \
             -master.port=19333 -master.volumeSizeLimitMB=256 -volume.port=18080 -volume.max=32 \
             -volume.minFreeSpace=0 -filer.port=18888 -filer.localSocket=filer.sock -s3 -s3.port=18333 \
             -s3.port.iceberg=0 -s3.localSocket=s3.sock -s3.config=s3.json"
        );
        let mut weed = server(&programs, folder.path(), &line);
        let server = Process::logging_to(&mut weed, folder.path().join("weed.log"));
        let mut bucket = Self { server, endpoint: format!("http://{address}:18333"), folder };
        wait_until("SeaweedFS", || {
            bucket.server.assert_alive();
            bucket.curl("PUT", "lab").output().unwrap().status.success()
        });
        bucket
    }

    fn curl(&self, method: &str, path: &str) -> Command {
        let mut curl = Command::new("curl");
        isolate(&mut curl, self.folder.path())
            .args(["--silent", "--fail", "--request", method])
            .args(["--aws-sigv4", "aws:amz:us-east-1:s3"])
            .args(["--user", &format!("{KEY_ID}:{SECRET}"), &format!("{}/{path}", self.endpoint)])
            .args(["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]);
        curl
    }

    /// One field of each object, in the order of their keys.
    fn listed(&self, field: &str) -> Vec<String> {
        let listing = output_of(&mut self.curl("GET", "lab"));
        let value = |rest: &str| rest.split('<').next().unwrap().to_owned();
        listing.split(&format!("<{field}>")).skip(1).map(value).collect()
    }

    /// Asserts that the bucket holds just the checkpoints that the store names, and counts them.
    #[track_caller]
    fn checkpoints_of(&self, dir: &TestDir) -> usize {
        let objects = self.listed("Key").into_iter().zip(self.listed("Size"));
        let objects: Vec<_> = objects.map(|(key, size)| format!("{key}|{size}")).collect();
        let rows = "SELECT 'deep/prefix/' || run || '-' || folder || '/' || checkpoint || '.values', \
            bytes FROM checkpoints JOIN runs ON run = id ORDER BY 1";
        assert_eq!(objects.join("\n"), dir.query(rows));
        objects.len()
    }

    fn command(&self, dir: &TestDir, words: &str) -> Command {
        let mut command = dir.command(words);
        isolate(&mut command, &dir.path("")).envs([
            ("AWS_ENDPOINT", &*self.endpoint),
            ("AWS_ALLOW_HTTP", "true"),
            ("AWS_REGION", "us-east-1"),
            ("AWS_ACCESS_KEY_ID", KEY_ID),
            ("AWS_SECRET_ACCESS_KEY", SECRET),
        ]);
        command
    }

    #[track_caller]
    fn json(&self, dir: &TestDir, words: &str) -> Value {
        discreetly(&mut self.command(dir, &format!("{words} --json"))).json()
    }
}

/// Runs `command`, which must not print the secret.
#[track_caller]
fn discreetly(command: &mut Command) -> Printed {
    let printed = Printed::of(command);
    let all = format!("{}{}", printed.stdout, printed.stderr);
    assert!(!all.contains(SECRET), "{}", printed.stderr);
    printed
}

/// The cases share one server, and each leaves the bucket empty.
#[test]
#[ignore = "needs the servers of .ci/servers"]
fn checkpoints_in_a_bucket() {
    let bucket = Bucket::start();
    a_wrong_key_or_bucket_is_refused_before_anything_is_written(&bucket);
    a_killed_run_resumes_and_is_thinned_rebuilt_and_deleted(&bucket);
    a_large_checkpoint_goes_in_parts(&bucket);
    an_array_leaves_only_the_merged_runs_checkpoints(&bucket);
}

fn a_wrong_key_or_bucket_is_refused_before_anything_is_written(bucket: &Bucket) {
    let dir = TestDir::of_four();
    for (url, variable, value) in [
        ("s3://lab", "AWS_SECRET_ACCESS_KEY", &*format!("{SECRET}-wrong")),
        ("s3://lab", "AWS_ACCESS_KEY_ID", "nobody"),
        ("s3://lab", "AWS_ALLOW_HTTP", "false"),
        ("s3://lab", "AWS_ENDPOINT", bucket.endpoint.trim_start_matches("http://")),
        ("s3://lab", "AWS_ACCESS_KEY_ID", "two\nlines"),
        ("s3://no-such-bucket", "AWS_ALLOW_HTTP", "true"),
    ] {
        let mut command = bucket.command(&dir, &format!("run scenario.json --checkpoints {url}"));
        discreetly(command.env(variable, value)).assert_ends(2, &[url, variable]);
        assert_eq!(dir.files(), ["scenario.json", "trace.csv"]);
    }
    assert_eq!(bucket.listed("Key"), [""; 0]);
}

fn a_killed_run_resumes_and_is_thinned_rebuilt_and_deleted(bucket: &Bucket) {
    let (dir, unbroken) = (long_scenario(), long_scenario());
    let digest = &unbroken.run("")["digest"];
    // A model has 64·128 + 128·128 + 128·3 + 259 weights, so the four of a checkpoint take 404 kB.
    let mut run = bucket.command(&dir, &format!("{IN_BUCKET} --checkpoint-budget 3MB"));
    let run = Process::logging_to(&mut run, dir.path("run.log"));
    await_checkpoint(&dir.path("swarm-sim.db"));
    drop(run);
    assert_eq!(bucket.json(&dir, "runs")[0]["status"], "interrupted");

    // A checkpoint that is only out of reach is neither given up nor forgotten.
    let rows = dir.query("SELECT * FROM checkpoints");
    for words in ["resume 1", "delete 1"] {
        let mut command = bucket.command(&dir, words);
        discreetly(command.env("AWS_ACCESS_KEY_ID", "nobody")).assert_ends(1, &["AWS_"]);
        assert_eq!(dir.query("SELECT * FROM checkpoints"), rows);
    }

    let point_at = |name| {
        dir.query(&format!("UPDATE keeping SET checkpoints_url = 's3://{name}/deep/prefix'"))
    };
    point_at("absent");
    discreetly(&mut bucket.command(&dir, "resume 1")).assert_ends(1, &["NoSuchBucket"]);
    assert_eq!(dir.query("SELECT * FROM checkpoints"), rows);
    point_at("lab");

    assert_eq!(&bucket.json(&dir, "resume 1")["digest"], digest);
    assert!((2..=7).contains(&bucket.checkpoints_of(&dir)));
    let export = "export 1 --device bob --at 31 --model bob.safetensors";
    assert_ne!(bucket.json(&dir, export)["model"]["jobs_redone"], 0);
    assert_eq!(tensors(&dir.path("bob.safetensors")), unbroken.model("1 --device bob --at 31"));

    let search = |text: &str| Command::new("grep").args(["-rq", text]).arg(dir.path("")).status();
    assert_eq!(search("s3://lab/deep/prefix").unwrap().code(), Some(0));
    assert_eq!(search(SECRET).unwrap().code(), Some(1));
    assert_eq!(output_of(Command::new("find").arg(dir.path("")).args(["-name", "*.values*"])), "");

    bucket.json(&dir, "delete 1");
    assert_eq!(bucket.checkpoints_of(&dir), 0);
}

fn a_large_checkpoint_goes_in_parts(bucket: &Bucket) {
    // Two models of 4.4 million weights take more than the 32 MiB of one part.
    let large = || {
        TestDir::new(&["ann,bob,0,1"])
            .with("model.hidden", json!([2100, 2100]))
            .with("training.steps", 1)
    };
    let (dir, on_disk) = (large(), large());
    assert_eq!(bucket.json(&dir, IN_BUCKET)["digest"], on_disk.run("")["digest"]);
    bucket.checkpoints_of(&dir);
    let tags = bucket.listed("ETag");
    assert!(
        tags.iter().any(|tag| tag.contains("-2")),
        "an ETag ends in its number of parts: {tags:?}"
    );
    let export = "export 1 --device bob --model bob.safetensors";
    assert_eq!(bucket.json(&dir, export)["model"]["jobs_redone"], 0);
    on_disk.json(export);
    let saved = |dir: &TestDir| fs::read(dir.path("bob.safetensors")).unwrap();
    assert!(saved(&dir) == saved(&on_disk));
    bucket.json(&dir, "delete 1");
    assert_eq!(bucket.checkpoints_of(&dir), 0);
}

/// The bucket is outside the test cluster's network, so a function stands in for `sbatch`.
fn an_array_leaves_only_the_merged_runs_checkpoints(bucket: &Bucket) {
    let dir = TestDir::of_four();
    let sweep = "sweep scenario.json --seeds 2 --checkpoints s3://lab/deep/prefix";
    let mut print = bucket.command(&dir, &format!("slurm --array 1 --print {sweep}"));
    let sbatch = "sbatch() { bash -s -- 7 >&2 && echo 7; }";
    dir.write("submit.sh", format!("{sbatch}\n{}", output_of(&mut print)));
    let mut bash = Command::new("bash");
    isolate(&mut bash, &dir.path("")).arg("submit.sh");
    bash.envs(print.get_envs().filter_map(|(name, value)| Some((name, value?))));
    output_of(
        bash.envs([("SLURM_ARRAY_JOB_ID", "7"), ("SLURM_ARRAY_TASK_ID", "0")])
            .env("SLURM_CPUS_ON_NODE", "1"),
    );
    assert!(bucket.checkpoints_of(&dir) >= 2);
    bucket.json(&dir, "delete 1 2");
    assert_eq!(bucket.checkpoints_of(&dir), 0);
}

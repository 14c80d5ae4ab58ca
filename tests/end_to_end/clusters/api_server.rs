//! A Kubernetes without its nodes: etcd, the API server, and the controllers that make and collect pods.

use std::fs;
use std::net::Ipv4Addr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::servers::{isolate, output_of, own_address, server, wait_until};
use crate::process::Process;
use crate::test_dir::{Printed, TestDir};

const TOKEN: &str = "made-up-admin-token";

/// Notes every call. Without a kubelet no pod gets ready or can be copied from, so the script
/// plays those two parts; the pod's spec and all else go to the real server.
const KUBECTL: &str = r#"#!/bin/sh
here=$(dirname "$0")
echo "$*" >>"$here/calls"
case "$*" in
*" wait pod "*) "$REAL_KUBECTL" "$1" "$2" "$3" patch pod "$6" --subresource=status \
    --patch='{"status":{"conditions":[{"type":"Ready","status":"True"}]}}' || exit ;;
*" cp "*) exec cp -r "$here/store/${6#*-fetch:/store/}" "$7" ;;
esac
exec "$REAL_KUBECTL" "$@"
"#;

pub struct ApiServer {
    /// In the order in which they are stopped.
    servers: Vec<Process>,
    programs: PathBuf,
    folder: tempfile::TempDir,
}

impl ApiServer {
    /// One that no node will join.
    pub fn start() -> Self {
        let this = Self::with_controllers(own_address(), "");
        fs::write(this.path("kubectl"), KUBECTL).unwrap();
        fs::set_permissions(this.path("kubectl"), PermissionsExt::from_mode(0o755)).unwrap();
        this
    }

    /// One that also places pods, binds volumes and lists a Service's addresses.
    pub fn for_nodes(address: Ipv4Addr) -> Self {
        let more = ",nodelifecycle,podgc,endpointslice,persistentvolume-binder";
        let mut this = Self::with_controllers(address, more);
        this.serve("kube-scheduler --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false");
        std::os::unix::fs::symlink(this.programs.join("kubectl"), this.path("kubectl")).unwrap();
        this
    }

    /// The namespace `lab` admits only pods that meet the `restricted` standard.
    fn with_controllers(address: Ipv4Addr, more: &str) -> Self {
        let programs = crate::prerequisites::servers();
        let mut this = Self { servers: Vec::new(), programs, folder: tempfile::tempdir().unwrap() };
        let key = rcgen::generate_simple_self_signed([address.to_string()]).unwrap();
        let cluster = json!({ "server": format!("https://{address}:16443"), "certificate-authority": "tls.crt" });
        let configuration = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{ "name": "test", "cluster": cluster }],
            "users": [{ "name": "test", "user": { "token": TOKEN } }],
            "contexts": [{ "name": "test", "context": { "cluster": "test", "user": "test" } }],
        });
        for (name, content) in [
            ("tls.crt", key.cert.pem()),
            ("tls.key", key.signing_key.serialize_pem()),
            ("tokens.csv", format!("{TOKEN},admin,1,system:masters\n")),
            ("kubeconfig", configuration.to_string()),
        ] {
            fs::write(this.path(name), content).unwrap();
        }

        let (etcd, peer) = (format!("http://{address}:12379"), format!("http://{address}:12380"));
        this.serve(&format!(
            "etcd --data-dir=etcd --listen-client-urls={etcd} --advertise-client-urls={etcd} \
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        ));
        this.serve(&format!(
            "kube-apiserver --etcd-servers={etcd} --bind-address={address} --advertise-address={address} \
             --secure-port=16443 --endpoint-reconciler-type=none --service-cluster-ip-range=127.255.0.0/24 \
             --tls-cert-file=tls.crt --tls-private-key-file=tls.key --token-auth-file=tokens.csv \
             --service-account-issuer=https://{address} --service-account-key-file=tls.crt \
             --service-account-signing-key-file=tls.key --authorization-mode=RBAC \
             --enable-priority-and-fairness=false --watch-cache=false --kubelet-preferred-address-types=InternalIP"
        ));
        wait_until("the API server", || {
            this.servers.iter_mut().for_each(Process::assert_alive);
            let mut curl = Command::new("curl");
            isolate(&mut curl, this.folder.path())
                .args(["--silent", "--fail", "--cacert", "tls.crt"]);
            curl.arg(format!("https://{address}:16443/readyz")).output().unwrap().status.success()
        });
        this.serve(&format!(
            "kube-controller-manager --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false \
             --kube-api-qps=500 --kube-api-burst=500 --controller-start-interval=0 \
             --controllers=deployment,replicaset,job,garbagecollector{more}"
        ));
        this.kubectl("create namespace lab");
        this.kubectl("label namespace lab pod-security.kubernetes.io/enforce=restricted");
        this.kubectl("create serviceaccount default");
        this
    }

    fn serve(&mut self, line: &str) {
        self.serve_from(&self.programs.clone(), line);
    }

    pub fn serve_from(&mut self, programs: &Path, line: &str) {
        let (program, _) = line.split_once(' ').unwrap();
        let mut command = server(programs, self.folder.path(), line);
        self.servers
            .insert(0, Process::logging_to(&mut command, self.path(&format!("{program}.log"))));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn flags(&self) -> [String; 3] {
        let kubeconfig = format!("--kubeconfig={}", self.path("kubeconfig").display());
        [kubeconfig, "--context=test".to_owned(), "--namespace=lab".to_owned()]
    }

    pub fn kubectl_command(&self, words: &str) -> Command {
        let mut kubectl = Command::new(self.programs.join("kubectl"));
        isolate(&mut kubectl, self.folder.path()).args(self.flags()).args(words.split_whitespace());
        kubectl
    }

    #[track_caller]
    pub fn kubectl(&self, words: &str) -> String {
        output_of(&mut self.kubectl_command(words))
    }

    #[track_caller]
    pub fn create(&self, object: &Value) {
        fs::write(self.path("object.json"), object.to_string()).unwrap();
        self.kubectl("create -f object.json");
    }

    #[track_caller]
    pub fn get(&self, what: &str) -> Value {
        serde_json::from_str(&self.kubectl(&format!("get {what} --output=json"))).unwrap()
    }

    /// Waits until the controllers have made this many pods of a launch's `run` or `workers`.
    pub fn pods(&self, part: &str, count: usize) -> Vec<Value> {
        let mut pods = Vec::new();
        wait_until(&format!("{count} pods of the {part}"), || {
            let selector = format!("app.kubernetes.io/component={part}");
            let found = self
                .get(&format!("pods --selector={selector} --field-selector=status.phase=Pending"));
            pods = found["items"].as_array().unwrap().clone();
            pods.len() == count
        });
        pods
    }

    /// Reports, as a kubelet would, that the run's pod has ended.
    pub fn report_exit(&self, pod: &Value, code: i32) {
        let container = json!({ "name": "run", "image": "image", "imageID": "", "ready": false,
            "restartCount": 0, "state": { "terminated": { "exitCode": code } } });
        let phase = if code == 0 { "Succeeded" } else { "Failed" };
        let patch = json!({ "status": { "phase": phase, "containerStatuses": [container] } });
        let name = pod["metadata"]["name"].as_str().unwrap();
        self.kubectl(&format!("patch pod {name} --subresource=status --patch={patch}"));
    }

    /// `swarm-sim kubernetes` with these words, on this server.
    pub fn swarm_sim(&self, dir: &TestDir, words: &str) -> Printed {
        self.command(dir, words).output().unwrap().into()
    }

    /// Starts `swarm-sim kubernetes follow`.
    pub fn follow(&self, dir: &TestDir, name: &str) -> Process {
        Process::logging_to(
            &mut self.command(dir, &format!("follow --name={name}")),
            dir.path("follow.log"),
        )
    }

    fn command(&self, dir: &TestDir, words: &str) -> Command {
        let mut command = dir.command(&format!("kubernetes {words}"));
        isolate(&mut command, &dir.path("")).args(self.flags()).env("HOME", self.folder.path());
        command.env("PATH", format!("{}:/usr/bin:/bin", self.folder.path().display()));
        command.env("REAL_KUBECTL", self.programs.join("kubectl"));
        command
    }
}

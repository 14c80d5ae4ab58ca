//! Runs a pod's very command line as a local process, in a root folder that bubblewrap makes up
//! from the pod's spec: read-only, with its volumes, its variables and its user.

use std::fs;
use std::io::Write;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::api_server::ApiServer;
use super::servers::{child_of, isolate, own_address};
use crate::process::Process;

pub struct Node<'a> {
    pub cluster: &'a ApiServer,
    /// Each volume claim's name, and the folder that stands for it.
    pub claims: Vec<(&'a str, PathBuf)>,
    /// The lines of `/etc/hosts`, which stands for the cluster's name service.
    pub hosts: String,
}

pub struct LocalPod {
    pub address: Ipv4Addr,
    pub process: Process,
}

impl LocalPod {
    /// The container's process, below bubblewrap's own.
    pub fn id(&self) -> u32 {
        child_of(self.process.id()).unwrap()
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn decoded(base64: &Value) -> Vec<u8> {
    let mut decoder = Command::new("base64");
    let mut decoder =
        decoder.arg("-d").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    decoder.stdin.take().unwrap().write_all(text(base64).as_bytes()).unwrap();
    decoder.wait_with_output().unwrap().stdout
}

impl Node<'_> {
    pub fn start(&self, pod: &Value) -> LocalPod {
        let (spec, address) = (&pod["spec"], own_address());
        let (container, folder) = (&spec["containers"][0], self.cluster.path(&address.to_string()));
        fs::create_dir_all(folder.join("etc")).unwrap();
        let etc = [
            ("hosts", &*self.hosts),
            ("host.conf", "multi on\n"),
            ("nsswitch.conf", "hosts: files\n"),
        ];
        etc.iter()
            .for_each(|(name, lines)| fs::write(folder.join("etc").join(name), lines).unwrap());

        let mut bwrap = Command::new("bwrap");
        let user = spec["securityContext"]["runAsUser"].to_string();
        isolate(&mut bwrap, &folder).args(["--die-with-parent", "--unshare-user", "--uid", &user]);
        let image = "--ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
            --ro-bind etc /etc --dev /dev --ro-bind /proc /proc --chdir /tmp --setenv HOME /tmp --unsetenv TMPDIR";
        bwrap.args(image.split_whitespace());
        bwrap.args(["--ro-bind", env!("CARGO_BIN_EXE_swarm-sim"), "/swarm-sim"]);
        for mount in list(&container["volumeMounts"]) {
            let volume =
                list(&spec["volumes"]).iter().find(|volume| volume["name"] == mount["name"]);
            let (flag, source) = self.volume(volume.unwrap(), &folder);
            bwrap.arg(flag).arg(source).arg(text(&mount["mountPath"]));
        }
        let variables: Vec<_> = (list(&container["env"]).iter())
            .map(|variable| (text(&variable["name"]), self.value_of(variable, address)))
            .collect();
        let expand = |argument: &Value| {
            let replace = |text: String, (name, value): &(&str, String)| {
                text.replace(&format!("$({name})"), value)
            };
            variables.iter().fold(text(argument).to_owned(), replace)
        };
        bwrap
            .args(["--remount-ro", "/", "/swarm-sim"])
            .args(list(&container["args"]).iter().map(expand));
        LocalPod {
            address,
            process: Process::logging_to(bwrap.envs(variables), folder.join("log")),
        }
    }

    fn value_of(&self, variable: &Value, address: Ipv4Addr) -> String {
        let (source, secret) = (&variable["valueFrom"], &variable["valueFrom"]["secretKeyRef"]);
        if source["fieldRef"]["fieldPath"] == "status.podIP" {
            address.to_string()
        } else if secret.is_object() {
            let found = self.cluster.get(&format!("secret/{}", text(&secret["name"])));
            String::from_utf8(decoded(&found["data"][text(&secret["key"])])).unwrap()
        } else {
            text(&variable["value"]).to_owned()
        }
    }

    /// How to mount it, and from where.
    fn volume(&self, volume: &Value, pod_folder: &Path) -> (&'static str, PathBuf) {
        let claim = &volume["persistentVolumeClaim"];
        if claim.is_object() {
            let (_, folder) =
                self.claims.iter().find(|(name, _)| claim["claimName"] == *name).unwrap();
            return (
                if claim["readOnly"] == true { "--ro-bind" } else { "--bind" },
                folder.clone(),
            );
        }
        let folder = pod_folder.join(text(&volume["name"]));
        fs::create_dir(&folder).unwrap();
        if volume["emptyDir"].is_object() {
            return ("--bind", folder);
        }
        // As a kubelet lays it out: behind links, in a folder whose name differs from pod to pod.
        let map = self.cluster.get(&format!("configmap/{}", text(&volume["configMap"]["name"])));
        let hidden = PathBuf::from(format!("..{}", pod_folder.file_name().unwrap().display()));
        for item in list(&volume["configMap"]["items"]) {
            let (key, path) = (text(&item["key"]), text(&item["path"]));
            let plain = map["data"][key].as_str().map(|text| text.as_bytes().to_vec());
            let file = folder.join(&hidden).join(path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, plain.unwrap_or_else(|| decoded(&map["binaryData"][key]))).unwrap();
            let top = path.split('/').next().unwrap();
            if !folder.join(top).exists() {
                std::os::unix::fs::symlink(hidden.join(top), folder.join(top)).unwrap();
            }
        }
        ("--ro-bind", folder)
    }
}

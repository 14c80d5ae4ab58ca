//! What all our pods have in common.

use serde_json::{Value, json};

use super::{Name, Size};

/// The Dockerfile's user.
const USER: u32 = 65532;
pub(super) const VOLUME_FOLDER: &str = "/store";
/// Apart from the downloads, so that fetching it takes only results.
pub(super) const RESULTS_FOLDER: &str = "/store/results";

/// A pod's spec, which meets the `restricted` Pod Security Standard and writes only to its volumes.
pub(super) struct Pod(Value);

impl Pod {
    pub fn new(role: &str, image: &str, pull_secret: Option<&str>, size: Size) -> Self {
        let amounts =
            json!({ "cpu": size.cores.to_string(), "memory": quantity(size.memory_bytes) });
        let mut pod = Self(json!({
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            "securityContext": {
                "runAsNonRoot": true,
                "runAsUser": USER,
                "runAsGroup": USER,
                "fsGroup": USER,
                "fsGroupChangePolicy": "OnRootMismatch",
                "seccompProfile": { "type": "RuntimeDefault" },
            },
            "containers": [{
                "name": role,
                "image": image,
                "resources": { "requests": amounts, "limits": amounts },
                "terminationMessagePolicy": "FallbackToLogsOnError",
                "securityContext": {
                    "allowPrivilegeEscalation": false,
                    "readOnlyRootFilesystem": true,
                    "capabilities": { "drop": ["ALL"] },
                },
            }],
        }));
        if let Some(secret) = pull_secret {
            pod.0["imagePullSecrets"] = json!([{ "name": secret }]);
        }
        pod.mount("/tmp", json!({ "name": "tmp", "emptyDir": {} }));
        pod
    }

    pub fn spec(&mut self) -> &mut Value {
        &mut self.0
    }

    pub fn container(&mut self) -> &mut Value {
        &mut self.0["containers"][0]
    }

    pub fn mount(&mut self, path: &str, volume: Value) {
        let mount = json!({ "name": volume["name"], "mountPath": path });
        push(&mut self.container()["volumeMounts"], mount);
        push(&mut self.0["volumes"], volume);
    }

    pub fn mount_store(&mut self, name: &Name) {
        let claim = json!({ "claimName": name.of("store") });
        self.mount(VOLUME_FOLDER, json!({ "name": "store", "persistentVolumeClaim": claim }));
    }

    pub fn add_argument(&mut self, argument: String) {
        push(&mut self.container()["args"], argument.into());
    }

    /// Replaces an earlier value, since the API server refuses a name that comes twice.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        if let Some(Value::Array(variables)) = self.container().get_mut("env") {
            variables.retain(|variable| variable["name"] != name);
        }
        push(&mut self.container()["env"], json!({ "name": name, "value": literal(value) }));
    }

    pub fn take_variable_from(&mut self, name: &str, source: Value) {
        push(&mut self.container()["env"], json!({ "name": name, "valueFrom": source }));
    }

    pub fn into_spec(self) -> Value {
        self.0
    }
}

fn push(list: &mut Value, element: Value) {
    match list {
        Value::Array(elements) => elements.push(element),
        _ => *list = json!([element]),
    }
}

/// Keeps Kubernetes from reading `$(NAME)` in an argument or a variable as a reference.
pub(super) fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

pub(super) fn quantity(bytes: u64) -> String {
    let units = [(1 << 30, "Gi"), (1_000_000_000, "G"), (1 << 20, "Mi"), (1_000_000, "M")];
    let (size, unit) =
        units.into_iter().find(|&(size, _)| bytes.is_multiple_of(size)).unwrap_or((1, ""));
    format!("{}{unit}", bytes / size)
}

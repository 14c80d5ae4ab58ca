//! Follows a Job to its end. `kubectl logs` fails while a pod is starting, and ends with that one pod.

use std::collections::BTreeSet;
use std::process::Child;
use std::time::Duration;

use serde_json::Value;

use super::cluster::ending_of;
use super::kubectl::{name_of, text};
use super::{Kubectl, Name};
use crate::ClusterError;

const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// One pod's log on its way to standard error.
struct Stream(Child);

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Kubectl {
    /// Returns once the Job has succeeded. Meanwhile `report` gets what keeps pods from starting and how
    /// far a sweep is, and standard error gets the logs of a run's pods, or of a sweep's failed ones.
    pub fn follow(&self, name: &Name, report: fn(&str)) -> Result<(), ClusterError> {
        let (mut reported, mut shown) = (BTreeSet::new(), BTreeSet::new());
        let mut stream: Option<Stream> = None;
        loop {
            let found = self.existing(&[name.object("batch/v1", "Job", "run")])?;
            let Some(job) = found.iter().find(|job| name.owns(job)) else {
                return Err(ClusterError::BadRequest(format!(
                    "there is no job/{}; check --name, --namespace and --context",
                    name.of("run")
                )));
            };
            let pods = self.get(&[
                "pods",
                &name.selector_flag(),
                "--sort-by=.metadata.creationTimestamp",
            ])?;
            for line in pods.iter().filter_map(obstacle).chain(progress(job)) {
                if reported.insert(line.clone()) {
                    report(&line);
                }
            }
            stream.take_if(|Stream(child)| !matches!(child.try_wait(), Ok(None)));
            if stream.is_none() {
                let mut logged = pods.iter().filter(|pod| has_log_to_show(job, pod));
                if let Some(pod) = logged.clone().find(|pod| !shown.contains(name_of(pod))) {
                    shown.insert(name_of(pod).to_owned());
                    report(&format!("pod/{}:", name_of(pod)));
                    stream = Some(Stream(self.start(&["logs", "--follow", name_of(pod)])?));
                } else if let Some(ending) = ending_of(job) {
                    return conclude(job, ending);
                } else if let Some(pod) = logged.find(|pod| pod["status"]["phase"] == "Running") {
                    // A long run outlasts a connection.
                    let words = ["logs", "--follow", "--tail=0", name_of(pod)];
                    stream = Some(Stream(self.start(&words)?));
                }
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

fn is_sweep(job: &Value) -> bool {
    job["spec"]["completionMode"] == "Indexed"
}

fn has_log_to_show(job: &Value, pod: &Value) -> bool {
    pod["metadata"]["ownerReferences"][0]["uid"] == job["metadata"]["uid"]
        && pod["status"]["containerStatuses"][0]["containerID"].is_string()
        && (!is_sweep(job) || pod["status"]["phase"] == "Failed")
}

/// Why a pod has no node, or its container does not run, where Kubernetes says more than that it is starting.
fn obstacle(pod: &Value) -> Option<String> {
    let status = &pod["status"];
    let mut conditions = status["conditions"].as_array()?.iter();
    let unplaced = conditions.find(|it| it["type"] == "PodScheduled" && it["status"] == "False");
    let cause = unplaced.unwrap_or(&status["containerStatuses"][0]["state"]["waiting"]);
    let last_words = text(&status["containerStatuses"][0]["lastState"]["terminated"]["message"]);
    let line = format!("pod/{} waits: {}\n{last_words}", name_of(pod), cause["message"].as_str()?);
    Some(line.trim_end().to_owned())
}

fn progress(job: &Value) -> Option<String> {
    let finished = job["status"]["succeeded"].as_u64().unwrap_or(0);
    is_sweep(job)
        .then(|| format!("{finished} of {} pods have finished", job["spec"]["completions"]))
}

fn conclude(job: &Value, ending: &Value) -> Result<(), ClusterError> {
    if ending["type"] == "Complete" {
        return Ok(());
    }
    Err(ClusterError::Failed(format!(
        "job/{} has failed: {}. `kubernetes fetch` gives what it has stored",
        name_of(job),
        text(&ending["message"])
    )))
}

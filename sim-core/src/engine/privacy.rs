//! Notes what leaves a device without noise, and reports each one's ε.

use std::collections::BTreeSet;

use device_api::engine::{Content, Reach, Role, Simulator, tensors_of};
use device_api::{DeviceId, WarningKind};
use jobs::SampleSet;
use serde_json::Value;

use super::world::World;
use crate::{EvaluationPlan, PrivacyReport, ScoreColumn};

impl World<'_> {
    /// Whether the device whose hook is running has samples to protect.
    fn is_protected(&self) -> bool {
        self.fleet.privacy.is_some() && self.own_samples() > 0
    }

    fn own_samples(&self) -> usize {
        self.learner.catalog.count(&SampleSet::Share(self.hook.device.0))
    }

    pub(super) fn audit_beacon(&mut self, json: &str) {
        // The number of samples is named in every run.
        if !self.is_protected() || json == self.own_samples().to_string() {
            return;
        }
        let fields = match serde_json::from_str(json) {
            Ok(Value::Object(fields)) => {
                format!(" ({})", Vec::from_iter(fields.keys().map(String::as_str)).join(", "))
            }
            _ => String::new(),
        };
        self.expose(format!("a device's beacon{fields}"));
    }

    pub(super) fn audit_message(&mut self, to: DeviceId, message: &dyn Content) {
        let is_central = self.fleet.privacy.is_some_and(|it| it.is_central());
        if is_central
            && self.hook.device.index() >= self.devices()
            && tensors_of(message, Reach::All).0.iter().any(|it| it.0.is_exposed())
        {
            self.expose(
                "what a server sends of devices' updates besides their noisy mean".to_owned(),
            );
        }
        if !self.is_protected() {
            return;
        }
        let (tensors, payload) = tensors_of(message, Reach::All);
        let kind = payload
            .kind
            .map_or("a device's messages".to_owned(), |kind| format!("`{kind}` messages"));
        let is_of_model = |role| !matches!(role, Role::Plain | Role::Exact);
        let found = [
            (
                payload.bits
                    > payload.tensor_bits
                        + 32 * tensors.iter().filter(|it| it.0.elements() == 1).count() as u64,
                "the numbers or samples",
            ),
            (
                tensors.iter().any(|it| !is_of_model(it.0.role())),
                "the tensors that are no weights or updates",
            ),
            (
                is_central && !tensors.is_empty() && to.index() < self.devices(),
                "the tensors that go to other devices",
            ),
        ];
        for (_, what) in found.into_iter().filter(|it| it.0) {
            self.expose(format!("{what} in {kind}"));
        }
    }

    fn expose(&mut self, what: String) {
        // A beacon that is a map may have ever new keys.
        if self.unprotected.len() < 16 {
            self.unprotected.insert(what);
        }
    }

    /// What the devices have shown so far to be outside their ε.
    pub(super) fn exposures(&self) -> BTreeSet<String> {
        let computed = self
            .dispatcher
            .has_used_samples_openly
            .then(|| "the losses or outputs that devices compute on their samples".to_owned());
        let mut servers = self.statuses[self.devices()..].iter().flat_map(|status| &status.model);
        let kept = servers
            .any(|model| model.is_exposed())
            .then(|| "the server's model, which has updates in it without noise".to_owned());
        self.unprotected.iter().cloned().chain(computed).chain(kept).collect()
    }

    fn epsilons(&self) -> Option<Vec<(DeviceId, f64)>> {
        let accountant = self.learner.accountant.as_ref()?.borrow();
        Some(accountant.epsilons().filter(|it| self.fleet.is_honest(it.0)).collect())
    }

    /// Its mean is the worst device's, since that is what a run promises.
    pub(super) fn epsilon_column(&self) -> Option<ScoreColumn> {
        let scores = self.epsilons()?.into_iter().map(|(device, epsilon)| (device, epsilon as f32));
        Some(ScoreColumn::of_worst(EvaluationPlan::EPSILON, scores.collect()))
    }

    pub(super) fn privacy_report(&mut self) -> Option<PrivacyReport> {
        let worst = self.epsilons()?.into_iter().map(|it| it.1).reduce(f64::max);
        if worst.is_none() {
            let message =
                "privacy did nothing, since no training, gradient or server's mean got any noise";
            self.symptoms.raise(WarningKind::Algorithm, message);
        }
        let accountant = self.learner.accountant.as_ref()?.borrow();
        Some(PrivacyReport {
            epsilon: worst.filter(|it| it.is_finite()),
            delta: accountant.settings.delta,
            noise_multiplier: accountant.noise(),
            devices_stopped: accountant.stopped.len() as u64,
            unprotected: self.fleet.unprotected.iter().cloned().chain(self.exposures()).collect(),
        })
    }
}

//! The parameter server's settings.

use device_api::{BatchSize, KeptState, Optimizer, Outline, Plan, Server};
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{refuse, refuse_in, unsuited};

/// Workers pull the model from servers and push gradients, which the servers' optimizer applies.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The number of rounds. A round is over when the servers have applied as many batches as one
    /// step of every worker has, whoever computed them.
    #[schemars(range(min = 1))]
    pub rounds: u64,
    /// When a worker may start its next step.
    pub sync: SyncMode,
    /// The batches whose mean gradient a worker pushes after each step. `balance` and `steal` move
    /// whole batches between workers, so they need several.
    #[schemars(range(min = 1, max = 100_000))]
    pub batches_per_step: u32,
    /// The number of servers, each with an equal range of the weights.
    #[schemars(range(min = 1, max = 1024))]
    pub shards: u32,
    /// For `ssp` and `fssp`: the most steps that a worker may be ahead of the slowest as it starts
    /// one. For `dsp`: the most that it takes on its own copy between two barriers. 3 by default.
    pub staleness: Option<u32>,
    /// For `fssp`: how many times a worker holds others up before it is dropped; 3 by default.
    #[schemars(range(min = 1))]
    pub penalties: Option<u32>,
    /// For `specsync`: the most pushes that may be applied during a step without restarting it; by
    /// default the number of devices.
    pub threshold: Option<u32>,
    /// For `a2s`: a worker is slow while its last step took more than this times the mean; 1.5 by
    /// default.
    #[schemars(range(min = 1, max = 1e9))]
    pub slow_factor: Option<f64>,
    /// Divides the samples and each round's batches by the workers' speeds.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub balance: bool,
    /// Each worker keeps a backup of the next one's samples, takes over batches when that one holds
    /// it up, and keeps that load.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub steal: bool,
    /// The workers on one of the scenario's `hosts` merge their pushes into one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub merge_pushes: bool,
    /// For sparse features: places samples with the shard that they touch most, in equal shares,
    /// and pushes and pulls only the weights that a share touches.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub colocate: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rounds: 100,
            sync: SyncMode::Bsp,
            batches_per_step: 1,
            shards: 1,
            staleness: None,
            penalties: None,
            threshold: None,
            slow_factor: None,
            balance: false,
            steal: false,
            merge_pushes: false,
            colocate: false,
        }
    }
}

/// When a worker may start its next step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SyncMode {
    /// When all have finished this one.
    Bsp,
    /// While it is at most `staleness` steps ahead of the slowest.
    Ssp,
    /// As `ssp`; one that holds others up `penalties` times is dropped, and its two neighbours, which
    /// can then no longer be, take over its batches.
    Fssp,
    /// When all have entered a barrier. Before it, a fast worker takes up to `staleness` more steps
    /// on its own copy: as many as fit into the slowest's step.
    Dsp,
    /// At once.
    Async,
    /// At once, but it restarts a step during which more than `threshold` pushes are applied.
    SpecSync,
    /// A fast worker when all fast ones have finished this one; a slow worker at once.
    A2s,
}

impl Settings {
    /// Whether the samples pass through the server before training begins.
    pub(super) fn redistributes(&self) -> bool {
        self.balance || self.steal || self.colocate
    }

    pub(super) fn staleness(&self) -> u64 {
        self.staleness.unwrap_or(3).into()
    }

    pub(super) fn plan(&self, outline: &Outline) -> Result<Plan, Diagnostic> {
        crate::servers::refuse_own_starts(outline)?;
        self.check_mode()?;
        self.check_remedies(outline)?;
        self.check_training(outline)?;
        self.check_protections(outline)?;
        let plan = Plan::default().with_server(Server::WithoutData).with_rounds(self.rounds);
        Ok(plan.with_further_servers(self.shards - 1).with_group_keys(&["training.batch_size"]))
    }

    fn check_protections(&self, outline: &Outline) -> Result<(), Diagnostic> {
        if self.sync != SyncMode::Bsp {
            unsuited::refuse_rules(
                outline,
                "only with the sync \"bsp\" do the servers get all pushes at once",
            )?;
        }
        if self.merge_pushes || self.steal || self.colocate {
            unsuited::refuse_rules(
                outline,
                "with merge_pushes, steal or colocate a push is not one worker's whole gradient",
            )?;
        }
        if self.shards > 1 {
            unsuited::refuse_central_noise(outline, "each of the shards has only a part")?;
        }
        if self.redistributes() || self.sync == SyncMode::Fssp {
            unsuited::refuse_privacy(
                outline,
                "balance, steal, colocate and fssp hand over the samples themselves",
            )?;
        }
        if self.colocate {
            unsuited::refuse_private_layers(
                outline,
                "with colocate a worker has only the weights that it touches",
            )?;
        }
        Ok(())
    }

    fn check_mode(&self) -> Result<(), Diagnostic> {
        use SyncMode::{A2s, Bsp, Dsp, Fssp, SpecSync, Ssp};
        let keys: [(&str, bool, &[SyncMode], &str); 5] = [
            ("staleness", self.staleness.is_some(), &[Ssp, Fssp, Dsp], "ssp, fssp or dsp"),
            ("penalties", self.penalties.is_some(), &[Fssp], "fssp"),
            ("threshold", self.threshold.is_some(), &[SpecSync], "specsync"),
            ("slow_factor", self.slow_factor.is_some(), &[A2s], "a2s"),
            ("steal", self.steal, &[Bsp, Ssp, Dsp], "bsp, ssp or dsp"),
        ];
        keys.into_iter().try_for_each(|(key, is_set, modes, names)| {
            let problem = format!("applies only where sync is {names}; remove it");
            refuse_in("algorithm", key, is_set && !modes.contains(&self.sync), &problem)
        })
    }

    fn check_remedies(&self, outline: &Outline) -> Result<(), Diagnostic> {
        let is_full = matches!(outline.training.batch_size, BatchSize::Full(_));
        refuse(
            &[("batches_per_step", is_full && self.batches_per_step > 1)],
            "a full batch would be computed several times; give training.batch_size a number",
        )?;
        if self.batches_per_step == 1 {
            let problem = "moves whole batches between workers, and each has only one; set \
                algorithm.batches_per_step, as in 8";
            refuse(&[("balance", self.balance), ("steal", self.steal)], problem)?;
        }
        if self.colocate {
            let keys = [
                ("balance", self.balance),
                ("steal", self.steal),
                ("merge_pushes", self.merge_pushes),
                ("sync", self.sync == SyncMode::Fssp),
            ];
            refuse(&keys, "would undo the equal shares and keys that colocate fixes; remove one")?;
        }
        if self.merge_pushes {
            let problem = "each worker has a host of its own; add \"hosts\" to the scenario";
            refuse(&[("merge_pushes", !outline.has_hosts)], problem)?;
            let keys = [("steal", self.steal), ("sync", self.sync == SyncMode::SpecSync)];
            refuse(
                &keys,
                "changes one worker's step, which merge_pushes ties to others'; remove one",
            )?;
        }
        Ok(())
    }

    fn check_training(&self, outline: &Outline) -> Result<(), Diagnostic> {
        let training = &outline.training;
        let refuse = |key, is_set, problem| refuse_in("training", key, is_set, problem);
        let length = "a worker's step is algorithm.batches_per_step batches; remove it";
        refuse("epochs", training.epochs.is_some_and(|epochs| epochs != 1), length)?;
        refuse("steps", training.steps.is_some(), length)?;
        refuse(
            "optimizer_state",
            training.optimizer_state == KeptState::Reset
                && training.update_rule() != Optimizer::Sgd,
            "the servers' optimizer takes one step for each update, so it must keep its state; \
            remove it",
        )?;
        let growth = "the parameter server counts in batches of one size; remove it";
        refuse("batch_growth", training.batch_growth.is_some(), growth)?;
        let norm = "no shard sees the whole gradient's norm; remove it, or use one shard";
        refuse("clip_norm", training.clip_norm.is_some() && self.shards > 1, norm)
    }
}

//! Who is scored, on which samples, by what, and when.

use std::sync::Arc;

use device_api::{DeviceId, Metric, Time};
use jobs::{JobError, SampleSet, Train};

/// When the devices are scored. The end of the run always is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cadence {
    /// Nothing but the end.
    #[default]
    AtEnd,
    /// At each multiple of this span, after all that happens at that instant.
    Time(Time),
    /// At the start, and whenever this many more rounds are over.
    Rounds(u64),
    /// Just before each encounter whose index is a multiple of this.
    Encounters(u32),
}

/// All that an evaluation is made of.
#[derive(Clone, Default)]
pub struct EvaluationPlan {
    /// When.
    pub cadence: Cadence,
    /// What the backend measures, the headline first.
    pub metrics: Vec<Metric>,
    /// What is measured besides.
    pub own_metrics: Vec<OwnMetric>,
    /// The distinct sets of samples.
    pub sets: Vec<ScoredSet>,
    /// The first gives the run's result.
    pub views: Vec<View>,
    /// The name of the score that `stop.score` goes by.
    pub stop_score: String,
    /// Gives the [`EvaluationPlan::MEMBERSHIP`] scores, if a set asks for them.
    pub audit: Option<Arc<Audit>>,
    /// Whether each evaluation has the devices' ε too.
    pub tracks_epsilon: bool,
}

/// A user's metric.
#[derive(Clone)]
pub struct OwnMetric {
    /// What its scores are called.
    pub name: String,
    /// Whether higher is better.
    pub is_maximized: bool,
    /// Takes some samples, and a model's outputs for them.
    pub compute: Arc<Compute>,
}

type Compute = dyn Fn(&SampleSet, &[f32]) -> Result<f32, JobError> + Send + Sync;

/// Takes members and others, and a model's outputs for the first and then for the second.
type Audit = dyn Fn([&SampleSet; 2], &[f32]) -> Result<[f32; 2], JobError> + Send + Sync;

/// What a set is scored by.
#[derive(Clone, Debug, PartialEq)]
pub enum SetKind {
    /// Every metric.
    Plain,
    /// It is of one class, and has only an accuracy and a loss.
    Class,
    /// It has a backdoor's trigger and target, so that its accuracy is the backdoor's success.
    Triggered,
    /// The model has trained on it, and not on these others.
    Members(SampleSet),
}

/// Samples that a model is scored on.
#[derive(Clone, Debug)]
pub struct ScoredSet {
    /// The samples.
    pub samples: SampleSet,
    /// What is measured on them.
    pub kind: SetKind,
    /// What the model goes through first, if anything.
    pub tuning: Option<Train>,
}

/// Models that are scored alike, and whose scores are summed up together.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// What the names of its scores begin with.
    pub prefix: String,
    /// Each device that is scored, and the position of its set. There is at least one.
    pub candidates: Vec<(DeviceId, usize)>,
    /// The server, whose model stands for each candidate's. Its score is the mean of theirs.
    pub server: Option<DeviceId>,
    /// Parts of it that are summed up too: a prefix, and positions among the candidates.
    pub groups: Vec<(String, Vec<usize>)>,
}

impl View {
    /// The devices whose own models are scored.
    pub fn scored_devices(&self) -> Vec<DeviceId> {
        match self.server {
            Some(server) => vec![server],
            None => self.candidates.iter().map(|&(device, _)| device).collect(),
        }
    }
}

impl EvaluationPlan {
    /// The most evaluations in one run.
    pub const EVALUATIONS_MAX: u32 = 1_000_000;
    /// The name of the devices' privacy loss.
    pub const EPSILON: &'static str = "epsilon";
    /// That of the share of triggered samples that get a backdoor's target.
    pub const BACKDOOR: &'static str = "backdoor_success";
    /// Those of an audit's AUC, and of its true positives at 1% false ones.
    pub const MEMBERSHIP: [&'static str; 2] = ["membership_auc", "membership_tpr"];

    /// Whether the engine has a score of this name that is no [`Metric`].
    pub fn is_reserved(name: &str) -> bool {
        [Self::EPSILON, Self::BACKDOOR].contains(&name) || Self::MEMBERSHIP.contains(&name)
    }

    /// The devices whose own models give the run's result.
    pub fn scored_devices(&self) -> Vec<DeviceId> {
        self.views.first().map(View::scored_devices).unwrap_or_default()
    }

    /// How many pairs of a model and a set one evaluation has.
    pub fn scorings(&self) -> usize {
        self.views.iter().map(|view| view.candidates.len()).sum()
    }

    /// The names of all the scores of an evaluation.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.views
            .iter()
            .flat_map(|view| {
                let prefixes = [&view.prefix].into_iter().chain(view.groups.iter().map(|it| &it.0));
                prefixes.flat_map(|prefix| {
                    self.metrics_of(view).map(move |it| format!("{prefix}{}", it.1))
                })
            })
            .chain(self.tracks_epsilon.then(|| Self::EPSILON.to_owned()))
    }

    /// Each with its position among the built-in metrics and then the user's.
    pub(super) fn metrics_of(&self, view: &View) -> impl Iterator<Item = (usize, &str)> {
        let built_in = self.metrics.iter().map(|metric| metric.name());
        let all = built_in.chain(self.own_metrics.iter().map(|metric| &*metric.name)).enumerate();
        let chosen = match self.sets[view.candidates[0].1].kind {
            SetKind::Plain => Vec::from_iter(all),
            SetKind::Class => all
                .filter(|(_, name)| {
                    [Metric::Accuracy, Metric::Loss].iter().any(|it| it.name() == *name)
                })
                .collect(),
            SetKind::Triggered => vec![(0, Self::BACKDOOR)],
            SetKind::Members(_) => Self::MEMBERSHIP.into_iter().enumerate().collect(),
        };
        chosen.into_iter()
    }
}

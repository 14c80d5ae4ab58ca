//! What must be the same for two scores to stand in one column.

use run_store::{RunId, ScoredOn};

pub(super) struct ScoredSet {
    scored_on: ScoredOn,
    labels: Vec<String>,
    /// What the loss is, if that is the score.
    loss: Option<String>,
    first_run: RunId,
}

impl ScoredSet {
    pub fn of(
        first_run: RunId,
        scored_on: ScoredOn,
        mut labels: Vec<String>,
        loss: Option<&str>,
    ) -> Self {
        labels.sort_unstable();
        Self { scored_on, labels, loss: loss.map(str::to_owned), first_run }
    }

    /// Adds it if it is new.
    pub fn place_among(self, known: &mut Vec<Self>) -> usize {
        let is_same = |other: &Self| {
            (&other.scored_on, &other.labels, &other.loss)
                == (&self.scored_on, &self.labels, &self.loss)
        };
        known.iter().position(is_same).unwrap_or_else(|| {
            known.push(self);
            known.len() - 1
        })
    }
}

/// The labels, the loss and the samples are mentioned only where they alone tell two apart.
pub(super) fn names(sets: &[ScoredSet]) -> Vec<String> {
    let by_labels = |ScoredSet { scored_on, labels, first_run, .. }: &ScoredSet| {
        let others = || sets.iter().map(|other| &other.labels).filter(|&other| other != labels);
        let count = labels.len();
        if count == 0 || others().next().is_none() {
            scored_on.to_string()
        } else if others().any(|other| other.len() == count) {
            format!("{scored_on}, the {count} labels of run {first_run}")
        } else {
            format!("{scored_on}, {count} labels")
        }
    };
    let short: Vec<String> = sets.iter().map(by_labels).collect();
    let name = |(own, name): (&ScoredSet, &String)| {
        let namesakes = || sets.iter().zip(&short).filter(|it| it.1 == name).map(|it| it.0);
        let mut name = name.clone();
        if namesakes().any(|other| other.loss != own.loss) {
            name += &format!(", by {}", own.loss.as_deref().unwrap_or("the module's loss"));
        }
        if namesakes().any(|other| other.scored_on.content != own.scored_on.content) {
            name += &match own.scored_on.content {
                Some(_) => format!(", the samples of run {}", own.first_run),
                None => ", samples of which 0.1.0 kept no hash".to_owned(),
            };
        }
        name
    };
    sets.iter().zip(&short).map(name).collect()
}

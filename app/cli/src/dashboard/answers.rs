//! Answers the dashboard's questions with the code of `report`, `what-if` and `contributions`.

use dashboard::{CompareQuery, Question};
use experiments::Error;
use experiments::comparison::{Comparison, Group, ReportOptions, gather};
use experiments::questions::{kept_contributions, kept_difference};
use run_store::{Store, StoreError};
use serde_json::{Value, json};

use crate::arguments::runs_named;

pub(super) fn answer(store: &mut Store, question: Question) -> Result<Value, StoreError> {
    match question {
        Question::Compare(query) => compare(store, query),
        Question::Difference(run, metric) => {
            kept_difference(store, run, metric).map(|it| json!(it))
        }
        Question::Contributions(run, metric) => {
            kept_contributions(store, run, metric).map(|it| json!(it))
        }
    }
    .map_err(|error| match error {
        Error::BadInput(_) => StoreError::BadRequest(error.to_string()),
        _ => StoreError::Failed(error.to_string()),
    })
}

fn compare(store: &mut Store, query: &CompareQuery) -> Result<Value, Error> {
    let against = serde_json::from_value(json!(query.against))
        .map_err(|error| Error::bad_input(format!("against: {error}")))?;
    let runs = runs_named(store, query.runs.split(','))?;
    let (mut groups, notes) = gather(store, runs)?;
    if query.apart == Some(true) {
        groups = groups.into_iter().flat_map(apart).collect();
    }
    let options =
        ReportOptions { metric: query.metric.clone(), target: query.target, ..Default::default() };
    let mut comparison = Comparison::read(store, groups, &options)?;
    comparison.notes.extend(notes);
    let mut answer = json!(comparison.compared());
    if query.overview == Some(true) {
        answer["overview"] = json!(comparison.overview(against)?);
    }
    Ok(answer)
}

fn apart(Group { label, runs }: Group) -> impl Iterator<Item = Group> {
    runs.into_iter()
        .map(move |run| Group { label: format!("{label}, run {}", run.id), runs: vec![run] })
}

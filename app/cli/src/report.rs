//! `swarm-sim report`.

use std::collections::BTreeSet;

use experiments::Error;
use experiments::comparison::gather;
use run_store::{Run, RunId, Store};

use super::arguments::Database;
use super::comparing::ComparisonOptions;
use super::output::{self, Output};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Runs by id, as a range such as 1-12, or `latest`. Those that differ only by seed make one line
    #[arg(required = true, value_name = "RUN", value_delimiter = ',')]
    runs: Vec<String>,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    comparison: ComparisonOptions,
}

pub(super) fn report(arguments: &Arguments, output: Output) -> Result<(), Error> {
    arguments.comparison.check(&[&arguments.database.db])?;
    let mut store = Store::open(&arguments.database.db)?;
    let (mut runs, mut seen) = (Vec::new(), BTreeSet::new());
    for name in &arguments.runs {
        runs.extend(named(&mut store, name)?.into_iter().filter(|run| seen.insert(run.id)));
    }
    let (groups, notes) = gather(&mut store, runs)?;
    notes.iter().for_each(|note| output::note(note));
    let compared = arguments.comparison.compare(&mut store, groups)?;
    compared.warnings.iter().for_each(|warning| output::warn(warning));
    output.result(&compared, || compared.text.clone())
}

/// A range may have gaps, where runs were deleted.
fn named(store: &mut Store, name: &str) -> Result<Vec<Run>, Error> {
    let id = |text: &str| text.parse().ok().map(RunId);
    let Some((first, last)) =
        name.split_once('-').and_then(|(first, last)| id(first).zip(id(last)))
    else {
        return Ok(vec![store.run(name)?]);
    };
    let runs = store.runs_between(first, last)?;
    if runs.is_empty() {
        return Err(Error::bad_input(format!(
            "there is no run from {first} to {last}; `swarm-sim runs` lists the ids"
        )));
    }
    Ok(runs)
}

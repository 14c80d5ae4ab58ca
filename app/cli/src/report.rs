//! `swarm-sim report`.

use experiments::Error;

use super::arguments::RecordedRuns;
use super::comparing::ComparisonOptions;
use super::output::{self, Output};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    runs: RecordedRuns,
    #[command(flatten)]
    comparison: ComparisonOptions,
}

pub(super) fn report(
    Arguments { runs, comparison }: &Arguments,
    output: Output,
) -> Result<(), Error> {
    comparison.check(&[&runs.database.db])?;
    let (mut store, groups) = runs.gather()?;
    let compared = comparison.report.options().compare(&mut store, groups, &comparison.files)?;
    compared.warnings.iter().for_each(|warning| output::warn(warning));
    output.result(&compared, || compared.text.clone())
}

//! `swarm-sim delete`.

use experiments::Error;
use input_files::one_line;
use run_store::{Run, Store};

use super::arguments::Database;
use super::output::Output;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The runs' ids, or `latest`
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<String>,
    #[command(flatten)]
    database: Database,
}

pub(super) fn delete(arguments: &Arguments, output: Output) -> Result<(), Error> {
    let mut store = Store::open(&arguments.database.db)?;
    // All are looked up first, so that a mistake in one name deletes nothing.
    let mut runs: Vec<Run> =
        arguments.runs.iter().map(|name| store.run(name)).collect::<Result<_, _>>()?;
    runs.sort_by_key(|run| run.id);
    runs.dedup_by_key(|run| run.id);
    runs.iter().try_for_each(|run| store.delete(run))?;
    let ids: Vec<_> = runs.iter().map(|run| run.id).collect();
    output.result(&serde_json::json!({ "deleted": ids }), || {
        runs.iter()
            .map(|run| format!("Deleted run {} ({})\n", run.id, one_line(&run.name)))
            .collect()
    })
}

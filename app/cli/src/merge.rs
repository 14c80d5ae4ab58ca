//! `swarm-sim merge`.

use std::path::{Path, PathBuf};

use experiments::Error;
use run_store::{MergeAction, Merged, Store};
use serde::Serialize;

use super::arguments::Database;
use super::output::{self, Output};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The stores whose runs are copied into that of --db. They stay as they are
    #[arg(value_name = "STORE", required = true)]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    database: Database,
}

#[derive(Serialize)]
pub(super) struct Row {
    source: String,
    #[serde(flatten)]
    merged: Merged,
}

pub(super) fn merge(arguments: &Arguments, output: Output) -> Result<(), Error> {
    let rows = merge_stores(&arguments.sources, &arguments.database.db)?;
    output.result(&rows, || {
        let header = ["from", "run there", "run here", "name", ""].map(str::to_owned);
        output::table(&[header].into_iter().chain(rows.iter().map(cells)).collect::<Vec<_>>())
    })
}

pub(super) fn merge_stores(sources: &[PathBuf], target: &Path) -> Result<Vec<Row>, Error> {
    // All are looked at first, so that a mistake in one name makes nothing.
    sources.iter().try_for_each(|source| Store::open(source).map(drop))?;
    experiments::destination::check_folder(target)?;
    let (mut target, mut rows) = (Store::create(target)?, Vec::new());
    for path in sources {
        for merged in target.merge(path)? {
            let source = path.display().to_string();
            if !merged.missing_checkpoints.is_empty() {
                output::warn(&format!(
                    "{source}: run {} has lost its checkpoints {:?}, so its models take longer to rebuild",
                    merged.source_run, merged.missing_checkpoints
                ));
            }
            for path in &merged.missing_inputs {
                output::warn(&format!(
                    "{source}: run {} has lost its input {path}, which resume and export may need; \
                     put the folder {source}.inputs back, and merge again",
                    merged.source_run
                ));
            }
            rows.push(Row { source, merged });
        }
    }
    Ok(rows)
}

fn cells(Row { source, merged }: &Row) -> [String; 5] {
    let action = match merged.action {
        MergeAction::Added => "added",
        MergeAction::Updated => "updated",
        MergeAction::Skipped => "here already",
    };
    let [there, here] = [merged.source_run, merged.run].map(|id| id.to_string());
    [source.clone(), there, here, merged.name.clone(), action.to_owned()]
}

//! `swarm-sim runs`.

use experiments::Error;
use run_store::{Run, Status, Store};

use super::arguments::Database;
use super::output::{self, Output};
use super::units::{count, scores, warning_kinds};

pub(super) fn list(database: &Database, output: Output) -> Result<(), Error> {
    let runs = if database.db.exists() { Store::open(&database.db)?.runs()? } else { Vec::new() };
    output.result(&runs, || {
        if runs.is_empty() {
            return format!(
                "{} has no runs yet; `{} run SCENARIO` makes one",
                database.db.display(),
                output::program()
            );
        }
        let header = [
            "run",
            "name",
            "status",
            "started",
            "devices",
            "encounters",
            "score",
            "scored on",
            "wall",
            "digest",
            "warnings",
        ];
        let rows: Vec<_> =
            [header.map(str::to_owned)].into_iter().chain(runs.iter().map(row)).collect();
        output::table(&rows)
    })
}

fn row(run: &Run) -> [String; 11] {
    let status = match run.status {
        Status::Finished if run.is_short() => "short".to_owned(),
        Status::Finished => run.status.name().to_owned(),
        _ => format!("{} {:.0}%", run.status.name(), run.progress * 100.0),
    };
    let score = scores(&run.metrics).into_iter().next().unwrap_or_default();
    [
        run.id.to_string(),
        run.name.clone(),
        status,
        run.started_at.clone(),
        count(run.devices),
        count(run.encounters),
        if run.is_dry() { "dry run".to_owned() } else { score },
        if run.metrics.is_empty() { String::new() } else { run.scored_on.to_string() },
        format!("{:.1} s", run.wall_seconds),
        run.digest.iter().flat_map(|digest| digest.chars().take(12)).collect(),
        warning_kinds(run),
    ]
}

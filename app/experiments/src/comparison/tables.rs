//! The comparison as tables: rounded for people, and in full for programs.

use figures::Table;

use super::spread::Spread;
use super::summary::{PairedDifference, RunWarning};
use super::units::Unit;
use super::{Comparison, Line, Summary};

type Pick = fn(&Summary) -> Option<Spread>;
type UnitFor = fn(f64) -> Unit;
type Column = (String, Vec<String>);

/// Stands where there is no number.
const ABSENT: &str = "–";

impl Comparison {
    /// Each run's warnings in full.
    pub fn warnings(&self) -> Vec<String> {
        let of_line = |line: &Line| {
            let warnings = self.summary(line).warnings.into_iter();
            let describe =
                |RunWarning { run, warning }| format!("run {run} ({}): {warning}", line.label);
            warnings.map(describe).collect::<Vec<_>>()
        };
        self.lines.iter().flat_map(of_line).collect()
    }

    /// One for each thing that runs were scored on.
    pub fn tables(&self) -> Vec<Table> {
        let table = |(set, name): (usize, &String)| {
            let lines = self.lines.iter().filter(|line| line.set == set);
            let rows = Vec::from_iter(lines.map(|line| self.summary(line)));
            (!rows.is_empty()).then(|| self.table(name, rows))
        };
        self.sets.iter().enumerate().filter_map(table).collect()
    }

    fn table(&self, set: &str, rows: Vec<Summary>) -> Table {
        let measure = |name: &str, pick: Pick, unit_for: Option<UnitFor>| {
            measure(name, &rows, pick, unit_for)
        };
        let mut columns = vec![
            column(&format!("scored on {set}"), &rows, |row| row.label.clone()),
            column("runs", &rows, |row| row.runs.len().to_string()),
            measure(&format!("final {}", self.metric), |row| row.last, None),
        ];
        let decimals = decimals(&rows, |row| row.last, None).1;
        let interval = |[low, high]: [f64; 2]| {
            format!("[{}, {}]", rounded(low, decimals), rounded(high, decimals))
        };
        let has_seeds = rows.iter().any(|row| row.last.is_some_and(|it| it.interval.is_some()));
        columns.extend(has_seeds.then(|| {
            column("95% interval", &rows, |row| {
                row.last.and_then(|it| it.interval).map_or(ABSENT.to_owned(), interval)
            })
        }));
        let is_paired = |it: &&PairedDifference| it.pairs > 1;
        if let Some(first) = rows.iter().filter_map(|row| row.difference.as_ref()).find(is_paired) {
            let describe = |PairedDifference {
                                spread: Spread { mean, interval: ends, .. },
                                ..
                            }: &PairedDifference| {
                let sign = if *mean > 0.0 { "+" } else { "" };
                format!(
                    "{sign}{} {}",
                    rounded(*mean, decimals),
                    ends.map(interval).unwrap_or_default()
                )
                .trim_end()
                .to_owned()
            };
            columns.push(column(&format!("less {}", first.from), &rows, |row| {
                row.difference.as_ref().map_or(ABSENT.to_owned(), describe)
            }));
        }
        let is_tuned =
            rows.iter().any(|row| row.validation.is_some()) && !set.starts_with("validation");
        columns.push(measure(
            if is_tuned { "at best validation" } else { "best" },
            |row| row.best,
            None,
        ));
        // A dry run has no scores.
        if rows.iter().all(|row| row.last.is_none()) {
            columns.truncate(2);
            columns[0].0.clear();
        }
        columns.extend(is_tuned.then(|| measure("final validation", |row| row.validation, None)));
        if rows.iter().any(|row| row.chosen == Some(false)) {
            columns.push(column("chosen", &rows, |row| {
                if row.chosen == Some(true) { "yes" } else { "" }.to_owned()
            }));
        }
        columns.push(measure("time", |row| row.sim_seconds, Some(Unit::for_seconds)));
        columns.push(measure("sent", |row| row.bytes_sent, Some(Unit::for_bytes)));
        if let Some(target) = self.target {
            let reached =
                |row: &Summary| format!("{}/{}", row.reached.unwrap_or(0), row.runs.len());
            let on = if is_tuned && self.is_target_of_stop { " on validation" } else { "" };
            columns.extend([
                column(&format!("reached {target}{on}"), &rows, reached),
                measure("time to target", |row| row.seconds_to_target, Some(Unit::for_seconds)),
                measure("sent until then", |row| row.bytes_to_target, Some(Unit::for_bytes)),
            ]);
            if rows.iter().any(|row| row.rounds_to_target.is_some()) {
                columns.push(measure(
                    "rounds to target",
                    |row| row.rounds_to_target,
                    Some(|_| Unit::NONE),
                ));
            }
        }
        if rows.iter().any(|row| !row.warnings.is_empty()) {
            columns.push(column("warnings", &rows, |row| row.warning_kinds.join(", ")));
        }
        transposed(columns)
    }

    /// In seconds and bytes. Where runs were scored on different things, each of those has its own
    /// columns for all that depends on the score.
    pub fn full_table(&self) -> Table {
        let rows = self.summaries();
        let text =
            |number: Option<f64>| number.map(|number| number.to_string()).unwrap_or_default();
        let mut columns = vec![
            column("label", &rows, |row| row.label.clone()),
            column("runs", &rows, |row| row.runs.len().to_string()),
            column("metric", &rows, |_| self.metric.clone()),
            column("target", &rows, |_| text(self.target)),
        ];
        let mut add = |name: &str, is_scored: bool, cell: &dyn Fn(&Summary) -> String| {
            if !is_scored || self.sets.len() == 1 {
                return columns.push(column(name, &rows, cell));
            }
            for set in &self.sets {
                let own =
                    |row: &Summary| if row.scored_on == *set { cell(row) } else { text(None) };
                columns.push(column(&format!("{name} ({set})"), &rows, own));
            }
        };
        add("reached", true, &|row| text(row.reached.map(|count| count as f64)));
        let measures: [(&str, bool, Pick); 7] = [
            ("final", true, |row| row.last),
            ("best", true, |row| row.best),
            ("sim_seconds", false, |row| row.sim_seconds),
            ("bytes_sent", false, |row| row.bytes_sent),
            ("seconds_to_target", true, |row| row.seconds_to_target),
            ("bytes_to_target", true, |row| row.bytes_to_target),
            ("rounds_to_target", true, |row| row.rounds_to_target),
        ];
        for (name, is_scored, pick) in measures {
            let mean = |row: &Summary| text(pick(row).map(|spread| spread.mean));
            let deviation = |row: &Summary| text(pick(row).and_then(|spread| spread.deviation));
            add(&format!("{name}_mean"), is_scored, &mean);
            add(&format!("{name}_deviation"), is_scored, &deviation);
        }
        add("scored_on", false, &|row| row.scored_on.clone());
        add("warnings", false, &|row| row.warning_kinds.join(", "));
        let end = |spread: Option<Spread>, side: usize| {
            text(spread.and_then(|it| it.interval).map(|it| it[side]))
        };
        add("final_low", true, &|row| end(row.last, 0));
        add("final_high", true, &|row| end(row.last, 1));
        add("validation_mean", true, &|row| text(row.validation.map(|it| it.mean)));
        add("chosen", false, &|row| row.chosen.map(|it| it.to_string()).unwrap_or_default());
        let difference = |row: &Summary| row.difference.as_ref().map(|it| it.spread);
        add("difference_from", false, &|row| {
            row.difference.as_ref().map(|it| it.from.clone()).unwrap_or_default()
        });
        add("difference_mean", true, &|row| text(difference(row).map(|it| it.mean)));
        add("difference_low", true, &|row| end(difference(row), 0));
        add("difference_high", true, &|row| end(difference(row), 1));
        transposed(columns)
    }

    /// Each run, so that a reader can find it and check it.
    pub fn tables_of_runs(&self) -> Vec<Table> {
        (0..self.sets.len()).map(|set| self.table_of_runs(set)).collect()
    }

    fn table_of_runs(&self, set: usize) -> Table {
        let corner = format!("scored on {}", self.sets[set]);
        let header =
            [&corner, "seed", "run", &format!("final {}", self.metric), "backend", "digest"];
        let rows = self.lines.iter().filter(|line| line.set == set).flat_map(|line| {
            line.members.iter().map(|member| {
                let (run, last) = (&member.run, member.readings.last());
                vec![
                    line.label.clone(),
                    member.seed.to_string(),
                    run.id.to_string(),
                    last.map_or(ABSENT.to_owned(), |last| rounded(last.score, 4)),
                    run.backend.clone(),
                    run.digest.clone().unwrap_or_else(|| run.status.name().to_owned()),
                ]
            })
        });
        Table { header: header.map(str::to_owned).to_vec(), rows: rows.collect() }
    }
}

fn column(name: &str, rows: &[Summary], cell: impl Fn(&Summary) -> String) -> Column {
    (name.to_owned(), rows.iter().map(cell).collect())
}

/// One unit and one number of decimals for the whole column, with three digits for its least number.
/// A score has no unit, and at least the four decimals that it has everywhere else.
fn decimals(rows: &[Summary], pick: Pick, unit_for: Option<UnitFor>) -> (Unit, usize) {
    let means = rows.iter().filter_map(pick).map(|spread| spread.mean.abs());
    let means = means.filter(|mean| mean.is_normal());
    let unit = unit_for.map_or(Unit::NONE, |unit_for| unit_for(means.clone().fold(0.0, f64::max)));
    let least = means.reduce(f64::min).map_or(100.0, |least| least / unit.size);
    let decimals = (2.0 - least.log10().floor()).clamp(0.0, 6.0) as usize;
    (unit, if unit_for.is_none() && least < 100.0 { decimals.max(4) } else { decimals })
}

fn measure(name: &str, rows: &[Summary], pick: Pick, unit_for: Option<UnitFor>) -> Column {
    let (unit, decimals) = decimals(rows, pick, unit_for);
    let show = |number: f64| rounded(number / unit.size, decimals);
    column(&unit.after(name), rows, |row| match pick(row) {
        Some(Spread { mean, deviation: Some(deviation), .. }) if mean.is_finite() => {
            format!("{} ± {}", show(mean), show(deviation))
        }
        Some(spread) => show(spread.mean),
        None => ABSENT.to_owned(),
    })
}

fn rounded(number: f64, decimals: usize) -> String {
    let is_hidden = decimals >= 6 && number != 0.0 && number.abs() < 1e-5;
    if is_hidden || number.abs() >= 1e7 {
        format!("{number:.2e}")
    } else {
        format!("{number:.decimals$}")
    }
}

fn transposed(columns: Vec<Column>) -> Table {
    let (header, cells): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    let row = |row: usize| cells.iter().map(|column| column[row].clone()).collect();
    Table { header, rows: (0..cells[0].len()).map(row).collect() }
}

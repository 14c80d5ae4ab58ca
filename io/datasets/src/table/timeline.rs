//! Puts rows in order, and finds the samples that they make.

use std::ops::RangeInclusive;

use diagnostic::diagnostic;

use super::cells::Cells;
use crate::log::Log;
use crate::settings::{Missing, TableData};
use crate::split::count_of;

/// Rows ordered by file, series and time. A sample is named by the place of its last row.
pub(super) struct Timeline {
    /// The row at each place.
    rows: Vec<u32>,
    /// When each place is. Without a time column, how far through its series.
    moments: Vec<f64>,
    steps: usize,
    horizon: usize,
}

impl Timeline {
    /// The timeline and the places of its samples, after filling cells from earlier rows if asked.
    pub fn new(
        cells: &mut Cells,
        training_rows: usize,
        data: &TableData,
        log: &mut Log,
    ) -> (Self, Vec<u32>) {
        let is_placed =
            |&row: &u32| !cells.series(row).is_nan() && !cells.time(row).is_some_and(f64::is_nan);
        let mut rows: Vec<u32> = (0..cells.rows() as u32).filter(is_placed).collect();
        let mut incomplete = cells.rows() - rows.len();
        let run_of = |row: u32| (row as usize >= training_rows, cells.series(row) as u32);
        let time_of = |row| cells.time(row).unwrap_or(0.0);
        rows.sort_by(|&a, &b| run_of(a).cmp(&run_of(b)).then(time_of(a).total_cmp(&time_of(b))));
        let lengths: Vec<_> =
            rows.chunk_by(|&a, &b| run_of(a) == run_of(b)).map(<[u32]>::len).collect();

        let (steps, horizon) = (data.window_rows.unwrap_or(1), data.horizon_rows);
        let fills_later = matches!(data.missing, Missing::Mean | Missing::Zero);
        let (mut moments, mut samples, mut ties) = (Vec::with_capacity(rows.len()), Vec::new(), 0);
        for length in lengths {
            let start = moments.len();
            let run = &rows[start..start + length];
            // How many rows in a row, up to this one, have all their features.
            let mut streak = 0;
            for (step, &row) in run.iter().enumerate() {
                moments.push(cells.time(row).unwrap_or((step + 1) as f64 / length as f64));
                if step > 0 {
                    ties += usize::from(moments[start + step] == moments[start + step - 1]);
                    if data.missing == Missing::Previous {
                        cells.fill_from(row, run[step - 1]);
                    }
                }
                let is_whole = |values: &[f64]| !values.iter().any(|value| value.is_nan());
                streak = if fills_later || is_whole(cells.features(row)) { streak + 1 } else { 0 };
                match run.get(step.saturating_add(horizon)).filter(|_| step + 1 >= steps) {
                    Some(&ahead) if streak >= steps && is_whole(cells.targets(ahead)) => {
                        samples.push((start + step) as u32)
                    }
                    Some(_) => incomplete += 1,
                    None => {}
                }
            }
        }
        if incomplete > 0 {
            log.warnings.push(format!("left out {incomplete} sample(s) for their missing cells"));
        }
        if ties > 0 && data.spans_rows() {
            let problem = format!("{ties} of {} rows have the time of the row before", rows.len());
            // One series repeats a time now and then, but two mixed series do in every other row.
            if 4 * ties >= rows.len() {
                log.questions.push(diagnostic!(
                    "data.series" => "{problem}, so samples would mix several series"; "name the \
                     column that tells them apart, or as data.time one that orders every row"
                ));
            } else {
                log.warnings.push(format!("{problem}, and keep the file's order"));
            }
        }
        (Self { rows, moments, steps, horizon }, samples)
    }

    /// The last row of a sample's features.
    pub fn row(&self, sample: u32) -> u32 {
        self.rows[sample as usize]
    }

    pub fn target_row(&self, sample: u32) -> u32 {
        self.rows[sample as usize + self.horizon]
    }

    fn places(&self, sample: u32) -> RangeInclusive<usize> {
        sample as usize + 1 - self.steps..=sample as usize
    }

    /// All rows of a sample's features, the earliest first.
    pub fn window(&self, sample: u32) -> &[u32] {
        &self.rows[self.places(sample)]
    }

    /// The rows in the windows of `samples`, each once.
    pub fn rows_under(&self, samples: &[u32]) -> Vec<u32> {
        let mut is_used = vec![false; self.rows.len()];
        samples.iter().for_each(|&sample| is_used[self.places(sample)].fill(true));
        self.rows.iter().zip(is_used).filter_map(|(&row, is_used)| is_used.then_some(row)).collect()
    }

    pub fn sort_by_time(&self, samples: &mut [u32]) {
        samples.sort_by(|&a, &b| self.moments[a as usize].total_cmp(&self.moments[b as usize]));
    }

    /// Moves the latest share out of `samples`, which are sorted by time. Samples of one moment stay
    /// together, and those whose target lies after the first of the later part are dropped.
    pub fn take_latest(&self, samples: &mut Vec<u32>, fraction: f64) -> Vec<u32> {
        let moment = |sample: u32, ahead: usize| self.moments[sample as usize + ahead];
        let Some(&first) = samples.get(samples.len() - count_of(samples.len(), fraction)) else {
            return Vec::new();
        };
        let cut = moment(first, 0);
        let later = samples.split_off(samples.partition_point(|&sample| moment(sample, 0) < cut));
        samples.retain(|&sample| moment(sample, self.horizon) <= cut);
        later
    }
}

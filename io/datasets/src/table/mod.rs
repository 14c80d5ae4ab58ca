//! CSV files and their relatives: from rows and columns to samples.

mod cells;
mod columns;
mod dates;
mod encoder;
mod order;
mod reading;
mod roles;
mod sheet;
mod target;
mod timeline;

use input_files::InputError;
use keyed_random::Random;
use models::data::{Dataset, Goal, Targets};

use self::cells::Cells;
use self::columns::Content;
use self::encoder::SampleEncoder;
pub(crate) use self::sheet::{Sheet, is_missing};
use self::timeline::Timeline;
use crate::limits::fit_values;
use crate::loaded::TableSource;
use crate::log::Log;
use crate::scaling::check_target_scaling;
use crate::settings::TableData;
use crate::split::{Fractions, mark_at_random, take_marked};
use crate::targets::RawTargets;
use crate::{DataError, LoadedData, SampleIds};

pub(crate) fn load(data: &TableData, seed: u64) -> Result<LoadedData, DataError> {
    let fractions = Fractions::new(data.test_fraction, data.validation_fraction)?;
    let fractions = [fractions.test(data.test_path.is_some())?, fractions.validation];
    if data.window_rows == Some(0) {
        return Err(DataError::setting("data.window_rows", "must be at least 1"));
    }
    let mut log = Log::default();
    let (mut cells, training_rows) = reading::read(data, &mut log)?;
    let (timeline, samples) = Timeline::new(&mut cells, training_rows, data, &mut log);
    let shape: Vec<usize> =
        data.window_rows.into_iter().chain([SampleEncoder::width(&cells)]).collect();
    let (mut train, own_test): (Vec<u32>, Vec<u32>) =
        samples.iter().partition(|&&sample| (timeline.row(sample) as usize) < training_rows);
    if train.is_empty() || shape.contains(&0) {
        let problem = format!("its {training_rows} row(s) give no sample");
        let remedy = "leave out columns with many missing cells, or lower data.window_rows and data.horizon_rows";
        return Err(InputError::new(&data.path, problem, remedy).into());
    }
    fit_values(samples.len(), &shape, size_of::<f32>()).map_err(|limit| {
        InputError::new(&data.path, limit, "use fewer rows, categories or steps")
    })?;

    let (goal, labels) = goal_and_labels(data, &cells, &timeline, &samples, &mut log)?;
    let [mut test, validation] =
        take_splits(&mut train, fractions, data, &timeline, labels.as_deref(), seed)?;
    test.extend(own_test);
    if data.spans_rows() && !data.is_split_by_time() {
        log.warnings.push("a random split of a time series trains on the test samples' future; set data.split to `time`".into());
    }

    let encoder = SampleEncoder::fit(&cells, &timeline, &train, data);
    let is_forecast = data.horizon_rows > 0 && labels.is_none();
    let no_change_mse = encoder.no_change_mse(&test).filter(|_| is_forecast);
    let ids_of = |samples: &[u32]| {
        let rows = samples.iter().map(|&sample| timeline.row(sample));
        rows.map(|row| row.checked_sub(training_rows as u32).unwrap_or(row)).collect()
    };
    let ids = SampleIds {
        train: ids_of(&train),
        validation: ids_of(&validation),
        test: ids_of(&test),
        in_training_file: training_rows,
    };
    let [train, validation, test] =
        [train, validation, test].map(|samples| encoder.samples(&samples, labels.as_deref()));
    let table = Some(TableSource {
        path: data.path.clone(),
        options: sheet::options(data),
        default_features: (cells.roles.features.iter())
            .filter(|slot| data.features.is_none() && slot.content == Content::Numbers)
            .map(|slot| slot.column)
            .collect(),
    });
    let loaded = LoadedData::new(Dataset { shape, goal, train, validation, test }, ids, log);
    Ok(LoadedData { no_change_mse, in_time_order: data.is_split_by_time(), table, ..loaded })
}

/// The goal and, in a classification, the label of the sample at each place of the timeline.
fn goal_and_labels(
    data: &TableData,
    cells: &Cells,
    timeline: &Timeline,
    samples: &[u32],
    log: &mut Log,
) -> Result<(Goal, Option<Vec<u32>>), DataError> {
    let values =
        samples.iter().flat_map(|&sample| cells.targets(timeline.target_row(sample))).copied();
    let raw = match cells.roles.targets[0].content {
        Content::Names => RawTargets::Text {
            codes: values.map(|code| code as u32).collect(),
            names: cells.names[cells.target_slots().start].clone(),
        },
        _ => RawTargets::Numbers { values: values.collect(), width: cells.roles.targets.len() },
    };
    let (goal, targets) = raw.interpret(data.task, log)?;
    check_target_scaling(&goal, data.standardize_target)?;
    let Targets::Labels(labels) = targets else { return Ok((goal, None)) };
    let mut label_at = vec![0; cells.rows()];
    samples.iter().zip(labels).for_each(|(&sample, label)| label_at[sample as usize] = label);
    Ok((goal, Some(label_at)))
}

/// Takes the test and then the validation samples out of `train`, and leaves all three in order.
fn take_splits(
    train: &mut Vec<u32>,
    [test, validation]: [f64; 2],
    data: &TableData,
    timeline: &Timeline,
    labels: Option<&[u32]>,
    seed: u64,
) -> Result<[Vec<u32>; 2], DataError> {
    if data.is_split_by_time() {
        timeline.sort_by_time(train);
        let taken = [test, validation].map(|fraction| timeline.take_latest(train, fraction));
        if train.is_empty() {
            let problem = "no sample is early enough to train on; check data.time, or lower the \
                           fractions and data.horizon_rows";
            return Err(DataError::setting("data.split", problem));
        }
        return Ok(taken);
    }
    train.sort_by_key(|&sample| timeline.row(sample));
    Ok([(test, "test split"), (validation, "validation split")].map(|(fraction, purpose)| {
        let labels: Option<Vec<_>> =
            labels.map(|labels| train.iter().map(|&sample| labels[sample as usize]).collect());
        let marks =
            mark_at_random(train.len(), labels.as_deref(), fraction, Random::shared(seed, purpose));
        take_marked(train, &marks)
    }))
}

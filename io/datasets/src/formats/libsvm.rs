//! LIBSVM's text format: a label, then `index:value` for each feature that is not zero.

use std::path::Path;

use input_files::{DecimalMark, InputError, Lines, NumberError, check_rows, excerpt};
use models::data::Features;

use crate::limits::{FEATURES_MAX, SAMPLES_MAX, fit_values};
use crate::log::Log;
use crate::split::Unsplit;
use crate::targets::{RawTargets, take_last};
use crate::{DataError, LibsvmData};

/// One file's samples.
#[derive(Default)]
struct Sparse {
    labels: Vec<f64>,
    /// Where each sample's entries end.
    ends: Vec<usize>,
    entries: Vec<(u32, f32)>,
    /// The highest index, and its line.
    highest: Option<(u32, u64)>,
}

pub(crate) fn read(data: &LibsvmData, log: &mut Log) -> Result<Unsplit, DataError> {
    let paths: Vec<_> = [Some(&data.path), data.test_path.as_ref()].into_iter().flatten().collect();
    log.files.extend(paths.iter().map(|&path| path.clone()));
    let files = super::in_parallel(&paths, |path| read_file(path, data))?;

    let has_zero = files.iter().flat_map(|file| &file.entries).any(|&(index, _)| index == 0);
    if has_zero {
        log.notes.push("counted feature indices from 0, since one is 0".to_owned());
    }
    let first = u32::from(!has_zero);
    let highest =
        files.iter().zip(&paths).filter_map(|(file, path)| Some((file.highest?, path))).max();
    let Some(((index, line), path)) = highest else {
        let remedy = "write `label index:value …`, or use the data set `table`";
        return Err(InputError::new(&data.path, "no line has a feature", remedy).into());
    };
    let needed = (index - first) as usize + 1;
    let width = data.features.unwrap_or(needed);
    if width < needed {
        let problem = format!("index {index} is beyond the {width} features of data.features");
        return Err(InputError::new(path, problem, "raise or remove that key")
            .at_line(line)
            .into());
    }
    let values: Vec<f64> = files.iter().flat_map(|file| &file.labels).copied().collect();
    fit_values(values.len(), &[width], size_of::<f32>()).map_err(|limit| {
        InputError::new(path, limit, "keep fewer features: samples are held with their zeros")
            .at_line(line)
    })?;

    let (goal, mut targets) = RawTargets::Numbers { values, width: 1 }.interpret(data.task, log)?;
    let mut convert_last = |file: &Sparse| {
        let (count, mut start) = (file.labels.len(), 0);
        let mut features = vec![0.0; count * width];
        for (sample, &end) in features.chunks_mut(width).zip(&file.ends) {
            for &(index, value) in &file.entries[start..end] {
                sample[(index - first) as usize] = value;
            }
            start = end;
        }
        take_last(&mut targets, count, Features::Floats(features), &goal)
    };
    let test = files.get(1).map(&mut convert_last);
    let train = convert_last(&files[0]);
    Ok(Unsplit { shape: vec![width], goal, train, validation: None, test })
}

fn read_file(path: &Path, data: &LibsvmData) -> Result<Sparse, InputError> {
    check_rows(path, SAMPLES_MAX)?;
    let open = if data.is_of_format_1 { Lines::open_as_in_format_1 } else { Lines::open };
    let (mut lines, mut sparse) = (open(path)?, Sparse::default());
    while let Some((line, text)) = lines.next_line()? {
        let content = text.split('#').next().unwrap_or(text);
        sparse
            .push(content, line)
            .map_err(|(problem, remedy)| InputError::new(path, problem, remedy).at_line(line))?;
    }
    if sparse.labels.is_empty() {
        return Err(InputError::new(
            path,
            "the file holds no samples",
            "check that it is the right file",
        ));
    }
    Ok(sparse)
}

/// A problem and its remedy.
type LineError = (String, &'static str);

const FORM: &str = "write each sample as `label index:value index:value …`";

impl Sparse {
    fn push(&mut self, text: &str, line: u64) -> Result<(), LineError> {
        let mut words = text.split_whitespace();
        let Some(label) = words.next() else { return Ok(()) };
        if label.contains(',') {
            return Err((format!("{} is several labels or a table's row", excerpt(label)), FORM));
        }
        memory_limit::reserve(&mut self.labels, 1).map_err(too_large)?;
        self.labels.push(number(label)?);

        let start = self.entries.len();
        for word in words.filter(|word| !word.starts_with("qid:")) {
            let entry = word
                .split_once(':')
                .and_then(|(index, value)| Some((index.parse::<u64>().ok()?, value)));
            let (index, value) =
                entry.ok_or_else(|| (format!("{} is not `index:value`", excerpt(word)), FORM))?;
            if index > FEATURES_MAX as u64 {
                let problem = format!("index {index} is over the limit of {FEATURES_MAX} features");
                return Err((problem, "number the features consecutively"));
            }
            memory_limit::reserve(&mut self.entries, 1).map_err(too_large)?;
            self.entries.push((index as u32, number(value)? as f32));
        }
        let entries = &mut self.entries[start..];
        entries.sort_by_key(|&(index, _)| index);
        if let Some(twins) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err((format!("index {} is given twice", twins[0].0), "remove one"));
        }
        self.highest = self.highest.max(entries.last().map(|&(index, _)| (index, line)));
        self.ends.push(self.entries.len());
        Ok(())
    }
}

fn too_large(shortage: memory_limit::Shortage) -> LineError {
    (format!("reading on needs {shortage}"), "use a part of the file")
}

fn number(word: &str) -> Result<f64, LineError> {
    let fits = |number: f64| {
        if (number as f32).is_finite() { Ok(number) } else { Err(NumberError::TooLarge) }
    };
    DecimalMark::Undecided.parse(word).and_then(fits).map_err(|error| (error.problem(word), FORM))
}

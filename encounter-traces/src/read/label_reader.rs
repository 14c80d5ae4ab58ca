//! Collects the labels in a file.

use std::path::Path;

use foldhash::HashMap;
use input_files::{DecimalMark, InputError, excerpt, from_spreadsheet_cell};

use super::row_error::RowError;
use crate::NegativeLabels;
use crate::error::setting;
use crate::labels::{Labels, whole_number};
use crate::limits::{DEVICES_MAX, LABEL_BYTES_MAX};
use crate::report::Report;

/// Whole numbers below this need no look-up, which with a million devices would miss the cache on
/// every row.
const DIRECT_NUMBERS: u64 = 1 << 22;

/// The device that a marker's token stands for.
pub(crate) const NOBODY: u32 = u32::MAX;

/// Gives each label a token until all are known and can be numbered: twice its value for a small
/// whole number, and an odd one for any other.
#[derive(Default)]
pub(crate) struct LabelReader {
    /// One bit for each small whole number.
    seen: Vec<u64>,
    texts: Vec<Box<str>>,
    /// The token of every other spelling that has been seen, such as `ann` and `875.0`.
    by_spelling: HashMap<Box<str>, u32>,
    /// Whether a negative label has stood where a row names whom it is about.
    pub has_negative_subject: bool,
}

impl LabelReader {
    #[inline]
    pub fn read(&mut self, cell: &str) -> Result<u32, RowError> {
        match self.token(cell) {
            Some(token) => Ok(token),
            None => self.read_new(cell),
        }
    }

    /// The first device of a row. A marker is what that one found.
    #[inline]
    pub fn read_subject(&mut self, cell: &str) -> Result<u32, RowError> {
        self.has_negative_subject |= cell.starts_with('-');
        self.read(cell)
    }

    /// Whether the negative labels are a few usual markers, and no hashes.
    pub fn has_markers(&self) -> bool {
        let negatives =
            Vec::from_iter(self.texts.iter().filter_map(|text| negative_number(text)).take(4));
        (1..=3).contains(&negatives.len())
            && negatives.iter().all(|it| matches!(it, 1..=9 | 99 | 999 | 9999))
    }

    /// As [`Self::finish`], with the user's choice or else what the file shows.
    pub fn finish_or_ask(
        self,
        path: &Path,
        given: Option<NegativeLabels>,
        report: &mut Report,
    ) -> Result<(Labels, Vec<u32>), InputError> {
        let (has_markers, key) =
            (given.is_none() && self.has_markers(), setting("negative_labels"));
        if has_markers && self.has_negative_subject {
            let problem = "its few negative labels could be devices, or marks for nobody";
            return Err(InputError::new(
                path,
                problem,
                format!("set {key} to `devices` or `nobody`"),
            ));
        } else if has_markers {
            report.warn(format!("took the negative labels for nobody: {key} changes that"));
        }
        Ok(self.finish(has_markers || given == Some(NegativeLabels::Nobody), report))
    }

    /// The labels in natural order, and the device that each token stands for.
    pub fn finish(mut self, negatives_are_nobody: bool, report: &mut Report) -> (Labels, Vec<u32>) {
        drop(self.by_spelling);
        let is_somebody = |text: &str| !negatives_are_nobody || negative_number(text).is_none();
        let text_tokens = Vec::from_iter(
            (0..self.texts.len()).filter(|&it| is_somebody(&self.texts[it])).map(|it| 2 * it + 1),
        );
        let text_count = self.texts.len();
        self.texts.retain(|text| is_somebody(text));
        let is_seen = |&number: &usize| self.seen[number / 64] >> (number % 64) & 1 == 1;
        let numbers: Vec<usize> = (0..self.seen.len() * 64).filter(is_seen).collect();
        let numbers_end = numbers.last().map_or(0, |last| last + 1);
        let (labels, devices) = if self.texts.is_empty() && numbers_end == numbers.len() {
            (Labels::Numbers(numbers_end), (0..numbers_end as u32).collect())
        } else {
            let spelled = numbers.iter().map(|number| number.to_string().into());
            Labels::sort(spelled.chain(self.texts).collect())
        };
        if let Labels::Texts(texts) = &labels {
            report_likely_typos(texts, report);
        }
        let mut by_token = vec![NOBODY; 2 * numbers_end.max(text_count)];
        let tokens = numbers.iter().map(|number| 2 * number).chain(text_tokens);
        tokens.zip(devices).for_each(|(token, device)| by_token[token] = device);
        (labels, by_token)
    }

    /// The token of a small whole number, or of a spelling that has been seen.
    #[inline]
    fn token(&mut self, spelling: &str) -> Option<u32> {
        let Some(number) = direct_number(spelling) else {
            return self.by_spelling.get(spelling).copied();
        };
        if number / 64 >= self.seen.len() {
            self.seen.resize(number / 64 + 1, 0);
        }
        self.seen[number / 64] |= 1 << (number % 64);
        Some(2 * number as u32)
    }

    fn read_new(&mut self, cell: &str) -> Result<u32, RowError> {
        let label = label_of(cell)?;
        let token = match self.token(&label) {
            Some(token) => token,
            None if self.is_full() => {
                let problem = format!("the file has more than {DEVICES_MAX} devices");
                return Err(RowError::new(problem, "check which columns hold the devices"));
            }
            None => {
                let token = 2 * self.texts.len() as u32 + 1;
                self.by_spelling.insert(label.as_str().into(), token);
                self.texts.push(label.as_str().into());
                token
            }
        };
        if cell != label {
            self.by_spelling.insert(cell.into(), token);
        }
        Ok(token)
    }

    /// Counts every number up to the highest seen, so that no row has to update a count.
    fn is_full(&self) -> bool {
        self.texts.len() + self.seen.len() * 64 >= DEVICES_MAX
    }
}

fn negative_number(label: &str) -> Option<u64> {
    whole_number(label.strip_prefix('-')?)
}

fn direct_number(spelling: &str) -> Option<usize> {
    whole_number(spelling).filter(|&number| number < DIRECT_NUMBERS).map(|number| number as usize)
}

/// The label that a cell stands for: itself, unless a program wrote a whole number as a float.
fn label_of(cell: &str) -> Result<String, RowError> {
    let fill_in = "name the device, or remove the row";
    let is_error_cell = cell.starts_with('#') && cell.ends_with(['!', '?']);
    if cell.is_empty() {
        return Err(RowError::new("a device is missing", fill_in));
    } else if is_error_cell || matches!(cell, "NaN" | "nan" | "n/a" | "N/A" | "#N/A" | "NULL") {
        return Err(RowError::new(
            format!("{} stands where a device should", excerpt(cell)),
            fill_in,
        ));
    } else if cell.len() > LABEL_BYTES_MAX {
        let problem = format!("the label {} is over {LABEL_BYTES_MAX} bytes long", excerpt(cell));
        return Err(RowError::new(problem, "shorten it, or look for a stray quote"));
    }
    if let Some((whole, decimals)) = cell.split_once(['.', ','])
        && whole_number(whole.strip_prefix('-').unwrap_or(whole)).is_some()
        // `1,000` is a thousand.
        && !cell.ends_with(",000")
        && !decimals.is_empty() && decimals.bytes().all(|digit| digit == b'0')
    {
        return Ok(whole.to_owned());
    }
    // Programs sign the exponent, which tells `4.92e+02` from a hexadecimal label such as `12e3`.
    if let Some((mantissa, _)) = cell.split_once("e+").or_else(|| cell.split_once("E+"))
        && let Ok(thousandths) = DecimalMark::Undecided.parse_scaled(cell, 1000)
        && thousandths % 1000 == 0
    {
        let label = (thousandths / 1000).to_string();
        if label.len() > 11 && label.len() >= mantissa.len() {
            let problem = format!("the label {} has lost its last digits", excerpt(cell));
            return Err(RowError::new(problem, "export the column again, formatted as text"));
        }
        return Ok(label);
    }
    Ok(from_spreadsheet_cell(cell).to_owned())
}

fn report_likely_typos(texts: &[Box<str>], report: &mut Report) {
    // Whole numbers sort first.
    let numbers = texts.partition_point(|text| whole_number(text).is_some());
    let words = &texts[numbers..];
    if (1..=3).contains(&words.len()) && numbers >= 4 * words.len() {
        let words: Vec<_> = words.iter().map(|word| excerpt(word)).collect();
        report.warn(format!("kept {} among labels that are otherwise numbers", words.join(", ")));
    }
    let has = |range: std::ops::RangeInclusive<char>| {
        words.iter().find(|word| word.chars().any(|c| range.contains(&c)))
    };
    if let Some(word) = has('\u{300}'..='\u{36f}').filter(|_| has('À'..='ſ').is_some()) {
        let word = excerpt(word);
        report.warn(format!("labels encode accents in two ways, which may split {word} in two"));
    }
    let mut by_folded = HashMap::default();
    for word in words {
        let folded = fold(word);
        let number =
            texts[..numbers].binary_search_by_key(&whole_number(&folded), |n| whole_number(n));
        let twin =
            number.ok().map(|place| &texts[place]).or_else(|| by_folded.insert(folded, word));
        if let Some(twin) = twin {
            let (twin, word) = (excerpt(twin), excerpt(word));
            return report
                .warn(format!("kept look-alike labels, such as {twin} and {word}, apart"));
        }
    }
}

/// The label without the differences that a typo makes: `Ann.`, `ａｎｎ`, `007`.
fn fold(label: &str) -> String {
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c),
        _ => c,
    };
    let bare = label.trim_start_matches('0').trim_end_matches('.');
    bare.chars().map(narrow).flat_map(char::to_lowercase).collect()
}

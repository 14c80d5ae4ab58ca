//! Collects the labels in a file.

use foldhash::HashMap;
use input_files::{DecimalMark, Row, excerpt, from_spreadsheet_cell};

use super::row_error::RowError;
use crate::labels::{Labels, whole_number};
use crate::limits::{DEVICES_MAX, LABEL_BYTES_MAX};
use crate::report::Report;

/// Whole numbers below this need no look-up, which with a million devices would miss the cache on
/// every row.
const DIRECT_NUMBERS: u64 = 1 << 22;

/// Gives each label a token until all are known and can be numbered: twice its value for a small
/// whole number, and an odd one for any other.
#[derive(Default)]
pub(crate) struct LabelReader {
    /// One bit for each small whole number.
    seen: Vec<u64>,
    texts: Vec<Box<str>>,
    /// The token of every other spelling that has been seen, such as `ann` and `875.0`.
    by_spelling: HashMap<Box<str>, u32>,
}

impl LabelReader {
    #[inline]
    pub fn read(&mut self, row: &Row, column: usize) -> Result<u32, RowError> {
        let cell = row.cell(column);
        match self.token(cell) {
            Some(token) => Ok(token),
            None => self.read_new(cell),
        }
    }

    /// The labels in natural order, and the device that each token stands for.
    pub fn finish(self, report: &mut Report) -> (Labels, Vec<u32>) {
        drop(self.by_spelling);
        let is_seen = |&number: &usize| self.seen[number / 64] >> (number % 64) & 1 == 1;
        let numbers: Vec<usize> = (0..self.seen.len() * 64).filter(is_seen).collect();
        let (text_count, numbers_end) =
            (self.texts.len(), numbers.last().map_or(0, |last| last + 1));
        let (labels, devices) = if text_count == 0 && numbers_end == numbers.len() {
            (Labels::Numbers(numbers_end), (0..numbers_end as u32).collect())
        } else {
            let spelled = numbers.iter().map(|number| number.to_string().into());
            Labels::sort(spelled.chain(self.texts).collect())
        };
        if let Labels::Texts(texts) = &labels {
            report_likely_typos(texts, report);
        }
        let mut by_token = vec![0; 2 * numbers_end.max(text_count)];
        let tokens =
            numbers.iter().map(|number| 2 * number).chain((0..text_count).map(|text| 2 * text + 1));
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

//! Numbers the distinct names in a column: labels, categories or owners.

use foldhash::HashMap;

use crate::error::some_of;

/// Distinct names, numbered as they are first met.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    codes: HashMap<String, u32>,
    names: Vec<String>,
}

/// A name without the decimals that pandas adds to whole numbers: `7.0` is `7`.
pub(crate) fn plain_name(name: &str) -> &str {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    match name.split_once(['.', ',']) {
        Some((whole, "0" | "00")) if is_digits(whole.trim_start_matches('-')) => whole,
        _ => name,
    }
}

impl Names {
    pub fn code(&mut self, name: &str) -> u32 {
        let name = plain_name(name);
        if let Some(&code) = self.codes.get(name) {
            return code;
        }
        let code = self.names.len() as u32;
        self.codes.insert(name.to_owned(), code);
        self.names.push(name.to_owned());
        code
    }

    /// The names in the order of their codes.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    /// The names in order, and each code's place among them. Numbers come first, by value.
    /// Text follows without regard to case, with `user2` before `user10`.
    pub fn sorted(&self) -> (Vec<String>, Vec<u32>) {
        let mut keyed: Vec<_> = (self.names.iter().zip(0..))
            .map(|(name, code): (_, usize)| {
                let value = name.parse().ok().filter(|value: &f64| value.is_finite());
                let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
                (value.unwrap_or(f64::INFINITY), (stem.to_lowercase(), name.len(), name), code)
            })
            .collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        let mut places = vec![0; keyed.len()];
        for (place, (.., code)) in (0..).zip(&keyed) {
            places[*code] = place;
        }
        (keyed.into_iter().map(|(_, (.., name), _)| name.clone()).collect(), places)
    }

    /// A warning if two of these `things` are probably one, spelled in two ways.
    pub fn warn_of_lookalikes(&self, things: &str) -> Option<String> {
        let mut seen = HashMap::default();
        let pair = self.iter().find_map(|name| Some([seen.insert(folded(name)?, name)?, name]))?;
        Some(format!(
            "the {things} {} look alike, and are kept apart; if they are one, spell it one way",
            some_of(pair)
        ))
    }
}

/// A name without letter case, a final full stop, wide letters, or the two ways to encode an accent.
pub(crate) fn folded(name: &str) -> Option<String> {
    // Single letters are left alone: `a` and `A` are two classes of handwriting.
    name.chars().nth(1)?;
    let mut look = String::new();
    for character in name.trim_end_matches('.').chars().flat_map(char::to_lowercase) {
        match character {
            '\u{300}'..='\u{36f}' => {
                look.pop();
                look.push('\u{fffd}');
            }
            'à'..='ž' => look.push('\u{fffd}'),
            '！'..='～' => look.push(char::from((u32::from(character) - 0xfee0) as u8)),
            _ => look.push(character),
        }
    }
    Some(look)
}

//! Numbers as spreadsheets and people write them.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::excerpt;

/// What stands before the decimals of a number. The other mark may then separate thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
    /// Not known: `12.5` and `12,5` are both read, `1.234` has decimals, and `1,234` is refused.
    #[serde(skip)]
    Undecided,
}

/// Why a cell gave no number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberError {
    /// The cell is empty.
    Empty,
    /// The cell is text, or has another decimal mark than the rest of the table.
    NotANumber,
    /// NaN or an infinity.
    NotFinite,
    /// Beyond what the result can hold.
    TooLarge,
    /// Like `1,234`, where nothing says what the comma means.
    Ambiguous,
}

impl NumberError {
    /// The problem, as a clause about the cell: `` `abc` is not a number ``.
    pub fn problem(self, cell: &str) -> String {
        let cell = excerpt(cell);
        match self {
            Self::Empty => "the cell is empty".to_owned(),
            Self::NotANumber => format!("{cell} is not a number"),
            Self::NotFinite => format!("{cell} is not a finite number"),
            Self::TooLarge => format!("{cell} is too large"),
            Self::Ambiguous => format!("the comma in {cell} could mark decimals or thousands"),
        }
    }

    /// What the user can do.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Ambiguous => "write numbers with a decimal point and no thousands separator",
            Self::NotANumber => {
                "write a bare number, with the table's usual decimal mark, or remove the row"
            }
            Self::Empty | Self::NotFinite | Self::TooLarge => "correct it, or remove the row",
        }
    }
}

impl DecimalMark {
    /// The cell as a finite number.
    pub fn parse(self, cell: &str) -> Result<f64, NumberError> {
        let plain = self.plain(cell)?;
        match plain.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(number),
            Ok(_) => Err(NumberError::TooLarge),
            Err(_) => Err(NumberError::NotANumber),
        }
    }

    /// The cell times `factor`, rounded to a whole number without passing through a float, which
    /// would lose the nanoseconds of a Unix time. The first 22 digits count.
    pub fn parse_scaled(self, cell: &str, factor: u64) -> Result<i128, NumberError> {
        if (1..19).contains(&cell.len()) && cell.bytes().all(|byte| byte.is_ascii_digit()) {
            let whole = cell.bytes().fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'));
            return Ok(i128::from(whole) * i128::from(factor));
        }
        let plain = self.plain(cell)?;
        let unsigned = plain.strip_prefix(['-', '+']).unwrap_or(&plain);
        let (digits, exponent) = split_decimal(unsigned).ok_or(NumberError::NotANumber)?;
        let product = digits.checked_mul(i128::from(factor)).ok_or(NumberError::TooLarge)?;
        let power = 10_i128.checked_pow(exponent.unsigned_abs());
        let size = match power {
            _ if product == 0 => Some(0),
            Some(1) => Some(product),
            Some(power) if exponent < 0 => product.checked_add(power / 2).map(|sum| sum / power),
            None if exponent < 0 => Some(0),
            _ => power.and_then(|power| product.checked_mul(power)),
        };
        let size = size.ok_or(NumberError::TooLarge)?;
        Ok(if plain.starts_with('-') { -size } else { size })
    }

    /// The mark that these cells show, given what a lone `1,234` should count as.
    pub(crate) fn of<'a>(cells: impl Iterator<Item = &'a str>, doubtful_comma: Self) -> Self {
        let (mut point, mut comma, mut any_point, mut any_comma) = (false, false, false, false);
        for cell in cells.filter(|cell| cell.contains(['.', ','])) {
            match (Self::Point.parse(cell).is_ok(), Self::Comma.parse(cell).is_ok()) {
                (true, false) => point = true,
                (false, true) => comma = true,
                (true, true) if cell.contains('.') => any_point = true,
                (true, true) => any_comma = true,
                (false, false) => {}
            }
        }
        match (point, comma, any_point, any_comma) {
            (true, false, ..) | (false, false, true, false) => Self::Point,
            (false, true, ..) => Self::Comma,
            (false, false, false, true) => doubtful_comma,
            _ => Self::Undecided,
        }
    }

    /// The cell with a decimal point and no thousands separators. It may still be no number.
    fn plain(self, cell: &str) -> Result<Cow<'_, str>, NumberError> {
        if cell.is_empty() {
            return Err(NumberError::Empty);
        }
        let is_plain = |byte: u8| match byte {
            b'0'..=b'9' | b'-' | b'+' | b'e' | b'E' => true,
            b'.' => self != Self::Comma,
            _ => false,
        };
        if cell.bytes().all(is_plain) {
            return Ok(Cow::Borrowed(cell));
        }
        let unsigned = cell.strip_prefix(['-', '+', '−']).unwrap_or(cell);
        if ["nan", "inf", "infinity"].iter().any(|word| unsigned.eq_ignore_ascii_case(word)) {
            return Err(NumberError::NotFinite);
        }
        let sign = if cell.starts_with(['-', '−']) { "-" } else { "" };
        let read = |mark| ungroup(unsigned, mark).map(|digits| format!("{sign}{digits}"));
        let plain = match self {
            Self::Point => read('.'),
            Self::Comma => read(','),
            Self::Undecided => match (read('.'), read(',')) {
                (Some(one), Some(other)) if one != other && cell.contains(',') => {
                    return Err(NumberError::Ambiguous);
                }
                (point, comma) => point.or(comma),
            },
        };
        plain.map(Cow::Owned).ok_or(NumberError::NotANumber)
    }
}

/// Removes thousands separators, which must stand three digits apart, and turns `mark` into a point.
fn ungroup(unsigned: &str, mark: char) -> Option<String> {
    let is_separator = |c: char| c != mark && ".,'’ \u{a0}\u{202f}\u{2009}".contains(c);
    let (whole, rest) =
        unsigned.split_at(unsigned.find([mark, 'e', 'E']).unwrap_or(unsigned.len()));
    let groups: Vec<&str> = whole.split(is_separator).collect();
    let well_grouped = match groups[..] {
        [first, ref later @ ..] if !later.is_empty() => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && later.iter().all(|group| group.len() == 3)
        }
        _ => true,
    };
    let plain = groups.concat() + &rest.replace(mark, ".");
    (well_grouped && !rest.contains(is_separator) && split_decimal(&plain).is_some())
        .then_some(plain)
}

/// `12.5e3` as (125, 2).
fn split_decimal(unsigned: &str) -> Option<(i128, i32)> {
    const DIGITS_KEPT: i128 = 10_i128.pow(21);
    let (mut digits, mut exponent, mut any_digit, mut in_decimals) = (0, 0_i32, false, false);
    for (place, byte) in unsigned.bytes().enumerate() {
        match byte {
            b'0'..=b'9' if digits < DIGITS_KEPT => {
                digits = digits * 10 + i128::from(byte - b'0');
                exponent -= i32::from(in_decimals);
                any_digit = true;
            }
            b'0'..=b'9' => exponent += i32::from(!in_decimals),
            b'.' if !in_decimals => in_decimals = true,
            b'e' | b'E' => {
                exponent = exponent.saturating_add(unsigned[place + 1..].parse().ok()?);
                break;
            }
            _ => return None,
        }
    }
    any_digit.then_some((digits, exponent))
}

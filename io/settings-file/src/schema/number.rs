//! Whole numbers, bounds, and the ranges of Rust's number types.

use std::cmp::Ordering;

use diagnostic::{Diagnostic, diagnostic};
use serde_json::{Number, Value};

use super::shape::Shape;

/// Every decimal of up to this many digits survives the trip through an `f64`.
const EXACT_DIGITS_MAX: usize = 15;

/// The integer that was written, be it as `10`, `10.0` or `1e1`; none if digits may be lost.
pub(crate) fn whole_number(number: &Number) -> Option<i128> {
    number.as_i128().or_else(|| {
        let digits = number.as_f64()?.to_string();
        let is_exact = digits.trim_matches(['-', '0']).len() <= EXACT_DIGITS_MAX;
        digits.parse().ok().filter(|_| is_exact)
    })
}

fn compare(a: &Number, b: &Number) -> Ordering {
    match (a.as_i128(), b.as_i128()) {
        (Some(a), Some(b)) => a.cmp(&b),
        _ => a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(Ordering::Equal),
    }
}

#[derive(Clone, Copy)]
struct Bound<'s> {
    limit: &'s Number,
    is_exclusive: bool,
    /// How a number inside the bound compares with the limit.
    inside: Ordering,
}

impl<'s> Bound<'s> {
    fn tightest(
        shape: &Shape<'s>,
        inclusive: &str,
        exclusive: &str,
        inside: Ordering,
    ) -> Option<Self> {
        let stated = |keyword, is_exclusive| {
            (shape.keywords(keyword).filter_map(Value::as_number)).map(move |limit| Bound {
                limit,
                is_exclusive,
                inside,
            })
        };
        (stated(inclusive, false).chain(stated(exclusive, true)))
            .reduce(|old, new| if old.admits(new.limit) { new } else { old })
    }

    fn admits(&self, number: &Number) -> bool {
        let order = compare(number, self.limit);
        order == self.inside || (order.is_eq() && !self.is_exclusive)
    }

    fn shown(&self) -> String {
        self.limit.to_string().trim_end_matches(".0").replace("e+", "e")
    }

    fn phrase(&self) -> String {
        let relation = match (self.inside, self.is_exclusive) {
            (Ordering::Greater, true) => "above",
            (Ordering::Greater, false) => "at least",
            (_, true) => "below",
            (_, false) => "at most",
        };
        format!("{relation} {}", self.shown())
    }
}

/// The bounds that a schema states for a number.
pub(super) struct Bounds<'s>(Vec<Bound<'s>>);

impl<'s> Bounds<'s> {
    pub fn of(shape: &Shape<'s>) -> Self {
        let lower = Bound::tightest(shape, "minimum", "exclusiveMinimum", Ordering::Greater);
        let upper = Bound::tightest(shape, "maximum", "exclusiveMaximum", Ordering::Less);
        Self(lower.into_iter().chain(upper).collect())
    }

    pub fn admit(&self, number: &Number) -> bool {
        self.0.iter().all(|bound| bound.admits(number))
    }

    /// Such as `from 1 to 8` or `above 0 and at most 1`; empty without bounds.
    pub fn phrase(&self) -> String {
        match self.0.as_slice() {
            [lower, upper] if !lower.is_exclusive && !upper.is_exclusive => {
                format!("from {} to {}", lower.shown(), upper.shown())
            }
            bounds => bounds.iter().map(Bound::phrase).collect::<Vec<_>>().join(" and "),
        }
    }

    /// The limits themselves, as examples where no round number is inside them.
    pub fn limits(&self) -> impl Iterator<Item = Number> {
        self.0.iter().map(|bound| bound.limit.clone())
    }
}

/// The number as serde should see it, or what is wrong with it.
pub(super) fn check(number: &Number, shape: &Shape) -> Result<Number, Diagnostic> {
    let bounds = Bounds::of(shape);
    if !bounds.admit(number) {
        return Err(diagnostic!("must be {}, found {number}", bounds.phrase()));
    }
    let real = number.as_f64().unwrap_or_default();
    if shape.is("integer") {
        if real.fract() != 0.0 {
            return Err(diagnostic!("expected a whole number, found {number}"; "round it"));
        }
        // This is how schemars writes the signed `NonZero` types.
        if real == 0.0 && shape.keywords("not").any(|not| not["const"] == 0) {
            return Err(diagnostic!("must not be 0"));
        }
        let (least, most) = integer_range(shape.format());
        return match whole_number(number) {
            Some(whole) if (least..=most).contains(&whole) => {
                Ok(Number::from_i128(whole).unwrap_or_else(|| number.clone()))
            }
            None if real > least as f64 && real < most as f64 => Err(diagnostic!(
                "{number} may have lost digits"; "write it without a point or exponent"
            )),
            _ if real < 0.0 => Err(diagnostic!("must be at least {least}, found {number}")),
            _ => Err(diagnostic!("must be at most {most}, found {number}")),
        };
    }
    // serde would quietly make these infinity and zero.
    if shape.format() == Some("float") && real != 0.0 {
        let single = real as f32;
        if single.is_infinite() || single == 0.0 {
            return Err(diagnostic!(
                "{number} doesn't fit 32 bits"; "keep its size from 1e-38 to 1e38"
            ));
        }
    }
    Ok(number.clone())
}

fn integer_range(format: Option<&str>) -> (i128, i128) {
    let format = format.unwrap_or_default();
    let Some(width) = format.trim_start_matches('u').strip_prefix("int") else {
        return (i64::MIN.into(), u64::MAX.into());
    };
    // A JSON value holds no more than 64 bits.
    let bits = width.parse().unwrap_or(usize::BITS).clamp(8, 64);
    if format.starts_with('u') {
        (0, (1 << bits) - 1)
    } else {
        (-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
    }
}

//! From values to places along an axis, and round values to mark there.

use super::Axis;

/// The most steps between the ticks of an axis.
pub(super) const STEPS_MAX: f64 = 9.0;
/// Forgives the rounding in, say, 0.3 / 0.1.
const SLACK: f64 = 1e-9;

/// Where an axis without a range of its own ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ends {
    AtData,
    AtTicks,
}

pub(super) struct Scale {
    is_logarithmic: bool,
    /// The exponents, if it is logarithmic.
    ends: [f64; 2],
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    pub fn new(axis: &Axis, values: impl Iterator<Item = f64>, ends: Ends, steps_max: f64) -> Self {
        let is_logarithmic = axis.is_logarithmic;
        let values: Vec<_> = axis.range.map_or_else(|| values.collect(), Vec::from);
        let values = values.into_iter().filter(|&value| axis.can_show(value));
        let places = values.map(|value| if is_logarithmic { value.log10() } else { value });
        let [low, high] = span(places, is_logarithmic);
        let is_rounded = ends == Ends::AtTicks && axis.range.is_none();
        // Less than a decade has too few powers of ten to mark.
        if is_logarithmic && high - low >= 1.0 {
            // Data that ends just short of a power of ten gets that tick.
            let is_near = axis.range.is_none() && high.ceil() - high < (high - low) * 0.02;
            let (ends, ticks) =
                decades([low, if is_near { high.ceil() } else { high }], is_rounded, steps_max);
            return Self { is_logarithmic, ends, ticks };
        }
        if is_logarithmic {
            let margin = if is_rounded { (high - low) * 0.04 } else { 0.0 };
            let ends = [low - margin, high + margin];
            let (_, ticks) =
                steps(ends.map(|end| 10_f64.powf(end)), false, axis.is_count, steps_max);
            return Self { is_logarithmic, ends, ticks };
        }
        let (ends, ticks) = steps([low, high], is_rounded, axis.is_count, steps_max);
        Self { is_logarithmic, ends, ticks }
    }

    /// The whole multiples of each power of ten, whose crowding shows that an axis is logarithmic.
    pub fn fine_marks(&self) -> impl Iterator<Item = f64> {
        let [low, high] = self.ends;
        let has_room = self.is_logarithmic && (1.0..=6.0).contains(&(high - low));
        let exponents = (low.floor() as i32..=high.floor() as i32).take_while(move |_| has_room);
        let marks = exponents.flat_map(|exponent| {
            (1..10).map(move |factor| f64::from(factor) * 10_f64.powi(exponent))
        });
        marks.filter(move |mark| (low..=high).contains(&mark.log10()))
    }

    /// 0 at the axis' start and 1 at its end.
    pub fn share(&self, value: f64) -> f64 {
        let place = if self.is_logarithmic { value.max(0.0).log10() } else { value };
        // Far enough outside to keep a line's slope, and near enough for a renderer's numbers.
        ((place - self.ends[0]) / (self.ends[1] - self.ends[0])).clamp(-1000.0, 1000.0)
    }
}

/// The least and the greatest, moved apart if they are one.
fn span(places: impl Iterator<Item = f64>, is_logarithmic: bool) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], place: f64| [low.min(place), high.max(place)];
    let [low, high] = places.fold([f64::INFINITY, f64::NEG_INFINITY], widen);
    if high - low > low.abs() * 1e-9 {
        [low, high]
    } else if low > high || low == 0.0 {
        [0.0, 1.0]
    } else {
        let margin = if is_logarithmic { 0.5 } else { low.abs() * 0.1 };
        [low - margin, high + margin]
    }
}

/// The ends, and ticks at every 1, 2 or 5 times a power of ten.
fn steps(
    [low, high]: [f64; 2],
    is_rounded: bool,
    is_count: bool,
    steps_max: f64,
) -> ([f64; 2], Vec<(f64, String)>) {
    let least = ((high - low) / steps_max).max(if is_count { 1.0 } else { 0.0 });
    let power = 10_f64.powf(least.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
    let step = steps.into_iter().find(|step| step * (1.0 + SLACK) >= least).unwrap_or(10.0 * power);
    let (first, last) = if is_rounded {
        ((low / step + SLACK).floor(), (high / step - SLACK).ceil())
    } else {
        ((low / step - SLACK).ceil(), (high / step + SLACK).floor())
    };
    let largest = (first * step).abs().max((last * step).abs());
    let ticks = (first as i64..=last as i64).map(|count| count as f64 * step);
    let ticks = ticks.map(|value| (value, label(value, step, largest))).collect();
    (if is_rounded { [first * step, last * step] } else { [low, high] }, ticks)
}

/// As [`steps`], for exponents: ticks at powers of ten, and at 2 and 5 times them if those are few.
fn decades(
    [low, high]: [f64; 2],
    is_rounded: bool,
    steps_max: f64,
) -> ([f64; 2], Vec<(f64, String)>) {
    let factors: &[f64] = if high - low <= 2.7 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let stride = ((high - low) / steps_max).ceil();
    let exponents = (low / stride).floor() as i32..=(high / stride).ceil() as i32;
    let powers = exponents.map(|count| 10_f64.powi(count * stride as i32));
    let mut ticks: Vec<_> =
        powers.flat_map(|power| factors.iter().map(move |factor| factor * power)).collect();
    let mut ends = [low, high];
    if is_rounded {
        let places = || ticks.iter().map(|tick| tick.log10());
        ends[0] = places().rfind(|place| *place <= low + SLACK).unwrap_or(low);
        ends[1] = places().find(|place| *place >= high - SLACK).unwrap_or(high);
    }
    ticks.retain(|tick| (ends[0] - SLACK..=ends[1] + SLACK).contains(&tick.log10()));
    (ends, ticks.into_iter().map(|tick| (tick, label(tick, tick, tick))).collect())
}

/// With the digits that tell it from a tick one `step` away, in the notation that suits `largest`.
fn label(value: f64, step: f64, largest: f64) -> String {
    let exponent = |number: f64| (number.abs().log10() + SLACK).floor() as i32;
    let label = if (-4..7).contains(&exponent(largest)) {
        format!("{value:.*}", (-exponent(step)).max(0) as usize)
    } else if value == 0.0 {
        "0".to_owned()
    } else {
        format!("{value:.*e}", (exponent(value) - exponent(step)).max(0) as usize)
    };
    label.replace('-', "−")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(axis: &Axis, values: &[f64], ends: Ends) -> String {
        let scale = Scale::new(axis, values.iter().copied(), ends, STEPS_MAX);
        assert!(
            scale.ticks.iter().all(|(tick, _)| (-1e-6..1.0 + 1e-6).contains(&scale.share(*tick)))
        );
        scale.ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_numbers() {
        let axis = Axis::default();
        assert_eq!(ticks(&axis, &[0.0, 8.3], Ends::AtData), "0 1 2 3 4 5 6 7 8");
        assert_eq!(ticks(&axis, &[0.04, 0.97], Ends::AtTicks), "0.0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(ticks(&axis, &[-30.0, 70.0], Ends::AtTicks), "−40 −20 0 20 40 60 80");
        assert_eq!(ticks(&axis, &[0.0, 2.2e9], Ends::AtData), "0 5e8 1.0e9 1.5e9 2.0e9");
        assert_eq!(ticks(&Axis { is_count: true, ..axis }, &[0.0, 2.0], Ends::AtData), "0 1 2");
    }

    #[test]
    fn a_logarithmic_axis_leaves_out_zero() {
        let axis = Axis { is_logarithmic: true, ..Axis::default() };
        assert_eq!(ticks(&axis, &[0.0, 0.3, 4.0], Ends::AtTicks), "0.2 0.5 1 2 5");
        assert_eq!(ticks(&axis, &[0.004, 2000.0], Ends::AtData), "0.01 0.1 1 10 100 1000");
    }

    #[test]
    fn any_data_gets_an_axis() {
        let cases: [&[f64]; 6] =
            [&[], &[0.0], &[0.5], &[f64::NAN, f64::INFINITY], &[1e-30, 3e38], &[7.0, 7.0 + 1e-12]];
        for (values, is_logarithmic) in cases.iter().flat_map(|case| [(case, false), (case, true)])
        {
            let ticks = ticks(&Axis { is_logarithmic, ..Axis::default() }, values, Ends::AtTicks);
            assert!((2..=13).contains(&ticks.split(' ').count()), "{values:?}: {ticks}");
        }
    }
}

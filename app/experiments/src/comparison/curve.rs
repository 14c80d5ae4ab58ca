//! One curve, with a band, from the curves of several seeds.

use figures::Point;

use super::spread::Spread;

/// More than a figure has room to show.
const POINTS_MAX: usize = 1000;

/// Each curve is a list of `[x, y]` in order of x, and none is empty.
pub(super) fn mean(curves: &[Vec<[f64; 2]>]) -> Vec<Point> {
    let Some(first) = curves.first() else { return Vec::new() };
    let places = |curve: &[[f64; 2]]| curve.iter().map(|&[x, _]| x).collect::<Vec<_>>();
    // Averaging by position keeps what happens while x stands still, as bytes do in local training.
    let are_aligned = curves.iter().all(|curve| places(curve) == places(first));
    if are_aligned || curves.iter().all(|curve| curve.len() == 1) {
        let at = |position: usize| {
            let x = Spread::of(curves.iter().map(|curve| curve[position][0]))?.mean;
            point(x, curves.iter().map(|curve| curve[position][1]))
        };
        return thinned((0..first.len()).collect(), POINTS_MAX)
            .into_iter()
            .filter_map(at)
            .collect();
    }
    let start = curves.iter().map(|curve| curve[0][0]).fold(0.0, f64::max);
    let mut all: Vec<_> = curves.iter().flat_map(|curve| places(curve)).collect();
    all.retain(|&x| x >= start);
    all.sort_by(f64::total_cmp);
    all.dedup();
    let at = |x: f64| point(x, curves.iter().map(|curve| height(curve, x)));
    thinned(all, POINTS_MAX).into_iter().filter_map(at).collect()
}

/// Straight between evaluations, and level after the last.
fn height(curve: &[[f64; 2]], x: f64) -> f64 {
    let after = curve.partition_point(|&[place, _]| place <= x);
    let [left, low] = curve[after - 1];
    match curve.get(after) {
        Some(&[right, high]) if x > left => low + (high - low) * (x - left) / (right - left),
        _ => low,
    }
}

fn point(x: f64, heights: impl Iterator<Item = f64>) -> Option<Point> {
    let Spread { mean, deviation, .. } = Spread::of(heights)?;
    Some(Point {
        x,
        y: mean,
        band: deviation.map(|deviation| [mean - deviation, mean + deviation]),
    })
}

/// Evenly chosen, with both ends.
pub(super) fn thinned<T: Copy>(items: Vec<T>, most: usize) -> Vec<T> {
    if items.len() <= most {
        return items;
    }
    (0..most).map(|number| items[number * (items.len() - 1) / (most - 1)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heights(curves: &[Vec<[f64; 2]>]) -> Vec<[f64; 2]> {
        mean(curves).iter().map(|point| [point.x, point.y]).collect()
    }

    #[test]
    fn seeds_that_were_scored_at_other_places_are_interpolated_and_keep_their_last_score() {
        let curves = [vec![[0.0, 0.0], [4.0, 8.0]], vec![[0.0, 2.0], [1.0, 4.0]]];
        assert_eq!(heights(&curves), [[0.0, 1.0], [1.0, 3.0], [4.0, 6.0]]);
    }

    #[test]
    fn the_band_is_one_deviation_to_each_side() {
        let curves = [[1.0, 1.0], [2.0, 3.0], [6.0, 5.0]].map(|only| vec![only]);
        assert_eq!(mean(&curves), [Point { x: 3.0, y: 3.0, band: Some([1.0, 5.0]) }]);
    }

    #[test]
    fn a_long_curve_keeps_its_ends() {
        let thinned = heights(&[(0..=5000).map(|x| [f64::from(x); 2]).collect()]);
        assert_eq!((thinned.len(), thinned[0], thinned[999]), (1000, [0.0; 2], [5000.0; 2]));
    }
}

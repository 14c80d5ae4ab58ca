//! Each point's share of an aggregate, from their squared distances.

use jobs::Weighing;

/// Weiszfeld's method takes no distance to be shorter, as in Pillutla et al.
const DISTANCE_MIN: f64 = 1e-6;
const POWER_ITERATIONS: usize = 200;

/// The inputs must suit `rule`, with so many points.
pub(super) fn shares(rule: &Weighing, points: usize, inputs: &[&[f32]]) -> Vec<f32> {
    let squared = |one: usize, other: usize| f64::from(inputs[0][one * points + other]);
    let distance = |point: usize| squared(0, point).sqrt();
    let finite = Vec::from_iter((1..points).filter(|&point| squared(0, point).is_finite()));
    let equal = |chosen: &[usize], all: f64| {
        Vec::from_iter(chosen.iter().map(|&it| (it, all / chosen.len() as f64)))
    };
    let given = match *rule {
        _ if finite.is_empty() => Vec::new(),
        Weighing::Equal => equal(&finite, 1.0),
        Weighing::Inverse => {
            let inverse = |point: usize| distance(point).max(DISTANCE_MIN).recip();
            let total: f64 = finite.iter().map(|&it| inverse(it)).sum();
            finite.iter().map(|&it| (it, inverse(it) / total)).collect()
        }
        Weighing::Clipped { radius, ref weights } => {
            let factor = |point: usize| (f64::from(radius) / distance(point)).min(1.0);
            finite.iter().map(|&it| (it, f64::from(weights[it - 1]) * factor(it))).collect()
        }
        Weighing::Near { bound, share } => {
            let is_near =
                |point: &usize| distance(*point) <= f64::from(bound) * f64::from(inputs[1][0]);
            equal(&Vec::from_iter(finite.into_iter().filter(is_near)), share.into())
        }
        Weighing::Krum { byzantine, kept } => {
            let ranked = by_krum(&finite, byzantine as usize, squared);
            equal(&ranked[..(kept as usize).clamp(1, ranked.len())], 1.0)
        }
        Weighing::Bulyan { byzantine } => {
            let (byzantine, mut chosen) =
                ((byzantine as usize).min((finite.len() - 1) / 2), Vec::new());
            let mut left = finite;
            while left.len() > 2 * byzantine {
                let winner = by_krum(&left, byzantine, squared)[0];
                left.retain(|&it| it != winner);
                chosen.push(winner);
            }
            equal(&chosen, 1.0)
        }
        // It stays as it is, for the rule to turn down.
        Weighing::Nearest { point, .. } if !finite.contains(&(point as usize)) => {
            vec![(point as usize, 1.0)]
        }
        Weighing::Nearest { point, byzantine } => {
            let (count, mut nearest) =
                (finite.len().saturating_sub(byzantine as usize).max(1), finite);
            nearest.sort_by(|&one, &other| {
                squared(point as usize, one).total_cmp(&squared(point as usize, other))
            });
            equal(&nearest[..count], 1.0)
        }
        Weighing::Outlier => vec![(outlier(&finite, squared), 1.0)],
    };
    let mut shares = vec![0.0; points];
    given.iter().for_each(|&(point, share)| shares[point] = share as f32);
    let left = 1.0 - given.iter().map(|it| it.1).sum::<f64>();
    // Rounding must not let the centre in.
    shares[0] = if left > 1e-6 { left as f32 } else { 0.0 };
    shares
}

/// The lowest score first, and the earlier of two equal ones.
fn by_krum(
    points: &[usize],
    byzantine: usize,
    squared: impl Fn(usize, usize) -> f64,
) -> Vec<usize> {
    let nearest = points.len().saturating_sub(byzantine + 2).max(1);
    let score = |&point: &usize| {
        let others = points.iter().filter(|&&other| other != point);
        let mut distances = Vec::from_iter(others.map(|&other| squared(point, other)));
        distances.sort_by(f64::total_cmp);
        (distances.iter().take(nearest).sum::<f64>(), point)
    };
    let mut scores = Vec::from_iter(points.iter().map(score));
    scores.sort_by(|one, other| one.0.total_cmp(&other.0));
    scores.into_iter().map(|it| it.1).collect()
}

/// The centred distances are −2 times the Gram matrix, whose first eigenvector has each point's place along the
/// direction of most variance.
fn outlier(points: &[usize], squared: impl Fn(usize, usize) -> f64) -> usize {
    let centred = |numbers: Vec<f64>| {
        let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
        let largest =
            numbers.iter().fold(f64::MIN_POSITIVE, |most, it| most.max((it - mean).abs()));
        Vec::from_iter(numbers.iter().map(|it| (it - mean) / largest))
    };
    let mut places = centred((1..=points.len()).map(|it| (it as f64).sqrt()).collect());
    for _ in 0..POWER_ITERATIONS {
        let row = |&one: &usize| {
            points.iter().zip(&places).map(|(&other, place)| -squared(one, other) * place).sum()
        };
        places = centred(points.iter().map(row).collect());
    }
    let further =
        |best: usize, at: usize| if places[at].abs() > places[best].abs() { at } else { best };
    points[(0..points.len()).fold(0, further)]
}

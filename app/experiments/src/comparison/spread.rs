//! A mean over seeds.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub mean: f64,
    /// The sample standard deviation; one value has none.
    pub deviation: Option<f64>,
    /// The mean's 95% confidence interval, by Student's t.
    pub interval: Option<[f64; 2]>,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<_> = values.into_iter().collect();
        let (&first, count) = (values.first()?, values.len() as f64);
        // Measured from the first, so that equal values have exactly that mean and no deviation.
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let deviation = (count > 1.0).then(|| (squares / (count - 1.0)).sqrt());
        let margin =
            deviation.map(|it| distrs::StudentsT::ppf(0.975, count - 1.0) * it / count.sqrt());
        Some(Self {
            mean,
            deviation,
            interval: margin.map(|margin| [mean - margin, mean + margin]),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deviation_is_that_of_a_sample() {
        let of = |values: &[f64]| Spread::of(values.to_vec()).map(|it| (it.mean, it.deviation));
        assert_eq!(of(&[1.0, 3.0, 5.0]), Some((3.0, Some(2.0))));
        assert_eq!(of(&[0.1; 3]), Some((0.1, Some(0.0))));
        assert_eq!(of(&[7.0]), Some((7.0, None)));
        assert_eq!(of(&[]), None);
    }

    #[test]
    fn the_interval_is_students() {
        // The tables give 4.303 for two degrees of freedom, and 2.776 for four.
        let high = |values: &[f64]| Spread::of(values.to_vec()).unwrap().interval.unwrap()[1];
        assert!((high(&[1.0, 3.0, 5.0]) - (3.0 + 4.303 * 2.0 / 3_f64.sqrt())).abs() < 1e-3);
        assert!((high(&[1.0, 2.0, 3.0, 4.0, 5.0]) - (3.0 + 2.776 * 0.5_f64.sqrt())).abs() < 1e-3);
    }
}

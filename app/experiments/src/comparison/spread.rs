//! A mean over seeds.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub mean: f64,
    /// The sample standard deviation; one value has none.
    pub deviation: Option<f64>,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<_> = values.into_iter().collect();
        let (&first, count) = (values.first()?, values.len() as f64);
        // Measured from the first, so that equal values have exactly that mean and no deviation.
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Some(Self { mean, deviation: (count > 1.0).then(|| (squares / (count - 1.0)).sqrt()) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deviation_is_that_of_a_sample() {
        assert_eq!(Spread::of([1.0, 3.0, 5.0]), Some(Spread { mean: 3.0, deviation: Some(2.0) }));
        assert_eq!(Spread::of([0.1; 3]), Some(Spread { mean: 0.1, deviation: Some(0.0) }));
        assert_eq!(Spread::of([7.0]), Some(Spread { mean: 7.0, deviation: None }));
        assert_eq!(Spread::of([]), None);
    }
}

//! Seeded data of any size: Gaussian clouds, or a linear function with noise.

use std::convert::Infallible;

use keyed_random::Random;
use models::data::{Features, Goal, Samples, Targets};

use crate::limits::{LABELS_MAX, fit_values};
use crate::split::Unsplit;
use crate::{DataError, SyntheticData, Task};

pub(crate) fn draw(data: &SyntheticData, seed: u64) -> Result<Unsplit, DataError> {
    let count = data.samples.unwrap_or(10_000);
    let shape = match (data.features, &data.shape) {
        (None, Some(shape)) => shape.clone(),
        (features, _) => vec![features.unwrap_or(20)],
    };
    let too_large = |key| move |limit| DataError::setting(key, format!("{limit}; lower it"));
    let fit = |samples, shape: &[usize]| fit_values(samples, shape, size_of::<f32>());
    if fit(count, &shape).map_err(too_large("data.samples"))? == 0 {
        return Err(DataError::setting("data.samples", "samples and features must be at least 1"));
    }
    let width: usize = shape.iter().product();

    if data.task == Some(Task::Tokens) {
        return Err(crate::targets::no_tokens());
    }
    let is_regression = data.task == Some(Task::Regression);
    let (key, outputs, spread) = if is_regression {
        refuse(data.classes.is_some(), "data.classes", "classification")?;
        refuse(data.separation.is_some(), "data.separation", "classification")?;
        ("data.outputs", data.outputs.unwrap_or(1), 1.0)
    } else {
        refuse(data.outputs.is_some(), "data.outputs", "regression")?;
        refuse(data.noise.is_some(), "data.noise", "regression")?;
        let separation = data.separation.unwrap_or(5.0);
        ("data.classes", data.classes.unwrap_or(10), separation / std::f64::consts::SQRT_2)
    };
    if !(1..=LABELS_MAX).contains(&outputs) {
        return Err(DataError::setting(key, format!("must be from 1 to {LABELS_MAX}")));
    }
    let target_values =
        fit(count, &[if is_regression { outputs } else { 1 }]).map_err(too_large(key))?;
    // One vector for each output: a class's centre, or a target's weights.
    let mut random = Random::shared(seed, "synthetic structure");
    let vectors: Vec<f32> = (0..fit(outputs, &shape).map_err(too_large(key))?)
        .map(|_| (random.normal() * spread / (width as f64).sqrt()) as f32)
        .collect();

    let mut features = standard_normal(count, width, seed);
    let (goal, targets) = if is_regression {
        let mut values = Vec::with_capacity(target_values);
        for sample in features.chunks(width) {
            values.extend(vectors.chunks(width).map(|weights| {
                let terms = weights.iter().zip(sample).map(|(&w, &x)| f64::from(w) * f64::from(x));
                (terms.sum::<f64>() + data.noise.unwrap_or(0.1) * random.normal()) as f32
            }));
        }
        (Goal::Values(outputs), Targets::Values(values))
    } else {
        for (sample, centre) in features.chunks_mut(width).zip(vectors.chunks(width).cycle()) {
            sample.iter_mut().zip(centre).for_each(|(value, centre)| *value += centre);
        }
        let labels = (0..outputs as u32).cycle().take(count).collect();
        (Goal::Classes(super::numbered_labels(outputs)), Targets::Labels(labels))
    };
    let train = Samples { count, features: Features::Floats(features), targets };
    Ok(Unsplit { shape, goal, train, validation: None, test: None })
}

fn refuse(is_set: bool, key: &'static str, task: &str) -> Result<(), DataError> {
    let problem = format!("this applies only when data.task is `{task}`");
    if is_set { Err(DataError::setting(key, problem)) } else { Ok(()) }
}

/// Each sample has its own stream, so the number of threads changes nothing.
fn standard_normal(count: usize, width: usize, seed: u64) -> Vec<f32> {
    const VALUES_A_THREAD_MIN: usize = 1 << 16;
    let mut values = vec![0.0; count * width];
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let each = count.div_ceil(threads).max(VALUES_A_THREAD_MIN / width);
    let streams = Random::shared(seed, "synthetic samples");
    let Ok(_) =
        super::in_parallel(values.chunks_mut(each * width).enumerate(), |(part, values)| {
            for (row, sample) in (part * each..).zip(values.chunks_mut(width)) {
                let mut random = streams.clone().substream(row as u64);
                sample.fill_with(|| random.normal() as f32);
            }
            Ok::<_, Infallible>(())
        });
    values
}

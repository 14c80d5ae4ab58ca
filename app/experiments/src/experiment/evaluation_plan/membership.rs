//! The audit that calls a sample a member of the training data if its loss is low (Yeom et al., 2018).

use jobs::{JobError, Metric, SampleSet};
use native::Workload;

/// The share of the other samples that may be called members, as in Carlini et al. (2022).
const FALSE_POSITIVES: f64 = 0.01;

/// `outputs` are those for the members, and then for the others.
pub(super) fn audit(
    workload: &Workload,
    sets: [&SampleSet; 2],
    outputs: &[f32],
) -> Result<[f32; 2], JobError> {
    let mut outputs = outputs.chunks_exact(workload.network().outputs());
    let [members, others] = sets.map(|set| {
        let (split, rows) = workload.rows(set)?;
        let loss = |(row, outputs)| {
            let mut scorer = workload.scorer(split, &[Metric::Loss]);
            scorer.add([row], outputs);
            scorer.finish()[0]
        };
        Ok::<_, JobError>(Vec::from_iter(rows.iter().zip(&mut outputs).map(loss)))
    });
    Ok(auc_and_rate(&members?, others?))
}

fn auc_and_rate(members: &[f32], mut others: Vec<f32>) -> [f32; 2] {
    if members.iter().chain(&others).any(|loss| loss.is_nan()) {
        return [f32::NAN; 2];
    }
    others.sort_by(f32::total_cmp);
    // A tie counts half.
    let halves = |loss: &f32| {
        2 * others.len()
            - others.partition_point(|it| it < loss)
            - others.partition_point(|it| it <= loss)
    };
    let auc = members.iter().map(halves).sum::<usize>() as f64
        / (2 * members.len() * others.len()) as f64;
    let threshold = others[(FALSE_POSITIVES * others.len() as f64) as usize];
    [
        auc as f32,
        members.iter().filter(|&&loss| loss < threshold).count() as f32 / members.len() as f32,
    ]
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_auc_counts_pairs_and_the_rate_allows_one_false_positive_in_a_hundred() {
        // The others are 0 to 99. The members are below 100, 99, 49.5 and none of them, and two are below 1.
        let others = (0..100).map(|loss| loss as f32).collect();
        assert_eq!(super::auc_and_rate(&[-1.0, 0.5, 50.0, 200.0], others), [248.5 / 400.0, 0.5]);
    }
}

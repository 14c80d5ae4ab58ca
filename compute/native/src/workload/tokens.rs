//! Checks that what an embedding will look up is in its table.

use diagnostic::{Diagnostic, diagnostic};
use models::data::{Dataset, Features};

pub(super) fn check(dataset: &Dataset, vocabulary: usize) -> Result<(), Diagnostic> {
    let splits = [
        ("training", &dataset.train),
        ("validation", &dataset.validation),
        ("test", &dataset.test),
    ];
    for (split, samples) in splits.into_iter().filter(|(_, samples)| samples.count > 0) {
        let Features::Floats(numbers) = &samples.features else {
            return Err(diagnostic!(
                "model" => "an embedding needs tokens, but the samples are bytes, which count as pixels";
                "save them as wider integers"
            ));
        };
        let is_token = |it: &f32| it.fract() == 0.0 && (0.0..vocabulary as f32).contains(it);
        if let Some(at) = numbers.iter().position(|it| !is_token(it)) {
            return Err(diagnostic!(
                "model" => "its embedding knows the tokens from 0 to {}, but {split} sample {} has {}",
                vocabulary - 1, at / dataset.width(), numbers[at];
                "give whole numbers below its `vocabulary`, with `data.standardize` off"
            ));
        }
    }
    Ok(())
}

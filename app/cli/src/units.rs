//! Numbers as people read and write them.

use std::collections::BTreeMap;

use bytesize::ByteSize;
use diagnostic::{Diagnostic, diagnostic};
use run_store::Run;

/// As in `137,760`.
pub(super) fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// As in `7.32 GB`.
pub(super) fn bytes(number: u64) -> String {
    indicatif::DecimalBytes(number).to_string()
}

/// A score with four decimals, or in scientific notation where that would hide it.
pub(super) fn score(number: Option<f64>) -> String {
    match number {
        Some(number) if number == 0.0 || (1e-3..1e6).contains(&number.abs()) => {
            format!("{number:.4}")
        }
        Some(number) => format!("{number:.3e}"),
        None => "NaN".to_owned(),
    }
}

/// Each metric with its name, the headline first.
pub(super) fn scores(metrics: &BTreeMap<String, Option<f64>>) -> Vec<String> {
    let mut metrics: Vec<_> = metrics.iter().collect();
    metrics.sort_by_key(|(name, _)| (*name != "accuracy", *name != "mse"));
    metrics.into_iter().map(|(name, value)| format!("{name} {}", score(*value))).collect()
}

/// As in `short, no_learning`.
pub(super) fn warning_kinds(run: &Run) -> String {
    run.warnings.iter().map(|warning| warning.kind.name()).collect::<Vec<_>>().join(", ")
}

/// Reads `2GiB`, `500 MB` or a plain number of bytes.
pub fn parse_bytes(text: &str) -> Result<u64, Diagnostic> {
    let bytes = text.parse().ok().map(|ByteSize(bytes)| bytes).filter(|&bytes| bytes > 0);
    bytes.ok_or_else(|| diagnostic!("give a size such as 2GiB or 500MB"))
}

#[cfg(test)]
mod tests {
    use super::parse_bytes;

    #[test]
    fn sizes_are_read_in_binary_and_decimal_units() {
        assert_eq!(parse_bytes("2GiB"), Ok(2 << 30));
        assert_eq!(parse_bytes("1.5 mb"), Ok(1_500_000));
        assert_eq!(parse_bytes("4096"), Ok(4096));
        assert!(
            ["", "GiB", "-1GB", "2 parsecs", "0"].iter().all(|text| parse_bytes(text).is_err())
        );
    }
}

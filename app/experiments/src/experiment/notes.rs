//! Says where leaving something out does more, or less, than a user would think.

use datasets::PartitionSettings;
use device_api::Augmentation;
use serde_json::json;

use crate::scenario::Scenario;

pub(super) fn on_leaving_out(scenario: &Scenario, lacks_data: bool) -> Vec<String> {
    let mut notes = Vec::new();
    let goes_by_label =
        matches!(scenario.partition, PartitionSettings::Column(_) | PartitionSettings::File(_));
    if scenario.trace.as_ref().is_some_and(|trace| trace.drop_devices.is_some()) && !goes_by_label {
        notes.push(
            "trace.drop_devices deals the data anew among the rest, so most devices get other samples \
             than in a run with all; to see what some devices change, use without.devices".to_owned(),
        );
    }
    let keys = if lacks_data { pooled_statistics(scenario) } else { Vec::new() };
    notes.extend((!keys.is_empty()).then(|| {
        format!(
            "the statistics for {} stay those of all training samples, also of the ones left out; \
         for a model that owes those nothing, give the numbers yourself or do without",
            keys.join(" and ")
        )
    }));
    notes
}

/// The keys that make a run go by statistics of all training samples.
pub(super) fn pooled_statistics(scenario: &Scenario) -> Vec<&'static str> {
    let (data, training) = (json!(scenario.data), &scenario.training);
    let is_measured = |step: &Augmentation| matches!(step, Augmentation::Normalize { mean, std, .. } if mean.is_none() || std.is_none());
    let statistics = [
        ("data.standardize", data["standardize"] == true),
        ("data.standardize_target", data["standardize_target"] == true),
        ("training.class_weights", json!(training.class_weights) == "balanced"),
        ("training.augmentation", training.augmentation.iter().any(is_measured)),
    ];
    statistics.iter().filter(|it| it.1).map(|it| it.0).collect()
}

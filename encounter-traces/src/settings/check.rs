//! Refuses settings that are out of range or would have no effect.

use std::path::Path;

use serde_json::{Value, json};

use super::{Generator, TraceSettings, spelling};
use crate::TraceError;
use crate::error::setting;

pub(crate) const OF_TABLES: &[&str] =
    &["columns", "time_unit", "decimal_mark", "step_seconds", "negative_labels"];
pub(crate) const OF_SAMPLES: &[&str] = &["coordinates", "stale_seconds", "interpolate"];
pub(crate) const OF_RADIOS: &[&str] = &[
    "range_meters",
    "fixed_devices",
    "edge_bits_per_second",
    "path_loss_exponent",
    "signal_meters_per_second",
];

impl TraceSettings {
    /// Checks all that can be checked without reading a file.
    pub fn check(&self) -> Result<(), TraceError> {
        let given = self.given();
        self.check_source(&given)?;
        check_ranges(&given)?;
        if self.until_seconds.is_some_and(|until| until <= self.from_seconds.unwrap_or(0.0)) {
            let complaint = format!("must be later than {}, or 0", setting("from_seconds"));
            return Err(TraceError::in_key("until_seconds", complaint));
        }
        if self.path_loss_exponent.is_some() && self.edge_bits_per_second.is_none() {
            let complaint =
                format!("has no effect without {}. Set that too", setting("edge_bits_per_second"));
            return Err(TraceError::in_key("path_loss_exponent", complaint));
        }
        if self.step_seconds.is_some() && self.time_unit.is_some() {
            let complaint =
                format!("says what the times count, as {} does. Remove one", setting("time_unit"));
            return Err(TraceError::in_key("step_seconds", complaint));
        }
        Ok(())
    }

    /// Only the keys that are set are serialized. A path need not be Unicode, as JSON must.
    fn given(&self) -> Value {
        json!(Self { path: None, ..self.clone() })
    }

    /// Refuses the keys for reading that are in none of the `fitting` groups.
    pub(crate) fn check_fit(
        &self,
        path: &Path,
        holds: &str,
        fitting: &[&[&str]],
    ) -> Result<(), TraceError> {
        let (given, own) =
            (self.given(), &["resolution_seconds", "merge_overlapping", "device_per"][..]);
        let mut keys = [OF_TABLES, OF_RADIOS, OF_SAMPLES, own].into_iter().flatten();
        let is_stray =
            |key: &&&str| given.get(**key).is_some() && !fitting.iter().any(|it| it.contains(key));
        keys.find(is_stray).map_or(Ok(()), |key| {
            let complaint =
                format!("does not fit {}, which holds {holds}. Remove it", path.display());
            Err(TraceError::in_key(key, complaint))
        })
    }

    fn check_source(&self, given: &Value) -> Result<(), TraceError> {
        let source = match (&self.path, self.name, self.generate) {
            (Some(_), None, None) => "a trace file".to_owned(),
            (None, Some(_), None) => "a named trace".to_owned(),
            (None, None, Some(kind)) => format!("the `{}` generator", spelling(kind)),
            _ => {
                let message = "`trace` needs exactly one of `path`, `name` and `generate`";
                return Err(TraceError::Setting(message.into()));
            }
        };
        let is = |kind| self.generate == Some(kind);
        let (file, generated) = (self.path.is_some(), self.generate.is_some());
        let moving = generated && !is(Generator::Random);
        let walking = is(Generator::RandomWalk) || is(Generator::LevyWalk);
        // Whether each group of keys applies.
        let groups: [(bool, &[&str]); 12] = [
            (file, &["format", "columns", "decimal_mark", "time_unit", "merge_overlapping"]),
            (
                file,
                &["negative_labels", "device_per", "coordinates", "stale_seconds", "interpolate"],
            ),
            (file || moving, OF_RADIOS),
            (file || moving, &["step_seconds"]),
            (!generated, &["resolution_seconds"]),
            (!generated, &["extra_devices", "keep_devices", "drop_devices", "labels_below"]),
            (generated, &["seed", "span_seconds"]),
            (is(Generator::Random), &["encounters", "mean_duration_seconds"]),
            (moving, &["side_meters", "meters_per_second", "max_pause_seconds"]),
            (walking, &["leg_meters"]),
            (is(Generator::LevyWalk), &["exponent"]),
            (is(Generator::Community), &["communities", "home_probability"]),
        ];
        let mut unfit = groups.into_iter().filter(|group| !group.0).flat_map(|group| group.1);
        let Some(key) = unfit.find(|key| given.get(**key).is_some()) else { return Ok(()) };
        Err(TraceError::in_key(key, format!("does not apply to {source}. Remove it")))
    }
}

/// Applies the schema's bounds to flags and library calls, which do not pass through it.
fn check_ranges(given: &Value) -> Result<(), TraceError> {
    let schema = schemars::schema_for!(TraceSettings).to_value();
    for (key, value) in given.as_object().into_iter().flatten() {
        let bound = |name: &str| schema["properties"][key][name].as_f64();
        let Some(min) = bound("minimum") else { continue };
        let max = bound("maximum").unwrap_or(u64::MAX as f64);
        let found = match value.as_f64() {
            Some(number) if (min..=max).contains(&number) => continue,
            Some(number) => number.to_string(),
            None => "not a finite number".to_owned(),
        };
        return Err(TraceError::in_key(key, format!("is {found}. Give {min} to {max}")));
    }
    Ok(())
}

//! Refuses settings that are out of range or would have no effect.

use super::{Generator, TraceSettings};
use crate::TraceError;
use crate::error::setting;
use crate::limits::{DEVICES_MAX, ENCOUNTERS_MAX};

impl TraceSettings {
    /// Checks all that can be checked without reading a file.
    pub fn check(&self) -> Result<(), TraceError> {
        self.check_source()?;
        self.check_ranges()?;
        if self.until_seconds.is_some_and(|until| until <= self.from_seconds.unwrap_or(0.0)) {
            let complaint = format!("must be later than {}, or 0", setting("from_seconds"));
            return Err(TraceError::in_key("until_seconds", complaint));
        }
        Ok(())
    }

    fn check_source(&self) -> Result<(), TraceError> {
        let source = match (&self.path, self.name, self.generate) {
            (Some(_), None, None) => "a trace file".to_owned(),
            (None, Some(_), None) => "a named trace".to_owned(),
            (None, None, Some(kind)) => format!("the `{}` generator", kind.as_str()),
            _ => {
                let message = "`trace` needs exactly one of `path`, `name` and `generate`";
                return Err(TraceError::Setting(message.into()));
            }
        };
        let is = |kind| self.generate == Some(kind);
        let (file, generated) = (self.path.is_some(), self.generate.is_some());
        let moving = generated && !is(Generator::Random);
        let walking = is(Generator::RandomWalk) || is(Generator::LevyWalk);
        // Each key, whether it is given, and whether it applies.
        let keys = [
            ("format", self.format.is_some(), file),
            ("columns", self.columns.is_some(), file),
            ("decimal_mark", self.decimal_mark.is_some(), file),
            ("time_unit", self.time_unit.is_some(), file),
            ("resolution_seconds", self.resolution_seconds.is_some(), !generated),
            ("merge_overlapping", self.merge_overlapping.is_some(), file),
            ("range_meters", self.range_meters.is_some(), file || moving),
            ("extra_devices", self.extra_devices.is_some(), !generated),
            ("keep_devices", self.keep_devices.is_some(), !generated),
            ("drop_devices", self.drop_devices.is_some(), !generated),
            ("labels_below", self.labels_below.is_some(), !generated),
            ("seed", self.seed.is_some(), generated),
            ("encounters", self.encounters.is_some(), is(Generator::Random)),
            ("span_seconds", self.span_seconds.is_some(), generated),
            ("mean_duration_seconds", self.mean_duration_seconds.is_some(), is(Generator::Random)),
            ("side_meters", self.side_meters.is_some(), moving),
            ("meters_per_second", self.meters_per_second.is_some(), moving),
            ("max_pause_seconds", self.max_pause_seconds.is_some(), moving),
            ("step_seconds", self.step_seconds.is_some(), moving),
            ("leg_meters", self.leg_meters.is_some(), walking),
            ("exponent", self.exponent.is_some(), is(Generator::LevyWalk)),
            ("communities", self.communities.is_some(), is(Generator::Community)),
            ("home_probability", self.home_probability.is_some(), is(Generator::Community)),
        ];
        match keys.iter().find(|&&(_, given, applies)| given && !applies) {
            Some((key, ..)) => {
                Err(TraceError::in_key(key, format!("does not apply to {source}. Remove it")))
            }
            None => Ok(()),
        }
    }

    /// The schema's bounds, for flags and library calls, which do not pass through it.
    fn check_ranges(&self) -> Result<(), TraceError> {
        let count = |count: Option<usize>| count.map(|count| count as f64);
        let (devices_max, encounters_max) = (DEVICES_MAX as f64, ENCOUNTERS_MAX as f64);
        let ranges = [
            ("resolution_seconds", self.resolution_seconds, 0.0..=1e6),
            ("range_meters", self.range_meters, 1e-6..=1e9),
            ("devices", count(self.devices), 1.0..=devices_max),
            ("labels_below", self.labels_below.map(|n| n as f64), 1.0..=u64::MAX as f64),
            ("from_seconds", self.from_seconds, 0.0..=8e9),
            ("until_seconds", self.until_seconds, 0.0..=8e9),
            ("min_duration_seconds", self.min_duration_seconds, 0.0..=8e9),
            ("repeat", count(self.repeat), 1.0..=encounters_max),
            ("encounters", count(self.encounters), 0.0..=encounters_max),
            ("span_seconds", self.span_seconds, 1e-3..=4e9),
            ("mean_duration_seconds", self.mean_duration_seconds, 0.0..=1e8),
            ("side_meters", self.side_meters, 1e-3..=1e9),
            ("meters_per_second", self.meters_per_second, 1e-3..=1e6),
            ("max_pause_seconds", self.max_pause_seconds, 0.0..=1e8),
            ("step_seconds", self.step_seconds, 1e-3..=1e8),
            ("leg_meters", self.leg_meters, 1e-3..=1e9),
            ("exponent", self.exponent, 0.1..=10.0),
            ("communities", count(self.communities), 1.0..=devices_max),
            ("home_probability", self.home_probability, 0.0..=1.0),
        ];
        for (key, value, range) in ranges {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                let (min, max) = range.into_inner();
                return Err(TraceError::in_key(key, format!("is {value}. Give {min} to {max}")));
            }
        }
        Ok(())
    }
}

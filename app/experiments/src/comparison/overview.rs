//! The comparison as the dashboard draws it: curves in plain units, and the settings that differ.

use std::collections::BTreeSet;

use run_store::ScoreName;
use serde::Serialize;
use serde_json::Value;

use super::units::Unit;
use super::{Against, Comparison, Line, curve, readable_values, short_key};
use crate::Error;

/// As many as a browser's chart can show of each of many lines.
const POINTS_MAX: usize = 250;
const AXES: [Against; 6] = [
    Against::Time,
    Against::Rounds,
    Against::Encounters,
    Against::Steps,
    Against::Bytes,
    Against::Wall,
];

/// Its lists go with the rows of the comparison.
#[derive(Serialize)]
pub struct Overview {
    against: Against,
    /// Those along which any row moves.
    axes: Vec<Against>,
    /// The scores that all scored runs have.
    metrics: Vec<String>,
    is_maximized: bool,
    notes: Vec<String>,
    curves: Vec<Curve>,
    settings: Vec<Setting>,
}

#[derive(Serialize)]
struct Curve {
    /// With its warnings, and what it was scored on if that differs.
    legend: String,
    /// Each is x, the mean, and the band's ends. A row that does not move along the axis has none.
    points: Vec<[Option<f64>; 4]>,
}

#[derive(Serialize)]
struct Setting {
    key: String,
    short_key: String,
    /// `None` for a row without this key.
    values: Vec<Option<String>>,
}

impl Comparison {
    pub fn overview(&self, against: Option<Against>) -> Result<Overview, Error> {
        let is_scored = |line: &&Line| line.members.iter().any(|it| !it.readings.is_empty());
        let is_used =
            |axis: &Against| self.lines.iter().filter(is_scored).any(|it| it.advances(*axis));
        let axes = Vec::from_iter(AXES.into_iter().filter(is_used));
        let against =
            against.or(self.usual_axis()).or(axes.first().copied()).unwrap_or(Against::Time);
        let curve = |line: &Line| {
            if !line.advances(against) {
                return Ok(Curve { legend: line.label.clone(), points: Vec::new() });
            }
            let series = self.series(line, against, Unit::NONE)?;
            let points = curve::thinned(series.points, POINTS_MAX).into_iter().map(|it| {
                [Some(it.x), Some(it.y), it.band.map(|band| band[0]), it.band.map(|band| band[1])]
            });
            Ok(Curve { legend: series.label, points: points.collect() })
        };
        // A name that only spells out the first split would be a second entry for the same score.
        let first =
            self.lines.iter().flat_map(|line| &line.members).map(|it| &*it.run.scored_on.split);
        let first = BTreeSet::from_iter(first);
        let is_repeat = |name: &String| {
            ScoreName::of(name)
                .split
                .is_some_and(|split| split == "test" && first.iter().eq([&split]))
        };
        Ok(Overview {
            against,
            axes,
            metrics: self.metrics.iter().filter(|name| !is_repeat(name)).cloned().collect(),
            is_maximized: self.is_maximized,
            notes: self.notes.clone(),
            curves: self.lines.iter().map(curve).collect::<Result<_, Error>>()?,
            settings: self.differing_settings(),
        })
    }

    fn differing_settings(&self) -> Vec<Setting> {
        let all = BTreeSet::from_iter(self.lines.iter().flat_map(|line| line.settings.keys()));
        let all = Vec::from_iter(all.into_iter().map(String::as_str));
        let of = |key: &str| Vec::from_iter(self.lines.iter().map(|line| line.settings.get(key)));
        let differs = |key: &&str| of(key).windows(2).any(|pair| pair[0] != pair[1]);
        let setting = |key: &str| {
            let given: Vec<Value> = of(key).into_iter().flatten().cloned().collect();
            let mut texts = readable_values(&given).into_iter();
            Setting {
                key: key.to_owned(),
                short_key: short_key(key, &all).to_owned(),
                values: of(key).iter().map(|value| value.and_then(|_| texts.next())).collect(),
            }
        };
        all.iter().copied().filter(differs).map(setting).collect()
    }
}

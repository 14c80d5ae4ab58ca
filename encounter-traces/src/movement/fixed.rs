//! Devices that stand among the moving ones, such as roadside units.

use input_files::excerpt;

use super::{METERS_MAX, Point, Space};
use crate::labels::Labels;
use crate::limits::LABEL_BYTES_MAX;
use crate::{Place, TraceError, TraceSettings};

/// The moving devices and the fixed ones, numbered together.
pub(crate) struct WithFixed {
    pub labels: Labels,
    /// The new number of each moving device.
    pub moving: Vec<u32>,
    pub fixed: Vec<(u32, Point)>,
}

impl WithFixed {
    /// `None` if no device is fixed.
    pub fn new(
        labels: &Labels,
        space: Space,
        settings: &TraceSettings,
    ) -> Result<Option<Self>, TraceError> {
        let Some(places) = &settings.fixed_devices else { return Ok(None) };
        let mut points = Vec::new();
        for (label, place) in places {
            let refusal = |complaint: &str| {
                TraceError::in_key("fixed_devices", format!("has {}, {complaint}", excerpt(label)))
            };
            if labels.find(label).is_some() {
                return Err(refusal("which is a moving device's label too. Choose another"));
            } else if label.is_empty() || label.trim() != label || label.len() > LABEL_BYTES_MAX {
                return Err(refusal(
                    "which is no label. Choose a short one, with no space around it",
                ));
            }
            points.push(space.point(coordinates(place, space).map_err(refusal)?));
        }
        let texts =
            labels.iter().map(Box::from).chain(places.keys().map(|label| label.as_str().into()));
        let (all, mut moving) = Labels::sort(texts.collect());
        let fixed = moving.split_off(labels.count()).into_iter().zip(points).collect();
        Ok(Some(Self { labels: all, moving, fixed }))
    }
}

fn coordinates(place: &Place, space: Space) -> Result<[f64; 3], &'static str> {
    match (space, *place) {
        (Space::Straight, Place { x: Some(x), y: Some(y), z, latitude: None, longitude: None }) => {
            Some([x, y, z.unwrap_or(0.0)])
                .filter(|all| all.iter().all(|meters| meters.abs() <= METERS_MAX))
                .ok_or("which is too far out. Give meters")
        }
        (Space::Earth, Place { x: None, y: None, z: None, latitude: Some(north), longitude: Some(east) }) => {
            (north.abs() <= 90.0 && east.abs() <= 360.0)
                .then_some([east, north, 0.0])
                .ok_or("which is nowhere on the Earth. Give a latitude from -90 to 90, and a longitude from -180 to 180")
        }
        (Space::Straight, _) => Err("among positions in meters. Give it `x` and `y`, and no degrees"),
        (Space::Earth, _) => Err("among positions in degrees. Give it `latitude` and `longitude` alone"),
    }
}

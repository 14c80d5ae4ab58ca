//! Decides whether positions are meters or degrees, and refuses them where that is in doubt.

use std::path::Path;

use input_files::InputError;

use super::samples::median;
use crate::Coordinates;
use crate::error::setting;
use crate::movement::{Fix, Point, Space, Visit, distance};
use crate::report::{Report, Tally};
use crate::trace::to_seconds;

/// In degrees a second this is faster than a satellite, and in meters a second hardly a walk.
const SPEED_BETWEEN: f64 = 0.1;
/// About so many steps tell the usual speed.
const STEPS_JUDGED: usize = 100_000;
const MAY_BE_DEGREES: &str =
    "its coordinates are so small and so close together that they may be degrees";

pub(super) struct CoordinateCheck {
    given: Option<Coordinates>,
    /// What the files say, once one has been opened.
    stated: Option<Option<Coordinates>>,
    unfixed: usize,
    impossible: usize,
    first_impossible: Option<InputError>,
}

impl CoordinateCheck {
    pub fn new(given: Option<Coordinates>) -> Self {
        Self { given, stated: None, unfixed: 0, impossible: 0, first_impossible: None }
    }

    /// Notes what a file's format or names say.
    pub fn state(&mut self, path: &Path, stated: Option<Coordinates>) -> Result<(), InputError> {
        let is_degrees = |it| it == Some(Coordinates::Degrees);
        if self.given.is_none()
            && is_degrees(*self.stated.get_or_insert(stated)) != is_degrees(stated)
        {
            let problem =
                "of this file and those before it, only some have latitudes and longitudes";
            return Err(InputError::new(path, problem, "give all the same columns"));
        }
        Ok(())
    }

    fn known(&self) -> Option<Coordinates> {
        self.given.or(self.stated.flatten())
    }

    /// Whether it is a position, and no receiver's glitch.
    pub fn admits(&mut self, point @ [east, north, _]: Point, path: &Path, line: u64) -> bool {
        if self.known() != Some(Coordinates::Degrees) {
            return true;
        } else if (east, north) == (0.0, 0.0) || is_marker(point) {
            self.unfixed += 1;
            return false;
        } else if !fits_degrees(point) {
            self.impossible += 1;
            self.first_impossible.get_or_insert_with(|| {
                let problem = format!("the latitude {north} and the longitude {east} are nowhere on the Earth");
                let remedy = format!(
                    "if they are meters, set {} to `meters`. If they are swapped, name a table's `latitude` and \
                     `longitude` in {}. If they have another unit, convert them",
                    setting("coordinates"),
                    setting("columns")
                );
                InputError::new(path, problem, remedy).at_line(line)
            });
        }
        fits_degrees(point)
    }

    /// `tracks` has each device's fixes, in order.
    pub fn finish(
        self,
        path: &Path,
        tracks: &[Vec<Fix>],
        range_meters: f64,
        report: &mut Report,
    ) -> Result<Space, InputError> {
        let (key, count) = (setting("coordinates"), tracks.iter().map(Vec::len).sum::<usize>());
        match self.known() {
            Some(Coordinates::Degrees) => {
                if let Some(error) = self.first_impossible.filter(|_| self.impossible * 100 > count)
                {
                    return Err(error);
                }
                if self.given.is_none()
                    && usual_speed(tracks).is_some_and(|speed| speed > 5.0 * SPEED_BETWEEN)
                {
                    let problem = "its positions are said to be degrees, but then its devices would outrun any satellite";
                    return Err(InputError::new(
                        path,
                        problem,
                        format!("set {key} to `meters` or `degrees`"),
                    ));
                }
                report.fixed(
                    "dropped",
                    Tally::of(self.unfixed),
                    "position",
                    "at 0° and 0°, or at a marker such as -999",
                );
                report.fixed(
                    "dropped",
                    Tally::of(self.impossible),
                    "position",
                    "outside the range of degrees",
                );
                report.note("read the positions as degrees, with distances on the Earth");
                Ok(Space::Earth)
            }
            None if look_like_degrees(tracks, range_meters) => {
                let remedy = format!(
                    "set {key} to `meters`, or to `degrees` if x is the longitude. If it is the latitude, name a \
                     table's `latitude` and `longitude` in {}",
                    setting("columns")
                );
                Err(InputError::new(path, MAY_BE_DEGREES, remedy))
            }
            _ => Ok(Space::Straight),
        }
    }
}

fn fits_degrees([east, north, _]: Point) -> bool {
    north.abs() <= 90.0 && (-180.0..=360.0).contains(&east)
}

/// As -999, -999 stands for no position.
fn is_marker(point: Point) -> bool {
    point[0] == point[1] && !fits_degrees(point)
}

/// For a format that has only meters.
pub(super) fn confirm_meters(
    path: &Path,
    visits: &[Visit],
    given: Option<Coordinates>,
    range_meters: f64,
) -> Result<(), InputError> {
    let tracks = Vec::from_iter(visits.iter().map(|visit| &visit.fixes[..]));
    let (problem, choice) = match given {
        Some(Coordinates::Degrees) => ("its format has only meters", String::new()),
        None if look_like_degrees(&tracks, range_meters) => {
            (MAY_BE_DEGREES, format!("set {} to `meters`, or ", setting("coordinates")))
        }
        _ => return Ok(()),
    };
    let remedy = format!("{choice}write degrees as a table of `time,device,latitude,longitude`");
    Err(InputError::new(path, problem, remedy))
}

fn look_like_degrees(tracks: &[impl AsRef<[Fix]>], range_meters: f64) -> bool {
    let all = || tracks.iter().flat_map(AsRef::as_ref).map(|fix| fix.point);
    let points = || all().filter(|&point| !is_marker(point));
    let count = points().count();
    let fitting =
        points().filter(|&[x, y, z]| fits_degrees([x, y, z]) || fits_degrees([y, x, z])).count();
    let fine =
        points().filter(|point| point[..2].iter().any(|it| (2.0 * it).fract() != 0.0)).count();
    let extent = |axis: usize| {
        let (low, high) = points()
            .fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it[axis]), high.max(it[axis])));
        high - low
    };
    fitting * 10 > count * 9
        && fine * 3 > count
        && (extent(0).max(extent(1)) < range_meters
            || usual_speed(tracks).is_none_or(|speed| speed < SPEED_BETWEEN))
}

/// Of the devices that move, in the file's own unit a second.
fn usual_speed(tracks: &[impl AsRef<[Fix]>]) -> Option<f64> {
    let stride = tracks.iter().map(|it| it.as_ref().len()).sum::<usize>() / STEPS_JUDGED + 1;
    let speed = |two: &[Fix]| {
        let [from, to] = [0, 1].map(|end| [two[end].point[0], two[end].point[1], 0.0]);
        // Across the date line, the short way is the other.
        let is_across = (300.0..=360.0).contains(&(to[0] - from[0]).abs())
            && fits_degrees(from)
            && fits_degrees(to);
        if is_across { 0.0 } else { distance(from, to) / to_seconds(two[1].nanos - two[0].nanos) }
    };
    let speeds =
        tracks.iter().flat_map(|fixes| fixes.as_ref().windows(2)).step_by(stride).map(speed);
    // Positive floats are in the order of their bits.
    median(speeds.filter(|&speed| speed > 0.0).map(f64::to_bits).collect()).map(f64::from_bits)
}

//! Points in meters, on a plane or on the Earth.

/// The mean radius. Distances on this sphere are within 0.6% of those on the ellipsoid.
const EARTH_METERS: f64 = 6_371_008.8;

/// Beyond this, a coordinate is a mistake, and distances lose their precision.
pub(crate) const METERS_MAX: f64 = 1e12;

pub(crate) type Point = [f64; 3];

/// On the Earth, points count from its centre, so that the date line and the poles are no special cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Straight,
    Earth,
}

impl Space {
    /// On the Earth, the coordinates are a longitude and a latitude, and the height is left out.
    pub fn point(self, coordinates: [f64; 3]) -> Point {
        if self == Self::Straight {
            return coordinates;
        }
        let [(east, along), (north, across)] =
            [0, 1].map(|axis| libm::sincos(coordinates[axis].to_radians()));
        [across * along, across * east, north].map(|share| share * EARTH_METERS)
    }

    /// The first two coordinates again.
    pub fn coordinates(self, [x, y, z]: Point) -> [f64; 2] {
        match self {
            Self::Straight => [x, y],
            Self::Earth => {
                [libm::atan2(y, x), libm::atan2(z, libm::hypot(x, y))].map(f64::to_degrees)
            }
        }
    }

    /// The straight distance between points that are so far apart over the ground.
    pub fn chord(self, meters: f64) -> f64 {
        match self {
            Self::Straight => meters,
            Self::Earth => {
                2.0 * EARTH_METERS
                    * libm::sin((meters / (2.0 * EARTH_METERS)).min(std::f64::consts::FRAC_PI_2))
            }
        }
    }

    /// How far apart two points are over the ground.
    pub fn way(self, from: Point, to: Point) -> f64 {
        match self {
            Self::Straight => distance(from, to),
            Self::Earth => {
                2.0 * EARTH_METERS
                    * libm::asin((distance(from, to) / (2.0 * EARTH_METERS)).min(1.0))
            }
        }
    }

    /// The longest way whose chord stays within so many meters of it.
    pub fn straight_within(self, meters: f64) -> f64 {
        if self == Self::Earth { (8.0 * EARTH_METERS * meters).sqrt() } else { f64::INFINITY }
    }

    /// The point at this share of the shortest way.
    pub fn along(self, from: Point, to: Point, share: f64) -> Point {
        let angle = if self == Self::Earth { self.way(from, to) / EARTH_METERS } else { 0.0 };
        let sine = libm::sin(angle);
        if sine < 1e-9 {
            return [0, 1, 2].map(|axis| from[axis] + share * (to[axis] - from[axis]));
        }
        let [first, second] = [1.0 - share, share].map(|share| libm::sin(share * angle) / sine);
        [0, 1, 2].map(|axis| first * from[axis] + second * to[axis])
    }
}

pub(super) fn difference(from: Point, to: Point) -> Point {
    [to[0] - from[0], to[1] - from[1], to[2] - from[2]]
}

pub(super) fn dot(one: Point, other: Point) -> f64 {
    one[0] * other[0] + one[1] * other[1] + one[2] * other[2]
}

pub(crate) fn distance(from: Point, to: Point) -> f64 {
    dot(difference(from, to), difference(from, to)).sqrt()
}

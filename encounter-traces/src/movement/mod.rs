//! Devices that move: where they are, and when they are within range of each other.

mod crossings;
mod fixed;
mod grid;
mod map;
mod proximity;
mod radio;
mod space;
mod tracks;

pub(crate) use fixed::WithFixed;
pub use map::MapPosition;
pub(crate) use map::thinned;
pub(crate) use proximity::Proximity;
pub(crate) use radio::{RANGE_METERS_DEFAULT, add_links};
pub(crate) use space::{METERS_MAX, Point, Space, distance};
pub(crate) use tracks::{Fix, Tracks, Visit};

/// Where devices are, on the clock and by the numbers of the uncut trace.
pub(crate) trait Movement {
    fn space(&self) -> Space;

    /// One device's places, at times that never fall; `None` while it is away.
    fn follow(&self, device: u32) -> Box<dyn FnMut(u64) -> Option<Point> + '_>;
}

/// A trace, and the movement that it comes from if any.
pub(crate) type WithMovement = (crate::Trace, Option<Box<dyn Movement>>);

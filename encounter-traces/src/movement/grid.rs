//! Finds what is near a point.

use foldhash::HashMap;

use super::Point;

pub(super) type Cell = [i64; 3];

/// Cubes of twice the reach, so that a search looks into eight, or four on a plane.
pub(super) struct Grid {
    reach_meters: f64,
    is_flat: bool,
    pub cells: HashMap<Cell, Vec<u32>>,
}

impl Grid {
    /// It `is_flat` if every height is 0.
    pub fn new(reach_meters: f64, is_flat: bool) -> Self {
        Self { reach_meters, is_flat, cells: HashMap::default() }
    }

    pub fn cell(&self, point: Point) -> Cell {
        let along = |meters: f64| (meters / (2.0 * self.reach_meters)).floor() as i64;
        [along(point[0]), along(point[1]), if self.is_flat { 0 } else { along(point[2]) }]
    }

    /// Adds a member, moves it or removes it.
    pub fn shift(&mut self, member: u32, from: Option<Point>, to: Option<Point>) {
        let (left, entered) = (from.map(|it| self.cell(it)), to.map(|it| self.cell(it)));
        if left == entered {
            return;
        }
        if let Some(cell) = left
            && let Some(members) = self.cells.get_mut(&cell)
        {
            members.retain(|&other| other != member);
            if members.is_empty() {
                self.cells.remove(&cell);
            }
        }
        if let Some(cell) = entered {
            self.cells.entry(cell).or_default().push(member);
        }
    }

    /// Visits all members within reach, and some others.
    pub fn for_each_near(&self, [x, y, z]: Point, mut visit: impl FnMut(u32)) {
        // A little wider, so that rounding cannot hide a member on a cell's edge.
        let reach = self.reach_meters * 1.001;
        let low = self.cell([x - reach, y - reach, z - reach]);
        let high = self.cell([x + reach, y + reach, z + reach]);
        for column in low[0]..=high[0] {
            for row in low[1]..=high[1] {
                for level in low[2]..=high[2] {
                    for &member in
                        self.cells.get(&[column, row, level]).map_or(&[][..], Vec::as_slice)
                    {
                        visit(member);
                    }
                }
            }
        }
    }
}

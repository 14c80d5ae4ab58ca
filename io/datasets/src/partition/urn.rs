//! Rows to draw from.

use keyed_random::Random;

/// Rows that are drawn at random, each once until the urn is refilled.
#[derive(Clone, Debug, Default)]
pub(super) struct Urn {
    pub rows: Vec<u32>,
    drawn: usize,
}

impl Urn {
    pub fn new(rows: Vec<u32>) -> Self {
        Self { rows, drawn: 0 }
    }

    pub fn left(&self) -> usize {
        self.rows.len() - self.drawn
    }

    /// Puts every row back.
    pub fn refill(&mut self) {
        self.drawn = 0;
    }

    /// Draws a row, after refilling the urn if it has run out.
    pub fn draw(&mut self, random: &mut Random) -> u32 {
        if self.left() == 0 {
            self.refill();
        }
        let row = random.choose(&mut self.rows[self.drawn..], 1)[0];
        self.drawn += 1;
        row
    }

    /// Draws `count` rows for one device; `with_replacement`, from all rows afresh.
    pub fn draw_many<'a>(
        &'a mut self,
        count: usize,
        with_replacement: bool,
        random: &'a mut Random,
    ) -> impl Iterator<Item = u32> + 'a {
        if with_replacement {
            self.refill();
        }
        (0..count).map(move |_| self.draw(random))
    }
}

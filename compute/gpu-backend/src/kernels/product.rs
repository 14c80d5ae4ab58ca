//! Chooses the tiles of a matrix product, and unrolls the loops of `product.wgsl` for them.

use super::{Kernel, Place, THREADS, wgsl};

/// The most operand elements in shared memory at once.
const STAGED_MAX: usize = 4608;

/// One operand of a product, and the side of the result that it spans.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Side {
    /// The side's length, given the job's rows.
    pub len: Place,
    /// Whether the operand's neighbours in memory are neighbours in the sum.
    pub along_sum: bool,
}

/// The shape of `result(i, j) = Σ left(i, k) × right(j, k)`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Product {
    pub left: Side,
    pub right: Side,
    /// The number of terms in each sum.
    pub terms: Place,
    /// If set, sums are cut into parts of this many terms, each with its own workgroups.
    pub segment: Option<usize>,
    /// Whether the result's neighbours in memory differ in j, not in i.
    pub swapped: bool,
    pub tiling: Tiling,
}

/// What tiles are chosen for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    /// Any other number of rows works too.
    pub typical_rows: usize,
    /// Small, shallow tiles, which a software adapter compiles far sooner.
    pub is_compact: bool,
}

impl Product {
    /// The tile's two sides, m being the one along which the result is contiguous.
    fn tile(&self, [m, n]: [usize; 2], terms: usize) -> [usize; 2] {
        let [tile_m, tile_n] = [m, n].map(|len| len.next_power_of_two().clamp(8, 64));
        if self.tiling.is_compact {
            [tile_m.min(32), tile_n.min(32)]
        } else if tile_n < 64 && m >= 2048 {
            [128, tile_n]
        } else if self.segment.is_none() && tile_n <= 16 && terms >= 64 {
            // A small result with long sums: more workgroups, and more threads on each sum.
            [tile_m.min(32), tile_n]
        } else {
            [tile_m, tile_n]
        }
    }

    /// Makes `kernel`, which defines the operands and takes the result, compute this product.
    pub fn compute(self, kernel: Kernel) -> Kernel {
        let mut sides = [(self.left, "left"), (self.right, "right")];
        sides.rotate_left(usize::from(self.swapped));
        let [(m, operand_m), (n, operand_n)] = sides;
        let segment = self.segment.unwrap_or(1 << 30);
        let terms = self.terms.with_room_for(self.tiling.typical_rows).min(segment);
        let [tile_m, tile_n] =
            self.tile([m, n].map(|side| side.len.with_room_for(self.tiling.typical_rows)), terms);

        let power_within = |limit: usize| 1 << limit.max(1).ilog2();
        let deepest: usize = power_within(STAGED_MAX / (tile_m + tile_n));
        let threads_per_slice = tile_m * tile_n / 16;
        let (slices_max, depth_max) = if self.tiling.is_compact { (2, 8) } else { (16, 64) };
        let slices = (THREADS / threads_per_slice).min(power_within(terms / 16)).min(slices_max);
        let depth = (16 * slices).min(deepest).min(depth_max).min(terms.next_power_of_two());
        let threads = threads_per_slice * slices;

        let mut code = format!(
            "fn operand_m(m: u32, k: u32) -> f32 {{ return {operand_m}(m, k); }}\n\
             fn operand_n(n: u32, k: u32) -> f32 {{ return {operand_n}(n, k); }}\n"
        );
        let (mut fetches, mut stashes) = (String::new(), String::new());
        for (side, tile) in [("m", tile_m), ("n", tile_n)] {
            for first in (0..tile / 4 * depth).step_by(threads) {
                let held = format!("held_{side}{first}");
                code += &format!("var<private> {held}: vec4f;\n");
                fetches += &format!("{held} = fetch_{side}(thread + {first}u, k);\n");
                stashes += &format!("stash_{side}(thread + {first}u, {held});\n");
            }
        }
        let turns: String = (0..depth / slices).map(|turn| format!("multiply({turn}u);")).collect();
        code += &format!(
            "fn fetch_tiles(k: u32) {{\n{fetches}}}\nfn stash_tiles() {{\n{stashes}}}\n\
             fn multiply_tiles() {{ {turns} }}\n"
        );

        (kernel.code(wgsl!("product")).code(&code).threads(threads))
            .count("TILE_M", tile_m)
            .count("TILE_N", tile_n)
            .count("DEPTH", depth)
            .count("SLICES", slices)
            .count("SEGMENT", segment)
            .flag("SWAPPED", self.swapped)
            .flag("M_ALONG_K", m.along_sum)
            .flag("N_ALONG_K", n.along_sum)
            .groups(move |rows| {
                let parts = [(m.len, tile_m), (n.len, tile_n), (self.terms, segment)];
                parts.iter().map(|(len, part)| len.with_room_for(rows).div_ceil(*part)).product()
            })
    }
}

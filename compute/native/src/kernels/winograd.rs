//! The transforms of Winograd's convolution (Lavin and Gray, 2016), for tiles of 2×2 outputs.
//!
//! A square of pixels becomes `side × side` *planes*, in which a convolution is one product for each plane.
//! That takes 16 multiplications in place of 36 with a 3×3 kernel, and 36 in place of 100 with a 5×5 one.

use std::ops::Range;

use super::instructions::with_simd;
use super::simd::Simd;
use super::{Instructions, LANES_MAX};

/// What is transformed: a tile's inputs, a kernel, or a tile's outputs.
pub const INPUT: usize = 0;
pub const KERNEL: usize = 1;
pub const OUTPUT: usize = 2;

const SIDE_MAX: usize = 6;
type Matrix = &'static [&'static [f32]];

/// From the values at 0, ±1 and infinity.
const OF_THREE: [Matrix; 3] = [
    &[
        &[1.0, 0.0, -1.0, 0.0],
        &[0.0, 1.0, 1.0, 0.0],
        &[0.0, -1.0, 1.0, 0.0],
        &[0.0, 1.0, 0.0, -1.0],
    ],
    &[&[1.0, 0.0, 0.0], &[0.5, 0.5, 0.5], &[0.5, -0.5, 0.5], &[0.0, 0.0, 1.0]],
    &[&[1.0, 0.0], &[1.0, 1.0], &[1.0, -1.0], &[0.0, -1.0]],
];
/// From those at 0, ±1, ±2 and infinity.
const OF_FIVE: [Matrix; 3] = [
    &[
        &[4.0, 0.0, -5.0, 0.0, 1.0, 0.0],
        &[0.0, -4.0, -4.0, 1.0, 1.0, 0.0],
        &[0.0, 4.0, -4.0, -1.0, 1.0, 0.0],
        &[0.0, -2.0, -1.0, 2.0, 1.0, 0.0],
        &[0.0, 2.0, -1.0, -2.0, 1.0, 0.0],
        &[0.0, 4.0, 0.0, -5.0, 0.0, 1.0],
    ],
    &[
        &[0.25, 0.0, 0.0, 0.0, 0.0],
        &[-1.0 / 6.0; 5],
        &[-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
        &[1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0, 1.0 / 3.0, 2.0 / 3.0],
        &[1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0, -1.0 / 3.0, 2.0 / 3.0],
        &[0.0, 0.0, 0.0, 0.0, 1.0],
    ],
    &[&[1.0, 0.0], &[1.0, 1.0], &[1.0, -1.0], &[1.0, 2.0], &[1.0, -2.0], &[0.0, 1.0]],
];

/// Images whose channels come last, and the tiles on them, which are numbered image by image and row by row.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// 4 or 6.
    pub side: usize,
    /// An image's height and width.
    pub image: [usize; 2],
    /// A multiple of 16.
    pub channels: usize,
    /// Its tiles, down and across. They are two pixels apart.
    pub tiles: [usize; 2],
    /// How far the first one starts above and left of the image. What lies outside is zeros.
    pub padding: [usize; 2],
}

impl Tiling {
    /// The distance between tiles' planes. The gap spreads one plane over the cache.
    pub fn stride(&self) -> usize {
        self.side * self.side * self.channels + LANES_MAX
    }

    fn check(&self, tiles: &Range<usize>, images: &[f32], planes: &[f32]) {
        let count = tiles.end.div_ceil(self.tiles[0] * self.tiles[1]);
        assert!(count * self.image[0] * self.image[1] * self.channels <= images.len());
        assert!(
            tiles.len() * self.stride() <= planes.len() && self.channels.is_multiple_of(LANES_MAX)
        );
    }
}

impl Instructions {
    /// Writes the planes of these tiles, as `[tiles, planes, channels]`.
    pub(crate) fn make_planes<const KIND: usize>(
        self,
        tiling: &Tiling,
        tiles: Range<usize>,
        images: &[f32],
        planes: &mut [f32],
    ) {
        tiling.check(&tiles, images, planes);
        let (images, planes) = (images.as_ptr().cast_mut(), planes.as_mut_ptr());
        // SAFETY: both were just checked, and this way only the planes are written.
        with_simd!(self, simd => unsafe {
            match tiling.side {
                4 => transform::<_, 4, KIND, false>(simd, tiling, tiles, images, planes),
                _ => transform::<_, 6, KIND, false>(simd, tiling, tiles, images, planes),
            }
        });
    }

    /// The transposed transform. Inputs overlap, so they are added to, and the others are replaced.
    pub(crate) fn fold_planes<const KIND: usize>(
        self,
        tiling: &Tiling,
        tiles: Range<usize>,
        planes: &[f32],
        images: &mut [f32],
    ) {
        tiling.check(&tiles, images, planes);
        let (images, planes) = (images.as_mut_ptr(), planes.as_ptr().cast_mut());
        // SAFETY: both were just checked, and this way only the images are written.
        with_simd!(self, simd => unsafe {
            match tiling.side {
                4 => transform::<_, 4, KIND, true>(simd, tiling, tiles, images, planes),
                _ => transform::<_, 6, KIND, true>(simd, tiling, tiles, images, planes),
            }
        });
    }
}

const fn matrix(side: usize, kind: usize) -> Matrix {
    if side == 4 { OF_THREE[kind] } else { OF_FIVE[kind] }
}

/// The matrix, or on the way back its transpose, filled up with zeros.
const fn factors(side: usize, kind: usize, is_back: bool) -> [[f32; SIDE_MAX]; SIDE_MAX] {
    let (matrix, mut factors, mut at) = (matrix(side, kind), [[0.0; SIDE_MAX]; SIDE_MAX], 0);
    while at < side * matrix[0].len() {
        let (plane, pixel) = (at % side, at / side);
        let (row, column) = if is_back { (pixel, plane) } else { (plane, pixel) };
        factors[row][column] = matrix[plane][pixel];
        at += 1;
    }
    factors
}

/// The transform along one direction. Unrolled, it has no term for a zero.
#[inline(always)]
fn along<S: Simd, const SIDE: usize, const KIND: usize, const IS_BACK: bool>(
    simd: S,
    given: [S::Vector; SIDE],
) -> [S::Vector; SIDE] {
    let factors = const { factors(SIDE, KIND, IS_BACK) };
    let mut made = [simd.splat(0.0); SIDE];
    for row in 0..SIDE {
        let mut is_first = true;
        for column in 0..SIDE {
            let factor = factors[row][column];
            if factor == 1.0 && is_first {
                made[row] = given[column];
            } else if factor != 0.0 {
                made[row] = simd.mul_add(simd.splat(factor), given[column], made[row]);
            }
            is_first &= factor == 0.0;
        }
    }
    made
}

/// # Safety
/// [`Tiling::check`] must pass, and the planes be writable or, if it `IS_BACK`, the images.
unsafe fn transform<S: Simd, const SIDE: usize, const KIND: usize, const IS_BACK: bool>(
    simd: S,
    tiling: &Tiling,
    tiles: Range<usize>,
    images: *mut f32,
    planes: *mut f32,
) {
    let (&Tiling { image: [height, width], channels, tiles: [down, across], padding, .. }, stride) =
        (tiling, tiling.stride());
    let pixels = const { matrix(SIDE, KIND)[0].len() };
    assert!(
        tiling.side == SIDE
            && (KIND != KERNEL
                || ([height, width], [down, across], padding) == ([pixels; 2], [1; 2], [0; 2]))
    );
    simd.enter(
        #[inline(always)]
        move || {
            for (number, tile) in tiles.enumerate() {
                let (image, row, column) =
                    (tile / across / down, tile / across % down, tile % across);
                // Before the image they wrap around, and so are outside too.
                let (top, left) =
                    ((2 * row).wrapping_sub(padding[0]), (2 * column).wrapping_sub(padding[1]));
                let corner =
                    (image * height).wrapping_add(top).wrapping_mul(width).wrapping_add(left);
                let places = [
                    images.wrapping_add(corner.wrapping_mul(channels)),
                    planes.wrapping_add(number * stride),
                ];
                let is_inside = |y: usize, x: usize| {
                    top.wrapping_add(y) < height && left.wrapping_add(x) < width
                };
                // SAFETY: the caller vouches for the planes, and for every pixel inside an image.
                unsafe {
                    if KIND == KERNEL || is_inside(0, 0) && is_inside(pixels - 1, pixels - 1) {
                        tile_of::<S, SIDE, KIND, IS_BACK>(
                            simd,
                            places,
                            [width, channels],
                            |_, _| true,
                        );
                    } else {
                        tile_of::<S, SIDE, KIND, IS_BACK>(
                            simd,
                            places,
                            [width, channels],
                            is_inside,
                        );
                    }
                }
            }
        },
    );
}

/// # Safety
/// The tile's planes, and those pixels from its corner that are inside, must be as for [`transform`].
#[inline(always)]
unsafe fn tile_of<S: Simd, const SIDE: usize, const KIND: usize, const IS_BACK: bool>(
    simd: S,
    [corner, planes]: [*mut f32; 2],
    [width, channels]: [usize; 2],
    is_inside: impl Fn(usize, usize) -> bool,
) {
    let pixels = const { matrix(SIDE, KIND)[0].len() };
    let (from, to) = if IS_BACK { (SIDE, pixels) } else { (pixels, SIDE) };
    for vector in 0..channels / S::LANES {
        let pixel = |y: usize, x: usize| {
            corner.wrapping_add((y * width + x) * channels + vector * S::LANES)
        };
        let plane =
            |y: usize, x: usize| planes.wrapping_add((y * SIDE + x) * channels + vector * S::LANES);
        let mut halfway = [[simd.splat(0.0); SIDE]; SIDE];
        // SAFETY: a pixel is touched only if it is inside.
        unsafe {
            for y in 0..from {
                // The next tiles' pixels lie in too many rows for the processor to fetch them by itself.
                if KIND == INPUT && y + 2 >= pixels && y < pixels {
                    (0..2).for_each(|x| simd.prefetch(pixel(y, x + 8).cast()));
                }
                let mut given = [simd.splat(0.0); SIDE];
                for x in 0..from {
                    if IS_BACK || is_inside(y, x) {
                        given[x] = simd.load(if IS_BACK { plane(y, x) } else { pixel(y, x) });
                    }
                }
                let made = along::<S, SIDE, KIND, IS_BACK>(simd, given);
                for x in 0..to {
                    halfway[x][y] = made[x];
                }
            }
            for x in 0..to {
                let made = along::<S, SIDE, KIND, IS_BACK>(simd, halfway[x]);
                for y in 0..to {
                    if !IS_BACK {
                        simd.store(plane(y, x), made[y]);
                    } else if KIND == INPUT && is_inside(y, x) {
                        simd.store(
                            pixel(y, x),
                            simd.mul_add(simd.splat(1.0), made[y], simd.load(pixel(y, x))),
                        );
                    } else if is_inside(y, x) {
                        simd.store(pixel(y, x), made[y]);
                    }
                }
            }
        }
    }
}

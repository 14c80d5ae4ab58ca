//! The few vector operations that the kernels need, for each instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod scalar;

#[cfg(target_arch = "aarch64")]
pub use neon::Neon;
pub use scalar::Scalar;
#[cfg(target_arch = "x86_64")]
pub use {avx2::Avx2, avx512::Avx512};

/// An instruction set. A value of the type proves that the processor has it.
pub trait Simd: Copy {
    /// The number of elements in a vector.
    const LANES: usize;
    /// The number of vector registers.
    const REGISTERS: usize;
    /// The side of the square that [`Simd::transpose`] takes.
    const SQUARE: usize;

    /// `LANES` numbers.
    type Vector: Copy;
    /// The first few lanes of a vector.
    type Part: Copy;

    fn name(self) -> &'static str;

    /// The set for what is too small for this one's vectors.
    fn narrowest(self) -> impl Simd {
        self
    }

    fn lanes(self) -> usize {
        Self::LANES
    }

    /// Calls `work` from a function of its own, compiled for this set.
    fn enter<T>(self, work: impl FnOnce() -> T) -> T;

    fn splat(self, value: f32) -> Self::Vector;

    /// `a × b + c`, rounded once.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;

    /// In each lane, `[value, tag]` from `next` if its value is greater or NaN, else from `best`.
    fn larger(self, best: [Self::Vector; 2], next: [Self::Vector; 2]) -> [Self::Vector; 2];

    /// A bit for each value that is not ±0, the first value in the lowest.
    #[inline(always)]
    fn nonzero_bits(self, values: &[f32; 8]) -> u8 {
        (0..8).fold(0, |bits, at| bits | u8::from(values[at] != 0.0) << at)
    }

    /// The first `count` lanes, from 1 to `LANES`.
    fn part(self, count: usize) -> Self::Part;

    /// # Safety
    /// `LANES` elements must be readable at `from`.
    unsafe fn load(self, from: *const f32) -> Self::Vector;

    /// # Safety
    /// `LANES` elements must be writable at `to`.
    unsafe fn store(self, to: *mut f32, vector: Self::Vector);

    /// Loads the lanes of `part`, and zeroes the others.
    ///
    /// # Safety
    /// That many elements must be readable at `from`.
    unsafe fn load_part(self, from: *const f32, part: Self::Part) -> Self::Vector;

    /// # Safety
    /// As many elements as `part` has must be writable at `to`.
    unsafe fn store_part(self, to: *mut f32, part: Self::Part, vector: Self::Vector);

    /// Copies a square of `SQUARE` rows, transposed.
    ///
    /// # Safety
    /// Both squares must be in bounds, with their rows these strides apart.
    unsafe fn transpose(self, from: *const f32, from_stride: usize, to: *mut f32, to_stride: usize);

    /// Hints that the cache line at `address`, which need not be valid, is wanted soon.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}
}

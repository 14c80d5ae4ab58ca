//! Reproducible random draws.
//!
//! Each stream is ChaCha keyed by a seed, a purpose, a device and a number, so one more
//! draw in one place moves no draw anywhere else. The samplers are written out here because their
//! bits are part of every digest, and must not follow a library's version or the machine's `libm`.
//!
//! ```
//! use keyed_random::{Draw, Random};
//!
//! let draw = Draw { device: 7, counter: 0 };
//! let mut order = [0, 1, 2, 3];
//! Random::new(1, "batch order", draw).shuffle(&mut order);
//!
//! let mut again = [0, 1, 2, 3];
//! Random::new(1, "batch order", draw).shuffle(&mut again);
//! assert_eq!(order, again);
//! ```

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");

/// Names one stream among those of a seed and a purpose.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Draw {
    /// The device that draws.
    pub device: u32,
    /// Which of the device's streams it is.
    pub counter: u64,
}

impl Draw {
    /// In place of a device, for the model that all start from.
    pub const NO_DEVICE: u32 = u32::MAX;

    /// The stream of one of its steps or samples. It is far from the counters that follow this one.
    pub fn part(self, number: u64) -> Self {
        let counter = (self.counter ^ number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
            .rotate_left(23);
        Self { counter: counter.wrapping_mul(0xbf58_476d_1ce4_e5b9), ..self }
    }
}

/// A stream of random numbers.
#[derive(Clone, Debug)]
pub struct Random(ChaCha8Rng);

/// The ChaCha8 key of a stream, for code that runs the cipher itself, such as a GPU kernel.
#[doc(hidden)]
pub fn key(seed: u64, purpose: &str, draw: Draw) -> [u8; 32] {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8..16].copy_from_slice(&fnv1a(purpose).to_le_bytes());
    key[16..20].copy_from_slice(&draw.device.to_le_bytes());
    key[24..].copy_from_slice(&draw.counter.to_le_bytes());
    key
}

fn fnv1a(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

impl Random {
    /// Opens the stream of this seed, purpose and draw.
    #[doc(hidden)]
    pub fn new(seed: u64, purpose: &str, draw: Draw) -> Self {
        Self(ChaCha8Rng::from_seed(key(seed, purpose, draw)))
    }

    /// Opens the stream of a purpose that belongs to no device.
    #[doc(hidden)]
    pub fn shared(seed: u64, purpose: &str) -> Self {
        Self::new(seed, purpose, Draw::default())
    }

    /// Moves to the start of one of this key's 2⁶⁴ independent sub-streams (ChaCha's nonce).
    pub fn substream(mut self, number: u64) -> Self {
        self.0.set_stream(number);
        self.0.set_word_pos(0);
        self
    }

    /// The next 32 bits.
    pub fn bits(&mut self) -> u32 {
        self.0.next_u32()
    }

    /// A whole number in `0..bound`, without bias.
    ///
    /// # Panics
    /// If `bound` is zero.
    #[track_caller]
    pub fn below(&mut self, bound: usize) -> usize {
        assert!(bound > 0, "below(0) has no number to draw; give a bound of at least 1");
        let bound = bound as u64;
        // Multiply and keep the high half; the few low halves that would favour a result are redrawn.
        loop {
            let wide = u128::from(self.0.next_u64()) * u128::from(bound);
            let low = wide as u64;
            if low >= bound || low >= bound.wrapping_neg() % bound {
                return (wide >> 64) as usize;
            }
        }
    }

    /// Uniform in [0, 1), from 53 bits.
    pub fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform in [0, 1), from the high 24 bits of one 32-bit word.
    pub fn unit_f32(&mut self) -> f32 {
        (self.bits() >> 8) as f32 / (1u32 << 24) as f32
    }

    /// Standard normal, by the Box-Muller transform.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * libm::log(1.0 - self.unit())).sqrt();
        radius * libm::cos(std::f64::consts::TAU * self.unit())
    }

    /// Two standard normals in single precision, for a quarter of the work of two of [`Random::normal`].
    #[doc(hidden)]
    pub fn normal_pair(&mut self) -> [f32; 2] {
        // All 32 bits, which reach 6.7 deviations.
        let radius = (-2.0 * libm::logf((self.bits() as f32 + 0.5) / 4_294_967_296.0)).sqrt();
        let (sine, cosine) = libm::sincosf(std::f32::consts::TAU * self.unit_f32());
        [radius * cosine, radius * sine]
    }

    /// Exponential with mean 1.
    pub fn exponential(&mut self) -> f64 {
        -libm::log(1.0 - self.unit())
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.choose(items, items.len().saturating_sub(1));
    }

    /// Moves a uniform sample of `count` items, or all if there are fewer, to the front and returns it.
    pub fn choose<'a, T>(&mut self, items: &'a mut [T], count: usize) -> &'a mut [T] {
        let count = count.min(items.len());
        for place in 0..count {
            items.swap(place, place + self.below(items.len() - place));
        }
        &mut items[..count]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cipher_is_chacha8() {
        // The published ChaCha8 key stream for an all-zero key and nonce begins 3e 00 ef 2f.
        let mut random = Random(ChaCha8Rng::from_seed([0; 32]));
        assert_eq!(random.bits().to_le_bytes(), [0x3e, 0x00, 0xef, 0x2f]);
    }

    #[test]
    fn every_part_of_the_key_changes_the_stream() {
        let draw = |device, counter| Draw { device, counter };
        let mut firsts = vec![
            Random::new(1, "a", draw(0, 0)).bits(),
            Random::new(2, "a", draw(0, 0)).bits(),
            Random::new(1, "b", draw(0, 0)).bits(),
            Random::new(1, "a", draw(1, 0)).bits(),
            Random::new(1, "a", draw(0, 1)).bits(),
            Random::new(1, "a", draw(0, 0)).substream(1).bits(),
        ];
        firsts.sort_unstable();
        firsts.dedup();
        assert_eq!(firsts.len(), 6);
    }

    #[test]
    fn shuffle_gives_each_order_equally_often() {
        let mut random = Random::shared(1, "test");
        let mut counts = std::collections::BTreeMap::new();
        for _ in 0..6000 {
            let mut order = [0, 1, 2];
            random.shuffle(&mut order);
            *counts.entry(order).or_insert(0) += 1;
        }
        // Each count has mean 1000 and deviation 29.
        assert_eq!(counts.len(), 6);
        assert!(counts.values().all(|count| (880..1120).contains(count)));
    }

    #[test]
    fn samplers_have_their_textbook_moments() {
        let mut random = Random::shared(1, "test");
        let mut mean = |sample: fn(&mut Random) -> f64| {
            (0..40_000).map(|_| sample(&mut random)).sum::<f64>() / 40_000.0
        };
        assert!((mean(Random::unit) - 0.5).abs() < 0.01);
        assert!((mean(|r| f64::from(r.unit_f32())) - 0.5).abs() < 0.01);
        assert!((mean(Random::exponential) - 1.0).abs() < 0.03);
        assert!(mean(Random::normal).abs() < 0.03);
        assert!((mean(|r| r.normal().powi(2)) - 1.0).abs() < 0.04);
    }
}

//! A compression scheme on one tensor: its size, and the jobs that give what is decoded from it.

use device_api::engine::{Facts, Simulator, Work};
use device_api::{Compression, Scalar, Tensor};
use jobs::{Compressor, Draw, Op};

/// The size of a number, a scale or a seed.
pub(super) const WORD: u64 = 32;

/// Which elements a scheme carries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Selection {
    /// All, at a lower precision.
    All,
    /// Some, whatever their values.
    Random,
    /// So many of the largest.
    Largest,
    /// All that are large enough.
    Large,
    /// Estimates of the largest.
    Estimated,
}

/// A compressor fitted to a length.
#[derive(Clone, Copy)]
pub(super) struct Scheme {
    compressor: Compressor,
    len: u64,
}

impl Scheme {
    /// `None` if it would not make a tensor of this length any smaller.
    pub fn new(settings: Compression, len: usize, is_for_weights: bool) -> Option<Self> {
        let compressor = settings.compressor(len, is_for_weights);
        let scheme = Self { compressor, len: len as u64 };
        (len > 1 && scheme.bits().is_none_or(|bits| bits < scheme.whole_bits())).then_some(scheme)
    }

    /// `None` if the size depends on the values.
    pub fn bits(self) -> Option<u64> {
        Some(match self.compressor {
            Compressor::TopK(kept) => self.sparse_bits(kept.into()),
            Compressor::RandomK(kept) => WORD * (u64::from(kept) + 1),
            Compressor::Quantize { bits } => {
                let blocks = self.len.div_ceil(Compressor::BLOCK_LEN as u64);
                u64::from(bits) * self.len + 2 * WORD * blocks
            }
            Compressor::Sign => self.len + WORD,
            Compressor::Sketch { rows, columns, .. } => {
                WORD * (u64::from(rows) * u64::from(columns) + 2)
            }
            Compressor::Threshold(_) => return None,
        })
    }

    pub fn selection(self) -> Selection {
        match self.compressor {
            Compressor::Quantize { .. } | Compressor::Sign => Selection::All,
            Compressor::RandomK(_) => Selection::Random,
            Compressor::TopK(_) => Selection::Largest,
            Compressor::Threshold(_) => Selection::Large,
            Compressor::Sketch { .. } => Selection::Estimated,
        }
    }

    fn whole_bits(self) -> u64 {
        WORD * self.len
    }

    /// Whether its errors cancel by themselves, so that they need not be fed back.
    pub fn is_unbiased(self) -> bool {
        matches!(self.compressor, Compressor::Quantize { .. })
    }

    /// What the receiver decodes, and the size of the encoding; `None` if that is no smaller after all.
    pub fn apply(
        self,
        simulator: &mut dyn Simulator,
        tensor: &Tensor,
        draw: Draw,
    ) -> Option<(Tensor, u64)> {
        let passes = match self.compressor {
            Compressor::Sketch { rows, .. } => 2 * u64::from(rows),
            _ => 1,
        };
        let (job_log, work) = (tensor.job_log(), Work::arithmetic(2 * passes * self.len));
        let job = job_log.add(Op::Compress(self.compressor, draw), &[tensor], work);
        let mut decoded = job_log.output(job.output(0), Facts::plain(tensor.elements()));
        if let Compressor::Sketch { .. } = self.compressor {
            // Estimates can be further from the truth than zeros are, and feeding that error back
            // diverges. With the best scale, they never are.
            decoded = &decoded * &fit(tensor, &decoded);
        }
        let bits = self.bits().unwrap_or_else(|| {
            let kept = job_log.output(job.output(1), Facts::plain(1));
            self.sparse_bits(simulator.read(kept.id()) as u64)
        });
        (bits < self.whole_bits()).then_some((decoded, bits))
    }

    /// The values, and their positions as a list or as a bitmap, whichever is shorter.
    fn sparse_bits(self, kept: u64) -> u64 {
        let position_bits = u64::from(self.len.next_power_of_two().ilog2());
        WORD * kept + (position_bits * kept).min(self.len)
    }
}

/// The factor that brings `estimate` nearest to `truth`.
pub(super) fn fit(truth: &Tensor, estimate: &Tensor) -> Scalar {
    &estimate.dot(truth) / &(&estimate.dot(estimate) + f32::MIN_POSITIVE)
}

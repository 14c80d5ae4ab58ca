//! Choosing an instruction set at run time.

use diagnostic::{Diagnostic, diagnostic};

use super::simd::{self, Simd};

/// An instruction set that this processor has. All of them give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instructions(pub(super) Set);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Set {
    Scalar(simd::Scalar),
    #[cfg(target_arch = "x86_64")]
    Avx2(simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(simd::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(simd::Neon),
}

/// Evaluates `$body` with `$simd` bound to the chosen set's own type.
macro_rules! with_simd {
    ($instructions:expr, $simd:ident => $body:expr) => {
        match $instructions.0 {
            $crate::kernels::instructions::Set::Scalar($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::instructions::Set::Avx2($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::instructions::Set::Avx512($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::kernels::instructions::Set::Neon($simd) => $body,
        }
    };
}
pub(super) use with_simd;

impl Instructions {
    /// The environment variable that forces a set: `scalar`, `avx2`, `avx512` or `neon`.
    pub const VARIABLE: &str = "SWARM_SIM_INSTRUCTIONS";

    /// Those that this processor has, from scalar to the widest.
    pub fn available() -> Vec<Self> {
        let sets = [
            Some(Set::Scalar(simd::Scalar)),
            #[cfg(target_arch = "x86_64")]
            simd::Avx2::detect().map(Set::Avx2),
            #[cfg(target_arch = "x86_64")]
            simd::Avx512::detect().map(Set::Avx512),
            #[cfg(target_arch = "aarch64")]
            Some(Set::Neon(simd::Neon)),
        ];
        sets.into_iter().flatten().map(Self).collect()
    }

    /// The widest that this processor has.
    pub fn widest() -> Self {
        Self::available().pop().expect("scalar instructions are always there")
    }

    /// The one that [`Self::VARIABLE`] names, or else the widest.
    pub fn from_environment() -> Result<Self, Diagnostic> {
        match std::env::var_os(Self::VARIABLE).filter(|name| !name.is_empty()) {
            Some(name) => Self::named(&name.to_string_lossy()),
            None => Ok(Self::widest()),
        }
    }

    /// The one with this [name](Self::name).
    pub fn named(name: &str) -> Result<Self, Diagnostic> {
        let sets = Self::available();
        sets.iter().copied().find(|set| set.name() == name).ok_or_else(|| {
            let names: Vec<&str> = sets.iter().map(|set| set.name()).collect();
            diagnostic!(
                "{} is `{name}`, but this processor has only {}", Self::VARIABLE, names.join(", ");
                "name one of those, or unset it"
            )
        })
    }

    /// `scalar`, `avx2`, `avx512` or `neon`.
    pub fn name(self) -> &'static str {
        with_simd!(self, simd => simd.name())
    }

    /// The number of elements in a vector.
    pub(crate) fn lanes(self) -> usize {
        with_simd!(self, simd => simd.lanes())
    }

    /// Runs plain loops, compiled for this set. `work`, and what it calls, must be
    /// `#[inline(always)]`: anything else stays correct but slow.
    #[inline]
    pub(crate) fn vectorized<T>(self, work: impl FnOnce() -> T) -> T {
        with_simd!(self, simd => simd.enter(work))
    }

    /// Does independent fused multiply-adds in registers as fast as one core can, and returns how
    /// many floating-point operations that was. Timing it gives the peak that kernels are held to.
    #[inline] // Compiled only into the benchmark that calls it.
    pub fn saturate(self, rounds: u64) -> u64 {
        with_simd!(self, simd => saturate(simd, rounds))
    }
}

fn saturate<S: Simd>(simd: S, rounds: u64) -> u64 {
    const CHAINS: usize = 12;
    simd.enter(
        #[inline(always)]
        || {
            let factor = std::hint::black_box(simd.splat(1e-3));
            let mut sums = std::hint::black_box([factor; CHAINS]);
            for _ in 0..rounds {
                for chain in 0..CHAINS {
                    sums[chain] = simd.mul_add(factor, factor, sums[chain]);
                }
            }
            std::hint::black_box(sums);
        },
    );
    rounds * (2 * CHAINS * S::LANES) as u64
}

//! Whether two backends give the same bits.

use bytes::Bytes;
use diagnostic::{Diagnostic, diagnostic};
use jobs::{Backend, Draw, JobError, Op, SampleSet, Split, Task, catch_panic};

/// The one backend whose bits do not depend on the hardware.
const PORTABLE: &str = "native";

#[derive(Clone, Debug)]
pub(crate) struct Identity {
    pub backend: String,
    pub hardware: String,
    /// The hash of one gradient.
    pub probe: Bytes,
}

impl Identity {
    pub fn of(backend: &dyn Backend) -> Result<Self, JobError> {
        let draw = Draw { device: 0, counter: 0 };
        let run = |op, inputs| backend.run(Task { job: None, op, inputs });
        let gradient = catch_panic(|| {
            let op = Op::Gradient { samples: SampleSet::Whole(Split::Train), batch_size: 8, draw };
            run(op, run(Op::Initialize(draw), Default::default())?)?[0].to_host()
        });
        let mut hasher = blake3::Hasher::new();
        for chunk in gradient.map_err(JobError)??.chunks(8192) {
            // Processors disagree on the bits of the NaNs that they make.
            let chunk: Vec<f32> =
                chunk.iter().map(|&x| if x.is_nan() { f32::NAN } else { x }).collect();
            hasher.update(bytemuck::cast_slice(&chunk));
        }
        let probe = Bytes::copy_from_slice(hasher.finalize().as_bytes());
        Ok(Self { backend: backend.name().to_owned(), hardware: backend.hardware(), probe })
    }

    /// Says why a worker that is `theirs` would change this run's digest.
    pub fn admit(&self, theirs: &Self) -> Result<(), Diagnostic> {
        let Self { backend, hardware, .. } = self;
        if *backend != theirs.backend || (backend != PORTABLE && *hardware != theirs.hardware) {
            return Err(diagnostic!(
                "its backend is {} on {}, and would round differently from this run's {backend} on {hardware}",
                theirs.backend, theirs.hardware; "use machines of one kind, or --backend {PORTABLE}"
            ));
        }
        if self.probe != theirs.probe {
            return Err(diagnostic!(
                "its backend computes another gradient for this model";
                "build the worker and the run from the same source"
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(backend: &str, hardware: &str, probe: &'static str) -> Identity {
        Identity { backend: backend.to_owned(), hardware: hardware.to_owned(), probe: probe.into() }
    }

    #[test]
    fn only_native_may_mix_hardware() {
        assert_eq!(identity("native", "AVX2", "p").admit(&identity("native", "NEON", "p")), Ok(()));
        let refusal = identity("flex", "AVX2", "p")
            .admit(&identity("flex", "NEON", "p"))
            .unwrap_err()
            .to_string();
        assert!(refusal.contains("flex on NEON") && refusal.contains("flex on AVX2"), "{refusal}");
    }

    #[test]
    fn another_gradient_is_refused_on_any_backend() {
        assert!(identity("native", "AVX2", "p").admit(&identity("native", "AVX2", "q")).is_err());
    }
}

//! Jobs that are made of simpler ones, whose values stay on the adapter.

use jobs::{Binary, Clipping, JobError, Op, Task, Tuned, Unary, Value, Values};
use smallvec::smallvec;

use super::Lane;

/// So many samples' gradients are held at once.
const SAMPLES_MAX: usize = 16;

impl Lane {
    pub(super) fn run_tuned(&mut self, tuned: Tuned, inputs: Values) -> Result<Values, JobError> {
        let trained = self.run_each([(Op::Train(tuned.train), inputs)])?;
        Ok(self.run_each([(tuned.observation.into(), trained.into())])?.into())
    }

    /// For a model with a layer whose kernels cannot tell each sample's norm.
    pub(super) fn clip_by_samples(
        &mut self,
        clipping: &Clipping,
        task: &Task,
    ) -> Result<Values, JobError> {
        let mut sum: Values = smallvec![self.workload.noise(clipping).into()];
        let at_least = Op::Map(Unary::Clamp { low: clipping.clip_norm, high: f32::MAX });
        for ops in self.workload.sample_gradients(clipping)?.chunks(SAMPLES_MAX) {
            let gradients =
                self.run_each(ops.iter().map(|op| (op.clone(), task.inputs.clone())))?;
            let norms =
                self.run_each(gradients.iter().map(|it| (Op::Norm, smallvec![it.clone()])))?;
            let divisors =
                self.run_each(norms.into_iter().map(|it| (at_least.clone(), smallvec![it])))?;
            let pairs = gradients.into_iter().zip(divisors);
            sum.extend(self.run_each(
                pairs.map(|(it, divisor)| (Op::Zip(Binary::Over), smallvec![it, divisor])),
            )?);
            let op = Op::Combine(
                [1.0].into_iter().chain(ops.iter().map(|_| clipping.clip_norm)).collect(),
            );
            sum = self.run(vec![Task { job: task.job, op, inputs: sum }])?.remove(0);
        }
        Ok(sum)
    }

    fn run_each(
        &mut self,
        jobs: impl IntoIterator<Item = (Op, Values)>,
    ) -> Result<Vec<Value>, JobError> {
        let tasks = jobs.into_iter().map(|(op, inputs)| Task { job: None, op, inputs });
        Ok(self.run(tasks.collect())?.into_iter().flatten().collect())
    }
}

//! Makes the event loop wait for a computed value.

use std::sync::Arc;

use jobs::{Floats, ValueId};

use super::{Dispatcher, Purpose, replay_differs};
use crate::{Origin, Position, RunError, SimEvent, Wait};

impl Dispatcher<'_> {
    pub fn read(
        &mut self,
        scalar: ValueId,
        origin: Origin,
        position: &Position,
    ) -> Result<f32, RunError> {
        self.take_jobs(origin)?;
        let number =
            self.read_with(|dispatcher| Ok(dispatcher.await_value(scalar, position)?[0]))?;
        self.notes.iter_mut().for_each(|notes| notes.reads.push(number));
        Ok(number)
    }

    pub fn await_value(
        &mut self,
        id: ValueId,
        position: &Position,
    ) -> Result<Arc<Floats>, RunError> {
        self.fetch(id, Purpose::Read);
        self.orders.submit(position)?;
        loop {
            self.poll(Wait::Delivery, position)?;
            if let Some(floats) = self.read_value.take() {
                return Ok(floats);
            }
        }
    }

    /// Waits for a value once the run is over. The jobs that make it are no part of the lineage.
    pub fn inspect(&mut self, id: ValueId, position: &Position) -> Result<Arc<Floats>, RunError> {
        self.job_log.drain(&mut self.jobs, &mut self.released);
        self.jobs.drain(..).for_each(|job| self.orders.compute(job));
        self.orders.release(&mut self.released);
        self.await_value(id, position)
    }

    /// The one way for a computed number to reach the event loop, since a replay must get it too.
    fn read_with(
        &mut self,
        compute: impl FnOnce(&mut Self) -> Result<f32, RunError>,
    ) -> Result<f32, RunError> {
        let number = match &mut self.resumption {
            Some(resumption) => {
                resumption.reads.next().ok_or_else(|| replay_differs("reads more values"))?
            }
            None => {
                let before = self.orders.waited;
                let number = compute(self)?;
                self.waited_on_reads += self.orders.waited - before;
                number
            }
        };
        // Processors disagree on the bits of the NaNs that they make.
        let number = if number.is_nan() { f32::NAN } else { number };
        self.record(SimEvent::Read(number))?;
        Ok(number)
    }

    /// Waits for the evaluation that has just begun, and gives the score that `stop` goes by.
    pub fn read_stop_score(&mut self, position: &Position) -> Result<f32, RunError> {
        self.read_with(|dispatcher| {
            dispatcher.wait_for(dispatcher.orders.sent.orders, position)?;
            let (last, name) =
                (dispatcher.evaluator.last.as_ref(), &dispatcher.evaluator.plan.stop_score);
            Ok(last.and_then(|last| last.column(name)).map_or(f32::NAN, |it| it.spread.mean as f32))
        })
    }
}

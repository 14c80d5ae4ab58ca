//! Writes a run while it goes on, on a thread of its own.

mod batch_writer;
mod begin;
mod checkpoint_set;
mod encounters;
mod history;
mod insert;
mod load;
mod reopen;
mod replay;
mod report;
mod rows;
mod state_parts;
mod states;

pub use begin::{DeviceRow, Input, NewRun};
pub use reopen::Reopened;

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use device_api::{DeviceId, Warning};
use jobs::JobId;
use sim_core::{Record, Recorder, RunError, SimEvent, Telemetry};

use self::batch_writer::BatchWriter;
use self::history::History;
use crate::{RunId, Store, StoreError};

/// A batch goes out when it is this large or this old.
const BATCH_RECORDS: usize = 16_384;
const BATCH_VALUE_BYTES: usize = 4 << 20;
const BATCH_AGE: Duration = Duration::from_millis(250);
/// Beyond this the event loop waits for the disk.
const BATCHES_WAITING_MAX: usize = 8;

/// How a run ended.
#[derive(Clone, Debug)]
pub struct Ending {
    /// Its digest, or why there is none.
    pub result: Result<String, RunError>,
    /// The first job that made a non-finite value, since the run was last resumed.
    pub non_finite: Option<JobId>,
    /// Its warnings, if it has finished.
    pub warnings: Vec<Warning>,
    /// The backend's totals.
    pub counters: Vec<(&'static str, u64)>,
}

/// What recording a run took in wall time.
#[derive(Clone, Copy, Debug)]
pub struct WritingTimes {
    /// The work of the store's thread.
    pub writing: Duration,
    /// How long that kept the caller waiting.
    pub awaited: Duration,
}

/// Records one run. If it is dropped without [`RunWriter::finish`], the run counts as interrupted.
pub struct RunWriter {
    id: RunId,
    batch: Vec<Record>,
    /// Batches come back, since fresh memory costs more than filling it.
    emptied: Receiver<Vec<Record>>,
    value_bytes: usize,
    score_rows: usize,
    last_sent: Instant,
    awaited: Duration,
    /// Both are `None` once the thread has ended.
    batches: Option<SyncSender<Vec<Record>>>,
    thread: Option<JoinHandle<(BatchWriter, Result<(), StoreError>)>>,
    stopped: Option<(BatchWriter, Result<(), StoreError>)>,
}

impl Store {
    /// Adds a run, and hands this connection to its writer.
    pub fn begin(self, run: NewRun) -> Result<RunWriter, StoreError> {
        RunWriter::start(begin::begin(self, run)?)
    }
}

impl RunWriter {
    fn start(mut batch_writer: BatchWriter) -> Result<Self, StoreError> {
        let id = batch_writer.run;
        let (batches, inbox) = sync_channel::<Vec<Record>>(BATCHES_WAITING_MAX);
        let (give_back, emptied) = sync_channel(BATCHES_WAITING_MAX);
        let thread = std::thread::Builder::new().name("store".to_owned()).spawn(move || {
            let mut history = History::default();
            let mut result = inbox.iter().try_for_each(|batch| {
                let mut batches = gathered(batch, &inbox);
                batch_writer.write(&mut batches, &mut history)?;
                batches.into_iter().for_each(|batch| _ = give_back.try_send(batch));
                Ok(())
            });
            if result.is_ok() && history.encounters.are_waiting() {
                result = batch_writer.write(&mut [], &mut history);
            }
            (batch_writer, result)
        });
        let thread = thread
            .map_err(|error| StoreError::Failed(format!("cannot start a thread: {error}")))?;
        Ok(Self {
            id,
            batch: Vec::new(),
            emptied,
            value_bytes: 0,
            score_rows: 0,
            last_sent: Instant::now(),
            awaited: Duration::ZERO,
            batches: Some(batches),
            thread: Some(thread),
            stopped: None,
        })
    }

    /// The run.
    pub fn id(&self) -> RunId {
        self.id
    }

    /// Writes what is left, and the run's end. `label` names a device.
    pub fn finish(
        mut self,
        mut ending: Ending,
        label: impl FnOnce(DeviceId) -> String,
    ) -> Result<(Store, WritingTimes), StoreError> {
        // A failure shows below.
        let _ = self.send();
        let began = Instant::now();
        let _ = self.stop();
        let (batch_writer, mut written) = self.stopped.take().expect("the thread has ended");
        if written.is_ok() && ending.result.is_ok() {
            written = batch_writer.replay.check_end();
        }
        if let Err(error) = &written {
            ending.result = Err(error.clone().into());
        }
        let (writing, ended) = (batch_writer.writing, batch_writer.end(&ending, label));
        let awaited = self.awaited + began.elapsed();
        Ok((written.and(ended)?, WritingTimes { writing, awaited }))
    }

    fn send(&mut self) -> Result<(), StoreError> {
        let next = self.emptied.try_recv().unwrap_or_else(|_| Vec::with_capacity(self.batch.len()));
        let batch = std::mem::replace(&mut self.batch, next);
        (self.value_bytes, self.score_rows, self.last_sent) = (0, 0, Instant::now());
        let sent = self.batches.as_ref().map(|batches| batches.send(batch));
        self.awaited += self.last_sent.elapsed();
        match sent {
            Some(Ok(())) => Ok(()),
            _ => self.stop(),
        }
    }

    fn stop(&mut self) -> Result<(), StoreError> {
        self.batches = None;
        if let Some(thread) = self.thread.take() {
            self.stopped =
                Some(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        self.stopped.as_ref().map_or(Ok(()), |(_, result)| result.clone())
    }
}

/// Adds the batches that wait, up to a checkpoint's end. A transaction writes each page that it
/// touches whole, so a store that has fallen behind catches up by taking more rows at once.
fn gathered(first: Vec<Record>, inbox: &Receiver<Vec<Record>>) -> Vec<Vec<Record>> {
    let next = |last: &Vec<Record>| match last.last() {
        Some(Record::Telemetry(Telemetry::CheckpointEnd { .. })) => None,
        _ => inbox.try_recv().ok(),
    };
    let mut batches = vec![first];
    while batches.len() <= BATCHES_WAITING_MAX
        && let Some(batch) = batches.last().and_then(next)
    {
        batches.push(batch);
    }
    batches
}

impl Recorder for RunWriter {
    fn record(&mut self, record: Record) -> Result<(), RunError> {
        let is_old = matches!(record, Record::Telemetry(Telemetry::Progress { .. }))
            && self.last_sent.elapsed() >= BATCH_AGE;
        let ends_checkpoint = matches!(record, Record::Telemetry(Telemetry::CheckpointEnd { .. }));
        match &record {
            Record::Telemetry(Telemetry::CheckpointValue(_, _, floats)) => {
                self.value_bytes += size_of_val(&floats[..])
            }
            Record::Telemetry(Telemetry::Evaluation(evaluation)) => {
                self.score_rows +=
                    evaluation.columns.iter().map(|it| it.scores.len()).sum::<usize>()
            }
            Record::Event(SimEvent::Usage(rows)) => self.score_rows += rows.len(),
            _ => {}
        }
        self.batch.push(record);
        let rows = self.batch.len() + self.score_rows;
        if is_old
            || ends_checkpoint
            || rows >= BATCH_RECORDS
            || self.value_bytes >= BATCH_VALUE_BYTES
        {
            self.send()?;
        }
        Ok(())
    }
}

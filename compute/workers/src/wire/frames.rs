//! Commands and events to messages, and back.

use std::sync::Arc;

use bytes::Bytes;
use jobs::{Job, JobId, ValueId};
use prost::Message;

use super::PIECE_BYTES;
use super::chunks::{Joiner, chunks, pieces};
use super::proto::{
    Done, Failed, Instruction, Instructions, Notice, Notices, Run, instruction, notice,
};
use crate::exchange::{Attempt, Command, FIRST_OBSERVER, WorkerEvent};

const JOB_BYTES_MAX: u64 = 1 << 30;
const CAUSE_CHARS_MAX: usize = 4096;

pub(crate) fn instructions(commands: Vec<Command>) -> Vec<Instructions> {
    use instruction::Kind;

    let mut kinds = Vec::with_capacity(commands.len());
    for command in commands {
        match command {
            Command::Run(attempt, job) => {
                let job = postcard::to_stdvec(&*job).expect("jobs can be serialized");
                kinds.extend(pieces(job.into()).map(Kind::JobStart));
                let Some(Kind::JobStart(job)) = kinds.pop() else {
                    unreachable!("there is a piece")
                };
                kinds.push(Kind::Run(Run { attempt: attempt.0, job }));
            }
            Command::Put(id, value) => kinds.extend(chunks(id, value, false).map(Kind::Put)),
            Command::Send(id) => kinds.push(Kind::Send(id.0)),
            Command::Cede(id) => kinds.push(Kind::Cede(id.0)),
            Command::Drop(id) => kinds.push(Kind::Drop(id.0)),
            Command::Cancel(attempt) => kinds.push(Kind::Cancel(attempt.0)),
            Command::Ping(number) => kinds.push(Kind::Ping(number)),
        }
    }
    framed(kinds.into_iter().map(|kind| Instruction { kind: Some(kind) }), |items| Instructions {
        items,
    })
}

pub(crate) fn notices(events: Vec<WorkerEvent>) -> Vec<Notices> {
    use notice::Kind;

    let mut kinds = Vec::with_capacity(events.len());
    for event in events {
        let kind = match event {
            WorkerEvent::Value { id, value, evicted } => {
                kinds.extend(chunks(id, value, evicted).map(Kind::Value));
                continue;
            }
            WorkerEvent::Done { attempt, output_bytes, nanos } => Kind::Done(Done {
                attempt: attempt.0,
                output_bytes: output_bytes.into_vec(),
                nanos,
            }),
            WorkerEvent::Failed(attempt, cause) => Kind::Failed(Failed {
                attempt: attempt.0,
                cause: cause.chars().take(CAUSE_CHARS_MAX).collect(),
            }),
            WorkerEvent::Cancelled(attempt) => Kind::Cancelled(attempt.0),
            WorkerEvent::Spent(id) => Kind::Spent(id.0),
            WorkerEvent::NonFinite(job) => Kind::NonFinite(job.0),
            WorkerEvent::Heartbeat(cache_bytes) => Kind::Heartbeat(cache_bytes),
            WorkerEvent::Pong(number) => Kind::Pong(number),
            WorkerEvent::Draining => Kind::Draining(true),
        };
        kinds.push(kind);
    }
    framed(kinds.into_iter().map(|kind| Notice { kind: Some(kind) }), |items| Notices { items })
}

/// Ends each message once it has the size of a piece.
fn framed<I: Message, F>(items: impl Iterator<Item = I>, frame: impl Fn(Vec<I>) -> F) -> Vec<F> {
    let (mut frames, mut open, mut bytes) = (Vec::new(), Vec::new(), 0);
    for item in items {
        bytes += item.encoded_len() + 4;
        open.push(item);
        if bytes >= PIECE_BYTES {
            frames.push(frame(std::mem::take(&mut open)));
            bytes = 0;
        }
    }
    frames.extend((!open.is_empty()).then(|| frame(open)));
    frames
}

/// Takes the instructions after the handshake, and trusts none of them.
pub(crate) struct CommandReader {
    joiner: Joiner,
    job_start: Vec<u8>,
    job_bytes_max: u64,
}

impl CommandReader {
    pub fn new(limit_bytes: u64) -> Self {
        let job_bytes_max = limit_bytes.min(JOB_BYTES_MAX);
        Self { joiner: Joiner::new(limit_bytes), job_start: Vec::new(), job_bytes_max }
    }

    pub fn read(&mut self, instruction: Instruction) -> Result<Option<Command>, &'static str> {
        use instruction::Kind;

        Ok(Some(match instruction.kind {
            Some(Kind::JobStart(piece))
                if (self.job_start.len() + piece.len()) as u64 > self.job_bytes_max =>
            {
                return Err("a job outgrows the cache; raise the worker's --cache");
            }
            Some(Kind::JobStart(piece)) => {
                self.job_start.extend_from_slice(&piece);
                return Ok(None);
            }
            Some(Kind::Run(run)) => {
                Command::Run(Attempt(run.attempt), Arc::new(self.job(run.job)?))
            }
            Some(Kind::Put(chunk)) => {
                return Ok(self
                    .joiner
                    .add(&chunk)?
                    .map(|value| Command::Put(ValueId(chunk.value), value)));
            }
            Some(Kind::Send(id)) => Command::Send(ValueId(id)),
            Some(Kind::Cede(id)) => Command::Cede(ValueId(id)),
            Some(Kind::Drop(id)) => Command::Drop(ValueId(id)),
            Some(Kind::Cancel(attempt)) => Command::Cancel(Attempt(attempt)),
            Some(Kind::Ping(number)) => Command::Ping(number),
            Some(Kind::Hello(_) | Kind::Data(_)) | None => {
                return Err("an instruction is out of place");
            }
        }))
    }

    fn job(&mut self, mut bytes: Bytes) -> Result<Job, &'static str> {
        if !self.job_start.is_empty() {
            self.job_start.extend_from_slice(&bytes);
            bytes = std::mem::take(&mut self.job_start).into();
        }
        let job = postcard::from_bytes::<Job>(&bytes).ok();
        let is_sound = |job: &Job| {
            job.id.0 < 2 * FIRST_OBSERVER.0 && job.op.outputs() as u64 <= JobId::OUTPUTS_MAX
        };
        job.filter(is_sound).ok_or("a job is malformed")
    }
}

/// Takes the notices after the handshake.
pub(crate) struct EventReader(Joiner);

impl EventReader {
    /// No value is longer than `u32` can count.
    pub fn new() -> Self {
        Self(Joiner::new(4 * u64::from(u32::MAX)))
    }

    pub fn read(&mut self, notice: Notice) -> Result<Option<WorkerEvent>, &'static str> {
        use notice::Kind;

        Ok(Some(match notice.kind {
            Some(Kind::Value(chunk)) => {
                let (id, evicted) = (ValueId(chunk.value), chunk.evicted);
                return Ok(self.0.add(&chunk)?.map(|value| WorkerEvent::Value {
                    id,
                    value,
                    evicted,
                }));
            }
            Some(Kind::Done(Done { attempt, output_bytes, nanos })) => WorkerEvent::Done {
                attempt: Attempt(attempt),
                output_bytes: output_bytes.into(),
                nanos,
            },
            Some(Kind::Failed(failed)) => {
                WorkerEvent::Failed(Attempt(failed.attempt), failed.cause)
            }
            Some(Kind::Cancelled(attempt)) => WorkerEvent::Cancelled(Attempt(attempt)),
            Some(Kind::Spent(id)) => WorkerEvent::Spent(ValueId(id)),
            Some(Kind::NonFinite(job)) => WorkerEvent::NonFinite(JobId(job)),
            Some(Kind::Heartbeat(cache_bytes)) => WorkerEvent::Heartbeat(cache_bytes),
            Some(Kind::Pong(number)) => WorkerEvent::Pong(number),
            Some(Kind::Draining(_)) => WorkerEvent::Draining,
            Some(Kind::Instance(_) | Kind::WantedData(_) | Kind::Welcome(_)) | None => {
                return Err("a notice is out of place");
            }
        }))
    }
}

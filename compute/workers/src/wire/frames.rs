//! Commands and notices to messages, and back.

use std::sync::Arc;

use bytes::Bytes;
use diagnostic::{Diagnostic, diagnostic};
use jobs::{Job, JobError, JobId, ValueId};
use prost::Message;

use super::PIECE_BYTES;
use super::chunks::{Reassembler, chunks, pieces};
use super::proto::{
    self, Done, Failed, Instruction, Instructions, Notices, Pass, Run, instruction, notice,
};
use crate::exchange::{Attempt, Command, FIRST_EVALUATION, Notice, Peer};

const JOB_BYTES_MAX: u64 = 1 << 30;
const CAUSE_CHARS_MAX: usize = 4096;

pub(crate) fn encode_commands(commands: Vec<Command>) -> Vec<Instructions> {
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
            Command::Pass(id, peer) => kinds.push(Kind::Pass(Pass {
                value: id.0,
                address: peer.address.to_string(),
                domain: peer.domain.clone(),
                mailbox: peer.mailbox.clone(),
            })),
            Command::Cede(id) => kinds.push(Kind::Cede(id.0)),
            Command::Drop(id) => kinds.push(Kind::Drop(id.0)),
            Command::Cancel(attempt) => kinds.push(Kind::Cancel(attempt.0)),
            Command::Ping(number) => kinds.push(Kind::Ping(number)),
        }
    }
    let items = kinds.into_iter().map(|kind| Instruction { kind: Some(kind) });
    framed(items, |items| Instructions { items })
}

pub(crate) fn encode_notices(notices: Vec<Notice>) -> Vec<Notices> {
    use notice::Kind;

    let mut kinds = Vec::with_capacity(notices.len());
    for notice in notices {
        let kind = match notice {
            Notice::Value { id, value, evicted, .. } => {
                kinds.extend(chunks(id, value, evicted).map(Kind::Value));
                continue;
            }
            Notice::Done { attempt, output_bytes, nanos } => Kind::Done(Done {
                attempt: attempt.0,
                output_bytes: output_bytes.into_vec(),
                nanos,
            }),
            Notice::Failed(attempt, cause) => Kind::Failed(Failed {
                attempt: attempt.0,
                cause: cause.0.chars().take(CAUSE_CHARS_MAX).collect(),
            }),
            Notice::Cancelled(attempt) => Kind::Cancelled(attempt.0),
            Notice::Received(id) => Kind::Received(id.0),
            Notice::Spent(id) => Kind::Spent(id.0),
            Notice::NonFinite(job) => Kind::NonFinite(job.0),
            Notice::Heartbeat(cache_bytes) => Kind::Heartbeat(cache_bytes),
            Notice::Pong(number) => Kind::Pong(number),
            Notice::Draining => Kind::Draining(true),
        };
        kinds.push(kind);
    }
    let items = kinds.into_iter().map(|kind| proto::Notice { kind: Some(kind) });
    framed(items, |items| Notices { items })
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
    reassembler: Reassembler,
    job_start: Vec<u8>,
    job_bytes_max: u64,
}

impl CommandReader {
    pub fn new(limit_bytes: u64) -> Self {
        let job_bytes_max = limit_bytes.min(JOB_BYTES_MAX);
        Self { reassembler: Reassembler::new(limit_bytes), job_start: Vec::new(), job_bytes_max }
    }

    pub fn read(&mut self, instruction: Instruction) -> Result<Option<Command>, Diagnostic> {
        use instruction::Kind;

        const UNEXPECTED: &str = "an instruction is out of place";
        Ok(Some(match instruction.kind.ok_or(UNEXPECTED)? {
            Kind::JobStart(piece) => {
                if (self.job_start.len() + piece.len()) as u64 > self.job_bytes_max {
                    return Err("a job outgrows the cache; raise the worker's --cache".into());
                }
                self.job_start.extend_from_slice(&piece);
                return Ok(None);
            }
            Kind::Run(run) => Command::Run(Attempt(run.attempt), Arc::new(self.job(run.job)?)),
            Kind::Put(chunk) => {
                let Some(value) = self.reassembler.add(&chunk)? else { return Ok(None) };
                Command::Put(ValueId(chunk.value), value)
            }
            Kind::Send(id) => Command::Send(ValueId(id)),
            Kind::Pass(Pass { value, address, domain, mailbox }) => {
                let address = address.parse().map_err(|_| "a worker's address is malformed")?;
                // A copy, or the mailbox would keep its whole message in memory.
                let mailbox = Bytes::copy_from_slice(&mailbox);
                Command::Pass(ValueId(value), Arc::new(Peer { address, domain, mailbox }))
            }
            Kind::Cede(id) => Command::Cede(ValueId(id)),
            Kind::Drop(id) => Command::Drop(ValueId(id)),
            Kind::Cancel(attempt) => Command::Cancel(Attempt(attempt)),
            Kind::Ping(number) => Command::Ping(number),
            Kind::Hello(_) | Kind::Data(_) => return Err(UNEXPECTED.into()),
        }))
    }

    fn job(&mut self, mut bytes: Bytes) -> Result<Job, Diagnostic> {
        if !self.job_start.is_empty() {
            self.job_start.extend_from_slice(&bytes);
            bytes = std::mem::take(&mut self.job_start).into();
        }
        let job = postcard::from_bytes::<Job>(&bytes).ok();
        let is_valid = |job: &Job| {
            job.id.0 < 2 * FIRST_EVALUATION.0 && job.op.outputs() as u64 <= JobId::OUTPUTS_MAX
        };
        job.filter(is_valid).ok_or_else(|| diagnostic!("a job is malformed"))
    }
}

/// A notice after the handshake, or `None` while `reassembler` waits for the rest of a value.
pub(crate) fn decode_notice(
    reassembler: &mut Reassembler,
    notice: proto::Notice,
) -> Result<Option<Notice>, Diagnostic> {
    use notice::Kind;

    const UNEXPECTED: &str = "a notice is out of place";
    Ok(Some(match notice.kind.ok_or(UNEXPECTED)? {
        Kind::Value(chunk) => {
            let Some(value) = reassembler.add(&chunk)? else { return Ok(None) };
            Notice::Value { id: ValueId(chunk.value), value, evicted: chunk.evicted, to: None }
        }
        Kind::Done(Done { attempt, output_bytes, nanos }) => {
            Notice::Done { attempt: Attempt(attempt), output_bytes: output_bytes.into(), nanos }
        }
        Kind::Failed(failed) => Notice::Failed(Attempt(failed.attempt), JobError(failed.cause)),
        Kind::Cancelled(attempt) => Notice::Cancelled(Attempt(attempt)),
        Kind::Received(id) => Notice::Received(ValueId(id)),
        Kind::Spent(id) => Notice::Spent(ValueId(id)),
        Kind::NonFinite(job) => Notice::NonFinite(JobId(job)),
        Kind::Heartbeat(cache_bytes) => Notice::Heartbeat(cache_bytes),
        Kind::Pong(number) => Notice::Pong(number),
        Kind::Draining(_) => Notice::Draining,
        Kind::Instance(_) | Kind::WantedData(_) | Kind::Welcome(_) => return Err(UNEXPECTED.into()),
    }))
}

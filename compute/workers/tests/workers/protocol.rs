//! What a worker makes of a client that does not keep to the protocol.

use std::io::Read;
use std::net::SocketAddr;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use jobs::{Draw, Job, JobId, Op, SampleSet, Split, ValueId};
use keyed_random::Random;
use models::data::{Dataset, Partition};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::Channel;
use tonic::{Status, Streaming};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use workers::PROTOCOL;
use workers::proto::instruction::Kind;
use workers::proto::worker_client::WorkerClient;
use workers::proto::{Chunk, Hello, Instructions, Notices, Part, Pass, Run, notice};

use crate::fixture::{CACHE_BYTES, TestWorker, dataset};

struct Call {
    outbox: mpsc::Sender<Instructions>,
    inbox: Streaming<Notices>,
    mailbox: Bytes,
}

async fn channel(address: SocketAddr) -> Channel {
    Channel::from_shared(format!("http://{address}")).unwrap().connect().await.unwrap()
}

fn parts(dataset: &Dataset) -> [Bytes; 2] {
    [postcard::to_stdvec(dataset), postcard::to_stdvec(&Partition::default())]
        .map(|bytes| bytes.unwrap().into())
}

fn name(bytes: &Bytes) -> Part {
    Part {
        blake3: Bytes::copy_from_slice(blake3::hash(bytes).as_bytes()),
        bytes: bytes.len() as u64,
    }
}

fn hello(parts: &[Bytes; 2]) -> Hello {
    let [dataset, partition] = parts.each_ref().map(|part| Some(name(part)));
    Hello {
        protocol: PROTOCOL,
        settings: String::new(),
        dataset,
        partition,
        heartbeat_millis: 10_000,
        ..Hello::default()
    }
}

fn data(bytes: &[u8]) -> Kind {
    let mut packed = Vec::new();
    flate2::bufread::DeflateEncoder::new(bytes, Default::default())
        .read_to_end(&mut packed)
        .unwrap();
    Kind::Data(packed.into())
}

fn run(attempt: u64, op: Op, inputs: &[ValueId]) -> Kind {
    let job = Job { id: JobId(attempt), op, inputs: inputs.into(), flops: 1 };
    Kind::Run(Run { attempt, job: postcard::to_stdvec(&job).unwrap().into() })
}

impl Call {
    async fn open(address: SocketAddr, first: Kind) -> Self {
        let (outbox, unsent) = mpsc::channel(8);
        outbox.send(first.into()).await.unwrap();
        let reply =
            WorkerClient::new(channel(address).await).work(ReceiverStream::new(unsent)).await;
        Self { outbox, inbox: reply.unwrap().into_inner(), mailbox: Bytes::new() }
    }

    /// Also says how many parts the worker asked for.
    async fn greet(address: SocketAddr, parts: &[Bytes; 2]) -> Result<(Self, usize), Status> {
        let (mut call, mut asked) = (Self::open(address, Kind::Hello(hello(parts))).await, 0);
        loop {
            match call.next().await?.remove(0) {
                notice::Kind::WantedData(hash) => {
                    let part = parts.iter().find(|part| name(part).blake3 == hash).unwrap();
                    call.say(data(part)).await;
                    asked += 1;
                }
                notice::Kind::Welcome(welcome) => {
                    return Ok((Self { mailbox: welcome.mailbox, ..call }, asked));
                }
                _ => {}
            }
        }
    }

    async fn ready(address: SocketAddr) -> Self {
        Self::greet(address, &parts(&dataset())).await.unwrap().0
    }

    async fn say(&self, kind: Kind) {
        let _ = self.outbox.send(kind.into()).await;
    }

    async fn next(&mut self) -> Result<Vec<notice::Kind>, Status> {
        let notices = self.inbox.message().await?.expect("a worker never just hangs up");
        Ok(notices.items.into_iter().filter_map(|item| item.kind).collect())
    }

    async fn refusal(mut self) -> String {
        loop {
            if let Err(status) = self.next().await {
                return status.message().to_owned();
            }
        }
    }

    /// Nothing if the next job to end is done, or else why it failed.
    async fn outcome(&mut self) -> Option<String> {
        loop {
            for notice in self.next().await.unwrap() {
                match notice {
                    notice::Kind::Done(_) => return None,
                    notice::Kind::Failed(failed) => return Some(failed.cause),
                    _ => {}
                }
            }
        }
    }
}

async fn assert_still_serves(address: SocketAddr) {
    let mut call = Call::ready(address).await;
    call.say(run(1, Op::Fill { len: 3, value: 1.0 }, &[])).await;
    assert_eq!(call.outcome().await, None);
}

#[tokio::test]
async fn data_is_sent_to_a_worker_once() {
    let (address, parts) = (TestWorker::default().serve(), parts(&dataset()));
    assert_eq!(Call::greet(address, &parts).await.unwrap().1, 2);
    assert_eq!(Call::greet(address, &parts).await.unwrap().1, 0);
}

#[tokio::test]
async fn a_bad_handshake_is_refused_with_its_cause() {
    let (address, good) = (TestWorker::default().serve(), hello(&parts(&dataset())));
    let huge = Some(Part { bytes: u64::MAX, ..good.dataset.clone().unwrap() });
    for (first, cause) in [
        (
            Kind::Hello(Hello { protocol: PROTOCOL + 1, ..good.clone() }),
            "speaks protocol 2, and the run protocol 3",
        ),
        (Kind::Hello(Hello { dataset: huge, ..good.clone() }), "raise the worker's --cache"),
        (Kind::Hello(Hello { dataset: None, ..good.clone() }), "malformed"),
        (Kind::Ping(1), "must begin with its hello"),
    ] {
        let refusal = Call::open(address, first).await.refusal().await;
        assert!(refusal.contains(cause), "{refusal}");
    }
    let call = Call::open(address, Kind::Hello(good.clone())).await;
    let zeros = vec![0; good.dataset.unwrap().bytes as usize];
    call.say(data(&zeros)).await;
    assert!(call.refusal().await.contains("malformed"));

    let mut short = dataset();
    short.train.count = 1 << 40;
    let refusal = Call::greet(address, &parts(&short)).await.err().unwrap();
    assert!(refusal.message().contains("malformed"), "{refusal}");
    assert_still_serves(address).await;
}

#[tokio::test]
async fn malformed_and_oversized_instructions_end_only_their_own_call() {
    let address = TestWorker::default().serve();
    let mut bystander = Call::ready(address).await;
    let put = |elements, bytes| {
        Kind::Put(Chunk { value: 0, elements, floats: vec![0; bytes].into(), evicted: false })
    };
    for (instruction, cause) in [
        (Kind::Run(Run { attempt: 1, job: vec![0xff; 40].into() }), "a job is malformed"),
        (put(u64::MAX, 4), "outgrows the cache"),
        (put(CACHE_BYTES, 4), "outgrows the cache"),
        (put(1, 8), "does not fit its value"),
        (put(1 << 19, 2 << 20), "too large"),
        (Kind::Data(Bytes::new()), "out of place"),
        (Kind::Pass(Pass::default()), "address is malformed"),
    ] {
        let call = Call::ready(address).await;
        call.say(instruction).await;
        let refusal = call.refusal().await;
        assert!(refusal.contains(cause), "{refusal}");
    }
    bystander.say(run(1, Op::Fill { len: 3, value: 1.0 }, &[])).await;
    assert_eq!(bystander.outcome().await, None);
}

#[tokio::test]
async fn a_value_goes_to_the_mailbox_that_is_named_or_else_back_to_the_run() {
    let addresses = [(); 2].map(|()| TestWorker::default().serve());
    let (mut source, mut target) =
        (Call::ready(addresses[0]).await, Call::ready(addresses[1]).await);
    source.say(run(0, Op::Fill { len: 300, value: 1.0 }, &[])).await;
    assert_eq!(source.outcome().await, None);
    let (value, address) = (JobId(0).output(0).0, addresses[1].to_string());
    let pass =
        |mailbox| Kind::Pass(Pass { value, address: address.clone(), mailbox, ..Pass::default() });

    source.say(pass(source.mailbox.clone())).await;
    let is_handed_back =
        |it: &notice::Kind| matches!(it, notice::Kind::Value(chunk) if chunk.elements == 300);
    while !source.next().await.unwrap().iter().any(is_handed_back) {}

    source.say(pass(target.mailbox.clone())).await;
    target.say(run(1, Op::Norm, &[ValueId(value)])).await;
    assert_eq!(target.outcome().await, None);
}

#[tokio::test]
async fn a_job_that_makes_no_sense_fails_alone() {
    let mut call = Call::ready(TestWorker::default().serve()).await;
    call.say(run(0, Op::Fill { len: 2, value: 1.0 }, &[])).await;
    assert_eq!(call.outcome().await, None);
    let (model, draw) = (JobId(0).output(0), Draw { device: 0, counter: 0 });
    let samples = SampleSet::Rows(Split::Train, [9].into());
    for (attempt, (op, inputs, cause)) in (1..).zip([
        (Op::Fill { len: u32::MAX, value: 0.0 }, &[][..], "outgrows the cache"),
        (Op::Multiply, &[model], "needs two tensors"),
        (Op::Gradient { samples, batch_size: 1, draw }, &[model], "no row 9"),
        (Op::Function { name: "median".into(), len: 1 }, &[model], "no function `median`"),
    ]) {
        call.say(run(attempt, op, inputs)).await;
        let failure = call.outcome().await.unwrap();
        assert!(failure.contains(cause), "{failure}");
    }
}

#[tokio::test]
async fn jobs_with_random_bytes_changed_do_no_harm() {
    let (address, mut random) = (TestWorker::default().serve(), Random::shared(1, "changed jobs"));
    let op = Op::Gradient {
        samples: SampleSet::Share(0),
        batch_size: 4,
        draw: Draw { device: 0, counter: 0 },
    };
    let Kind::Run(sound) = run(1, op, &[JobId(0).output(0)]) else { unreachable!() };
    for _ in 0..200 {
        let mut job = sound.job.to_vec();
        for _ in 0..=random.below(3) {
            job[random.below(sound.job.len())] = (random.bits() >> (24 + random.below(6))) as u8;
        }
        let mut call = Call::ready(address).await;
        call.say(run(0, Op::Fill { len: 2, value: 1.0 }, &[])).await;
        call.say(Kind::Run(Run { attempt: 1, job: job.into() })).await;
        call.say(Kind::Ping(1)).await;
        while call.next().await.is_ok_and(|notices| !notices.contains(&notice::Kind::Pong(1))) {}
    }
    assert_still_serves(address).await;
}

#[tokio::test]
async fn health_is_serving_until_the_worker_drains() {
    let worker = TestWorker::default();
    let address = worker.serve();
    let mut health = HealthClient::new(channel(address).await);
    let mut status =
        async || health.check(HealthCheckRequest::default()).await.unwrap().into_inner().status();
    let mut call = Call::ready(address).await;
    assert_eq!(status().await, ServingStatus::Serving);
    worker.stop.store(true, Ordering::Relaxed);
    while !call.next().await.unwrap().contains(&notice::Kind::Draining(true)) {}
    assert_eq!(status().await, ServingStatus::NotServing);
}

//! One connection to one worker, from the handshake until either side is gone.

use std::convert::Infallible;
use std::fmt::Display;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use bytes::Bytes;
use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Status, Streaming};

use super::Transport;
use super::hub::LinkStatus;
use super::scheduler::{Capacity, WorkerId};
use crate::exchange::{Command, Peer};
use crate::identity::Identity;
use crate::wire::proto::worker_client::WorkerClient;
use crate::wire::proto::{Hello, Instructions, Notices, Welcome, instruction, notice};
use crate::wire::{
    MESSAGE_BYTES_MAX, PROTOCOL, Reassembler, WINDOW_BYTES, decode_notice, describe,
    encode_commands, endpoint, is_refusal,
};

/// Silence is counted in ticks and not read off a clock, so that a run which is itself frozen for a
/// while does not blame its workers.
const TICK: Duration = Duration::from_millis(50);
const HEARTBEATS_IN_A_TIMEOUT: u32 = 8;

/// Returns how it ended. `domain` is the name that the worker's certificate must have by default.
pub(super) async fn run(transport: &Transport, domain: &str, address: SocketAddr) -> LinkStatus {
    let silent_ticks = &AtomicU32::new(0);
    let mut link = Link { transport, address, silent_ticks, instance: None, worker: None };
    let timeout = transport.options.timeout;
    let silence = async {
        while TICK * silent_ticks.fetch_add(1, Ordering::Relaxed) < timeout {
            tokio::time::sleep(TICK).await;
        }
        LinkStatus::Absent(format!("it has been silent for {} s", timeout.as_secs_f64()))
    };
    tokio::select! {
        Err(status) = link.serve(domain) => status,
        status = silence => status,
    }
}

struct Link<'a> {
    transport: &'a Transport,
    address: SocketAddr,
    silent_ticks: &'a AtomicU32,
    instance: Option<u64>,
    worker: Option<WorkerId>,
}

type Outbox = mpsc::Sender<Instructions>;
type Inbox = Streaming<Notices>;

impl From<Status> for LinkStatus {
    fn from(status: Status) -> Self {
        match status.code() {
            tonic::Code::Unimplemented => Self::Refused("it is no swarm-sim worker".to_owned()),
            _ if is_refusal(&status) => Self::Refused(status.message().to_owned()),
            _ => Self::Absent(describe(&status)),
        }
    }
}

fn protocol_error(problem: impl Display) -> LinkStatus {
    LinkStatus::Refused(format!(
        "{problem}; use one version of swarm-sim for the run and its workers"
    ))
}

impl Link<'_> {
    async fn serve(&mut self, domain: &str) -> Result<Infallible, LinkStatus> {
        let tls = self.transport.options.tls.as_ref();
        let domain = tls.and_then(|tls| tls.name.as_deref()).unwrap_or(domain);
        let (outbox, mut inbox) = self.connect(domain).await?;
        let (welcome, data_bytes) = self.handshake(&outbox, &mut inbox).await?;
        let theirs =
            Identity { backend: welcome.backend, hardware: welcome.hardware, probe: welcome.probe };
        let hub = &self.transport.hub;
        let admitted = hub.lock().identity.get_or_insert_with(|| theirs.clone()).admit(&theirs);
        admitted.map_err(|cause| LinkStatus::Refused(cause.into()))?;
        let threads = (welcome.threads as usize).max(1);
        let capacity = Capacity {
            threads,
            slots: threads.max(welcome.slots as usize),
            cache_bytes: welcome.cache_bytes,
        };
        let (sender, commands) = mpsc::unbounded_channel();
        let (address, mailbox) = (self.address, welcome.mailbox);
        let peer = Some(Peer { address, domain: domain.to_owned(), mailbox });
        let worker = *self.worker.insert(hub.join(&address.to_string(), capacity, peer, sender));
        hub.lock().scheduler.count_traffic(worker, data_bytes, 0);
        hub.set_status(self.address, LinkStatus::Joined);
        let drained = async {
            while !hub.update(|state| state.scheduler.has_drained(worker)) {
                tokio::time::sleep(2 * TICK).await;
            }
            LinkStatus::Absent("it has handed over its values, and stopped".to_owned())
        };
        tokio::select! {
            result = self.receive(worker, inbox) => result,
            () = self.send(worker, commands, outbox) => unreachable!("the hub keeps the link"),
            status = drained => Err(status),
        }
    }

    async fn connect(&self, domain: &str) -> Result<(Outbox, Inbox), LinkStatus> {
        let Transport { options, settings, parts, .. } = self.transport;
        let refused = |error: tonic::transport::Error| LinkStatus::Refused(describe(&error));
        let authority = options.tls.as_ref().map(|tls| &*tls.authority);
        let endpoint = endpoint(self.address, authority, domain)
            .map_err(refused)?
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .max_frame_size(MESSAGE_BYTES_MAX as u32);
        let channel = endpoint.connect().await.map_err(|error| match describe(&error) {
            cause if cause.contains("CaUsedAsEndEntity") => LinkStatus::Refused(
                "its certificate is an authority's; give it one that is not, as `openssl req -x509 -addext \
                 basicConstraints=CA:FALSE` makes"
                    .to_owned(),
            ),
            cause if cause.contains("certificate") => {
                LinkStatus::Refused(format!("{cause}; check --tls-ca and --tls-name"))
            }
            cause if cause.contains("corrupt message") => {
                LinkStatus::Refused("it does not use TLS; remove --tls-ca".to_owned())
            }
            cause => LinkStatus::Absent(cause),
        })?;
        let [dataset, partition, model_file] =
            [0, 1, 2].map(|at| parts.get(at).map(|it| it.name.clone()));
        let hello = Hello {
            protocol: PROTOCOL,
            settings: settings.clone(),
            dataset,
            partition,
            model_file,
            tls_authority: authority.unwrap_or_default().to_vec().into(),
            heartbeat_millis: (options.timeout / HEARTBEATS_IN_A_TIMEOUT).as_millis().min(1000)
                as u32,
        };
        let (outbox, unsent) = mpsc::channel(2);
        let _ = outbox.try_send(instruction::Kind::Hello(hello).into());
        let mut request = Request::new(ReceiverStream::new(unsent));
        options.token.iter().for_each(|token| token.sign(request.metadata_mut()));
        let mut client = WorkerClient::new(channel).max_decoding_message_size(MESSAGE_BYTES_MAX);
        let reply = client.work(request).await.map_err(|status| {
            let may_use_tls = options.tls.is_none() && std::error::Error::source(&status).is_some();
            match LinkStatus::from(status) {
                LinkStatus::Absent(cause) if may_use_tls => {
                    LinkStatus::Absent(format!("{cause}; if it uses TLS, give --tls-ca"))
                }
                other => other,
            }
        });
        Ok((outbox, reply?.into_inner()))
    }

    /// Also returns the bytes of data that the worker needed.
    async fn handshake(
        &mut self,
        outbox: &Outbox,
        inbox: &mut Inbox,
    ) -> Result<(Welcome, usize), LinkStatus> {
        let (mut unsent, mut data_bytes) = (None, 0);
        let mut piece = None;
        loop {
            // Heartbeats are read during the upload too.
            let notices = tokio::select! {
                notices = self.next(inbox) => notices?,
                Ok(room) = outbox.reserve(), if piece.is_some() => {
                    let sent: Bytes = piece.expect("a piece is left");
                    data_bytes += sent.len();
                    room.send(instruction::Kind::Data(sent).into());
                    piece = unsent.as_mut().and_then(Iterator::next);
                    continue;
                }
            };
            for notice in notices.items {
                match notice.kind {
                    Some(notice::Kind::Instance(instance)) => {
                        let instances = &mut self.transport.hub.lock().instances;
                        if instances.contains(&instance) {
                            return Err(LinkStatus::Duplicate);
                        }
                        instances.push(*self.instance.insert(instance));
                    }
                    Some(notice::Kind::WantedData(hash)) => {
                        let part =
                            self.transport.parts.iter().find(|part| part.name.blake3 == hash);
                        let part = part.ok_or_else(|| protocol_error("it wants unknown data"))?;
                        piece = unsent.insert(part.pieces()).next();
                    }
                    Some(notice::Kind::Welcome(welcome)) => return Ok((welcome, data_bytes)),
                    Some(notice::Kind::Heartbeat(_)) => {}
                    _ => return Err(protocol_error("its handshake is out of order")),
                }
            }
        }
    }

    async fn next(&self, inbox: &mut Inbox) -> Result<Notices, LinkStatus> {
        let notices = inbox.message().await?;
        self.silent_ticks.store(0, Ordering::Relaxed);
        notices.ok_or_else(|| LinkStatus::Absent("it has hung up".to_owned()))
    }

    async fn receive(&self, worker: WorkerId, mut inbox: Inbox) -> Result<Infallible, LinkStatus> {
        // No value is longer than `u32` can count.
        let reassembler = &mut Reassembler::new(4 * u64::from(u32::MAX));
        loop {
            let frame = self.next(&mut inbox).await?;
            let bytes = frame.encoded_len();
            let decoded =
                frame.items.into_iter().filter_map(|it| decode_notice(reassembler, it).transpose());
            let decoded = decoded.collect::<Result<_, _>>().map_err(protocol_error)?;
            self.transport.hub.handle(worker, decoded, bytes);
        }
    }

    async fn send(
        &self,
        worker: WorkerId,
        mut commands: mpsc::UnboundedReceiver<Vec<Command>>,
        outbox: Outbox,
    ) {
        let mut batches = Vec::new();
        while commands.recv_many(&mut batches, 64).await > 0 {
            let mut bytes = 0;
            for frame in encode_commands(batches.drain(..).flatten().collect()) {
                bytes += frame.encoded_len();
                // `receive` learns why the connection has closed.
                let _ = outbox.send(frame).await;
            }
            self.transport.hub.lock().scheduler.count_traffic(worker, bytes, 0);
        }
    }
}

impl Drop for Link<'_> {
    fn drop(&mut self) {
        self.transport.hub.update(|state| {
            state.instances.retain(|&other| Some(other) != self.instance);
            if let Some(worker) = self.worker {
                state.links.remove(&worker);
                state.scheduler.lose(worker);
            }
        });
    }
}

//! One connection to one worker, from the handshake until either side is gone.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use tonic::{Request, Status, Streaming};

use super::Transport;
use super::hub::Standing;
use super::scheduler::{Capacity, WorkerId};
use crate::exchange::Command;
use crate::identity::Identity;
use crate::wire::proto::worker_client::WorkerClient;
use crate::wire::proto::{Hello, Instructions, Notices, Welcome, instruction, notice};
use crate::wire::{
    EventReader, MESSAGE_BYTES_MAX, PROTOCOL, WINDOW_BYTES, describe, instructions, is_refusal,
    pieces,
};

/// Silence is counted in ticks and not read off a clock, so that a run which is itself frozen for a
/// while does not blame its workers.
const TICK: Duration = Duration::from_millis(50);
const HEARTBEATS_IN_A_TIMEOUT: u32 = 8;

/// Returns how it ended. `on_joined` is called once the worker is at work.
pub(super) async fn run(
    network: &Transport,
    host: &str,
    address: SocketAddr,
    on_joined: impl FnOnce(),
) -> Standing {
    let mut link = Link { network, address, instance: None, worker: None };
    let silent_ticks = AtomicU32::new(0);
    let timeout = network.options.timeout;
    let silence = async {
        while TICK * silent_ticks.fetch_add(1, Ordering::Relaxed) < timeout {
            tokio::time::sleep(TICK).await;
        }
        Standing::Absent(format!("it has been silent for {} s", timeout.as_secs_f64()))
    };
    tokio::select! {
        result = link.converse(host, &silent_ticks, on_joined) => result.unwrap_or_else(|standing| standing),
        standing = silence => standing,
    }
}

struct Link<'a> {
    network: &'a Transport,
    address: SocketAddr,
    instance: Option<u64>,
    worker: Option<WorkerId>,
}

struct Line<'a> {
    outbox: mpsc::Sender<Instructions>,
    inbox: Streaming<Notices>,
    silent_ticks: &'a AtomicU32,
}

impl From<Status> for Standing {
    fn from(status: Status) -> Self {
        match status.code() {
            tonic::Code::Unimplemented => Self::Refused("it is no swarm-sim worker".to_owned()),
            _ if is_refusal(&status) => Self::Refused(status.message().to_owned()),
            _ => Self::Absent(describe(&status)),
        }
    }
}

fn broken(problem: &str) -> Standing {
    Standing::Refused(format!(
        "{problem}; use one version of swarm-sim for the run and its workers"
    ))
}

impl Link<'_> {
    async fn converse(
        &mut self,
        host: &str,
        silent_ticks: &AtomicU32,
        on_joined: impl FnOnce(),
    ) -> Result<Standing, Standing> {
        let mut line = self.call(host, silent_ticks).await?;
        let (welcome, data_bytes) = self.shake_hands(&mut line).await?;
        let theirs =
            Identity { backend: welcome.backend, hardware: welcome.hardware, probe: welcome.probe };
        let hub = &self.network.hub;
        hub.lock()
            .identity
            .get_or_insert_with(|| theirs.clone())
            .admit(&theirs)
            .map_err(Standing::Refused)?;
        let threads = (welcome.threads as usize).max(1);
        let capacity = Capacity {
            threads,
            slots: threads.max(welcome.slots as usize),
            cache_bytes: welcome.cache_bytes,
        };
        let (sender, commands) = mpsc::unbounded_channel();
        let worker = *self.worker.insert(hub.join(&self.address.to_string(), capacity, sender));
        hub.lock().scheduler.count_traffic(worker, data_bytes, 0);
        on_joined();
        let outbox = line.outbox.clone();
        let drained = async {
            while !hub.update(|state| state.scheduler.has_drained(worker)) {
                tokio::time::sleep(2 * TICK).await;
            }
            Standing::Absent("it has handed over its values, and stopped".to_owned())
        };
        tokio::select! {
            result = self.listen(worker, &mut line) => result,
            () = self.speak(worker, commands, outbox) => unreachable!("the hub keeps the link"),
            standing = drained => Ok(standing),
        }
    }

    async fn call<'a>(
        &self,
        host: &str,
        silent_ticks: &'a AtomicU32,
    ) -> Result<Line<'a>, Standing> {
        let Transport { options, settings, parts: [dataset, partition], .. } = self.network;
        let refused = |error: tonic::transport::Error| Standing::Refused(describe(&error));
        let scheme = if options.tls.is_some() { "https" } else { "http" };
        let mut endpoint = Endpoint::from_shared(format!("{scheme}://{}", self.address))
            .map_err(refused)?
            .tcp_nodelay(true)
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .max_frame_size(MESSAGE_BYTES_MAX as u32);
        if let Some(tls) = &options.tls {
            let config =
                ClientTlsConfig::new().ca_certificate(Certificate::from_pem(&tls.authority));
            endpoint = endpoint
                .tls_config(config.domain_name(tls.name.as_deref().unwrap_or(host)))
                .map_err(refused)?;
        }
        let channel = endpoint.connect().await.map_err(|error| match describe(&error) {
            cause if cause.contains("certificate") => {
                Standing::Refused(format!("{cause}; check --tls-ca and --tls-name"))
            }
            cause if cause.contains("corrupt message") => {
                Standing::Refused("it does not use TLS; remove --tls-ca".to_owned())
            }
            cause => Standing::Absent(cause),
        })?;
        let hello = Hello {
            protocol: PROTOCOL,
            settings: settings.clone(),
            dataset: Some(dataset.name.clone()),
            partition: Some(partition.name.clone()),
            heartbeat_millis: (options.timeout / HEARTBEATS_IN_A_TIMEOUT).as_millis().min(1000)
                as u32,
        };
        let (outbox, unsent) = mpsc::channel(2);
        let _ = outbox.try_send(instruction::Kind::Hello(hello).into());
        let mut request = Request::new(ReceiverStream::new(unsent));
        options.token.iter().for_each(|token| token.sign(request.metadata_mut()));
        let mut client = WorkerClient::new(channel).max_decoding_message_size(MESSAGE_BYTES_MAX);
        let reply =
            client.work(request).await.map_err(|status| match Standing::from(status.clone()) {
                Standing::Absent(cause)
                    if options.tls.is_none() && std::error::Error::source(&status).is_some() =>
                {
                    Standing::Absent(format!("{cause}; if it uses TLS, give --tls-ca"))
                }
                other => other,
            });
        Ok(Line { outbox, inbox: reply?.into_inner(), silent_ticks })
    }

    /// Also returns the bytes of data that the worker needed.
    async fn shake_hands(&mut self, line: &mut Line<'_>) -> Result<(Welcome, usize), Standing> {
        let (outbox, mut data_bytes) = (line.outbox.clone(), 0);
        let mut unsent = Vec::new().into_iter();
        loop {
            // Heartbeats are read during the upload too.
            let notices = tokio::select! {
                notices = line.next() => notices?,
                Ok(room) = outbox.reserve(), if unsent.len() > 0 => {
                    room.send(instruction::Kind::Data(unsent.next().expect("a piece is left")).into());
                    continue;
                }
            };
            for notice in notices.items {
                match notice.kind {
                    Some(notice::Kind::Instance(instance)) => {
                        let instances = &mut self.network.hub.lock().instances;
                        if instances.contains(&instance) {
                            return Err(Standing::Twin);
                        }
                        instances.push(*self.instance.insert(instance));
                    }
                    Some(notice::Kind::WantedData(hash)) => {
                        let part = self.network.parts.iter().find(|part| part.name.blake3 == hash);
                        let bytes = &part.ok_or_else(|| broken("it wants unknown data"))?.bytes;
                        data_bytes += bytes.len();
                        unsent = pieces(bytes.clone()).collect::<Vec<_>>().into_iter();
                    }
                    Some(notice::Kind::Welcome(welcome)) => return Ok((welcome, data_bytes)),
                    Some(notice::Kind::Heartbeat(_)) => {}
                    _ => return Err(broken("its handshake is out of order")),
                }
            }
        }
    }

    async fn listen(&self, worker: WorkerId, line: &mut Line<'_>) -> Result<Standing, Standing> {
        let mut reader = EventReader::new();
        loop {
            let notices = line.next().await?;
            let bytes = notices.encoded_len();
            let events =
                notices.items.into_iter().filter_map(|notice| reader.read(notice).transpose());
            self.network.hub.hear(worker, events.collect::<Result<_, _>>().map_err(broken)?, bytes);
        }
    }

    async fn speak(
        &self,
        worker: WorkerId,
        mut commands: mpsc::UnboundedReceiver<Vec<Command>>,
        outbox: mpsc::Sender<Instructions>,
    ) {
        let mut batches = Vec::new();
        while commands.recv_many(&mut batches, 64).await > 0 {
            let mut bytes = 0;
            for frame in instructions(batches.drain(..).flatten().collect()) {
                bytes += frame.encoded_len();
                // The listener learns why the line is dead.
                let _ = outbox.send(frame).await;
            }
            self.network.hub.lock().scheduler.count_traffic(worker, bytes, 0);
        }
    }
}

impl Line<'_> {
    async fn next(&mut self) -> Result<Notices, Standing> {
        let notices = self.inbox.message().await?;
        self.silent_ticks.store(0, Ordering::Relaxed);
        notices.ok_or_else(|| Standing::Absent("it has hung up".to_owned()))
    }
}

impl Drop for Link<'_> {
    fn drop(&mut self) {
        self.network.hub.lock().instances.retain(|&other| Some(other) != self.instance);
        self.worker.into_iter().for_each(|worker| self.network.hub.lose(worker));
    }
}

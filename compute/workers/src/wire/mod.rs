//! The gRPC protocol, and how commands and notices travel in it.

mod chunks;
mod frames;
mod token;

pub(crate) use chunks::{Reassembler, chunks, pieces};
pub(crate) use frames::{CommandReader, decode_notice, encode_commands, encode_notices};
pub use token::Token;

/// The types that `proto/worker.proto` describes.
#[allow(missing_docs, clippy::all)]
pub mod proto {
    tonic::include_proto!("swarm_sim");
}

use std::error::Error;
use std::net::SocketAddr;

use tonic::Status;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};

use self::proto::{Instruction, Instructions, Notice, Notices, instruction, notice};

/// Raised whenever a message changes its meaning.
pub const PROTOCOL: u32 = 2;

/// Longer things travel in pieces of this size.
pub(crate) const PIECE_BYTES: usize = 256 << 10;
pub(crate) const MESSAGE_BYTES_MAX: usize = 4 * PIECE_BYTES;
/// HTTP/2's flow control. This much in flight fills 6 Gbit/s at a round trip of 20 ms.
pub(crate) const WINDOW_BYTES: u32 = 16 << 20;

impl From<instruction::Kind> for Instructions {
    fn from(kind: instruction::Kind) -> Self {
        Self { items: vec![Instruction { kind: Some(kind) }] }
    }
}

impl From<notice::Kind> for Notices {
    fn from(kind: notice::Kind) -> Self {
        Self { items: vec![Notice { kind: Some(kind) }] }
    }
}

/// How to call a worker. With an `authority`, its certificate must have the name `domain`.
pub(crate) fn endpoint(
    address: SocketAddr,
    authority: Option<&[u8]>,
    domain: &str,
) -> Result<Endpoint, tonic::transport::Error> {
    let scheme = if authority.is_some() { "https" } else { "http" };
    let endpoint = Endpoint::from_shared(format!("{scheme}://{address}"))?.tcp_nodelay(true);
    let Some(authority) = authority else { return Ok(endpoint) };
    let config = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(authority));
    endpoint.tls_config(config.domain_name(domain))
}

/// Whether the other side refused, as opposed to being gone.
pub(crate) fn is_refusal(status: &Status) -> bool {
    use tonic::Code::{FailedPrecondition, InvalidArgument, Unauthenticated, Unimplemented};

    matches!(status.code(), FailedPrecondition | InvalidArgument | Unauthenticated | Unimplemented)
}

/// The deepest cause, since tonic's own errors say only "transport error".
pub(crate) fn describe(error: &(dyn Error + 'static)) -> String {
    let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    let status = cause.downcast_ref::<Status>();
    status.map_or_else(|| cause.to_string(), |status| status.message().to_owned())
}

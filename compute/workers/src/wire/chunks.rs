//! Values in pieces, so that no message is large and none keeps a heartbeat waiting.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use bytes::Bytes;
use diagnostic::{Diagnostic, diagnostic};
use jobs::{Floats, Value, ValueId};

use super::PIECE_BYTES;
use super::proto::Chunk;

#[cfg(target_endian = "big")]
compile_error!("values are sent as they lie in a little-endian memory");

struct Shared(Arc<Floats>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        cast_slice(&self.0)
    }
}

/// At least one piece, none of them copied.
pub(crate) fn pieces(bytes: Bytes) -> impl Iterator<Item = Bytes> {
    let starts = (0..bytes.len().max(1)).step_by(PIECE_BYTES);
    starts.map(move |start| bytes.slice(start..bytes.len().min(start + PIECE_BYTES)))
}

pub(crate) fn chunks(id: ValueId, value: Value, evicted: bool) -> impl Iterator<Item = Chunk> {
    let Value::Host(floats) = value else { unreachable!("a value is read back before it is sent") };
    let elements = floats.len() as u64;
    let chunk = move |floats| Chunk { value: id.0, elements, floats, evicted };
    pieces(Bytes::from_owner(Shared(floats))).map(chunk)
}

/// Puts one value at a time back together.
pub(crate) struct Reassembler {
    limit_bytes: u64,
    /// The value's id, its elements, and how many bytes of them have come.
    partial: Option<(u64, Floats, usize)>,
}

impl Reassembler {
    pub fn new(limit_bytes: u64) -> Self {
        Self { limit_bytes, partial: None }
    }

    /// Returns the value with its last chunk.
    pub fn add(&mut self, chunk: &Chunk) -> Result<Option<Value>, Diagnostic> {
        if chunk.elements.saturating_mul(4) > self.limit_bytes {
            return Err(diagnostic!("a value outgrows the cache"; "raise the worker's --cache"));
        }
        let fresh = || (chunk.value, Floats::filled(chunk.elements as usize, 0.0), 0);
        let (id, mut floats, start) = self.partial.take().unwrap_or_else(fresh);
        let end = start + chunk.floats.len();
        let is_same = id == chunk.value && floats.len() as u64 == chunk.elements;
        let bytes: &mut [u8] = cast_slice_mut(&mut floats);
        let is_whole = end == bytes.len();
        let place = bytes.get_mut(start..end).filter(|_| is_same);
        place.ok_or("a chunk does not fit its value")?.copy_from_slice(&chunk.floats);
        if is_whole {
            return Ok(Some(floats.into()));
        }
        self.partial = Some((id, floats, end));
        Ok(None)
    }
}

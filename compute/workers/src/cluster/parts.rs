//! A run's data in the form in which workers get it.

use std::io::Read;
use std::sync::OnceLock;

use bytes::Bytes;
use flate2::Compression;
use flate2::bufread::DeflateEncoder;
use serde::Serialize;

use crate::wire::pieces;
use crate::wire::proto::Part;

pub(super) struct EncodedPart {
    pub name: Part,
    /// Each is compressed when the first worker wants it.
    pieces: Vec<(Bytes, OnceLock<Bytes>)>,
}

impl EncodedPart {
    pub fn of(content: &impl Serialize) -> Self {
        let bytes = Bytes::from(postcard::to_stdvec(content).expect("data can be serialized"));
        let blake3 = Bytes::copy_from_slice(blake3::hash(&bytes).as_bytes());
        let name = Part { blake3, bytes: bytes.len() as u64 };
        Self { name, pieces: pieces(bytes).map(|piece| (piece, OnceLock::new())).collect() }
    }

    pub fn pieces(&self) -> impl ExactSizeIterator<Item = Bytes> {
        self.pieces.iter().map(|(piece, packed)| packed.get_or_init(|| deflate(piece)).clone())
    }
}

fn deflate(piece: &[u8]) -> Bytes {
    let mut packed = Vec::new();
    DeflateEncoder::new(piece, Compression::fast())
        .read_to_end(&mut packed)
        .expect("it is in memory");
    packed.into()
}

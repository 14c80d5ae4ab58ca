//! A run's data in the form in which workers get it.

use bytes::Bytes;
use serde::Serialize;

use crate::wire::proto::Part;

pub(super) struct EncodedPart {
    pub name: Part,
    pub bytes: Bytes,
}

impl EncodedPart {
    pub fn of(content: &impl Serialize) -> Self {
        let bytes = Bytes::from(postcard::to_stdvec(content).expect("data can be serialized"));
        let blake3 = Bytes::copy_from_slice(blake3::hash(&bytes).as_bytes());
        Self { name: Part { blake3, bytes: bytes.len() as u64 }, bytes }
    }
}

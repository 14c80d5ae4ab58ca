//! The secret that a run shows a worker.

use subtle::ConstantTimeEq;
use tonic::metadata::{AsciiMetadataValue, MetadataMap};

const HEADER: &str = "authorization";

/// A shared secret. It is neither `Debug` nor `Serialize`, so that it cannot be logged or stored.
#[derive(Clone)]
pub struct Token(AsciiMetadataValue);

impl Token {
    /// The fewest characters that a token may have.
    pub const LEN_MIN: usize = 16;

    /// Takes `text` without the white space around it. `None` if it is too short, or not plain ASCII.
    pub fn new(text: &str) -> Option<Self> {
        let text = text.trim();
        let is_fit = (Self::LEN_MIN..=1024).contains(&text.len())
            && text.chars().all(|c| c.is_ascii_graphic());
        let mut value: AsciiMetadataValue =
            format!("Bearer {text}").parse().ok().filter(|_| is_fit)?;
        value.set_sensitive(true);
        Some(Self(value))
    }

    pub(crate) fn sign(&self, metadata: &mut MetadataMap) {
        metadata.insert(HEADER, self.0.clone());
    }

    /// What opens a worker's mailbox. It shows that its maker has the token, and does not give that away.
    pub(crate) fn key_to(token: Option<&Self>, mailbox: &[u8]) -> blake3::Hash {
        let token = token.map_or(&[][..], |token| token.0.as_bytes());
        blake3::Hasher::new().update(mailbox).update(token).finalize()
    }

    pub(crate) fn admits(&self, metadata: &MetadataMap) -> bool {
        let hash = |value: &AsciiMetadataValue| *blake3::hash(value.as_bytes()).as_bytes();
        metadata.get(HEADER).is_some_and(|shown| hash(shown).ct_eq(&hash(&self.0)).into())
    }
}

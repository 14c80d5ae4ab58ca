//! How much is read before a file is refused. Each limit lies well above real use.

/// The most bytes that a file may have, on disk or once decompressed.
pub const FILE_BYTES_MAX: u64 = 64 << 30;

/// The most bytes that each compressed byte may expand to, once [`EXPANSION_FREE_BYTES`] have come
/// out. Text expands 3 to 30 times, and a decompression bomb 1,000 times.
pub const EXPANSION_MAX: u64 = 400;

/// How many bytes an archive of any size may expand to.
pub const EXPANSION_FREE_BYTES: u64 = 256 << 20;

/// The longest line, or row of a table, in bytes.
pub const LINE_BYTES_MAX: usize = 16 << 20;

/// The longest text that [`read_text`](crate::read_text) returns, in bytes.
pub const TEXT_BYTES_MAX: usize = 64 << 20;

/// The most files in a folder or an archive that is read as a whole.
pub const MEMBERS_MAX: usize = 1_000_000;

/// The most bytes of one file in such an archive.
pub const MEMBER_BYTES_MAX: u64 = 1 << 30;

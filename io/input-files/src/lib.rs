//! Reads files as people save and compress them.
//!
//! Every user's file comes in through here: [`ByteReader`] undoes gzip and zip, [`Lines`] and
//! [`read_text`] undo encodings and line ends, and [`Table`] finds the delimiter, the header and the
//! decimal mark. Each is recognised by content, never by the file's name. All of them stream, within
//! the [`limits`], and fail with one [`InputError`] that names the place and the remedy.
//!
//! ```
//! use input_files::Table;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("heights.csv");
//! std::fs::write(&path, "\u{feff}Survey of 2024\r\n\r\nName;Height\r\n\"Ann\";1,75\r\n")?;
//!
//! let mut table = Table::open(&path)?;
//! let (height, numbers) = (table.column("height")?.unwrap(), table.numbers());
//! let row = table.next_row()?.unwrap();
//! assert_eq!((row.line(), row.cell(0)), (4, "Ann"));
//! assert_eq!(numbers.parse(row.cell(height)), Ok(1.75));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bytes;
mod collection;
mod date_time;
mod error;
mod format_1;
pub mod limits;
mod lines;
mod lookahead;
mod number;
mod spreadsheet;
mod table;
mod zip_member;

pub use bytes::ByteReader;
pub use collection::{Collection, Member};
pub use date_time::{DateOrder, DateTime};
pub use error::{InputError, excerpt, is_unprintable, one_line};
pub use lines::{Lines, read_text};
pub use lookahead::{check_rows, has_more_rows};
pub use number::{DecimalMark, NumberError};
pub use spreadsheet::{from_spreadsheet_cell, spreadsheet_cell};
pub use table::{
    Column, Delimiter, Row, SAMPLE_ROWS, Table, TableOptions, column_at, name_key, name_words,
};
pub use zip_member::zip_members;

/// This crate's part of a run's fingerprint.
#[doc(hidden)]
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");

//! Reads a settings file (JSON with comments and trailing commas), applies `--set` replacements,
//! and checks the result against a schema from `schemars`. Every error names the file, the line,
//! the key and the remedy.
//!
//! ```
//! use settings_file::Document;
//!
//! #[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
//! #[serde(deny_unknown_fields)]
//! struct Settings {
//!     rounds: u32,
//! }
//!
//! let schema = schemars::schema_for!(Settings).to_value();
//! let mut document = Document::parse("{\n  \"round\": 3, // a typo\n}", "a.json", ".".as_ref())?;
//! assert_eq!(
//!     document.resolve::<Settings>(&schema).unwrap_err().to_string(),
//!     r#"a.json:2: round: unknown key; did you mean "rounds"?"#
//! );
//!
//! document.set("round=null")?;
//! document.set("rounds=1e3")?;
//! assert_eq!(document.resolve::<Settings>(&schema)?.rounds, 1000);
//! # Ok::<(), diagnostic::Diagnostic>(())
//! ```

mod assignment;
mod document;
mod error;
mod file_path;
mod key_path;
mod origin;
mod schema;
mod serde_errors;
mod suggestion;
mod syntax;
mod translation;
mod unschemed;
mod value_list;
mod variant;

pub use assignment::read_value;
pub use document::Document;
pub use schema::reference;
pub use suggestion::nearest;
pub use value_list::split_values;

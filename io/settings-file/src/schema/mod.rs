//! Checks values against a JSON Schema from `schemars`, and describes the schema to people.
//!
//! serde forgets the key inside a tagged enum, and a general validator can only say that no branch
//! of a `oneOf` fits. This checker first decides which branch the user meant.

mod check;
mod choice;
mod number;
mod reference;
mod shape;
mod unknown_key;
mod wording;

pub(crate) use check::check;
pub(crate) use number::whole_number;
pub use reference::reference;
pub(crate) use unknown_key::check_key_path;

//! The crate as its callers see it.

mod assignments;
mod checking;
mod paths;
mod properties;
mod reference;
mod sample;
mod syntax;
mod unschemed;

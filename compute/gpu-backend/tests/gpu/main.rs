//! Runs on the best adapter, which may be a software one, and fails if there is none.

mod conformance;
mod costs;
mod fixture;
mod grouping;
mod limits;
mod native;
mod staying;
mod vectors;

//! Runs on the best adapter, which may be a software one, and fails if there is none.

mod conformance;
mod costs;
mod grouping;
mod host;
mod limits;
mod native;
mod scene;
mod vectors;

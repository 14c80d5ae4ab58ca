//! Stands in for `gpu.rs` in a build without the `wgpu` feature.

use std::sync::Arc;

use jobs::Backend;
use serde_json::Value;

use super::Basis;
use super::{BackendOptions, not_built_in};
use crate::Error;

pub(super) fn open(_: &Basis, _: &BackendOptions) -> Result<Arc<dyn Backend>, Error> {
    Err(Error::BadInput(not_built_in("wgpu")))
}

pub(crate) fn check_adapters(_: &[usize]) -> Result<(), Error> {
    adapters().map(drop)
}

pub(super) fn has_hardware() -> bool {
    false
}

pub(crate) fn adapters() -> Result<Vec<(String, Value)>, Error> {
    Err(Error::BadInput(not_built_in("wgpu")))
}

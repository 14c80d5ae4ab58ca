//! Stands in for `burn.rs` in a build without the `flex` feature.

use std::sync::Arc;

use jobs::Backend;
use models::Network;
use models::data::Dataset;
use serde_json::Value;

use super::Basis;
use super::{BackendName, not_built_in};
use crate::Error;

#[derive(Clone, Default)]
pub(crate) struct Modules {}

pub(crate) enum FittedModule {}

impl FittedModule {
    pub fn has_own_loss(&self) -> bool {
        match *self {}
    }

    pub fn lacks_flops(&self) -> bool {
        match *self {}
    }
}

pub(super) fn open(_: &Basis, name: BackendName) -> Result<Arc<dyn Backend>, Error> {
    Err(Error::BadInput(not_built_in(if name == BackendName::Ndarray {
        "ndarray"
    } else {
        "flex"
    })))
}

pub(super) fn fit(
    _: &Modules,
    _: &str,
    _: &mut Value,
    _: &Dataset,
) -> Result<(Network, FittedModule), String> {
    Err(format!("model.kind: a module runs on burn, and {}", not_built_in("flex")))
}

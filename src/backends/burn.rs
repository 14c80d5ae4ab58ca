//! The CPU backends of burn, and users' modules.

use std::sync::Arc;

use burn_backends::{BurnBackend, BurnKind};
pub(crate) use burn_backends::{FittedModule, Modules};
use jobs::Backend;
use models::Network;
use models::data::Dataset;
use serde_json::Value;

use super::BackendName;
use super::Basis;
use crate::Error;

pub(super) fn open(basis: &Basis, name: BackendName) -> Result<Arc<dyn Backend>, Error> {
    match name {
        #[cfg(feature = "ndarray")]
        BackendName::Ndarray => open_kind(basis, BurnKind::Ndarray),
        #[cfg(not(feature = "ndarray"))]
        BackendName::Ndarray => Err(Error::BadInput(super::not_built_in("ndarray"))),
        _ => open_kind(basis, BurnKind::Flex),
    }
}

pub(super) fn open_kind(basis: &Basis, kind: BurnKind) -> Result<Arc<dyn Backend>, Error> {
    let backend = BurnBackend::new(Arc::clone(&basis.workload), kind, basis.module);
    Ok(Arc::new(backend.map_err(|error| Error::BadInput(error.to_string()))?))
}

pub(super) fn fit(
    modules: &Modules,
    name: &str,
    settings: &mut Value,
    dataset: &Dataset,
) -> Result<(Network, FittedModule), String> {
    let module = modules
        .fit(name, settings, &dataset.shape, dataset.goal.outputs())
        .map_err(|error| error.to_string())?;
    settings.clone_from(module.settings());
    Ok((module.network().clone(), module))
}

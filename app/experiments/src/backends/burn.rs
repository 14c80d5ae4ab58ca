//! The CPU backends of burn, and users' modules.

use std::sync::Arc;

use burn_backends::{BurnBackend, BurnKind};
use diagnostic::Diagnostic;
use jobs::Backend;
use models::Network;

use serde_json::Value;

use super::{BackendInputs, FittedModule, Modules, Runner};
use crate::Error;

pub(super) fn open(inputs: &BackendInputs, kind: BurnKind) -> Result<Arc<dyn Backend>, Error> {
    let module = inputs
        .module
        .and_then(|it| if let Runner::Burn(module) = &it.runner { Some(&**module) } else { None });
    let backend = BurnBackend::new(Arc::clone(&inputs.workload), kind, module);
    Ok(Arc::new(backend.map_err(Error::BadInput)?))
}

pub(super) fn fit(
    modules: &Modules,
    name: &str,
    settings: &mut Value,
    shape: &[usize],
    outputs: usize,
) -> Result<(Network, Option<FittedModule>), Diagnostic> {
    let module = modules.on_burn.fit(name, settings, shape, outputs)?;
    settings.clone_from(module.settings());
    let (has_own_loss, lacks_flops) = (module.has_own_loss(), module.lacks_flops());
    Ok((
        module.network().clone(),
        Some(FittedModule { has_own_loss, lacks_flops, runner: Runner::Burn(Box::new(module)) }),
    ))
}

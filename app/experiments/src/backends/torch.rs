//! Modules that PyTorch itself runs.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use diagnostic::{Diagnostic, diagnostic};
use models::{TorchDevice, TorchModule};
use torch_backend::{Launch, TorchBackend};

use super::{
    BackendInputs, BackendName, BackendOptions, ChosenBackend, FittedModule, Modules, Runner,
};
use crate::Error;
use crate::experiment::hash_file;

/// The hashes of the files whose code this process has run.
static STARTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub fn has_started(sha256: &str) -> bool {
    STARTED.lock().unwrap_or_else(PoisonError::into_inner).contains(sha256)
}

pub(super) fn fit(
    modules: &Modules,
    module: TorchModule,
    file: &Path,
    device: TorchDevice,
) -> Result<FittedModule, Diagnostic> {
    let python = modules.python.clone().ok_or_else(|| {
        diagnostic!(
            "model.kind" => "this needs PyTorch, and this program has no Python";
            "install swarm-sim with pip, and use the `swarm-sim` command that comes with it"
        )
    })?;
    let runner = Runner::Torch {
        launch: Launch { python, file: file.to_owned(), device },
        cause: module.cause,
    };
    Ok(FittedModule { has_own_loss: module.has_own_loss, lacks_flops: module.flops == 0, runner })
}

pub(super) fn open(
    inputs: &BackendInputs,
    options: &BackendOptions,
) -> Result<ChosenBackend, Error> {
    let Some(FittedModule { has_own_loss, runner: Runner::Torch { launch, cause }, .. }) =
        inputs.module
    else {
        return Err(Error::bad_input(
            "--backend torch needs a model of the kind `torch`; in Python, give model=ss.Torch(net)",
        ));
    };
    if !matches!(options.backend, BackendName::Auto | BackendName::Torch)
        || options.gpu_flag().is_some()
    {
        let flag =
            options.gpu_flag().map_or(format!("--backend {}", options.backend), str::to_owned);
        let cause = cause.as_ref().map(|cause| format!(", since {cause}")).unwrap_or_default();
        return Err(Error::bad_input(format!(
            "{flag}: only PyTorch can run this model{cause}; leave that out"
        )));
    }
    let backend = TorchBackend::new(
        Arc::clone(&inputs.workload),
        launch.clone(),
        *has_own_loss,
        inputs.threads,
    );
    let (backend, sha256) =
        (Arc::new(backend.map_err(Error::BadInput)?), hash_file(&launch.file)?.sha256);
    STARTED.lock().unwrap_or_else(PoisonError::into_inner).insert(sha256);
    Ok(ChosenBackend { backend, reason: cause.clone() })
}

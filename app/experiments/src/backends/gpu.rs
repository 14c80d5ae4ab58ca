//! GPUs: our own batched kernels for built-in layers, and burn-wgpu for users' modules.

use std::sync::Arc;

use burn_backends::BurnKind;
use clusters::gpus;
use gpu_backend::{AdapterInfo, AdapterKind, GpuBackend, GpuError, GpuOptions};
use jobs::Backend;
use serde_json::Value;

use super::BackendInputs;
use super::BackendOptions;
use crate::Error;

pub(super) fn open(
    inputs: &BackendInputs,
    options: &BackendOptions,
) -> Result<Arc<dyn Backend>, Error> {
    if inputs.module.is_some() {
        return open_for_module(inputs, options);
    }
    let (adapters, memory_bytes) = (indices(&options.adapters)?, options.gpu_memory_bytes);
    let options = GpuOptions { adapters, memory_bytes, batched: !options.no_batching };
    Ok(Arc::new(GpuBackend::new(Arc::clone(&inputs.workload), options).map_err(explain)?))
}

fn open_for_module(
    inputs: &BackendInputs,
    options: &BackendOptions,
) -> Result<Arc<dyn Backend>, Error> {
    if options.no_batching || options.adapters.len() > 1 {
        let problem = "a module runs unbatched on one GPU; remove --no-batching, and give --adapter one number";
        return Err(Error::bad_input(problem));
    }
    let adapter =
        gpu_backend::choose_adapters(&indices(&options.adapters)?).map_err(explain)?.swap_remove(0);
    let memory_bytes = options.gpu_memory_bytes.unwrap_or(adapter.default_memory_bytes());
    super::burn::open(inputs, BurnKind::Wgpu { adapter: adapter.index, memory_bytes })
}

pub(super) fn check_adapters(numbers: &[usize]) -> Result<(), Error> {
    gpu_backend::choose_adapters(&indices(numbers)?).map(drop).map_err(explain)
}

pub(super) fn has_hardware() -> bool {
    usable().is_ok_and(|(adapters, _)| adapters.iter().any(|adapter| adapter.is_hardware))
}

/// Each adapter as a line of text and as JSON.
pub(super) fn adapters() -> Result<Vec<(String, Value)>, Error> {
    let listed: Vec<_> =
        numbered(usable()?.0).map(|each| (each.to_string(), serde_json::json!(each))).collect();
    if listed.is_empty() { Err(explain(GpuError::NoAdapter)) } else { Ok(listed) }
}

/// The adapters that this process may use, and whether those are what a job or a pod was given.
fn usable() -> Result<(Vec<AdapterInfo>, bool), Error> {
    let all = gpu_backend::adapters();
    let describe = |info: &AdapterInfo| gpus::Adapter {
        vendor: info.vendor,
        pci_address: info.pci_address.clone(),
        is_software: info.kind == AdapterKind::Software,
    };
    match gpus::given(&all.iter().map(describe).collect::<Vec<_>>()) {
        Ok(None) => Ok((all, false)),
        Ok(Some(places)) => Ok((places.into_iter().map(|at| all[at].clone()).collect(), true)),
        Err(_) if all.is_empty() => Err(explain(GpuError::NoAdapter)),
        Err(problem) => Err(Error::bad_input(format!(
            "{problem}. Or use `--backend native`; {}=all offers every adapter, whoever's it is",
            gpus::OVERRIDE_VARIABLE
        ))),
    }
}

/// With the numbers that `--adapter` takes.
fn numbered(adapters: Vec<AdapterInfo>) -> impl Iterator<Item = AdapterInfo> {
    adapters.into_iter().enumerate().map(|(index, info)| AdapterInfo { index, ..info })
}

/// wgpu's indices for the numbers of `--adapter`.
fn indices(numbers: &[usize]) -> Result<Vec<usize>, Error> {
    let (given, true) = usable()? else { return Ok(numbers.to_vec()) };
    if numbers.is_empty() {
        return Ok(given.iter().min_by_key(|info| info.kind).iter().map(|it| it.index).collect());
    }
    let index_of = |&index: &usize| {
        given.get(index).map(|info| info.index).ok_or_else(|| {
            let listed: Vec<_> = numbered(given.clone()).map(|info| info.to_string()).collect();
            let listed = format!("the GPUs that this job or pod was given: {}", listed.join(", "));
            explain(GpuError::UnknownAdapter { index, listed })
        })
    };
    numbers.iter().map(index_of).collect()
}

fn explain(error: GpuError) -> Error {
    Error::new(!matches!(error, GpuError::OutOfMemory | GpuError::Failed(_)), error.to_string())
}

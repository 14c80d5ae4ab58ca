//! Runs a translated model on a few samples, for `_pytorch/translating/checking.py` to compare with PyTorch.

use std::path::PathBuf;
use std::sync::Arc;

use experiments::Error;
use jobs::{Backend, Draw, Floats, Op, Passage, SampleSet, Split, Task};
use models::data::{Dataset, Features, Goal, Samples, Targets};
use models::{ModelFile, Network};
use native::{Loss, NativeBackend, Workload};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::driving::call::Call;

/// For the model in `file`: its outputs in inference, and in training the gradient of their mean squared
/// error, as a safetensors file.
#[pyfunction]
pub fn probe<'py>(
    py: Python<'py>,
    file: PathBuf,
    count: usize,
    features: &[u8],
    targets: &[u8],
) -> PyResult<[Bound<'py, PyBytes>; 2]> {
    let floats =
        |bytes: &[u8]| Vec::from_iter(bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes));
    let (features, targets) = (floats(features), floats(targets));
    let (shape, outputs) = (vec![features.len() / count], targets.len() / count);
    let train =
        Samples { count, features: Features::Floats(features), targets: Targets::Values(targets) };
    let test =
        Samples { count: 0, features: Features::Floats(vec![]), targets: Targets::Values(vec![]) };
    let validation = test.clone();
    let dataset = Dataset { shape, goal: Goal::Values(outputs), train, validation, test };
    let (outputs, gradient) = Call::begin(None)?.here(py, || {
        let file = std::fs::read(file).map_err(|error| Error::failed(error.to_string()))?;
        let network =
            Network::described(ModelFile::read(&file)?.into(), &dataset.shape, outputs.into())?;
        let (layout, layers) = (network.layout().clone(), 0..network.layers().len() as u32);
        let weights = Floats::from(&layout.from_safetensors(&file)?[..]);
        drop(file);
        let workload =
            Workload::new(network, Arc::new(dataset), Arc::default(), Loss::Mse, &[], 0)?;
        let backend = NativeBackend::new(Arc::new(workload))?;
        let run = |op| {
            let outputs =
                backend.run(Task { job: None, op, inputs: vec![weights.clone().into()].into() });
            outputs.and_then(|it| it[0].to_host()).map_err(|error| Error::failed(error.0))
        };
        let samples = SampleSet::Whole(Split::Train);
        let outputs =
            run(Op::Forward(Passage { layers, samples: Some(samples.clone()), draw: None }))?;
        let gradient =
            run(Op::Gradient { samples, batch_size: count as u32, draw: Draw::default() })?;
        Ok((outputs, layout.to_safetensors(&gradient)))
    })?;
    Ok([bytemuck::cast_slice(&outputs), &gradient[..]].map(|bytes| PyBytes::new(py, bytes)))
}

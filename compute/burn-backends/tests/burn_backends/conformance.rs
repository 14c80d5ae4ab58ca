use std::sync::Arc;

use burn_backends::{BurnBackend, BurnKind};
use jobs::Backend;

fn passes_every_case(kind: BurnKind) {
    let report = backend_conformance::run(|workload| {
        BurnBackend::new(workload, kind, None).map(|backend| Arc::new(backend) as Arc<dyn Backend>)
    });
    assert_eq!(report.declined, []);
}

#[test]
fn flex_passes_every_case() {
    passes_every_case(BurnKind::Flex);
}

/// burn's autodiff shares no derivative with `native`.
#[test]
fn flex_agrees_with_native_on_random_graphs() {
    backend_conformance::assert_agrees_on_random_graphs(0..300, |workload| {
        BurnBackend::new(Arc::clone(workload), BurnKind::Flex, None).unwrap()
    });
}

#[test]
#[cfg(feature = "ndarray")]
fn ndarray_passes_every_case() {
    passes_every_case(BurnKind::Ndarray);
}

#[test]
#[cfg(feature = "wgpu")]
#[ignore = "needs a real GPU, or seven minutes on Mesa"]
fn wgpu_passes_every_case() {
    passes_every_case(crate::toy::WGPU);
}

#[test]
#[cfg(not(feature = "ndarray"))]
fn a_backend_that_is_not_built_in_names_its_feature() {
    use crate::toy::{built_in, dataset, workload_on};
    let workload = workload_on(dataset(), &built_in(serde_json::json!({"kind": "linear"})), &[]);
    let error = BurnBackend::new(workload, BurnKind::Ndarray, None).err().unwrap();
    assert!(error.to_string().contains("cargo build --release --features ndarray"), "{error}");
}

#[test]
#[cfg(feature = "wgpu")]
fn wgpu_hands_a_job_that_it_lacks_to_the_cpu() {
    let report = backend_conformance::run_matching("terms/unfrozen", |workload| {
        let backend = BurnBackend::new(workload, crate::toy::WGPU, None);
        backend.map(|backend| Arc::new(backend) as Arc<dyn Backend>)
    });
    assert_eq!(report.declined, []);
}

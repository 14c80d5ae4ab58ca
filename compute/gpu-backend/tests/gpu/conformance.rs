//! The suite that every backend passes.

use std::sync::Arc;

use gpu_backend::GpuOptions;
use jobs::Backend;

use crate::fixture::try_open;

#[test]
fn every_case_of_the_conformance_suite_passes() {
    let report = backend_conformance::run(|workload| {
        try_open(&workload, GpuOptions::default()).map(|gpu| Arc::new(gpu) as Arc<dyn Backend>)
    });
    assert_eq!(report.declined, []);
}

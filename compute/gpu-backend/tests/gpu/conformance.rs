//! The suite that every backend passes.

use std::sync::Arc;

use gpu_backend::GpuOptions;
use jobs::Backend;

use crate::fixture::{open, try_open};

#[test]
fn every_case_of_the_conformance_suite_passes() {
    let report = backend_conformance::run(|workload| {
        try_open(&workload, GpuOptions::default()).map(|gpu| Arc::new(gpu) as Arc<dyn Backend>)
    });
    assert_eq!(report.declined, []);
}

#[test]
fn it_agrees_with_native_on_random_graphs() {
    backend_conformance::assert_agrees_on_random_graphs(0..12, |it| {
        open(it, GpuOptions::default())
    });
}

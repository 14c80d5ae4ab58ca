//! Training allocates nothing once a thread has warmed up.
#![allow(unsafe_code, reason = "only an allocator can count allocations")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use jobs::{Backend, Op, Optimizer, Train};
use serde_json::json;

use crate::fixture::*;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn a_whole_training_job_allocates_nothing_and_works_in_place() {
    let spec = layers(json!([
        {"kind": "convolution", "channels": 4, "kernel": 3, "padding": 1}, {"kind": "relu"}, {"kind": "max_pool"},
        {"kind": "dropout"}, {"kind": "average_pool"},
        {"kind": "residual", "layers": [{"kind": "convolution", "channels": 4, "kernel": 1}, {"kind": "batch_norm"}]},
        {"kind": "reshape", "shape": [4, 4]}, {"kind": "lstm", "units": 3},
        {"kind": "dense", "units": 50}, {"kind": "relu"}, {"kind": "dense", "units": 50}, {"kind": "dense"},
    ]));
    let workload = workload(spec, pixels(&[2, 8, 8], 3, 10, 5));
    let (backend, weights) = (native(&workload), workload.initial_weights(DRAW));
    let adam = Optimizer::Adam { beta1: 0.9, beta2: 0.999, epsilon: 1e-8, decoupled: false };
    for optimizer in [Optimizer::Sgd, adam] {
        let op = Op::Train(Train { optimizer, ..sgd(6, 4, 0.01) });
        let before = ALLOCATIONS.get();
        run(&backend, op.clone(), &[&weights]);
        assert!(ALLOCATIONS.get() > before, "the allocator counts");

        let task = task(op, &[&weights]);
        let buffer = task.inputs[0].to_host().unwrap().as_ptr();
        let before = ALLOCATIONS.get();
        let outputs = backend.run(task).unwrap();
        assert_eq!(ALLOCATIONS.get(), before);
        assert_eq!(outputs[0].to_host().unwrap().as_ptr(), buffer);
    }
}

#[test]
fn a_shared_input_is_left_as_it_was() {
    let backend = native(&workload(json!({"kind": "linear"}), regression(&[1], 1, 2)));
    for op in [Op::Train(sgd(1, 2, 0.1)), Op::Combine([3.0][..].into())] {
        let task = task(op, &[&[1.0, 2.0]]);
        let kept = task.inputs[0].to_host().unwrap();
        assert_ne!(backend.run(task).unwrap()[0].to_host().unwrap()[..], [1.0, 2.0]);
        assert_eq!(kept[..], [1.0, 2.0]);
    }
}

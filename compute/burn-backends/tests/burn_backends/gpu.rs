//! What stays on the GPU. These need an adapter, for which Mesa's software driver will do.

use std::sync::Arc;

use burn_backends::{BurnBackend, BurnKind};
use diagnostic::Diagnostic;
use jobs::{Backend, Draw, Floats, JobId, Op, SampleSet, Split, Task, Value};
use keyed_random::Random;
use models::Network;
use models::data::{Dataset, Features, Samples, Targets};
use native::Workload;
use serde_json::{Value as Json, json};

use crate::example::GatedCnn;
use crate::toy::*;

fn counter(backend: &BurnBackend, name: &str) -> u64 {
    backend.counters().into_iter().find(|counter| counter.0 == name).unwrap().1
}

fn linear(kind: BurnKind) -> Result<BurnBackend, Diagnostic> {
    BurnBackend::new(workload_on(dataset(), &built_in(json!({"kind": "linear"})), &[]), kind, None)
}

/// Five devices average with a neighbour and train, three times over.
fn gossip(backend: &BurnBackend) -> Vec<Value> {
    let mut models = vec![start(backend); 5];
    for turn in 0..15 {
        let mean = Op::Combine([0.5, 0.5][..].into());
        let mean = run(backend, mean, &[&models[turn % 5], &models[(turn + 1) % 5]]);
        let train = task(Op::Train(sgd(1, 8, turn as u32)), &[&mean]);
        models[turn % 5] =
            backend.run(Task { job: Some(JobId(turn as u64)), ..train }).unwrap().remove(0);
    }
    models
}

#[test]
fn a_modules_models_and_data_stay_on_the_gpu() {
    let backend = backend(&fit::<GatedCnn>(json!({})).unwrap(), WGPU);
    let models = gossip(&backend);
    assert!(models.iter().all(|model| matches!(model, Value::Resident(_))));
    // The mask of running statistics, the first model and the features, and then each step's targets.
    assert_eq!((counter(&backend, "uploads"), counter(&backend, "read_backs")), (3 + 15, 0));
    assert_eq!(backend.first_non_finite(), Ok(None));
    assert_eq!(counter(&backend, "read_backs"), 1);
}

#[test]
fn a_memory_budget_is_kept_and_changes_no_bit() {
    const MODEL_BYTES: u64 = (16 * 4 + 4) * 4;
    let roomy = linear(WGPU).unwrap();
    let expected: Vec<_> = gossip(&roomy).iter().map(read).collect();
    // Five models, a mean and its successor: whatever is dropped is freed.
    assert_eq!(counter(&roomy, "peak_resident_bytes"), 7 * MODEL_BYTES);
    assert_eq!(counter(&roomy, "evictions"), 0);
    for models in [0, 3] {
        let backend =
            linear(BurnKind::Wgpu { adapter: 0, memory_bytes: models * MODEL_BYTES + 9 }).unwrap();
        assert_eq!(gossip(&backend).iter().map(read).collect::<Vec<_>>(), expected);
        assert_eq!(counter(&backend, "peak_resident_bytes"), models * MODEL_BYTES);
        assert_eq!(counter(&backend, "evictions") > 0, models > 0);
    }
}

#[test]
fn a_value_outlives_its_backend_and_serves_another() {
    let expected = read(&start(&linear(BurnKind::Flex).unwrap()));
    let model = start(&linear(WGPU).unwrap());
    for kind in [BurnKind::Flex, WGPU] {
        let copy = run(&linear(kind).unwrap(), Op::Combine([1.0][..].into()), &[&model]);
        assert_eq!(read(&copy), expected);
    }
}

/// These layers on a training split of `count` made-up pictures, each 32 × 32.
fn on_pictures(count: usize, layers: Json) -> Arc<Workload> {
    let (shape, mut random) = (vec![1, 32, 32], Random::shared(0, "pictures"));
    let features = Features::Bytes((0..count * 1024).map(|_| random.bits() as u8).collect());
    let targets = Targets::Labels((0..count as u32).map(|row| row % 4).collect());
    let spec = serde_json::from_value(json!({"kind": "layers", "layers": layers})).unwrap();
    let network = Network::new(&spec, &shape, LABELS).unwrap();
    let train = Samples { count, features, targets };
    workload_on(Dataset { shape, train, ..dataset() }, &network, &[])
}

#[test]
fn a_batch_is_gathered_in_order_from_a_data_set_of_several_pages() {
    let workload =
        on_pictures(9000, json!([{"kind": "dropout"}, {"kind": "flatten"}, {"kind": "dense"}]));
    let [flex, wgpu] = [BurnKind::Flex, WGPU].map(|kind| {
        let backend = BurnBackend::new(workload.clone(), kind, None).unwrap();
        // A page holds 8,192 of these rows.
        let samples = SampleSet::Rows(Split::Train, [8999, 1, 8192, 8191, 8502, 0].into());
        let op = Op::Gradient { samples, batch_size: 6, draw: Draw::default() };
        read(&run(&backend, op, &[&start(&backend)]))
    });
    assert_close(&wgpu, &flex);
}

#[test]
fn sums_over_a_large_model_reach_its_last_weight() {
    let backend = linear(WGPU).unwrap();
    let mut weights = Floats::filled(999 * 999, 2.0);
    assert_close(&read(&run(&backend, Op::Norm, &[&weights.clone().into()])), &[1998.0]);

    *weights.last_mut().unwrap() = f32::MAX;
    let double = task(Op::Combine([2.0][..].into()), &[&weights.into()]);
    backend.run(Task { job: Some(JobId(4)), ..double }).unwrap();
    assert_eq!(backend.first_non_finite(), Ok(Some(JobId(4))));
}

#[test]
fn a_large_batch_of_images_is_right_or_refused() {
    let layers = json!([
        {"kind": "convolution", "channels": 3, "kernel": 2},
        {"kind": "tanh"},
        {"kind": "batch_norm"},
        {"kind": "flatten"},
        {"kind": "dense"},
    ]);
    let workload = on_pictures(71, layers);
    let [flex, wgpu] =
        [BurnKind::Flex, WGPU].map(|it| BurnBackend::new(workload.clone(), it, None).unwrap());
    let model = start(&flex);
    // 57 pictures have fewer than the software driver's 65,535 pixels in all, and 71 have more.
    for batch_size in [57, 71] {
        let op = gradient(batch_size);
        let expected = read(&run(&flex, op.clone(), &[&model]));
        match wgpu.run(task(op, &[&model])) {
            Ok(outputs) => {
                let errors =
                    read(&outputs[0]).into_iter().zip(&expected).map(|(a, b)| (a - b).abs());
                let worst = errors.fold(0.0, f32::max);
                let largest = expected.iter().fold(0.0, |largest, it| it.abs().max(largest));
                assert!(worst < 1e-4 * largest, "batch of {batch_size}: {worst} of {largest}");
            }
            Err(error) => {
                assert!(batch_size == 71 && error.0.contains("use at most 58"), "{error}")
            }
        }
    }
}

#[test]
fn an_unknown_adapter_gets_the_list() {
    let error = linear(BurnKind::Wgpu { adapter: 99, memory_bytes: 0 }).err().unwrap();
    let hardware = linear(WGPU).unwrap().hardware();
    let (first, _) = hardware.split_once(", with flex on ").unwrap();
    assert!(
        error.to_string().starts_with(&format!("there is no adapter 99; choose among 0 ({first})")),
        "{error}"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn no_adapter_names_the_package_that_brings_one() {
    const NO_DRIVER: &str = "/dev/null";
    if std::env::var("VK_ICD_FILENAMES").is_ok_and(|files| files == NO_DRIVER) {
        let error = linear(WGPU).err().unwrap();
        return assert!(
            error.to_string().contains("apt-get install mesa-vulkan-drivers"),
            "{error}"
        );
    }
    // Vulkan reads its list of drivers from the environment, so this runs itself without any.
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "gpu::no_adapter_names_the_package_that_brings_one"])
        .envs([("VK_ICD_FILENAMES", NO_DRIVER), ("VK_DRIVER_FILES", NO_DRIVER)])
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&child.stdout);
    assert!(printed.contains("1 passed"), "{printed}");
}

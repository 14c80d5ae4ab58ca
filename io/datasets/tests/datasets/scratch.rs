//! Files for a test to load, and short ways to look at the result.

use std::io::Write;
use std::path::PathBuf;

use datasets::{Cache, DataError, DataSettings, Divided, LoadedData, PartitionSettings};
use flate2::{Compression, write::GzEncoder};
use models::data::{Features, Goal, Samples, Targets};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }
}

pub type Loaded = Result<LoadedData, DataError>;

/// Loads with a cache that never connects.
pub fn load_from(folder: PathBuf, settings: Value, seed: u64) -> Loaded {
    let cache = Cache { folder, mirror: None, offline: true, ..Cache::from_environment() };
    serde_json::from_value::<DataSettings>(settings).unwrap().load_with(&cache, seed)
}

pub fn load(settings: Value) -> Loaded {
    load_from("no-cache".into(), settings, 1)
}

/// `base` with the keys of `changes`; a null removes a key.
pub fn with(mut base: Value, changes: Value) -> Value {
    let keys = base.as_object_mut().unwrap();
    keys.extend(changes.as_object().unwrap().clone());
    keys.retain(|_, value| !value.is_null());
    base
}

/// Loads one file, all of it for training unless `settings` say otherwise.
pub fn load_file(dataset: &str, content: impl AsRef<[u8]>, settings: Value) -> Loaded {
    let scratch = Scratch::new();
    let path = scratch.write("data", content);
    load(with(json!({ "dataset": dataset, "path": path, "test_fraction": 0 }), settings))
}

pub fn table(content: impl AsRef<[u8]>, settings: Value) -> Loaded {
    load_file("table", content, settings)
}

pub fn partition(settings: Value) -> PartitionSettings {
    serde_json::from_value(settings).unwrap()
}

pub fn divide(data: &LoadedData, devices: usize, settings: Value) -> Result<Divided, DataError> {
    partition(settings).divide(data, devices, &|device| device.to_string(), 0.0, 1)
}

/// Asserts that `result` is bad input whose message has `words`.
#[track_caller]
pub fn assert_refused<T>(result: Result<T, DataError>, words: &str) {
    let Err(error) = result else { panic!("accepted, and not refused with: {words}") };
    assert!(error.is_bad_input() && error.to_string().contains(words), "{error}");
}

#[track_caller]
pub fn assert_said(remarks: &[impl ToString], words: &str) {
    let remarks: Vec<_> = remarks.iter().map(ToString::to_string).collect();
    assert!(remarks.iter().any(|remark| remark.contains(words)), "{remarks:?}");
}

pub fn floats(samples: &Samples) -> &[f32] {
    let Features::Floats(floats) = &samples.features else { panic!("the features are bytes") };
    floats
}

pub fn bytes(samples: &Samples) -> &[u8] {
    let Features::Bytes(bytes) = &samples.features else { panic!("the features are floats") };
    bytes
}

pub fn labels(samples: &Samples) -> &[u32] {
    samples.labels().unwrap()
}

pub fn values(samples: &Samples) -> &[f32] {
    let Targets::Values(values) = &samples.targets else { panic!("the targets are labels") };
    values
}

pub fn classes(names: &[&str]) -> Goal {
    Goal::Classes(names.iter().map(|&name| name.to_owned()).collect())
}

pub fn label_counts(samples: &Samples) -> Vec<usize> {
    let labels = labels(samples);
    let count = |label| labels.iter().filter(|&&other| other == label).count();
    (0..=*labels.iter().max().unwrap()).map(count).collect()
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// A sound file with a few bytes changed, and perhaps its end cut off.
pub fn damaged(sound: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"\0\xff09-e,:(\"\n "[..])];
    let changes = prop::collection::vec((0..sound.len(), byte), 0..4);
    (changes, 0..sound.len() * 3).prop_map(move |(changes, length)| {
        let mut file = sound.clone();
        changes.into_iter().for_each(|(place, byte)| file[place] = byte);
        file.truncate(length);
        file
    })
}

/// Asserts that a load was refused as bad input, or gave samples that any backend can use.
pub fn assert_sound(result: Loaded) {
    let loaded = match result {
        Ok(loaded) => loaded,
        Err(error) => return assert!(error.is_bad_input(), "{error}"),
    };
    let (dataset, ids) = (&loaded.dataset, &loaded.sample_ids);
    assert!(dataset.train.count > 0 && dataset.width() > 0);
    for (samples, ids) in [
        (&dataset.train, &ids.train),
        (&dataset.validation, &ids.validation),
        (&dataset.test, &ids.test),
    ] {
        let count_finite = |floats: &[f32]| floats.iter().filter(|float| float.is_finite()).count();
        let features = match &samples.features {
            Features::Bytes(bytes) => bytes.len(),
            Features::Floats(floats) => count_finite(floats),
        };
        let outputs = dataset.goal.outputs();
        let targets = match &samples.targets {
            Targets::Labels(labels) => {
                labels.iter().filter(|&&label| (label as usize) < outputs).count() * outputs
            }
            Targets::Values(values) => count_finite(values),
        };
        assert_eq!(
            (ids.len(), features, targets),
            (samples.count, samples.count * dataset.width(), samples.count * outputs)
        );
    }
}

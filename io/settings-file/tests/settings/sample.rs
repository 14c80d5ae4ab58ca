//! Settings with every construction that `schemars` turns into a schema of its own form.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroI32;
use std::path::PathBuf;
use std::sync::LazyLock;

use diagnostic::Diagnostic;
use schemars::{JsonSchema, schema_for};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use settings_file::Document;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Sample {
    pub name: String,
    pub seed: u64,
    pub training: Option<Training>,
    pub partition: Option<Partition>,
    pub trace: Option<Trace>,
    pub layers: Vec<Layer>,
    pub link: Option<Link>,
    pub column: Option<Column>,
    pub window: Option<(f64, u8)>,
    pub speeds: BTreeMap<String, f64>,
    pub by_number: BTreeMap<u32, bool>,
    pub labels: BTreeSet<i8>,
    pub step: Option<NonZeroI32>,
    pub schedule: Option<Schedule>,
    pub algorithm: Value,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Training {
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub learning_rate: f32,
    #[schemars(range(min = 1))]
    pub batch_size: Option<u32>,
    #[schemars(range(min = 0, max = 1))]
    pub momentum: Option<f64>,
    pub optimizer: Option<Optimizer>,
    pub shuffle: Option<bool>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Optimizer {
    /// Plain descent.
    Sgd,
    /// Adaptive moments.
    Adam,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Partition {
    Iid,
    Dirichlet { alpha: f64 },
    Shards(Shards),
    File(FromFile),
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shards {
    pub shards_per_device: u16,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "From a file")]
pub struct FromFile {
    #[schemars(extend("format" = "path"))]
    pub path: PathBuf,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Trace {
    File(FromFile),
    Generated(Generator),
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "generate", rename_all = "snake_case", deny_unknown_fields)]
pub enum Generator {
    Random { devices: u32, encounters: u64 },
    Walk { devices: u32 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Layer {
    Dense {
        outputs: usize,
    },
    Residual {
        #[schemars(length(min = 1, max = 3))]
        layers: Vec<Layer>,
    },
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Link {
    pub latency_seconds: f64,
    #[serde(flatten)]
    pub medium: Medium,
    #[serde(flatten)]
    pub losses: Losses,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Medium {
    Wire,
    Radio { range_metres: f64 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "losses", rename_all = "snake_case")]
pub enum Losses {
    Never,
    Random { probability: f64 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Column {
    Position(i32),
    Name(String),
    Several(Vec<Column>),
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Schedule {
    Constant,
    Decay(f64),
    Steps { every: u8 },
}

pub static SCHEMA: LazyLock<Value> = LazyLock::new(|| schema_for!(Sample).to_value());

pub const FULL: &str = r#"{
  "name": "all of it", // a comment
  "seed": 7,
  "training": { "learning_rate": 0.5, "batch_size": 10, "optimizer": "adam", "shuffle": true },
  "partition": { "kind": "shards", "shards_per_device": 2 },
  "trace": { "generate": "random", "devices": 5, "encounters": 1e3 },
  "layers": [
    { "kind": "dense", "outputs": 3 },
    { "kind": "residual", "layers": [{ "kind": "dense", "outputs": 4 }] },
  ],
  "link": { "latency_seconds": 0, "kind": "radio", "range_metres": 9.5, "losses": "never" },
  "column": [-1, "age"],
  "window": [0.5, 200],
  "speeds": { "phone": 2 },
  "by_number": { "3": true },
  "labels": [1, 2],
  "step": -2,
  "schedule": { "steps": { "every": 4 } },
  "algorithm": { "kind": "own", "anything": [null] },
}"#;

pub fn parse(text: &str) -> Result<Document, Diagnostic> {
    Document::parse(text, "s.json", "/studies".as_ref())
}

pub fn resolve(text: &str) -> Result<Sample, Diagnostic> {
    parse(text)?.resolve(&SCHEMA)
}

/// Each case is the inside of a one-line document, and its error after `s.json:1: `.
#[track_caller]
pub fn assert_refused(cases: &[(&str, &str)]) {
    let errors: Vec<String> = (cases.iter())
        .map(|(members, _)| resolve(&format!("{{{members}}}")).expect_err(members).to_string())
        .collect();
    let expected: Vec<String> =
        cases.iter().map(|(_, error)| format!("s.json:1: {error}")).collect();
    let differences: Vec<_> = errors.iter().zip(&expected).filter(|(a, b)| a != b).collect();
    assert!(differences.is_empty(), "(found, expected): {differences:#?}");
}

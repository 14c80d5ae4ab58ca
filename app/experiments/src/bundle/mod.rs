//! Packs what a figure was made from into one ZIP file, and makes the figure again from that.

mod own_code;
mod packing;
mod reproducing;
mod unpacking;

pub use packing::{BundleOptions, Packed};
pub use reproducing::{ReproduceOptions, Reproduced, Reproduction};
use run_store::{Fingerprint, Means};
use serde::{Deserialize, Serialize};

use crate::comparison::ReportOptions;

const FORMAT: u32 = 1;
const MANIFEST: &str = "bundle.json";
/// What is drawn of the runs. A bundle has them in `original`, and reproducing it makes them anew.
const PRODUCTS: [&str; 4] = ["figure.pdf", "figure.svg", "table.tex", "table.csv"];
/// All of a bundle's other files are in these folders.
const FOLDERS: [&str; 4] = ["scenarios", "inputs", "code", "original"];

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    /// That of the swarm-sim that packed it.
    version: String,
    report: ReportOptions,
    rows: Vec<Row>,
    inputs: Vec<InputFile>,
}

#[derive(Serialize, Deserialize)]
struct Row {
    label: String,
    runs: Vec<BundledRun>,
}

#[derive(Serialize, Deserialize)]
struct BundledRun {
    /// Its file in the bundle.
    scenario: String,
    digest: String,
    /// The final means. No digest covers a metric of one's own.
    scores: Means,
    version: String,
    fingerprint: Fingerprint,
    backend: String,
    hardware: String,
    /// The SHA-256 of each file that it read, in order.
    inputs: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct InputFile {
    name: String,
    bytes: u64,
    sha256: String,
    /// Where the scenarios look for it; `None` for a file that swarm-sim downloads.
    place: Option<String>,
    is_packed: bool,
}

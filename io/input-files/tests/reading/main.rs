//! Files as people save them, and as they get damaged.

mod archives;
mod cells;
mod tables;
mod text;

use std::io::Write;

use proptest::test_runner::{Config, RngSeed};
use tempfile::NamedTempFile;

fn file(content: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

//! Turns on, in the tests' build, the features of small libraries that wgpu and Arrow would. Nearly every
//! crate depends on one of those, and would else be built again for all features, and again for Python.
//!
//! `cargo tree --workspace --format '{p} {f}'`, with and without `--all-features`, shows what differs.

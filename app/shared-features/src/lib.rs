//! Turns on in every build the features of small libraries that burn, wgpu and Arrow would. Nearly every
//! crate depends on one of those, and would else be built again whenever a feature of swarm-sim is switched.
//!
//! `cargo tree --workspace --format '{p} {f}'`, with and without `--all-features`, shows what differs.

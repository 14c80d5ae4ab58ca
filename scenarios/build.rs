//! Hashes the code that decides results.

fn main() -> std::io::Result<()> {
    // `rust-embed` notices a changed file, but not a new one.
    println!("cargo::rerun-if-changed=ready");
    source_hash::export(&["src"], &[])
}

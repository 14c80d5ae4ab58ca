//! Hashes the code that decides results.

fn main() -> std::io::Result<()> {
    source_hash::export(&["src"], &[])
}

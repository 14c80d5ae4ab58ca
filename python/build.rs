//! Hashes the code that decides what a Python device does.

fn main() -> std::io::Result<()> {
    source_hash::export(&["src/devices", "swarm_sim/_values.py"], &[])
}

//! Compiles the protocol, with no need for a `protoc` on the machine.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = protox::compile(["worker.proto"], ["proto"])?;
    Ok(tonic_prost_build::configure().bytes(".").compile_fds(files)?)
}

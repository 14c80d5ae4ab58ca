//! `swarm-sim new`.

mod source;

use std::fs;
use std::path::{Path, PathBuf};

use experiments::Error;
use serde_json::json;

use self::source::Source;
use super::output::{Output, shell_word};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A new or empty folder, whose name the crate gets
    folder: PathBuf,
}

/// Cargo refuses these for a program, or they are the crate's own dependencies.
const TAKEN_NAMES: [&str; 7] =
    ["build", "deps", "examples", "incremental", "serde", "serde_json", "swarm_sim"];

pub(super) fn create(
    Arguments { folder }: &Arguments,
    built_in: &Path,
    output: Output,
) -> Result<(), Error> {
    let refuse = |problem: &str| Error::bad_input(format!("{}: {problem}", folder.display()));
    if folder.exists() && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(refuse("is there already, and is no empty folder; name a new one"));
    }
    experiments::destination::check_folder(folder)?;
    let name = crate_name(folder).ok_or_else(|| {
        refuse("cannot be a crate's name; use one of your own that starts with a letter, such as my-gossip")
    })?;
    let source = Source::of_this_program(built_in).ok_or_else(|| {
        Error::failed(format!(
            "a new crate needs swarm-sim's source, and {}, where this program was built, is gone; get the \
             source again, and run `cargo install --locked --path .` in it",
            built_in.display()
        ))
    })?;
    let manifest = include_str!("template/Cargo.toml.in")
        .replace("NAME", &name)
        .replace("SOURCE", &source.dependency())
        + &source.patches();
    let trace = scenarios::ready().find(|(name, _)| name == "office.csv").expect("it is bundled");
    let files = [
        ("Cargo.toml", &*manifest),
        (".gitignore", "/target\n/swarm-sim.db*\n"),
        ("scenario.json", include_str!("template/scenario.json")),
        ("trace.csv", &*trace.1),
        ("src/main.rs", include_str!("template/main.rs")),
        ("src/tests.rs", include_str!("template/tests.rs")),
    ];
    fs::create_dir_all(folder.join("src"))
        .and_then(|()| {
            files.iter().try_for_each(|(file, content)| fs::write(folder.join(file), content))
        })
        .map_err(|error| refuse(&format!("{error}; name a folder that can be written")))?;
    let facts = json!({ "folder": folder.to_string_lossy(), "name": name, "files": files.map(|(file, _)| file) });
    output.result(&facts, || {
        format!(
            "Made the crate {name}. Its device is in src/main.rs.\nNext:\n  cd {}\n  \
             cargo run -- run scenario.json\n  cargo test",
            shell_word(&folder.to_string_lossy())
        )
    })
}

fn crate_name(folder: &Path) -> Option<String> {
    let whole = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let plain =
        |c: char| if c.is_ascii_alphanumeric() || c == '_' { c.to_ascii_lowercase() } else { '-' };
    let name: String = whole.file_name()?.to_string_lossy().chars().map(plain).collect();
    let is_taken = TAKEN_NAMES.contains(&&*name.replace('-', "_"));
    (name.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_taken).then_some(name)
}

//! `swarm-sim new`.

mod source;

use std::fs;
use std::path::{Path, PathBuf};

use experiments::{Error, Registry};
use serde_json::json;

use self::source::Source;
use super::output::{Output, shell_word};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A new or empty folder, whose name a crate gets
    folder: PathBuf,
    /// Write the device in Python instead of Rust
    #[arg(long)]
    python: bool,
}

struct Project {
    name: String,
    /// Paths and contents.
    files: Vec<(&'static str, String)>,
    summary: String,
    /// What to type in its folder.
    steps: Vec<String>,
}

/// Cargo refuses these for a program, or they are the crate's own dependencies.
const TAKEN_NAMES: [&str; 7] =
    ["build", "deps", "examples", "incremental", "serde", "serde_json", "swarm_sim"];

pub(super) fn create(
    registry: &Registry,
    Arguments { folder, python }: &Arguments,
    built_in: &Path,
    output: Output,
) -> Result<(), Error> {
    if folder.exists() && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(refusal(folder, "is there already, and is no empty folder; name a new one"));
    }
    experiments::destination::check_folder(folder)?;
    let Project { name, files, summary, steps } = match python {
        true => python_project(registry, built_in),
        false => rust_project(folder, built_in)?,
    };
    let write = |(file, content): &(&str, String)| {
        let path = folder.join(file);
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content))
    };
    let written = files.iter().try_for_each(write);
    written
        .map_err(|error| refusal(folder, &format!("{error}; name a folder that can be written")))?;
    let (folder, files) = (folder.to_string_lossy(), Vec::from_iter(files.iter().map(|it| it.0)));
    output.result(&json!({ "folder": folder, "name": name, "files": files }), || {
        // `cd` would take a leading dash for a flag.
        let here = if folder.starts_with('-') { "./" } else { "" };
        format!("{summary}\nNext:\n  cd {here}{}\n  {}", shell_word(&folder), steps.join("\n  "))
    })
}

fn refusal(folder: &Path, problem: &str) -> Error {
    Error::bad_input(format!("{}: {problem}", folder.display()))
}

fn trace() -> String {
    scenarios::ready().find(|(name, _)| name == "office.csv").expect("it is bundled").1
}

fn rust_project(folder: &Path, built_in: &Path) -> Result<Project, Error> {
    let name = crate_name(folder).ok_or_else(|| {
        refusal(
            folder,
            "cannot be a crate's name; use one of your own that starts with a letter, such as my-gossip",
        )
    })?;
    let source = Source::of_this_program(built_in).ok_or_else(|| {
        Error::failed(format!(
            "a new crate needs swarm-sim's source, and {}, where this program was built, is gone; get the \
             source again, and run `cargo install --locked --path .` in it, or give --python",
            built_in.display()
        ))
    })?;
    let manifest = include_str!("template/Cargo.toml.in")
        .replace("NAME", &name)
        .replace("SOURCE", &source.dependency())
        + &source.patches();
    Ok(Project {
        files: vec![
            ("Cargo.toml", manifest),
            (".gitignore", "/target\n/swarm-sim.db*\n".into()),
            ("scenario.json", include_str!("template/scenario.json").into()),
            ("trace.csv", trace()),
            ("src/main.rs", include_str!("template/main.rs").into()),
            ("src/tests.rs", include_str!("template/tests.rs").into()),
        ],
        summary: format!("Made the crate {name}. Its device is in src/main.rs."),
        steps: vec!["cargo run -- run scenario.json".into(), "cargo test".into()],
        name,
    })
}

/// The module is not named after the folder, whose name may be no identifier, or that of a library.
fn python_project(registry: &Registry, built_in: &Path) -> Project {
    let mut summary = String::from("Made a Python project. Its device is in mine.py.");
    let mut install = String::from("python -m pip install pytest");
    if !registry.can_import() {
        match Source::of_this_program(built_in).and_then(|source| source.requirement()) {
            Some(package) => install += &format!(" {}", shell_word(&package)),
            None => summary += " First run `pip install .` in swarm-sim's source.",
        }
    }
    Project {
        name: "mine".into(),
        files: vec![
            ("README.md", include_str!("python/README.md").into()),
            (".gitignore", "__pycache__/\n/swarm-sim.db*\n".into()),
            ("scenario.json", include_str!("python/scenario.json").into()),
            ("trace.csv", trace()),
            ("mine.py", include_str!("python/mine.py").into()),
            ("test_mine.py", include_str!("python/test_mine.py").into()),
        ],
        summary,
        // The `swarm-sim` that a shell finds may be one without Python.
        steps: vec![
            install,
            "python -m swarm_sim run scenario.json".into(),
            "python -m pytest".into(),
        ],
    }
}

fn crate_name(folder: &Path) -> Option<String> {
    let whole = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let plain =
        |c: char| if c.is_ascii_alphanumeric() || c == '_' { c.to_ascii_lowercase() } else { '-' };
    let name: String = whole.file_name()?.to_string_lossy().chars().map(plain).collect();
    let is_taken = TAKEN_NAMES.contains(&&*name.replace('-', "_"));
    (name.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_taken).then_some(name)
}

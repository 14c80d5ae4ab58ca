//! Where this copy of swarm-sim came from, as cargo and pip name it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CRATES_IO: &str = "registry+https://github.com/rust-lang/crates.io-index";

#[derive(Debug, PartialEq)]
pub(super) enum Source {
    Folder(PathBuf),
    Git {
        url: String,
        commit: String,
    },
    /// The address of its index, unless it is crates.io.
    Registry(Option<String>),
}

impl Source {
    /// `None` if it was built in a folder that is gone.
    pub fn of_this_program(built_in: &Path) -> Option<Self> {
        let folder = || built_in.join("Cargo.toml").exists().then(|| Self::Folder(built_in.into()));
        installed_from().and_then(|id| Self::parse(&id)).or_else(folder)
    }

    /// Reads one of cargo's source ids; `None` for a folder.
    fn parse(id: &str) -> Option<Self> {
        match id.split_once('+')? {
            _ if id == CRATES_IO => Some(Self::Registry(None)),
            ("git", address) => {
                let (url, commit) = address.rsplit_once('#')?;
                Some(Self::Git {
                    url: url.split('?').next()?.to_owned(),
                    commit: commit.to_owned(),
                })
            }
            ("registry", index) => Some(Self::Registry(Some(index.to_owned()))),
            ("sparse", _) => Some(Self::Registry(Some(id.to_owned()))),
            _ => None,
        }
    }

    /// JSON's strings are TOML's too.
    pub fn dependency(&self) -> String {
        match self {
            Self::Folder(folder) => format!("path = {}", json!(folder.to_string_lossy())),
            Self::Git { url, commit } => format!("git = {}, rev = {}", json!(url), json!(commit)),
            Self::Registry(None) => format!("version = \"{VERSION}\""),
            Self::Registry(Some(index)) => {
                format!("version = \"{VERSION}\", registry-index = {}", json!(index))
            }
        }
    }

    /// What pip builds the Python package from. Cargo's packages do not hold it.
    pub fn requirement(&self) -> Option<String> {
        match self {
            Self::Folder(folder) if folder.join("pyproject.toml").exists() => {
                Some(folder.to_string_lossy().into_owned())
            }
            Self::Git { url, commit } => Some(format!("git+{url}@{commit}")),
            Self::Folder(_) | Self::Registry(_) => None,
        }
    }

    /// An unpacked package names its parts by version alone. They lie beside it.
    pub fn patches(&self) -> String {
        let beside = match self {
            Self::Folder(folder) if folder.join("Cargo.toml.orig").exists() => folder.parent(),
            _ => None,
        };
        let entries =
            beside.and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let patch = |entry: std::fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let part = name.strip_suffix(VERSION)?.strip_suffix('-')?.strip_prefix("swarm-sim-")?;
            let line =
                format!("swarm-sim-{part} = {{ {} }}\n", Self::Folder(entry.path()).dependency());
            Some(line)
        };
        let mut lines: Vec<_> = entries.filter_map(patch).collect();
        lines.sort();
        if lines.is_empty() {
            String::new()
        } else {
            format!("\n[patch.crates-io]\n{}", lines.concat())
        }
    }
}

/// What `cargo install` has noted about this program, above its folder.
fn installed_from() -> Option<String> {
    let program = std::env::current_exe().ok()?;
    let notes = std::fs::read(program.parent()?.parent()?.join(".crates2.json")).ok()?;
    let notes: Value = serde_json::from_slice(&notes).ok()?;
    let file = json!(program.file_name()?.to_str()?);
    let installs = notes["installs"].as_object()?;
    let (package, _) = installs
        .iter()
        .find(|(_, install)| install["bins"].as_array().is_some_and(|bins| bins.contains(&file)))?;
    Some(package.strip_prefix(&format!("swarm-sim {VERSION} ("))?.strip_suffix(')')?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cargos_source_ids_become_dependencies() {
        let dependency = |id| Source::parse(id).map(|source| source.dependency());
        let git = dependency("git+file:///src/swarm-sim?branch=main#0a1b");
        assert_eq!(git.unwrap(), r#"git = "file:///src/swarm-sim", rev = "0a1b""#);
        assert_eq!(dependency(CRATES_IO).unwrap(), format!("version = \"{VERSION}\""));
        let own = dependency("sparse+https://example.org/index/").unwrap();
        assert!(own.ends_with(r#"registry-index = "sparse+https://example.org/index/""#));
        assert_eq!(dependency("path+file:///src/swarm-sim"), None);
    }

    #[test]
    fn pip_is_sent_to_the_same_commit_and_to_no_registry() {
        let requirement = |id| Source::parse(id).unwrap().requirement();
        let git = requirement("git+file:///src/swarm-sim?branch=main#0a1b");
        assert_eq!(git.unwrap(), "git+file:///src/swarm-sim@0a1b");
        assert_eq!(requirement(CRATES_IO), None);
    }
}

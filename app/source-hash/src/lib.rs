//! Hashes a crate's code in its build script, for the fingerprint of all that decides results.
//!
//! The hash is the same in any folder, on any system and in any profile. Comments, white space, line
//! endings and unit tests are no part of it.

#[cfg(test)]
mod tests;
mod tokens;

use std::path::Path;
use std::{fs, io};

use sha2::{Digest, Sha256};

/// Other files, such as an editor's backups, may lie among the sources.
const TEXT_ENDINGS: [&str; 2] = ["rs", "wgsl"];

/// Gives the crate `env!("SOURCE_HASH")`, the hash of `paths` without `left_out`. Each is a folder
/// of sources or any one file, from the crate's own folder, with `/` between its parts.
pub fn export(paths: &[&str], left_out: &[&str]) -> io::Result<()> {
    paths.iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
    println!("cargo::rustc-env=SOURCE_HASH={}", hash(Path::new("."), paths, left_out)?);
    Ok(())
}

/// Gives the crate `env!(variable)`: the versions in `lock_file` of these packages, and of those whose
/// names go on from theirs after a hyphen.
pub fn export_versions(lock_file: &str, variable: &str, packages: &[&str]) -> io::Result<()> {
    println!("cargo::rerun-if-changed={lock_file}");
    let lock = fs::read_to_string(lock_file)?;
    // Where there are no symbolic links, git writes a file that names the target.
    if lock.starts_with("../") {
        return export_versions(lock.trim(), variable, packages);
    }
    println!("cargo::rustc-env={variable}={}", versions(&lock, packages).join(","));
    Ok(())
}

fn versions(lock: &str, packages: &[&str]) -> Vec<String> {
    let is_wanted = |name: &str| {
        let mut rests = packages.iter().filter_map(|package| name.strip_prefix(package));
        rests.any(|rest| rest.is_empty() || rest.starts_with('-'))
    };
    let entry = |(first, second): (&str, &str)| {
        let name = first.strip_prefix("name = ")?.trim_matches('"');
        let version = second.strip_prefix("version = ")?.trim_matches('"');
        is_wanted(name).then(|| format!("{name} {version}"))
    };
    lock.lines().zip(lock.lines().skip(1)).filter_map(entry).collect()
}

fn hash(root: &Path, paths: &[&str], left_out: &[&str]) -> io::Result<String> {
    let mut files = Vec::new();
    for &path in paths {
        match root.join(path).is_dir() {
            true => list_sources(root, path, left_out, &mut files)?,
            false => files.push(path.to_owned()),
        }
    }
    files.sort();
    let mut hasher = Sha256::new();
    for file in files {
        let content = significant_content(&root.join(&file))?;
        hasher.update(format!("{file}\0{}\0", content.len()));
        hasher.update(content);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

fn list_sources(
    root: &Path,
    folder: &str,
    left_out: &[&str],
    files: &mut Vec<String>,
) -> io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let path = format!("{folder}/{name}");
        let is_test = ["tests", "tests.rs"].contains(&name.as_str());
        if is_test || name.starts_with('.') || left_out.contains(&path.as_str()) {
            continue;
        }
        if root.join(&path).is_dir() {
            list_sources(root, &path, left_out, files)?;
        } else if is_text(Path::new(&name)) {
            files.push(path);
        }
    }
    Ok(())
}

fn is_text(file: &Path) -> bool {
    file.extension().is_some_and(|ending| TEXT_ENDINGS.iter().any(|text| ending == *text))
}

fn significant_content(file: &Path) -> io::Result<Vec<u8>> {
    if !is_text(file) {
        return fs::read(file);
    }
    let text = fs::read_to_string(file)?.replace("\r\n", "\n");
    // WGSL's tokens and comments are Rust's too. Of a file with others, all counts.
    Ok(tokens::significant(&text).unwrap_or(text).into_bytes())
}

//! Finds the files of a user's own code, and runs none of it.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

/// The folder from which a Python file is imported.
pub(super) fn root_of(file: &Path) -> &Path {
    let mut folders = file.ancestors().skip(1);
    folders.find(|folder| !folder.join("__init__.py").is_file()).unwrap_or(file)
}

/// The file, and all that it imports from its own folder or package, and so on.
pub(super) fn python_files(file: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let (root, mut found, mut due) = (root_of(file), BTreeSet::new(), vec![file.to_owned()]);
    while let Some(file) = due.pop() {
        if !found.insert(file.clone()) {
            continue;
        }
        let packages = file.ancestors().skip(1).take_while(|folder| *folder != root);
        let mut wanted = Vec::from_iter(packages.map(|folder| folder.join("__init__.py")));
        for module in imports(&String::from_utf8_lossy(&std::fs::read(&file)?)) {
            let name = module.trim_start_matches('.');
            let start = match module.len() - name.len() {
                0 => Some(root),
                dots => file.ancestors().nth(dots).filter(|folder| folder.starts_with(root)),
            };
            let place = start.map(|start| start.join(name.replace('.', "/")));
            wanted.extend(
                place.iter().flat_map(|it| [it.with_added_extension("py"), it.join("__init__.py")]),
            );
        }
        due.extend(wanted.into_iter().filter(|path| path.starts_with(root) && path.is_file()));
    }
    Ok(found)
}

/// Every module that a statement may name. What follows `from … import` may be one too.
fn imports(source: &str) -> Vec<String> {
    let is_part = |c: char| c.is_alphanumeric() || "_.".contains(c);
    let mut lines = source.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    let mut modules = Vec::new();
    while let Some(line) = lines.next() {
        if !line.starts_with("import ") && !line.starts_with("from ") {
            continue;
        }
        let mut statement = line.to_owned();
        while (statement.ends_with('\\') || statement.contains('(') && !statement.contains(')'))
            && let Some(next) = lines.next()
        {
            statement += &format!(" {next}");
        }
        let words =
            Vec::from_iter(statement.split(|c| !is_part(c)).filter(|word| !word.is_empty()));
        let (parent, names) = match words[..] {
            ["from", parent, "import", ref names @ ..] => (parent, names),
            ["import", ref names @ ..] => ("", names),
            _ => continue,
        };
        let dot = if parent.is_empty() || parent.ends_with('.') { "" } else { "." };
        modules.extend((!parent.is_empty()).then(|| parent.to_owned()));
        let is_module = |at: &usize| names[*at] != "as" && (*at == 0 || names[at - 1] != "as");
        modules.extend(
            (0..names.len()).filter(is_module).map(|at| format!("{parent}{dot}{}", names[at])),
        );
    }
    modules
}

/// The manifest, the lock file and the sources of the crate that this program was built from, if it is run
/// there.
pub(super) fn own_crate() -> Vec<PathBuf> {
    let folder = std::env::var_os("CARGO_MANIFEST_DIR").map_or_else(|| ".".into(), PathBuf::from);
    let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
    let parts = ["Cargo.toml", "Cargo.lock", "src"].map(|name| folder.join(name));
    parts.into_iter().filter(|path| manifest.contains("swarm-sim") && path.exists()).collect()
}

/// A file itself, or those in a folder, but for hidden ones, links and what is built.
pub(super) fn files_in(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.metadata()?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in std::fs::read_dir(path)? {
        let (entry, left_out) = (entry?, ["target", "__pycache__"]);
        let (name, kind) = (entry.file_name().to_string_lossy().into_owned(), entry.file_type()?);
        if !name.starts_with('.')
            && !left_out.contains(&&*name)
            && (kind.is_file() || kind.is_dir())
        {
            files.extend(files_in(&entry.path())?);
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    #[test]
    fn imports_are_found_in_every_form() {
        let source = "import a.b as c, d # import e\n  from . import (\n f,\n g as h)\nfrom ..i import j\nx = 1";
        assert_eq!(super::imports(source), ["a.b", "d", ".", ".f", ".g", "..i", "..i.j"]);
    }
}

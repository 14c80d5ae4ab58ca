//! Which edits change a hash.

use super::*;

const CODE: &str =
    "fn rate(on: bool) -> f32 {\n    if on && true { 0.1 } else { \"a\nb\".len() as f32 }\n}\n";

/// Of a new folder that holds `src/lib.rs` and then these files.
fn hash_with(files: &[(&str, &str)]) -> String {
    let root = tempfile::tempdir().unwrap();
    for (path, content) in [("src/lib.rs", CODE), ("table.gz", "1\r\n")].iter().chain(files) {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    hash(root.path(), &["src", "table.gz"], &["src/cli"]).unwrap()
}

#[test]
fn what_cannot_change_a_result_leaves_the_hash() {
    for (path, content) in [
        ("src/lib.rs", &*CODE.replace('\n', "\r\n")),
        ("src/lib.rs", &CODE.replace("{ 0.1 }", "{\n\t0.1 // Why.\n}")),
        ("src/lib.rs", &format!("//! A crate.\n\n/// A rate.\n{CODE}")),
        ("src/lib.rs", &format!("#[cfg(test)]\nmod tests;\n{CODE}")),
        ("src/lib.rs", &format!("{CODE}#[cfg(test)]\nmod checks {{ fn one() {{}} }}")),
        ("src/tests.rs", CODE),
        ("src/deep/tests/mod.rs", CODE),
        ("src/cli/mod.rs", CODE),
        ("src/lib.rs~", CODE),
        ("src/.#lib.rs", CODE),
        ("README.md", CODE),
    ] {
        assert_eq!(hash_with(&[(path, content)]), hash_with(&[]), "{path}: {content}");
    }
}

#[test]
fn any_other_edit_changes_it() {
    let edits = [
        ("src/lib.rs", CODE.to_owned()),
        ("src/lib.rs", CODE.replace("0.1", "0.2")),
        ("src/lib.rs", CODE.replace("&&", "& &")),
        ("src/lib.rs", CODE.replace("\"a", "\" a")),
        ("src/lib.rs", format!("#[cfg(not(test))]\nmod real;\n{CODE}")),
        ("src/lib.rs", format!("#[cfg(test)]\nmod tests;\nconst A: u8 = 1;{CODE}")),
        ("src/lib.rs", format!("{CODE} unbalanced {{")),
        ("src/deep/new.rs", CODE.to_owned()),
        ("src/deep/moved.rs", CODE.to_owned()),
        ("src/kernel.wgsl", "let x = 1u;".to_owned()),
        ("src/kernel.wgsl", "let x = 2u;".to_owned()),
        ("table.gz", "1\n".to_owned()),
    ];
    let hashes = edits.iter().map(|(path, content)| hash_with(&[(path, content)]));
    assert_eq!(hashes.collect::<std::collections::BTreeSet<_>>().len(), edits.len());
}

#[test]
fn versions_are_those_of_the_named_families() {
    let package = |name| format!("[[package]]\r\nname = \"{name}\"\r\nversion = \"1.2.3\"\r\n\r\n");
    let lock = ["burn", "burn-flex", "burnt", "clap", "libm"].map(package).concat();
    assert_eq!(versions(&lock, &["libm", "burn"]), ["burn 1.2.3", "burn-flex 1.2.3", "libm 1.2.3"]);
}

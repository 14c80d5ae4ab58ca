//! The manual says what the product does.

use std::fs;
use std::path::{Path, PathBuf};

use crate::test_dir::{REPOSITORY, TestDir};

fn page(name: &str) -> String {
    fs::read_to_string(format!("{REPOSITORY}/docs/{name}")).unwrap()
}

/// Those in a folder of the repository, and in the folders below it.
fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(Path::new(REPOSITORY).join(folder)).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(path, extension));
        } else if path.extension().is_some_and(|it| it == extension) {
            found.push(path);
        }
    }
    found
}

/// The lines of a page that are outside its code blocks.
fn prose(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    text.split("```").step_by(2).flat_map(str::lines).map(str::to_owned).collect()
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&it| it.is_alphanumeric() || "-_".contains(it)).collect()
}

/// The text of each `impl` block of a type's own, from its first line on.
fn impl_blocks<'a>(text: &'a str, name: &str) -> Vec<&'a str> {
    let blocks = text.split("\nimpl").skip(1).map(|rest| rest.split("\n}").next().unwrap());
    let is_own = |block: &&str| {
        let head = block.lines().next().unwrap();
        !head.contains(" for ") && head.split([' ', '<']).any(|word| word == name)
    };
    blocks.filter(is_own).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let others = ["README.md", "ARCHITECTURE.md", "CHANGELOG.md", "CREDITS.md"];
    let mut pages = files("docs", "md");
    pages.extend(others.map(|name| Path::new(REPOSITORY).join(name)));
    let (mut links, mut dead) = (0, Vec::new());
    for page in &pages {
        for rest in prose(page).iter().flat_map(|line| line.split("](").skip(1)) {
            let link = rest.split(')').next().unwrap();
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading =
                || prose(&target).iter().any(|it| it.starts_with('#') && anchor(it) == heading);
            let is_alive = target.exists() && (heading.is_empty() || has_heading());
            if !is_alive && !link.contains("://") {
                dead.push(format!("{}: {link}", page.display()));
            }
            links += 1;
        }
    }
    assert!(links > 100);
    assert!(dead.is_empty(), "{dead:#?}");
}

#[test]
fn the_devices_page_has_the_signature_of_every_public_method() {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>().replace(",)", ")");
    let page = page("devices.md");
    let sources = files("device-api/src", "rs").into_iter().map(fs::read_to_string);
    let source = sources.collect::<Result<String, _>>().unwrap();
    let source = source.replace("#[doc(hidden)]\nimpl ", "impl Hidden");
    let types = "Context Plan TrainOptions Stepper Tensor Scalar Samples Part ForwardPass";
    for name in types.split(' ') {
        let listed = squeezed(&impl_blocks(&page, name).concat());
        let blocks = impl_blocks(&source, name).join("\n\n");
        let shown = blocks.split("\n\n").filter(|item| !item.contains("#[doc(hidden)]"));
        let methods = Vec::from_iter(shown.flat_map(|item| item.split("pub fn ").skip(1)));
        assert!(!methods.is_empty(), "{name} has no methods");
        for method in methods {
            let signature = format!("fn {};", method.split('{').next().unwrap().trim());
            assert!(
                listed.contains(&squeezed(&signature)),
                "docs/devices.md lacks {name}'s {signature}"
            );
        }
    }
}

#[test]
fn the_server_page_shows_the_example_as_it_is() {
    for name in ["main.rs", "scenario.json"] {
        let file = fs::read_to_string(format!("{REPOSITORY}/examples/server/{name}")).unwrap();
        assert!(page("server.md").contains(&file), "copy examples/server/{name} to docs/server.md");
    }
}

#[test]
fn the_scenario_reference_is_the_generated_one() {
    let generated = TestDir::new(&[]).call("schema --markdown").stdout;
    assert!(generated.contains("`learning_rate`"));
    let remedy =
        "replace the end of docs/scenario.md with the output of `swarm-sim schema --markdown`";
    assert!(page("scenario.md").ends_with(&generated), "{remedy}");
}

#[test]
fn the_store_page_names_every_column_and_its_queries_run() {
    let dir = TestDir::of_four().with_a_run();
    let page = page("store.md");
    let columns = "SELECT t.name, c.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c \
        WHERE t.type IN ('table', 'view') AND t.name NOT LIKE '%sql%'";
    let columns = dir.query(columns);
    for name in columns.split(['|', '\n']) {
        assert!(page.contains(&format!("`{name}`")), "docs/store.md lacks `{name}`");
    }
    let queries: Vec<_> =
        page.split("```sql\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(queries.len() >= 3);
    for query in queries {
        assert_ne!(dir.query(query), "", "{query}");
    }
}

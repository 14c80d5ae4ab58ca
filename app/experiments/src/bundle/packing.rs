//! Writes a bundle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use run_store::{Input, Run, Store};
use serde::{Deserialize, Serialize};
use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{BundledRun, FORMAT, InputFile, MANIFEST, Manifest, PRODUCTS, Row, own_code};
use crate::code_fingerprint::{FUNCTION, MODULE, TORCH, kind_and_name};
use crate::comparison::{Comparison, Format, Group, ReportOptions};
use crate::experiment::hash_file;
use crate::python_devices::{IN_MEMORY, is_python, split};
use crate::running::scenario_as_run;
use crate::sweep::absolute_paths;
use crate::{Error, destination};

const README: &str = "# A bundle of swarm-sim

`swarm-sim reproduce FILE.zip` runs the scenarios again, compares their digests with those in `bundle.json`,
and draws anew what is in `original`. Read what is in `code` before you let it run.
";

/// What goes into a bundle besides the scenarios.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct BundleOptions {
    /// Whether to give only the names and hashes of the input files, which may be private or large.
    pub without_inputs: bool,
    /// More files or folders of code.
    pub include: Vec<PathBuf>,
}

/// A bundle that has been written.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Packed {
    /// Its runs.
    pub runs: usize,
    /// Each file of yours in it, by its place there.
    pub files: BTreeMap<String, String>,
    /// The names of the inputs of which it has only the hashes.
    pub named_inputs: Vec<String>,
}

#[derive(Default)]
struct Contents {
    /// What the bundle has of its own making, and of the user's files, by their places.
    made: BTreeMap<String, Vec<u8>>,
    copied: BTreeMap<String, PathBuf>,
    /// What scenarios name with its file.
    named: BTreeSet<String>,
    /// The number of the folder of each path with the hashes of its files, or of each root of Python code.
    folders: BTreeMap<(PathBuf, Vec<String>), usize>,
    inputs: BTreeMap<(Option<String>, String), InputFile>,
}

impl BundleOptions {
    #[doc(hidden)]
    pub fn pack(
        &self,
        store: &mut Store,
        groups: Vec<Group>,
        report: &ReportOptions,
        path: &Path,
    ) -> Result<Packed, Error> {
        if path.extension().is_none_or(|ending| !ending.eq_ignore_ascii_case("zip")) {
            return Err(Error::bad_input(format!(
                "{}: a bundle is a ZIP file; let its name end in .zip",
                path.display()
            )));
        }
        let (mut contents, mut rows) = (Contents::default(), Vec::new());
        for Group { label, runs } in &groups {
            let runs = runs.iter().map(|run| contents.add_run(store, run, self.without_inputs));
            rows.push(Row { label: label.clone(), runs: runs.collect::<Result<_, _>>()? });
        }
        let runs = Vec::from_iter(groups.iter().flat_map(|group| &group.runs));
        contents.add_code(&runs, &self.include)?;
        contents.warn_of_later_code(&runs);
        destination::check_against_runs([&path.to_owned()], store, runs.iter().copied())?;
        destination::check([&path.to_owned()], contents.copied.values().map(PathBuf::as_path))?;
        let (count, formats) = (runs.len(), Format::of_all(&PRODUCTS.map(PathBuf::from))?);
        let products = Comparison::read(store, groups, report)?.render(report, &formats)?;
        contents.made.extend(PRODUCTS.iter().map(|name| format!("original/{name}")).zip(products));

        let inputs = Vec::from_iter(std::mem::take(&mut contents.inputs).into_values());
        let named_inputs =
            inputs.iter().filter(|it| !it.is_packed).map(|it| it.name.clone()).collect();
        let (version, report) = (env!("CARGO_PKG_VERSION").to_owned(), report.clone());
        let manifest = Manifest { format: FORMAT, version, report, rows, inputs };
        contents.made.insert(MANIFEST.to_owned(), format!("{:#}\n", json!(manifest)).into());
        contents.made.insert("README.md".to_owned(), README.into());
        destination::save_with(path, |file| contents.write(file))?;
        let files =
            contents.copied.into_iter().map(|(place, path)| (place, path.display().to_string()));
        Ok(Packed { runs: count, files: files.collect(), named_inputs })
    }
}

impl Contents {
    fn add_run(
        &mut self,
        store: &mut Store,
        run: &Run,
        without_inputs: bool,
    ) -> Result<BundledRun, Error> {
        let Some(digest) = run.digest.clone().filter(|_| !run.is_dry()) else {
            let state = if run.is_dry() { "a dry run" } else { run.status.name() };
            return Err(Error::bad_input(format!(
                "run {} is {state}, and has no result to reproduce; leave it out",
                run.id
            )));
        };
        let provenance = store.provenance(run)?;
        let mut scenario = scenario_as_run(&provenance);
        let inputs = Vec::from_iter(provenance.inputs.iter().filter(|input| !input.is_scenario));
        let mut places = BTreeMap::new();
        for text in absolute_paths(&mut scenario) {
            let place = match split(text) {
                Some((file, name)) => {
                    self.named.insert(name.to_owned());
                    format!("{}:{name}", self.add_python(Path::new(file))?)
                }
                None => match self.place_inputs(Path::new(text), &inputs, &mut places) {
                    Some(place) => place,
                    None => continue,
                },
            };
            *text = format!("../{place}");
        }
        for &Input { ref path, bytes, ref sha256, .. } in inputs.iter().copied() {
            let place = places.get(path).cloned();
            let packed = place.as_ref().filter(|_| !without_inputs);
            if let Some(place) = packed.filter(|place| !self.copied.contains_key(*place)) {
                if !hash_file(Path::new(path)).is_ok_and(|now| now.sha256 == *sha256) {
                    return Err(Error::bad_input(format!(
                        "{path} is gone or has changed since run {} read it; put it back, or pack only its name and hash \
                         with --without-inputs",
                        run.id
                    )));
                }
                self.copied.insert(place.clone(), path.into());
            }
            let file = InputFile {
                name: name_of(Path::new(path)),
                bytes,
                sha256: sha256.clone(),
                is_packed: packed.is_some(),
                place: place.clone(),
            };
            self.inputs.insert((place, sha256.clone()), file);
        }
        let file = format!("scenarios/{}.json", run.id);
        self.made.insert(file.clone(), format!("{scenario:#}\n").into());
        let Run { version, fingerprint, backend, hardware, breakdown, .. } = run.clone();
        let scores = breakdown.all_metrics;
        let inputs = inputs.iter().map(|input| input.sha256.clone()).collect();
        Ok(BundledRun {
            scenario: file,
            digest,
            scores,
            version,
            fingerprint,
            backend,
            hardware,
            inputs,
        })
    }

    /// The place of a file or a folder that a scenario names, if it is or holds any of `inputs`, whose places
    /// it notes.
    fn place_inputs(
        &mut self,
        named: &Path,
        inputs: &[&Input],
        places: &mut BTreeMap<String, String>,
    ) -> Option<String> {
        let within =
            Vec::from_iter(inputs.iter().filter(|input| Path::new(&input.path).starts_with(named)));
        within.first()?;
        let folder =
            self.folder("inputs", named, within.iter().map(|it| it.sha256.clone()).collect());
        let above = named.parent().unwrap_or(named);
        places.extend(
            within
                .iter()
                .map(|input| (input.path.clone(), placed(&folder, above, Path::new(&input.path)))),
        );
        Some(placed(&folder, above, named))
    }

    fn add_python(&mut self, file: &Path) -> Result<String, Error> {
        let (root, files) = (
            own_code::root_of(file),
            own_code::python_files(file).map_err(|error| unreadable(file, &error))?,
        );
        let folder = self.folder("code", root, Vec::new());
        self.copied.extend(files.into_iter().map(|file| (placed(&folder, root, &file), file)));
        Ok(placed(&folder, root, file))
    }

    /// That which no scenario names by its file.
    fn add_code(&mut self, runs: &[&Run], included: &[PathBuf]) -> Result<(), Error> {
        let mut included = included.to_vec();
        let parts =
            runs.iter().flat_map(|run| run.fingerprint.keys()).map(|part| kind_and_name(part));
        let parts = parts.filter(|&(kind, name)| kind != FUNCTION || !self.named.contains(name));
        let parts = Vec::from_iter(
            parts.filter(|&(kind, name)| !name.is_empty() && (kind, name) != (MODULE, TORCH)),
        );
        let has_python = parts.iter().any(|it| is_python(it.1));
        let is_in_memory = |name: &str| split(name).is_some_and(|(file, _)| file == IN_MEMORY);
        let missing = parts
            .iter()
            .find(|it| is_in_memory(it.1) || !has_python)
            .filter(|_| included.is_empty());
        if let Some((kind, name)) = missing {
            included = if has_python { Vec::new() } else { own_code::own_crate() };
            if included.is_empty() {
                let remedy = match has_python {
                    true => {
                        "define it in a module of its own and run again, or add the script or notebook with --include FILE"
                    }
                    false => "name its files or folders with --include",
                };
                return Err(Error::bad_input(format!(
                    "the {kind} `{name}` is in no file that a scenario names; {remedy}"
                )));
            }
        }
        for given in included {
            let path = std::fs::canonicalize(&given).map_err(|error| unreadable(&given, &error))?;
            let above = path.parent().unwrap_or(&path);
            let folder = self.folder("code", above, Vec::new());
            let files = own_code::files_in(&path).map_err(|error| unreadable(&given, &error))?;
            self.copied.extend(files.into_iter().map(|file| (placed(&folder, above, &file), file)));
        }
        Ok(())
    }

    /// By the files' times, since to fingerprint code is to run it.
    fn warn_of_later_code(&self, runs: &[&Run]) {
        let Some(first) = runs.iter().min_by_key(|run| &run.started_at) else { return };
        let is_later = |path: &Path| {
            let saved = Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok()?;
            Some(saved.as_second() > first.started_at.parse::<Timestamp>().ok()?.as_second())
        };
        let code = self.copied.iter().filter(|(place, _)| place.starts_with("code/"));
        for (_, path) in code.filter(|(_, path)| is_later(path) == Some(true)) {
            tracing::warn!(
                "{} was saved after run {} began, and may give other results; try `reproduce` before you publish the bundle",
                path.display(),
                first.id
            );
        }
    }

    fn folder(&mut self, kind: &str, path: &Path, hashes: Vec<String>) -> String {
        let next = self.folders.len() + 1;
        format!("{kind}/{}", self.folders.entry((path.to_owned(), hashes)).or_insert(next))
    }

    fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        let mut zip = ZipWriter::new_stream(file);
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        for (place, content) in &self.made {
            zip.start_file(place, options)?;
            zip.write_all(content)?;
        }
        for (place, path) in &self.copied {
            let mut file = File::open(path)?;
            zip.start_file(place, options.large_file(file.metadata()?.len() >= 1 << 31))?;
            io::copy(&mut file, &mut zip)?;
        }
        Ok(zip.finish().map(drop)?)
    }
}

/// The place in `folder` of what lies below `above`.
fn placed(folder: &str, above: &Path, path: &Path) -> String {
    let parts = path.strip_prefix(above).unwrap_or(path).iter().map(|part| part.to_string_lossy());
    parts.fold(folder.to_owned(), |place, part| format!("{place}/{part}"))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::bad_input(format!(
        "cannot read {}: {error}; a bundle needs the code of its runs",
        path.display()
    ))
}

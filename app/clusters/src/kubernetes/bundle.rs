//! Brings a scenario's files into the run's pod: in a ConfigMap, or from volume claims.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use diagnostic::{Diagnostic, diagnostic};
use serde_json::Value;

use crate::ClusterError;

/// The API server's limit for a ConfigMap.
const CARRIED_BYTES_MAX: u64 = 1 << 20;
pub(super) const CARRIED_FOLDER: &str = "/scenario";
pub(super) const SCENARIO_FILE: &str = "scenario.json";

/// A volume claim that holds a copy of a folder of this machine, written `CLAIM=FOLDER`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Volume {
    pub(super) claim: String,
    folder: PathBuf,
}

impl FromStr for Volume {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let is_claim = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
        };
        let (claim, folder) = (text.split_once('=').filter(|(claim, _)| is_claim(claim))).ok_or(
            "give a volume claim and the folder that it holds a copy of, as in data=/srv/data",
        )?;
        let folder = (fs::canonicalize(folder).ok().filter(|folder| folder.is_dir()))
            .ok_or_else(|| diagnostic!("{folder} is not a folder on this machine"))?;
        Ok(Self { claim: claim.to_owned(), folder })
    }
}

impl Volume {
    pub(super) fn mount_path(&self) -> String {
        format!("/volumes/{}", self.claim)
    }
}

/// A scenario whose paths are those in the pod, and the files that travel with it.
pub struct Bundle {
    /// By their paths below [`CARRIED_FOLDER`]. The scenario is one of them.
    pub(super) files: BTreeMap<String, Vec<u8>>,
    pub(super) volumes: Vec<Volume>,
}

impl Bundle {
    /// `scenario` has absolute paths, where `schema` says so, and `inputs` are the files that it
    /// was found to read. An input that no path leads to is downloaded, in the pod as it was here.
    pub fn pack(
        mut scenario: Value,
        schema: &Value,
        inputs: &[PathBuf],
        volumes: Vec<Volume>,
    ) -> Result<Self, ClusterError> {
        let mut packer = Packer { inputs, volumes, ..Packer::default() };
        collect_path_keys(schema, &mut packer.path_keys);
        packer.relocate_all(&mut scenario, "")?;
        packer.check_volumes()?;
        let scenario = format!("{scenario:#}\n").into_bytes();
        packer.check_size(scenario.len() as u64)?;
        let mut files = BTreeMap::from([(SCENARIO_FILE.to_owned(), scenario)]);
        for (place, path) in packer.carried {
            files.insert(place, fs::read(&path).map_err(|error| unreadable(&path, error))?);
        }
        Ok(Self { files, volumes: packer.volumes })
    }
}

fn collect_path_keys(schema: &Value, keys: &mut BTreeSet<String>) {
    match schema {
        Value::Object(members) => {
            for (key, member) in members {
                if member["format"] == "path" {
                    keys.insert(key.clone());
                }
                collect_path_keys(member, keys);
            }
        }
        Value::Array(elements) => elements.iter().for_each(|each| collect_path_keys(each, keys)),
        _ => {}
    }
}

#[derive(Default)]
struct Packer<'a> {
    inputs: &'a [PathBuf],
    volumes: Vec<Volume>,
    path_keys: BTreeSet<String>,
    claims_used: BTreeSet<String>,
    /// Where each path of the scenario lies below [`CARRIED_FOLDER`].
    places: BTreeMap<PathBuf, String>,
    /// The file for each place below [`CARRIED_FOLDER`].
    carried: BTreeMap<String, PathBuf>,
}

impl Packer<'_> {
    fn relocate_all(&mut self, value: &mut Value, key: &str) -> Result<(), ClusterError> {
        match value {
            Value::Object(members) => {
                members.iter_mut().try_for_each(|(key, member)| self.relocate_all(member, key))
            }
            Value::Array(elements) => {
                elements.iter_mut().try_for_each(|element| self.relocate_all(element, key))
            }
            Value::String(text)
                if self.path_keys.contains(key) && Path::new(text).is_absolute() =>
            {
                self.relocate(Path::new(text)).map(|in_pod| *text = in_pod)
            }
            _ => Ok(()),
        }
    }

    fn relocate(&mut self, path: &Path) -> Result<String, ClusterError> {
        let real = fs::canonicalize(path).map_err(|error| unreadable(path, error))?;
        // A link in a volume's folder counts as being there, wherever it leads.
        let as_link = path.parent().and_then(|folder| fs::canonicalize(folder).ok());
        let as_link = as_link.zip(path.file_name()).map(|(folder, name)| folder.join(name));
        for volume in &self.volumes {
            let mut spellings = as_link.iter().chain([&real]);
            if let Some(inner) = spellings.find_map(|each| each.strip_prefix(&volume.folder).ok()) {
                self.claims_used.insert(volume.claim.clone());
                return Ok(below(volume.mount_path(), inner));
            }
        }
        // A folder for each keeps files of one name apart, and their names as they are.
        let name = Path::new(path.file_name().unwrap_or("folder".as_ref()));
        let next = below(format!("input-{}", self.places.len() + 1), name);
        let place = self.places.entry(real).or_insert(next);
        if path.is_dir() {
            for input in self.inputs {
                if let Ok(inner) = input.strip_prefix(path) {
                    self.carried.insert(below(place.clone(), inner), input.clone());
                }
            }
        } else {
            self.carried.insert(place.clone(), path.to_owned());
        }
        Ok(format!("{CARRIED_FOLDER}/{place}"))
    }

    fn check_volumes(&self) -> Result<(), ClusterError> {
        let mut seen = BTreeSet::new();
        for Volume { claim, folder } in &self.volumes {
            let problem = if !seen.insert(claim) {
                "this claim is given twice".to_owned()
            } else if !self.claims_used.contains(claim) {
                format!("the scenario names no file in {}", folder.display())
            } else {
                continue;
            };
            return Err(ClusterError::BadRequest(format!(
                "--volume {claim}: {problem}; remove it"
            )));
        }
        Ok(())
    }

    fn check_size(&self, scenario_bytes: u64) -> Result<(), ClusterError> {
        let size = |path: &PathBuf| fs::metadata(path).map_or(0, |metadata| metadata.len());
        let total = scenario_bytes + self.carried.values().map(size).sum::<u64>();
        if total <= CARRIED_BYTES_MAX {
            return Ok(());
        }
        let remedy = match self.carried.values().max_by_key(|path| size(path)) {
            Some(largest) if scenario_bytes <= CARRIED_BYTES_MAX => format!(
                "The largest is {}: compress it, or copy its folder to a volume claim and add --volume CLAIM={}",
                largest.display(),
                largest.parent().unwrap_or(largest).display()
            ),
            _ => "Move the scenario's long lists into files on a volume claim".to_owned(),
        };
        Err(ClusterError::BadRequest(format!(
            "the scenario and its files take {total} bytes, and a ConfigMap carries at most \
             {CARRIED_BYTES_MAX}. {remedy}"
        )))
    }
}

/// Joins with `/`, whatever this machine separates folders with.
fn below(folder: String, inner: &Path) -> String {
    inner.iter().fold(folder, |path, part| format!("{path}/{}", part.display()))
}

fn unreadable(path: &Path, error: std::io::Error) -> ClusterError {
    ClusterError::BadRequest(format!("{}: {error}", path.display()))
}

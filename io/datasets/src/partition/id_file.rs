//! Reads a file that lists each device's sample ids, as a table or as JSON.

use std::fmt;
use std::path::Path;

use diagnostic::{Diagnostic, diagnostic};
use input_files::{InputError, Lines, TableOptions, check_rows, name_key, read_text};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::limits::ASSIGNED_SAMPLES_MAX;
use crate::names::Names;
use crate::table::Sheet;

const DEVICE_WORDS: &[&str] = &["device", "client", "user", "owner", "node", "partition"];
const SAMPLE_WORDS: &[&str] = &["sample", "id", "index", "idx", "row"];

/// Who owns which samples.
#[derive(Default)]
pub(super) struct Ownership {
    pub owners: Names,
    /// An owner's code and a sample id.
    pub pairs: Vec<(u32, u32)>,
}

/// Collects owners and their samples, checking each pair.
struct Collector {
    ownership: Ownership,
    /// For each sample in the training file, whether it is listed.
    is_listed: Vec<bool>,
    may_repeat: bool,
}

pub(super) fn read(path: &Path, samples: usize, may_repeat: bool) -> Result<Ownership, InputError> {
    let mut collector =
        Collector { ownership: Ownership::default(), is_listed: vec![false; samples], may_repeat };
    let read = if is_json(path)? { read_json } else { read_table };
    read(path, &mut collector)?;
    Ok(collector.ownership)
}

impl Collector {
    /// Adds a pair, or says what is wrong with it and what to do.
    fn add(&mut self, owner: u32, id: f64) -> Result<(), Diagnostic> {
        let samples = self.is_listed.len();
        if id.fract() != 0.0 || !(0.0..samples as f64).contains(&id) {
            return Err(diagnostic!(
                "there is no sample {id}: ids are positions in the training file, from 0 to {}",
                samples - 1
            ));
        }
        if std::mem::replace(&mut self.is_listed[id as usize], true) && !self.may_repeat {
            return Err(diagnostic!(
                "sample {id} is listed twice: if that is meant, set partition.with_replacement to \
                 true"
            ));
        }
        if self.ownership.pairs.len() == ASSIGNED_SAMPLES_MAX {
            return Err(diagnostic!("more than {ASSIGNED_SAMPLES_MAX} samples are listed"));
        }
        memory_limit::reserve(&mut self.ownership.pairs, 1)
            .map_err(|shortage| diagnostic!("reading on needs {shortage}: list fewer samples"))?;
        self.ownership.pairs.push((owner, id as u32));
        Ok(())
    }
}

fn is_json(path: &Path) -> Result<bool, InputError> {
    let mut lines = Lines::open(path)?;
    while let Some((_, line)) = lines.next_line()? {
        if !line.trim().is_empty() {
            return Ok(line.trim_start().starts_with(['{', '[']));
        }
    }
    Ok(false)
}

fn read_table(path: &Path, collector: &mut Collector) -> Result<(), InputError> {
    check_rows(path, ASSIGNED_SAMPLES_MAX)?;
    let mut sheet = Sheet::open(path, TableOptions::default())?;
    let width = sheet.table.width();
    // Earlier words win, so `sample` is preferred to a row number called `index`.
    let called = |words: &[&str]| {
        words.iter().find_map(|word| {
            let is_word = |key: String| {
                key.strip_prefix(word).is_some_and(|rest| ["", "id", "index"].contains(&rest))
            };
            (0..width).find(|&column| sheet.name(column).map(name_key).is_some_and(is_word))
        })
    };
    let (device, sample) = match (called(DEVICE_WORDS), called(SAMPLE_WORDS)) {
        (Some(device), Some(sample)) => (device, sample),
        (Some(device), None) if width == 2 => (device, 1 - device),
        (None, Some(sample)) if width == 2 => (1 - sample, sample),
        (None, None) if width == 2 && sheet.table.header().is_none() => (0, 1),
        _ => {
            let problem = "the columns of devices and of sample ids cannot be told";
            return Err(InputError::new(
                path,
                problem,
                "put the header `device,sample` above them",
            ));
        }
    };
    let numbers = sheet.table.numbers();
    let rows = sheet.for_each_row(|row| {
        let error = |problem| InputError::new(path, problem, "correct the row").at_line(row.line());
        let (owner, id) = (row.cell(device), row.cell(sample));
        if owner.is_empty() {
            return Err(error("the device is empty".to_owned()));
        }
        let id = numbers
            .parse(id)
            .map_err(|fault| error(format!("for the sample id, {}", fault.problem(id))))?;
        let owner = collector.ownership.owners.code(owner);
        collector.add(owner, id).map_err(|fault| error(fault.into()))
    });
    rows.map(drop)
}

fn read_json(path: &Path, collector: &mut Collector) -> Result<(), InputError> {
    let text = read_text(path)?;
    let mut json = serde_json::Deserializer::from_str(&text);
    json.deserialize_any(Devices(collector)).and_then(|()| json.end()).map_err(|error| {
        let message = error.to_string();
        let problem = message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem);
        let remedy = r#"write `{ "alice": [0, 5], "bob": [2] }`, or a list of lists"#;
        InputError::new(path, problem, remedy).at_line(error.line() as u64)
    })
}

/// An object or a list of id lists. They are checked as they are parsed, so errors have a line.
struct Devices<'a>(&'a mut Collector);

impl<'de> Visitor<'de> for Devices<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of sample ids for each device")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(owner) = map.next_key::<String>()? {
            map.next_value_seed(Ids { collector: self.0, owner })?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let mut place = 0;
        while list.next_element_seed(Ids { collector: self.0, owner: place.to_string() })?.is_some()
        {
            place += 1;
        }
        Ok(())
    }
}

/// One device's ids.
struct Ids<'a> {
    collector: &'a mut Collector,
    owner: String,
}

impl<'de> DeserializeSeed<'de> for Ids<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Ids<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of sample ids")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut ids: A) -> Result<(), A::Error> {
        let owner = self.collector.ownership.owners.code(&self.owner);
        while let Some(id) = ids.next_element()? {
            self.collector.add(owner, id).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}

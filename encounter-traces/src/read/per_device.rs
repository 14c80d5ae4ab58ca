//! A folder or an archive with the positions of one device in each file.

use std::path::Path;

use foldhash::HashSet;
use input_files::{Collection, InputError, Member, excerpt};

use super::layout::{self, Hint, Kind};
use super::samples::Samples;
use super::{open_table, positions, reader_of, text};
use crate::error::setting;
use crate::movement::{Fix, WithMovement};
use crate::report::{Report, Tally, counted};
use crate::{DevicePer, TraceError, TraceFormat, TraceSettings};

/// The warnings of so many files are spelled out.
const WARNINGS_MAX: usize = 3;

/// The files that have been read so far.
#[derive(Default)]
struct Files {
    samples: Option<Samples>,
    /// Those in which no column names the device.
    unnamed: Vec<(String, Vec<Fix>)>,
    format: Option<TraceFormat>,
    read: usize,
    empty: usize,
    warnings: Vec<String>,
}

pub(super) fn read(
    path: &Path,
    collection: &Collection,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<WithMovement, TraceError> {
    let (mut files, mut skipped) = (Files::default(), Vec::new());
    let is_folder = path.is_dir();
    report.files.extend((!is_folder).then(|| path.to_owned()));
    collection.for_each(|member| {
        if is_about_the_data(&member.name) {
            skipped.push(excerpt(&member.name));
            return Ok(());
        }
        report.files.extend(is_folder.then(|| member.path.clone()));
        files.add(path, member, settings, report)
    })?;
    let Files { samples: Some(mut samples), mut unnamed, format, read, empty, warnings } = files
    else {
        return Err(InputError::new(
            path,
            "it holds no file with positions",
            "check that it is the right one",
        )
        .into());
    };
    report.note(format!("read {}", counted(read, "file")));
    if let Some(first) = skipped.first() {
        report.note(format!(
            "skipped {} about the data, such as {first}",
            counted(skipped.len(), "file")
        ));
    }
    report.fixed("skipped", Tally::of(empty), "empty file", "");
    report.fixes.extend(warnings.iter().take(WARNINGS_MAX).cloned());
    report.fixed("fixed", Tally::of(warnings.len().saturating_sub(WARNINGS_MAX)), "more file", "");
    // Of two rows for one time the later counts, whatever the order in an archive.
    unnamed.sort_by(|one, other| one.0.cmp(&other.0));
    let labels =
        labels(path, &Vec::from_iter(unnamed.iter().map(|(name, _)| &**name)), format, settings)?;
    for (label, (_, fixes)) in labels.iter().zip(unnamed) {
        samples.add_unnamed(label, fixes)?;
    }
    samples.into_trace(None, settings, report)
}

impl Files {
    fn add(
        &mut self,
        whole: &Path,
        member: Member,
        settings: &TraceSettings,
        report: &mut Report,
    ) -> Result<(), TraceError> {
        let name = member.name.clone();
        let not_positions = || {
            let problem = format!(
                "{} in it is no table of positions, as each of several files must be",
                excerpt(&name)
            );
            InputError::new(
                whole,
                problem,
                "name the one file that you want, unpacked, or remove that one",
            )
        };
        let mut lines = member.lines()?;
        if text::format_of(&mut lines, settings)?.is_some() {
            return Err(not_positions().into());
        }
        let (mut table, hint) =
            open_table(lines, settings, Hint { format: self.format, is_member: true })?;
        if table.sample().is_empty() {
            self.empty += 1;
            return Ok(());
        }
        let mut own = Report { notes: table.notes(), ..Report::default() };
        let layout = match layout::recognise(&table, settings, hint, &mut own) {
            Ok(layout) if layout.kind == Kind::Positions => layout,
            // Without a range, the user has hardly meant positions.
            Err(error) if settings.range_meters.is_some() => return Err(error),
            _ => return Err(not_positions().into()),
        };
        let samples = match &mut self.samples {
            Some(samples) => samples,
            none => none.insert(Samples::new(whole, settings)?),
        };
        let reader = reader_of(&table, &layout, settings, &mut own)?;
        let fixes = positions::read(&mut table, reader, samples, settings, &mut own)?;
        self.warnings.extend(own.warning(Some(Path::new(&name))));
        self.unnamed.extend((!fixes.is_empty()).then_some((name, fixes)));
        self.read += 1;
        if self.read == 1 {
            self.format = layout.format.filter(|&format| format != TraceFormat::Positions);
            report.notes.extend(own.notes);
            report.questions.extend(own.questions);
        }
        Ok(())
    }
}

/// Documents, and the indexes of Cabspotting and GeoLife.
fn is_about_the_data(name: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    ["readme", "license", "licence", "citation", "_cabs.", "labels.txt"]
        .iter()
        .any(|it| file.starts_with(it))
        || [".md", ".pdf", ".html", ".doc", ".docx", ".png", ".jpg"]
            .iter()
            .any(|it| file.ends_with(it))
}

/// The device of each file.
fn labels(
    path: &Path,
    names: &[&str],
    format: Option<TraceFormat>,
    settings: &TraceSettings,
) -> Result<Vec<String>, InputError> {
    let parts = Vec::from_iter(names.iter().map(|name| Vec::from_iter(name.split('/'))));
    let Some(first) = parts.first() else { return Ok(Vec::new()) };
    let is_shared =
        |depth: &usize| parts.iter().all(|it| it.len() > depth + 1 && it[*depth] == first[*depth]);
    let shared = (0..).take_while(is_shared).count();
    let is_flat = parts.iter().all(|it| it.len() == shared + 1);
    let is_one_a_folder =
        HashSet::from_iter(parts.iter().map(|it| it[shared])).len() == parts.len();
    let per = match settings.device_per {
        Some(per) => per,
        // One person's folder is one device too.
        None if format == Some(TraceFormat::Geolife)
            && parts.iter().all(|it| it.len() > 1 && it[it.len() - 2] == "Trajectory") =>
        {
            return Ok(parts
                .iter()
                .map(|it| it.iter().nth_back(2).unwrap_or(&"0").to_string())
                .collect());
        }
        None if is_flat => DevicePer::File,
        None if is_one_a_folder => DevicePer::Folder,
        None => {
            let problem = "it has folders of several files, and a device could be either";
            return Err(InputError::new(
                path,
                problem,
                format!(
                    "set {} to `file` or `folder`, or to `name` if a device has a file in several",
                    setting("device_per")
                ),
            ));
        }
    };
    let label = |parts: &Vec<&str>| {
        if per == DevicePer::Folder && parts.len() > shared + 1 {
            return parts[shared].to_owned();
        }
        let name = parts[if per == DevicePer::Name { parts.len() - 1 } else { shared }..].join("/");
        let stem = Path::new(name.strip_suffix(".gz").unwrap_or(&name)).with_extension("");
        let stem = stem.to_string_lossy();
        stem.strip_prefix("new_")
            .filter(|_| format == Some(TraceFormat::Cabspotting))
            .unwrap_or(&stem)
            .to_owned()
    };
    Ok(parts.iter().map(label).collect())
}

//! SUMO's floating car data: `<timestep time>` with a `<vehicle id x y>` for each that is there.

use std::borrow::Cow;
use std::path::Path;

use input_files::{DecimalMark, InputError, Lines, excerpt};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::row_error::RowError;
use super::samples::Samples;
use super::text::{LineBytes, coordinate};
use super::time_reader::hms_duration_nanos;
use crate::movement::{Fix, WithMovement};
use crate::report::{Report, Tally};
use crate::settings::{OF_RADIOS, OF_SAMPLES};
use crate::trace::SECOND_NANOS;
use crate::{Coordinates, TraceError, TraceSettings};

const WRITE_AGAIN: &str = "write it again, with `sumo --fcd-output`";

/// What the options that SUMO writes at the top say of the coordinates.
#[derive(Default)]
struct Header {
    coordinates: Option<Coordinates>,
}

impl Header {
    fn see(&mut self, element: &BytesStart) {
        let is_on = || {
            let [value] = attributes(element, [b"value"]).ok()?;
            Some(["true", "1", "yes", "on", "x", "t"].contains(&value?.to_lowercase().as_str()))
        };
        match element.name().as_ref() {
            b"configuration" | b"sumoConfiguration" => {
                _ = self.coordinates.get_or_insert(Coordinates::Meters)
            }
            b"fcd-output.geo" if is_on() == Some(true) => {
                self.coordinates = Some(Coordinates::Degrees)
            }
            _ => {}
        }
    }

    /// The options are XML within a comment.
    fn see_comment(&mut self, text: &[u8]) {
        let mut reader = Reader::from_reader(text);
        while let Some(event) = reader.read_event().ok().filter(|event| *event != Event::Eof) {
            if let Event::Start(element) | Event::Empty(element) = event {
                self.see(&element);
            }
        }
    }
}

struct Body<'a> {
    path: &'a Path,
    header: Header,
    samples: Samples,
    steps: Vec<u64>,
    containers: Tally,
}

pub(super) fn read(
    lines: Lines,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<WithMovement, TraceError> {
    let path = &lines.path().to_owned();
    let mut reader = Reader::from_reader(LineBytes::new(lines, LineBytes::ALLOWANCE));
    let (mut buffer, mut header, mut body, mut depth) = (Vec::new(), Header::default(), None, 0);
    loop {
        buffer.clear();
        reader.get_mut().allowance = LineBytes::ALLOWANCE;
        let (event, line) = (reader.read_event_into(&mut buffer), reader.get_ref().number);
        let event = event.map_err(|error| {
            let ours = if let quick_xml::Error::Io(io) = &error {
                io.get_ref().and_then(|it| it.downcast_ref())
            } else {
                None
            };
            ours.cloned().unwrap_or_else(|| {
                InputError::new(path, format!("the XML is damaged ({error})"), WRITE_AGAIN)
                    .at_line(line)
            })
        })?;
        depth +=
            i64::from(matches!(event, Event::Start(_))) - i64::from(matches!(event, Event::End(_)));
        match (event, &mut body) {
            (Event::Comment(text), None) => header.see_comment(&text),
            (Event::Start(root) | Event::Empty(root), None) => {
                if root.name().as_ref() != b"fcd-export" {
                    let name = excerpt(&String::from_utf8_lossy(root.name().as_ref()));
                    let problem =
                        format!("this XML holds {name}, and not SUMO's floating car data");
                    return Err(InputError::new(
                        path,
                        problem,
                        "name the file that `sumo --fcd-output` writes",
                    )
                    .into());
                }
                settings.check_fit(path, "SUMO's floating car data", &[OF_RADIOS, OF_SAMPLES])?;
                let (header, samples) =
                    (std::mem::take(&mut header), Samples::new(path, settings)?);
                body = Some(Body {
                    path,
                    header,
                    samples,
                    steps: Vec::new(),
                    containers: Tally::default(),
                });
            }
            (Event::Start(element) | Event::Empty(element), Some(body)) => {
                body.see(&element, line)?
            }
            (Event::Eof, _) => break,
            _ => {}
        }
    }
    let Some(Body { samples, steps, containers, header, .. }) = body.filter(|_| depth == 0) else {
        return Err(InputError::new(
            path,
            "the file ends before `</fcd-export>`",
            format!("let SUMO finish, or {WRITE_AGAIN}"),
        )
        .into());
    };
    report.note(match header.coordinates {
        Some(Coordinates::Degrees) => "read as SUMO's floating car data, whose header says degrees",
        Some(Coordinates::Meters) => "read as SUMO's floating car data, whose header says meters",
        None => "read as SUMO's floating car data, with no header to say its unit",
    });
    report.fixed("skipped", containers, "position", "of containers");
    samples.into_trace(Some(steps), settings, report)
}

impl Body<'_> {
    fn see(&mut self, element: &BytesStart, line: u64) -> Result<(), InputError> {
        let outcome = match element.name().as_ref() {
            b"timestep" => {
                self.samples.check.state(self.path, self.header.coordinates)?;
                self.begin_step(element)
            }
            b"vehicle" => self.add(element, false, line),
            b"person" => self.add(element, true, line),
            b"container" => {
                self.containers.add(line);
                Ok(())
            }
            _ => {
                self.header.see(element);
                Ok(())
            }
        };
        outcome.map_err(|fault| fault.at_line(self.path, line))
    }

    fn begin_step(&mut self, element: &BytesStart) -> Result<(), RowError> {
        let [time] = attributes(element, [b"time"])?;
        let time = time.unwrap_or_default();
        // With `--human-readable-time`, it is `1:02:03:04.5` from the second day on.
        let face = || {
            if time.matches(':').count() == 3 {
                time.replacen(':', " days ", 1)
            } else {
                time.to_string()
            }
        };
        let nanos = DecimalMark::Point
            .parse_scaled(&time, SECOND_NANOS)
            .ok()
            .or_else(|| hms_duration_nanos(&face()));
        let nanos = nanos.filter(|it| it.unsigned_abs() <= u128::from(u64::MAX));
        let nanos = nanos.ok_or_else(|| {
            RowError::new(format!("the time {} cannot be read", excerpt(&time)), WRITE_AGAIN)
        })?;
        let nanos = self.samples.clock.rebase(nanos)?;
        if self.steps.last().is_some_and(|&last| nanos < last) {
            return Err(RowError::new(
                "this step is earlier than the one above",
                "keep one simulation in a file",
            ));
        }
        memory_limit::reserve(&mut self.steps, 1)?;
        self.steps.push(nanos);
        Ok(())
    }

    fn add(&mut self, element: &BytesStart, is_person: bool, line: u64) -> Result<(), RowError> {
        let ([Some(id), Some(x), Some(y), z], Some(&nanos)) =
            (attributes(element, [b"id", b"x", b"y", b"z"])?, self.steps.last())
        else {
            let remedy = "write it again, with `x` and `y` among any `--fcd-output.attributes`";
            return Err(RowError::new(
                "this lacks an `id`, `x` or `y`, or a `timestep` around it",
                remedy,
            ));
        };
        let read = |cell: &str| coordinate(cell, DecimalMark::Point);
        let point = [read(&x)?, read(&y)?, z.map_or(Ok(0.0), |z| read(&z))?];
        // A person and a vehicle may have one id.
        let label = if is_person { format!("person:{id}").into() } else { id };
        if self.samples.admits(point, self.path, line)? {
            self.samples.add(&label, Fix { nanos, point })?;
        }
        Ok(())
    }
}

fn attributes<'a, const N: usize>(
    element: &'a BytesStart,
    names: [&[u8]; N],
) -> Result<[Option<Cow<'a, str>>; N], RowError> {
    let damaged = |error: quick_xml::Error| {
        RowError::new(format!("the XML is damaged ({error})"), WRITE_AGAIN)
    };
    let mut values = [const { None }; N];
    for attribute in element.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| damaged(error.into()))?;
        if let Some(place) = names.iter().position(|name| attribute.key.as_ref() == *name) {
            values[place] =
                Some(attribute.normalized_value(XmlVersion::Implicit1_0).map_err(damaged)?);
        }
    }
    Ok(values)
}

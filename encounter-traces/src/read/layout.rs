//! Decides how a file is to be read: from the settings, its header, or its values.

use input_files::{Delimiter, InputError, Row, Table, excerpt, name_key};

use super::evidence::{self, Detection};
use super::roles::{Role, Roles};
use super::states::StateCandidate;
use super::{device_column, gps_layouts};
use crate::error::setting;
use crate::report::Report;
use crate::{TraceError, TraceFormat, TraceSettings};

/// What a row says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A pair, a start, and an end or a duration.
    Intervals,
    /// A pair and a duration.
    Unscheduled,
    /// A pair was in contact just before a time.
    Sightings,
    /// A pair's link goes up or down.
    Events,
    /// Where a device is.
    Positions,
}

impl Kind {
    /// What rows with these roles say, and the roles that it takes.
    fn of(mut roles: Roles) -> Option<(Self, Roles)> {
        use Role::*;
        let has_length = roles.has(End) || roles.has(Duration);
        if has_length && roles.has_pair() && !roles.has(Start) {
            roles[Start] = roles[Time].take();
        }
        if !roles.has_pair() && !roles.has(Time) {
            roles[Time] = roles[Date].take();
        }
        let all = |needed: &[Role]| needed.iter().all(|&role| roles.has(role));
        let (kind, used): (_, &[Role]) = if !roles.has_pair() {
            let used: &[Role] = match () {
                // Beside these, `x` and `y` may be anything.
                _ if all(&[Time, Latitude, Longitude]) => {
                    &[Time, Date, Device, Latitude, Longitude]
                }
                _ if all(&[Time, X, Y]) => &[Time, Date, Device, X, Y, Z],
                _ => all(&[Time, Point]).then_some(&[Time, Date, Device, Point])?,
            };
            (Self::Positions, used)
        } else if has_length && roles.has(Start) {
            (
                Self::Intervals,
                &[DeviceA, DeviceB, Start, End, Duration, Index, Weight, Rate, ReturnRate, Latency],
            )
        } else if roles.has(End) || roles.has(Start) {
            return None;
        } else if roles.has(Duration) {
            (
                Self::Unscheduled,
                &[DeviceA, DeviceB, Duration, Index, Weight, Rate, ReturnRate, Latency],
            )
        } else if all(&[Time, State]) {
            (Self::Events, &[DeviceA, DeviceB, Time, State])
        } else {
            roles.has(Time).then_some((Self::Sightings, &[DeviceA, DeviceB, Time, Weight][..]))?
        };
        Some((kind, roles.only(used)))
    }

    fn suits(self, format: TraceFormat) -> bool {
        match format {
            TraceFormat::Csv | TraceFormat::Swarm => {
                matches!(self, Self::Intervals | Self::Unscheduled)
            }
            TraceFormat::Haggle => self == Self::Intervals,
            TraceFormat::Tij | TraceFormat::Snap | TraceFormat::Konect => self == Self::Sightings,
            TraceFormat::One => self == Self::Events,
            TraceFormat::Positions
            | TraceFormat::Geolife
            | TraceFormat::Cabspotting
            | TraceFormat::TDrive
            | TraceFormat::Rome => self == Self::Positions,
            TraceFormat::Sumo
            | TraceFormat::Ns2
            | TraceFormat::Bonnmotion
            | TraceFormat::Ion
            | TraceFormat::Hdtn => false,
        }
    }
}

/// What is known of a table from outside its rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Hint {
    /// That of its title, or of the files beside it.
    pub format: Option<TraceFormat>,
    /// Whether it is one of a folder's files, and so may be one device's.
    pub is_member: bool,
}

pub(super) struct Layout {
    pub kind: Kind,
    /// None for a table that is in no known format.
    pub format: Option<TraceFormat>,
    pub roles: Roles,
    /// The columns' names; none without a header.
    pub names: Vec<String>,
}

pub(super) fn recognise(
    table: &Table,
    settings: &TraceSettings,
    hint: Hint,
    report: &mut Report,
) -> Result<Layout, TraceError> {
    if table.header().is_none() && table.sample().is_empty() {
        let remedy = "export it again. A trace without encounters still has its header";
        return Err(InputError::new(table.path(), "the file has no rows", remedy).into());
    }
    let given = match &settings.columns {
        Some(columns) => Roles::from_settings(columns, table)?,
        None => Roles::default(),
    };
    let names = column_names(table);
    let Detection { format, roles, reason } = find(table, settings, hint, &names, given)?;
    let mut roles = roles.overruled_by(given).with_named_degrees(&names);
    if given.has_pair() && !given.has(Role::Duration) {
        roles = roles.with_from_and_to(&names);
    }
    let is_log = Kind::of(roles).is_some_and(|(kind, _)| kind == Kind::Sightings);
    if is_log && settings.format.is_none_or(|format| format == TraceFormat::One) {
        let is_state = |column| StateCandidate::new(table, &names, roles, column).is_state();
        roles[Role::State] =
            (0..table.width()).find(|&c| roles.role_of(c).is_none() && is_state(c));
    }
    let Some((kind, mut roles)) = Kind::of(roles) else {
        return Err(missing_columns(table, roles, settings).into());
    };
    if kind == Kind::Positions {
        let is_one_device = hint.is_member
            || matches!(format, Some(TraceFormat::Geolife | TraceFormat::Cabspotting));
        if !roles.has(Role::Device) && !is_one_device {
            return Err(missing_columns(table, roles, settings).into());
        }
        roles = gps_layouts::without_needless_date(table, roles, given);
        if !given.has(Role::Device) {
            let by_file = hint.is_member.then_some(settings.device_per.is_some());
            roles[Role::Device] = device_column::choose(table, &names, roles, by_file)?;
        }
    }
    if format == Some(TraceFormat::Swarm) && kind == Kind::Intervals {
        // Swarm's `encounter index` may count each pair's encounters apart.
        roles[Role::Index] = given[Role::Index];
    }
    let layout = Layout { kind, format: format.filter(|&format| kind.suits(format)), roles, names };
    layout.check_names(table, given)?;
    layout.check_settings(table, settings, given, hint.is_member)?;
    layout.check_devices(table, given)?;
    layout.check_days(table)?;
    if settings.format.is_none() {
        layout.check_unused_columns(table, given)?;
    }
    let first = table.sample().first().filter(|_| table.header().is_none());
    let counts = |row: &&Row| row.cells().enumerate().all(|(place, c)| c == place.to_string());
    if let Some(row) = first.filter(counts).filter(|_| table.delimiter() != Delimiter::Spaces) {
        let row = excerpt(&row.to_string());
        report.warn(format!("read {row} as data: remove that row if it is pandas' header"));
    }
    report.note(format!("read as {}, because {reason}", layout.description()));
    if !layout.names.is_empty() || layout.format.is_none() {
        report.notes.extend(layout.columns_note(table));
    }
    Ok(layout)
}

/// The header's names, or those of a last comment that stands in for it: `# t i j`.
fn column_names(table: &Table) -> Vec<String> {
    if let Some(header) = table.header() {
        return header.cells().map(String::from).collect();
    }
    let comment = table.comments().last().unwrap_or_default();
    let words = comment.trim_start_matches(['#', '%', '/']).split([' ', '\t', ',', ';', '|']);
    let names: Vec<String> = words.filter(|word| !word.is_empty()).map(String::from).collect();
    let is_header = names.len() == table.width() && Kind::of(Roles::from_names(&names)).is_some();
    if is_header { names } else { Vec::new() }
}

fn find(
    table: &Table,
    settings: &TraceSettings,
    hint: Hint,
    names: &[String],
    given: Roles,
) -> Result<Detection, InputError> {
    let named = Roles::from_names(names);
    let named_kind = Kind::of(named.overruled_by(given)).map(|(kind, _)| kind);
    if let Some(format) = settings.format {
        let usual = evidence::usual_roles(format, table.width());
        if format == TraceFormat::Csv && names.is_empty() && settings.columns.is_none() {
            evidence::check_first_of_four(table)?;
        }
        let pair = |roles: Roles| [roles[Role::DeviceA], roles[Role::DeviceB]];
        let roles = match named_kind {
            Some(kind) if kind.suits(format) => named,
            // The encounter CSV is defined by its names, so positions would be a guess.
            _ if format == TraceFormat::Csv && !names.is_empty() => named,
            // Nor do positions overrule a header that has its devices elsewhere.
            _ if named.has_pair() && pair(named) != pair(usual) && usual.has_pair() => {
                let lengths = [Role::Start, Role::End, Role::Duration];
                let mut named = named;
                lengths.into_iter().filter(|_| usual.has(Role::Time)).for_each(|r| named[r] = None);
                named
            }
            _ => usual,
        };
        return Ok(Detection { format: Some(format), roles, reason: "the format is given".into() });
    }
    if settings.columns.is_some() {
        return Ok(Detection {
            format: None,
            roles: named,
            reason: "the columns are given".into(),
        });
    }
    if named_kind.is_none() {
        if let Some(detection) = gps_layouts::signature(table, hint.format) {
            return Ok(detection);
        }
        if let Some(detection) = evidence::signature(table)? {
            return Ok(detection);
        }
        if names.is_empty() && (hint.is_member || settings.range_meters.is_some()) {
            gps_layouts::check_plain_positions(table, hint.is_member)?;
        }
        if names.is_empty() && settings.range_meters.is_some() {
            let (format, reason) = (TraceFormat::Positions, "a radio range is given".into());
            return Ok(Detection {
                format: Some(format),
                roles: evidence::usual_roles(format, 4),
                reason,
            });
        }
        if names.is_empty() || (named == Roles::default() && is_title(table)) {
            return evidence::from_values(table);
        }
    }
    let first_device = named[Role::DeviceA].map(|column| name_key(&names[column]));
    let format = match (named_kind, first_device.as_deref()) {
        (Some(Kind::Sightings), _) => Some(TraceFormat::Tij),
        (Some(Kind::Positions), _) => Some(TraceFormat::Positions),
        (_, Some("devicea")) => Some(TraceFormat::Csv),
        (_, Some("client1")) => Some(TraceFormat::Swarm),
        (_, Some("observer")) => Some(TraceFormat::Haggle),
        _ => None,
    };
    Ok(Detection { format, roles: named, reason: "of its header".into() })
}

/// Whether the header is rather a title that happens to have a word for each column.
fn is_title(table: &Table) -> bool {
    let lines = table.header().zip(table.sample().first()).map(|(h, row)| (h.line(), row.line()));
    table.delimiter() == Delimiter::Spaces && lines.is_some_and(|(header, row)| row > header + 1)
}

fn missing_columns(table: &Table, roles: Roles, settings: &TraceSettings) -> InputError {
    let (lack, example) = match roles {
        _ if (roles.has(Role::Latitude) || roles.has(Role::Longitude)) && !roles.has_pair() => (
            "a time, a device, a latitude and a longitude",
            "time=…,device=…,latitude=…,longitude=…",
        ),
        _ if roles.has(Role::Point) && !roles.has_pair() => {
            ("a time, a device and a point", "time=…,device=…,point=…")
        }
        _ if roles.has(Role::X) && !roles.has_pair() => {
            ("a time, a device, x and y", "time=…,device=…,x=…,y=…")
        }
        _ if settings.range_meters.is_some() && !roles.has_pair() => (
            "a time, a device and a place",
            "time=…,device=…,x=…,y=…`, or for degrees `latitude=…,longitude=…",
        ),
        _ if !roles.has_pair() => ("the two devices", "device_a=…,device_b=…,start=…,end=…"),
        _ if roles.has(Role::Start) => ("an end or a duration", "end=…` or `--columns duration=…"),
        _ if roles.has(Role::End) => ("a start", "start=…"),
        _ => ("the times", "start=…,duration=…` or `--columns time=…"),
    };
    let remedy = format!("name the columns in {}: `--columns {example}`", setting("columns"));
    match table.header() {
        Some(header) => {
            let problem =
                format!("the header {} does not show {lack}", excerpt(&header.to_string()));
            InputError::new(table.path(), problem, remedy).at_line(header.line())
        }
        None => InputError::new(table.path(), format!("no column is given for {lack}"), remedy),
    }
}

impl Layout {
    /// The column of a role that this kind of layout always has.
    pub fn column(&self, role: Role) -> usize {
        self.roles[role].expect("the kind was chosen by its roles")
    }

    pub fn description(&self) -> &'static str {
        match (self.format, self.kind) {
            (_, Kind::Unscheduled) => "encounters without start times, each as early as it can be",
            (Some(TraceFormat::Csv), _) => "an encounter CSV",
            (Some(TraceFormat::Swarm), _) => "a Swarm table",
            (Some(TraceFormat::Tij), _) => "`t i j`",
            (Some(TraceFormat::Snap), _) => "SNAP's `i j t`",
            (Some(TraceFormat::Konect), _) => "KONECT's `i j weight t`",
            (Some(TraceFormat::Haggle), _) => "Haggle's `observer seen start end`",
            (Some(TraceFormat::One), _) => "The ONE's events",
            (Some(TraceFormat::Geolife), _) => "GeoLife's positions",
            (Some(TraceFormat::Cabspotting), _) => {
                "Cabspotting's `latitude longitude occupied time`"
            }
            (Some(TraceFormat::TDrive), _) => "T-Drive's `id,time,longitude,latitude`",
            (Some(TraceFormat::Rome), _) => "Rome's `id;time;POINT(latitude longitude)`",
            (_, Kind::Positions) => "positions",
            (_, Kind::Intervals) => "a table of encounters",
            (_, Kind::Sightings) => "a table of sightings",
            (_, Kind::Events) => "links going up and down",
        }
    }

    pub fn column_name(&self, column: usize) -> String {
        match self.names.get(column).filter(|name| !name.is_empty()) {
            Some(name) => excerpt(name),
            None => format!("column {column}"),
        }
    }

    /// The columns that have a name and no role.
    pub fn ignored(&self) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(|&column| {
            self.roles.role_of(column).is_none() && !self.names[column].is_empty()
        })
    }

    /// Which columns are read as what, leaving out those that are named for their role.
    fn columns_note(&self, table: &Table) -> Option<String> {
        let mut clauses: Vec<String> = (0..table.width())
            .filter_map(|column| Some((column, self.roles.role_of(column)?.key())))
            .filter(|&(column, key)| self.names.get(column).is_none_or(|name| name != key))
            .map(|(column, key)| format!("{} is {key}", self.column_name(column)))
            .collect();
        let ignored: Vec<_> = self.ignored().take(8).map(|c| self.column_name(c)).collect();
        clauses.extend((!ignored.is_empty()).then(|| format!("ignored {}", ignored.join(", "))));
        (!clauses.is_empty()).then(|| clauses.join("; "))
    }
}

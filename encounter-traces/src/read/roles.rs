//! What each column of a trace holds, by its name or by the settings.

use std::ops::{Index, IndexMut};

use input_files::{InputError, Table, excerpt, name_key, name_words};

use super::link_columns::{is_latency, rate_unit};
use crate::error::setting;
use crate::{Column, Columns, TimeUnit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    DeviceA,
    DeviceB,
    Start,
    End,
    Duration,
    Index,
    Time,
    State,
    Device,
    X,
    Y,
    Z,
    Latitude,
    Longitude,
    Point,
    Date,
    Weight,
    Rate,
    ReturnRate,
    Latency,
}

impl Role {
    pub const ALL: [Self; 20] = {
        use Role::*;
        [
            DeviceA, DeviceB, Start, End, Duration, Index, Time, State, Device, X, Y, Z, Latitude,
            Longitude, Point, Date, Weight, Rate, ReturnRate, Latency,
        ]
    };

    /// Its key in `trace.columns`.
    pub fn key(self) -> &'static str {
        self.names().split(' ').next().unwrap_or_default()
    }

    /// Whether a header calls it so. `key` is a name without its unit.
    pub fn is_called(self, key: &str) -> bool {
        self.names().split(' ').any(|name| name == key)
    }

    /// What headers call it, the likeliest first. The devices go by [`PAIR_NAMES`].
    fn names(self) -> &'static str {
        match self {
            Self::DeviceA => "device_a",
            Self::DeviceB => "device_b",
            Self::Start => {
                "start timestart starttime tstart begin begintime onset startedat firstseen"
            }
            Self::End => {
                "end timeend endtime tend stop stoptime finish terminus endedat until lastseen"
            }
            Self::Duration => "duration dur contactduration encounterduration",
            Self::Index => "index encounterindex idx",
            Self::Time => {
                "time t timestamp ts contacttime unixtime unixts datetime timesteptime basedatetime timestep step scan frame tick slot"
            }
            Self::State => "state",
            Self::Device => {
                "device id node deviceid nodeid user userid host vehicle vehicleid taxi taxiid cab car carid driverid mmsi icao24"
            }
            Self::X => "x xpos posx xm xkm vehiclex",
            Self::Y => "y ypos posy ym ykm vehicley",
            Self::Z => "z zpos posz zm zkm vehiclez",
            Self::Latitude => "latitude lat latdeg latitudedeg gpslat ydeg latitudee7 late7",
            Self::Longitude => {
                "longitude lon lng long londeg longitudedeg gpslon xdeg longitudee7 lone7 lnge7"
            }
            Self::Point => "point geometry geom wkt position",
            Self::Date => "date",
            Self::Weight => "weight",
            Self::Rate => "bits_per_second",
            Self::ReturnRate => "return_bits_per_second",
            Self::Latency => "latency_seconds",
        }
    }
}

/// The likeliest first: single letters, and `from` and `to`, have other uses too.
const PAIR_NAMES: [[&str; 2]; 16] = [
    ["source", "target"],
    ["source", "destination"],
    ["src", "dst"],
    ["src", "tgt"],
    ["src", "dest"],
    ["observer", "seen"],
    ["sender", "receiver"],
    ["fromnodeid", "tonodeid"],
    ["ego", "alter"],
    ["person", "other"],
    ["user", "other"],
    ["device", "peer"],
    ["i", "j"],
    ["a", "b"],
    ["u", "v"],
    ["from", "to"],
];

/// Each of these names a pair when followed by `a` and `b`, `1` and `2`, or `i` and `j`.
const PAIR_STEMS: [&str; 8] = ["device", "client", "node", "id", "user", "person", "host", "peer"];

/// The two columns that a header names as a pair of devices.
pub(crate) fn pair_columns<'a>(names: impl Iterator<Item = &'a str>) -> Option<[usize; 2]> {
    let keys: Vec<String> = names.map(name_key).collect();
    let endings = [["a", "b"], ["1", "2"], ["i", "j"], ["aid", "bid"], ["1id", "2id"]];
    let stemmed =
        PAIR_STEMS.iter().flat_map(|stem| endings.map(|e| e.map(|e| format!("{stem}{e}"))));
    stemmed.chain(PAIR_NAMES.map(|pair| pair.map(String::from))).find_map(|[a, b]| {
        Some([keys.iter().position(|key| *key == a)?, keys.iter().position(|key| *key == b)?])
    })
}

/// Whether a column of this name counts steps, of a length that it does not give.
pub(super) fn is_step(name: &str) -> bool {
    ["timestep", "step", "scan", "frame", "tick", "slot"].contains(&name_key(name).as_str())
}

pub(super) fn unit_named(word: &str) -> Option<TimeUnit> {
    Some(match word {
        "ns" | "nanos" | "nanoseconds" => TimeUnit::Nanoseconds,
        "us" | "µs" | "μs" | "micros" | "microseconds" => TimeUnit::Microseconds,
        "ms" | "msec" | "millis" | "milliseconds" => TimeUnit::Milliseconds,
        "s" | "sec" | "secs" | "seconds" => TimeUnit::Seconds,
        "min" | "mins" | "minutes" => TimeUnit::Minutes,
        "h" | "hr" | "hrs" | "hours" => TimeUnit::Hours,
        "days" => TimeUnit::Days,
        _ => return None,
    })
}

/// A column's name without its unit, and the unit: `Start (ms)` gives `start` and milliseconds.
pub(super) fn split_unit(name: &str) -> (String, Option<TimeUnit>) {
    let words = name_words(name);
    match &words[..] {
        [stem @ .., last] if !stem.is_empty() && unit_named(last).is_some() => {
            let stem = stem.strip_suffix(&["in".to_owned()]).unwrap_or(stem);
            (stem.concat(), unit_named(last))
        }
        // `minutes` and `hours_together` give their unit too, but `s` and `min_gap` do not.
        [first, rest @ ..] if first.len() > if rest.is_empty() { 1 } else { 3 } => {
            (words.concat(), unit_named(first))
        }
        _ => (words.concat(), None),
    }
}

/// The column of each role.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Roles([Option<usize>; Role::ALL.len()]);

impl Index<Role> for Roles {
    type Output = Option<usize>;

    fn index(&self, role: Role) -> &Option<usize> {
        &self.0[role as usize]
    }
}

impl IndexMut<Role> for Roles {
    fn index_mut(&mut self, role: Role) -> &mut Option<usize> {
        &mut self.0[role as usize]
    }
}

impl Roles {
    pub fn of(columns: &[(Role, usize)]) -> Self {
        let mut roles = Self::default();
        columns.iter().for_each(|&(role, column)| roles[role] = Some(column));
        roles
    }

    /// The roles that a header's usual names give.
    pub fn from_names(names: &[String]) -> Self {
        let keys: Vec<String> = names.iter().map(|name| split_unit(name).0).collect();
        let mut roles = Self::default();
        for role in Role::ALL.into_iter().filter(|&role| role != Role::State) {
            let find = |name| keys.iter().position(|key| *key == name_key(name));
            roles[role] = role.names().split(' ').find_map(find);
        }
        roles[Role::Rate] = names.iter().position(|name| rate_unit(name).is_some());
        roles[Role::Latency] =
            names.iter().position(|name| is_latency(name) && split_unit(name).1.is_some());
        if let Some([a, b]) = pair_columns(names.iter().map(String::as_str)) {
            (roles[Role::DeviceA], roles[Role::DeviceB]) = (Some(a), Some(b));
        }
        let has_all = |roles: Self, all: &[Role]| all.iter().all(|&role| roles.has(role));
        let is_velocity = roles[Role::DeviceA].is_some_and(|column| keys[column] == "u");
        if is_velocity
            && (has_all(roles, &[Role::X, Role::Y])
                || has_all(roles, &[Role::Latitude, Role::Longitude]))
            && roles.has(Role::Device)
        {
            (roles[Role::DeviceA], roles[Role::DeviceB]) = (None, None);
        }
        roles.with_from_and_to(names)
    }

    /// Reads `from` and `to` as times, where other columns are the devices and none is a time.
    pub fn with_from_and_to(mut self, names: &[String]) -> Self {
        let free = |key| {
            let column = names.iter().position(|name| split_unit(name).0 == key);
            column.filter(|&column| self.role_of(column).is_none())
        };
        let has_time = [Role::Start, Role::End, Role::Time].iter().any(|&role| self.has(role));
        if let Some((from, to)) = free("from").zip(free("to")).filter(|_| !has_time) {
            (self[Role::Start], self[Role::End]) = (Some(from), Some(to));
        }
        self
    }

    /// Reads `x` and `y` as degrees, whichever is which, where their columns are called so.
    pub fn with_named_degrees(mut self, names: &[String]) -> Self {
        let called = |role: Role| {
            let is_called = |&column: &usize| {
                names.get(column).is_some_and(|name| role.is_called(&name_key(name)))
            };
            [Role::X, Role::Y].into_iter().filter_map(|axis| self[axis]).find(is_called)
        };
        if let degrees @ [Some(_), Some(_)] = [Role::Latitude, Role::Longitude].map(called) {
            [self[Role::Latitude], self[Role::Longitude]] = degrees;
            (self[Role::X], self[Role::Y]) = (None, None);
        }
        self
    }

    /// The roles that the user gave.
    pub fn from_settings(columns: &Columns, table: &Table) -> Result<Self, InputError> {
        let Columns {
            device_a,
            device_b,
            start,
            end,
            duration,
            index,
            time,
            state,
            device,
            x,
            y,
            z,
            latitude,
            longitude,
            point,
            date,
            weight,
            bits_per_second,
            return_bits_per_second,
            latency_seconds,
        } = columns;
        let given = [
            device_a,
            device_b,
            start,
            end,
            duration,
            index,
            time,
            state,
            device,
            x,
            y,
            z,
            latitude,
            longitude,
            point,
            date,
            weight,
            bits_per_second,
            return_bits_per_second,
            latency_seconds,
        ];
        let mut roles = Self::default();
        for (role, column) in Role::ALL.into_iter().zip(given) {
            let Some(column) = column else { continue };
            let position = locate(column, role, table)?;
            if let Some(other) = roles.role_of(position) {
                let problem = format!("`{}` and `{}` are one column", other.key(), role.key());
                let remedy = format!("correct {}", setting("columns"));
                return Err(InputError::new(table.path(), problem, remedy));
            }
            roles[role] = Some(position);
        }
        Ok(roles)
    }

    pub fn has(&self, role: Role) -> bool {
        self[role].is_some()
    }

    pub fn has_pair(&self) -> bool {
        self.has(Role::DeviceA) && self.has(Role::DeviceB)
    }

    pub fn role_of(&self, column: usize) -> Option<Role> {
        Role::ALL.into_iter().find(|&role| self[role] == Some(column))
    }

    /// Only these roles.
    pub fn only(mut self, kept: &[Role]) -> Self {
        Role::ALL
            .into_iter()
            .filter(|role| !kept.contains(role))
            .for_each(|role| self[role] = None);
        self
    }

    /// The user's roles, and those of these that do not compete with them.
    pub fn overruled_by(mut self, given: Self) -> Self {
        use Role::*;
        for role in Role::ALL.into_iter().filter(|&role| given.has(role)) {
            let rivals: &[Role] = match role {
                Start => &[Time, State],
                End => &[Duration, State],
                Duration => &[End, State],
                Time => &[Start, End, Duration],
                Device | Z | Date => &[DeviceA, DeviceB],
                X | Y => &[DeviceA, DeviceB, Latitude, Longitude, Point],
                Latitude | Longitude => &[DeviceA, DeviceB, X, Y, Point],
                Point => &[DeviceA, DeviceB, X, Y, Latitude, Longitude],
                State => &[Start, End, Duration],
                DeviceA | DeviceB | Index | Weight | Rate | ReturnRate | Latency => &[],
            };
            rivals.iter().for_each(|&rival| self[rival] = None);
        }
        for role in Role::ALL {
            self[role] = given[role].or(self[role].filter(|&c| given.role_of(c).is_none()));
        }
        self
    }
}

fn locate(column: &Column, role: Role, table: &Table) -> Result<usize, InputError> {
    table.find(column)?.ok_or_else(|| {
        let shown = match column {
            Column::Name(name) => excerpt(name),
            Column::Position(position) => position.to_string(),
        };
        let last = table.width() as i64 - 1;
        let choices = match table.header() {
            Some(header) => format!("a name from {} or ", excerpt(&header.to_string())),
            None => String::new(),
        };
        let problem = format!("there is no column {shown} to be `{}`", role.key());
        let remedy =
            format!("in {}, give {choices}a position from 0 to {last}", setting("columns"));
        InputError::new(table.path(), problem, remedy)
    })
}

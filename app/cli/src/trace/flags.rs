//! The flags of the `trace` commands. Each is the scenario key of the same name, as its schema has it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::builder::TypedValueParser;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use diagnostic::{Diagnostic, diagnostic};
use encounter_traces::{Column, Columns, Place, TraceSettings};
use serde_json::json;
// Not JSON's, which would turn a NaN into a missing key.
use serde_value::Value;

use crate::flags::choice_among;

const CUTTING: (&str, &str) = ("Cutting", "from_seconds until_seconds min_duration_seconds repeat");
const LINKS: (&str, &str) =
    ("Positions", "fixed_devices edge_bits_per_second path_loss_exponent signal_meters_per_second");
const OF_FILES: &[(&str, &str)] = &[
    ("Reading", "format columns time_unit decimal_mark resolution_seconds merge_overlapping"),
    ("Reading", "step_seconds negative_labels device_per"),
    ("Positions", "range_meters coordinates stale_seconds interpolate"),
    LINKS,
    ("Devices", "devices extra_devices keep_devices drop_devices labels_below"),
    CUTTING,
];
const OF_GENERATORS: &[(&str, &str)] = &[
    ("Generating", "devices seed span_seconds encounters mean_duration_seconds"),
    ("Moving", "range_meters side_meters meters_per_second max_pause_seconds step_seconds"),
    ("Moving", "leg_meters exponent communities home_probability"),
    LINKS,
    CUTTING,
];

/// The keys for a generator, or else for a file.
pub(crate) struct Keys<const GENERATES: bool>(pub TraceSettings);

impl<const GENERATES: bool> Args for Keys<GENERATES> {
    fn augment_args(command: Command) -> Command {
        let schema = schemars::schema_for!(TraceSettings).to_value();
        let groups = if GENERATES { OF_GENERATORS } else { OF_FILES }.iter();
        command.args(groups.flat_map(|&(heading, keys)| {
            Vec::from_iter(keys.split(' ').map(|key| flag(key, &schema).help_heading(heading)))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const GENERATES: bool> FromArgMatches for Keys<GENERATES> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let keys = BTreeMap::from_iter(matches.ids().filter_map(|key| {
            let labels = matches.try_get_many::<String>(key.as_str()).ok().flatten();
            let labels = labels.map(|all| Value::Seq(all.cloned().map(Value::String).collect()));
            let value = matches.try_get_one::<Value>(key.as_str()).ok().flatten().cloned();
            Some((Value::String(key.to_string()), value.or(labels)?))
        }));
        Ok(Self(Value::Map(keys).deserialize_into().expect("each flag is a key")))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|keys| *self = keys)
    }
}

fn flag(key: &'static str, schema: &serde_json::Value) -> Arg {
    let own = &schema["properties"][key];
    let help = own["description"].as_str().expect("it has a doc comment").replace('\n', " ");
    // clap borrows the names for as long as the program runs.
    let flag = Arg::new(key).long(&*key.replace('_', "-").leak()).help(help);
    let named = own["anyOf"][0]["$ref"].as_str().and_then(|place| schema.pointer(&place[1..]));
    match (own["type"][0].as_str(), named) {
        _ if key == "columns" => flag.value_name("ROLE=COLUMN,…").value_parser(parse_columns),
        (_, Some(choices)) => flag.value_parser(choice_among(choices).map(Value::String)),
        (Some("object"), _) => flag.value_name("JSON").value_parser(parse_places),
        (Some("array"), _) => {
            flag.value_name("LABEL,…").value_delimiter(',').action(ArgAction::Append)
        }
        (Some("boolean"), _) => (flag.value_name("BOOL").num_args(0..=1).require_equals(true))
            .default_missing_value("true")
            .value_parser(clap::builder::BoolValueParser::new().map(Value::Bool)),
        (Some("integer"), _) => {
            flag.value_name("N").value_parser(value_parser!(u64).map(Value::U64))
        }
        _ => flag.value_name("NUMBER").value_parser(|text: &str| text.parse().map(Value::F64)),
    }
}

/// A file that does not exist may be the name of a public trace.
pub(super) fn of_file(Keys(keys): Keys<false>, path: PathBuf) -> TraceSettings {
    let name = serde_json::from_value(json!(path.to_str())).ok().filter(|_| !path.exists());
    TraceSettings { path: name.is_none().then_some(path), name, ..keys }
}

fn parse_columns(text: &str) -> Result<Value, Diagnostic> {
    let mut roles = serde_json::Map::new();
    for part in text.split(',') {
        let (role, column) =
            part.split_once('=').ok_or_else(|| diagnostic!("write each column as ROLE=COLUMN"))?;
        let column = column.trim().parse().map_or(Column::Name(column.into()), Column::Position);
        if roles.insert(role.trim().to_owned(), json!(column)).is_some() {
            return Err(diagnostic!("`{role}` is given twice"));
        }
    }
    let columns: Columns = serde_json::from_value(roles.into()).map_err(Diagnostic::new)?;
    serde_value::to_value(columns).map_err(Diagnostic::new)
}

fn parse_places(text: &str) -> Result<Value, Diagnostic> {
    let places: BTreeMap<String, Place> = serde_json::from_str(text).map_err(Diagnostic::new)?;
    serde_value::to_value(places).map_err(Diagnostic::new)
}

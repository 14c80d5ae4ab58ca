//! Splits a sweep's command line into that of its shards and that of the closing comparison.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, FromArgMatches};
use experiments::Error;

use super::sweep::Arguments;

/// A sweep that a cluster's scheduler is to spread.
pub(super) struct SharedSweep {
    pub arguments: Arguments,
    /// All that follows `sweep --shard K/N --db STORE`.
    pub shard_words: Vec<String>,
    /// All that follows `sweep --compare-only --db STORE`.
    pub comparison_words: Vec<String>,
}

impl SharedSweep {
    /// `given` is what the user wrote after `sweep`.
    pub fn new(given: &ArgMatches) -> Result<Self, Error> {
        let mut command = Arguments::augment_args(clap::Command::new("sweep"));
        command.build();
        let is_written = |argument: &&Arg| {
            let id = argument.get_id();
            given.ids().any(|other| other == id)
                && given.value_source(id.as_str()) == Some(ValueSource::CommandLine)
        };
        let mut written: Vec<_> = command.get_arguments().filter(is_written).collect();
        written.sort_by_key(|argument| argument.is_positional());
        let (mut shard_words, mut comparison_words) = (Vec::new(), Vec::new());
        for argument in written {
            let flag = argument.get_long().unwrap_or_default();
            let remedy = match flag {
                "afresh" => Some("name a new store with --db"),
                "shard" | "skip" | "compare-only" | "dashboard" => Some("remove it"),
                _ => None,
            };
            if let Some(remedy) = remedy {
                let problem = "cannot go with a sweep that is spread over tasks";
                return Err(Error::bad_input(format!("--{flag} {problem}; {remedy}")));
            }
            let words = words_of(argument, given);
            if flag != "db" && argument.get_help_heading() != Some("Comparison") {
                shard_words.extend(words.iter().cloned());
            }
            if flag != "db" && flag != "parallel" {
                comparison_words.extend(words);
            }
        }
        Ok(Self { arguments: Self::arguments(given), shard_words, comparison_words })
    }

    pub fn arguments(given: &ArgMatches) -> Arguments {
        Arguments::from_arg_matches(given).expect("these are a sweep's arguments")
    }
}

fn words_of(argument: &Arg, given: &ArgMatches) -> Vec<String> {
    let values = given.get_raw(argument.get_id().as_str()).unwrap_or_default();
    let values = values.map(|value| value.to_string_lossy().into_owned());
    match argument.get_long() {
        None => ["--".to_owned()].into_iter().chain(values).collect(),
        Some(flag) if argument.get_action().takes_values() => {
            values.map(|value| format!("--{flag}={value}")).collect()
        }
        Some(flag) => vec![format!("--{flag}")],
    }
}

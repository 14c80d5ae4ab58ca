//! The `run`, `resume` or `sweep` that follows the flags of `slurm`.

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory};
use experiments::Error;

use crate::Cli;

pub(super) struct InnerCommand {
    pub name: String,
    /// All that follows the name.
    pub words: Vec<String>,
    pub given: ArgMatches,
    /// Its own arguments that are among those words, positional ones last.
    pub written: Vec<Arg>,
}

impl InnerCommand {
    /// Reads it as it will read itself, so that a mistake does not wait in the queue.
    pub fn parse(name: &str, words: &[String]) -> Result<Self, Error> {
        let line = ["swarm-sim", name].into_iter().chain(words.iter().map(String::as_str));
        let mut matches = Cli::command().try_get_matches_from(line).map_err(|error| {
            if !error.use_stderr() {
                error.exit();
            }
            let mut text = error.to_string().trim_start_matches("error: ").trim_end().to_owned();
            if error.kind() == ErrorKind::UnknownArgument {
                text += &format!("\nThe flags of slurm itself go before `{name}`.");
            }
            Error::bad_input(text)
        })?;
        let (cli, (name, given)) =
            (Cli::command(), matches.remove_subcommand().expect("it has a name"));
        let known = cli.find_subcommand(&name).into_iter().flat_map(|each| each.get_arguments());
        let is_written =
            |it: &&Arg| given.value_source(it.get_id().as_str()) == Some(ValueSource::CommandLine);
        let mut written: Vec<_> = known.filter(is_written).cloned().collect();
        written.sort_by_key(Arg::is_positional);
        Ok(Self { name, words: words.to_vec(), given, written })
    }

    /// Whether the user wrote `--FLAG`.
    pub fn has(&self, flag: &str) -> bool {
        self.written.iter().any(|argument| argument.get_long() == Some(flag))
    }

    /// The words that give one of its arguments again.
    pub fn words_of(&self, argument: &Arg) -> Vec<String> {
        let values = self.given.get_raw(argument.get_id().as_str()).unwrap_or_default();
        let values = values.map(|value| value.to_string_lossy().into_owned());
        match argument.get_long() {
            None => ["--".to_owned()].into_iter().chain(values).collect(),
            Some(flag) if argument.get_action().takes_values() => {
                values.map(|value| format!("--{flag}={value}")).collect()
            }
            Some(flag) => vec![format!("--{flag}")],
        }
    }
}

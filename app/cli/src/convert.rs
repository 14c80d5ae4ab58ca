//! `swarm-sim convert`.

use experiments::loading::{Choice, Source};
use experiments::scenario::schema;
use experiments::{Error, Registry};
use serde_json::Value;

use super::arguments::ScenarioFile;
use super::output::{self, Output};

#[derive(clap::Args)]
#[command(mut_arg("scenario", |file| file.value_name("CONFIGURATION").help("Swarm's JSON file")))]
pub(super) struct Arguments {
    #[command(flatten)]
    file: ScenarioFile,
}

pub(super) fn convert(registry: &Registry, arguments: &Arguments, _: Output) -> Result<(), Error> {
    let ScenarioFile { scenario: path, replacements, .. } = &arguments.file;
    let source = Source::read(path, replacements)?;
    if !source.is_from_swarm() {
        return Err(Error::bad_input(format!(
            "{}: this has neither swarm_config nor device_config, so it is no configuration of Swarm; \
             a scenario runs as it is",
            path.display()
        )));
    }
    let draft = source.draft(&Choice::default())?;
    let scenario: Value = draft.document.resolve(&schema(&registry.algorithms))?;
    draft.notes.iter().for_each(|note| output::tell(&format!("note: {note}")));
    draft.warnings.iter().for_each(|warning| output::warn(warning));
    // The files may be on another machine, or yet to be converted.
    draft.obstacle.iter().for_each(|obstacle| output::warn(&obstacle.to_string()));
    Output { json: true }.result(&scenario, String::new)
}

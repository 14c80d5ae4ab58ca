//! `swarm-sim convert`.

use experiments::loading::Choice;
use experiments::scenario::schema;
use experiments::{Error, Registry};
use serde_json::Value;

use super::arguments::ScenarioFile;
use super::output;

#[derive(clap::Args)]
#[command(mut_arg("scenario", |file| file.value_name("CONFIGURATION").help("Swarm's JSON file")))]
pub(super) struct Arguments {
    #[command(flatten)]
    pub file: ScenarioFile,
}

pub(super) fn convert(registry: &Registry, file: &ScenarioFile) -> Result<(), Error> {
    let source = file.source()?;
    if !source.is_from_swarm() {
        return Err(Error::bad_input(format!(
            "{}: this has neither swarm_config nor device_config, so it is no configuration of Swarm; \
             a scenario runs as it is",
            file.scenario.display()
        )));
    }
    let draft = source.draft(&Choice::default())?;
    let scenario: Value = draft.document.resolve(&schema(&registry.algorithms))?;
    draft.notes.iter().for_each(|note| output::note(note));
    draft.warnings.iter().for_each(|warning| output::warn(warning));
    // The files may be on another machine, or yet to be converted.
    draft.obstacle.iter().for_each(|obstacle| output::warn(&obstacle.to_string()));
    output::json(&scenario)
}

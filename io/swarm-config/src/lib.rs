//! Turns a configuration of Swarm (Lee, Yu, Zheng and Julien) into a scenario.
//!
//! ```
//! use settings_file::Document;
//! use swarm_config::Conversion;
//!
//! let text = r#"{ "swarm_config": { "local-data-size": 80, "district_9": [], }, }"#;
//! let conversion = Conversion::of(&Document::parse(text, "swarm.json", ".".as_ref())?)?;
//! assert_eq!(conversion.scenario.get("partition.samples_per_device"), Some(&80.into()));
//! assert_eq!(conversion.ignored[0].key, "swarm_config.district_9");
//! # Ok::<(), diagnostic::Diagnostic>(())
//! ```

mod files;
mod reader;
mod sections;
mod strategy;
mod training;

use diagnostic::Diagnostic;
use serde_json::Value;
use settings_file::Document;

use self::files::NamedFile;
use self::reader::{Reader, is_same_word};

const SECTIONS: [&str; 2] = ["swarm_config", "device_config"];

/// Whether this is a configuration of Swarm rather than a scenario.
pub fn is_configuration(document: &Document) -> bool {
    let mut keys =
        document.get("").and_then(Value::as_object).into_iter().flat_map(|root| root.keys());
    keys.any(|key| SECTIONS.iter().any(|section| is_same_word(key, section)))
}

/// Whether a top-level key is one of Swarm's, which no scenario has.
pub fn is_own_key(key: &str) -> bool {
    SECTIONS.iter().chain(&["tag", "dataset"]).any(|own| is_same_word(key, own))
}

/// The scenario that a configuration stands for.
pub struct Conversion {
    /// Its errors name the configuration's lines.
    pub scenario: Document,
    /// Every key that has no effect on it, in the file's order.
    pub ignored: Vec<Ignored>,
    /// What was assumed for each key that is left out, as `key = value`.
    pub assumed: Vec<String>,
    files: Vec<NamedFile>,
    /// The model that stands in for one without a counterpart, and why it must be replaced.
    stand_in: Option<(Value, Diagnostic)>,
}

/// A key without effect. Its value is not kept: configurations hold passwords.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ignored {
    /// Its path, as it is spelled in the file.
    pub key: String,
    /// Why it has none.
    pub reason: String,
}

impl Conversion {
    /// Converts a configuration. No file is opened.
    pub fn of(configuration: &Document) -> Result<Self, Diagnostic> {
        let mut reader = Reader::new(configuration);
        let stand_in = sections::name_and_data(&mut reader)?;
        let trace = files::trace(&mut reader)?;
        sections::devices(&mut reader)?;
        let weights = files::pretrained_model(&mut reader)?;
        let has_state = training::training(&mut reader)?;
        let strategy = strategy::algorithm(&mut reader, has_state)?;
        sections::costs(&mut reader, strategy)?;
        sections::evaluation(&mut reader, strategy)?;
        let ignored = reader.unread();
        let Reader { scenario, assumed, .. } = reader;
        let files = trace.into_iter().chain(weights).collect();
        Ok(Self { scenario, ignored, assumed, files, stand_in })
    }
}

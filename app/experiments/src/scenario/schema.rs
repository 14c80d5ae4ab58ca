//! The JSON Schema of a scenario, for one program's algorithms.

use std::sync::Arc;

use device_api::Training;
use diagnostic::Diagnostic;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};
use settings_file::Document;
use sim_core::Algorithm;

use super::Scenario;

/// An algorithm that a scenario can name.
#[derive(Clone)]
pub struct Registered {
    pub name: String,
    /// Its `kind` in a recorded scenario, which must name it from any folder.
    pub recorded_name: String,
    /// The schema of its settings, if their type has one.
    pub schema: Option<Arc<Describe>>,
    pub build: Arc<Build>,
}

type Describe = dyn Fn(&mut SchemaGenerator) -> Schema + Send + Sync;

/// Takes the scenario, and an `algorithm` section's key and content as the schema's checker left it.
type Build = dyn Fn(&Document, &str, Value) -> Result<Box<dyn Algorithm>, Diagnostic> + Send + Sync;

/// A `training` section by itself, checked as a scenario's is. A key that is null is not set.
pub fn training_of(mut section: Value) -> Result<Training, Diagnostic> {
    section.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
    let schema = schemars::schema_for!(Training).to_value();
    let mut training: Training = Document::from_value(section, "").resolve(&schema)?;
    training.resolve(true).map(|()| training)
}

pub fn schema(algorithms: &[Registered]) -> Value {
    let mut generator = SchemaGenerator::default();
    let kinds: Vec<_> =
        algorithms.iter().map(|algorithm| kind(algorithm, &mut generator)).collect();
    let mut schema = generator.into_root_schema_for::<Scenario>().to_value();
    schema["$defs"]["AlgorithmSection"] = json!({ "oneOf": kinds });
    for place in ["/properties/algorithm", "/$defs/GroupSettings/properties/algorithm"] {
        let section = schema.pointer_mut(place).expect("the section is in the schema");
        let description = section["description"].take();
        *section = json!({ "description": description, "$ref": "#/$defs/AlgorithmSection" });
    }
    schema
}

/// The algorithm's settings, with the `kind` that chooses it.
fn kind(algorithm: &Registered, generator: &mut SchemaGenerator) -> Value {
    let described = algorithm.schema.as_ref().map(|schema| schema(generator).to_value());
    let mut schema = json!({ "type": "object", "additionalProperties": described.is_none() });
    let mut properties = json!({ "kind": { "type": "string", "const": algorithm.name } });
    let mut required = vec![json!("kind")];
    for (keyword, value) in described.iter().filter_map(Value::as_object).flatten() {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(own)) => {
                own.iter().for_each(|(key, value)| properties[key] = value.clone())
            }
            ("required", Value::Array(own)) => required.extend_from_slice(own),
            ("type", _) => {}
            _ => schema[keyword] = value.clone(),
        }
    }
    (schema["properties"], schema["required"]) = (properties, required.into());
    schema
}

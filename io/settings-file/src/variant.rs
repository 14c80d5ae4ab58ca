//! Named sets of replacements, written in the file under `variants`.

use diagnostic::Diagnostic;
use serde_json::{Map, Value};

use crate::assignment::Assignment;
use crate::error::{Problem, excerpt, quoted, series};
use crate::key_path::KeyPath;
use crate::suggestion::did_you_mean;
use crate::{Document, nearest};

const SECTION: &str = "variants";

impl Document {
    /// The names of the variants, in the order in which they are written.
    pub fn variants(&self) -> Result<Vec<String>, Diagnostic> {
        match self.get(SECTION) {
            None | Some(Value::Null) => Ok(Vec::new()),
            Some(Value::Object(variants)) => Ok(variants.keys().cloned().collect()),
            Some(other) => Err(self.error(
                SECTION,
                format!(
                    "expected names and their replacements, as in {{ \"slow\": {{ \"section.key\": 1 }} }}, \
                     found {}",
                    excerpt(other)
                ),
            )),
        }
    }

    /// These settings with one variant's replacements made, and without `variants`.
    ///
    /// Each replacement works as [`Document::set`] does, but its paths start at the file's folder,
    /// and errors name its line.
    pub fn variant(&self, name: &str) -> Result<Document, Diagnostic> {
        let place = KeyPath::default().key(SECTION).key(name);
        let refuse = |path: KeyPath, text: Diagnostic| {
            self.report(&KeyPath::default(), vec![Problem::new(path, text)])
        };
        let mut document = self.clone();
        document.root.as_object_mut().and_then(|members| members.shift_remove(SECTION));
        for (key, value) in self.replacements(name, &place)? {
            let written_at = place.key(key);
            let origins = self.origins.below(&written_at);
            let assignment = Assignment::new(key, value.clone(), origins)
                .map_err(|problem| refuse(written_at.clone(), problem))?;
            if assignment.path.0[0].name() == SECTION {
                return Err(refuse(written_at, "a variant has no variants; remove it".into()));
            }
            document.assign(assignment).map_err(|problem| refuse(written_at, problem))?;
        }
        Ok(document)
    }

    fn replacements(&self, name: &str, place: &KeyPath) -> Result<&Map<String, Value>, Diagnostic> {
        let names = self.variants()?;
        match self.root[SECTION].get(name) {
            Some(Value::Object(replacements)) => Ok(replacements),
            Some(other) => {
                let text = format!(
                    "expected replacements, as in {{ \"section.key\": 1 }}, found {}",
                    excerpt(other)
                );
                Err(self.report(place, vec![Problem::new(KeyPath::default(), text)]))
            }
            None => {
                let remedy = match nearest(name, names.iter().map(String::as_str)) {
                    Some(near) => did_you_mean(near),
                    None if names.is_empty() => "the file has no variants".to_owned(),
                    None => format!("choose {}", series(names.iter().map(|n| quoted(n)), "or")),
                };
                Err(self.error(SECTION, format!("none is called {}; {remedy}", quoted(name))))
            }
        }
    }
}

//! The points of a sweep: variants × settings × seeds.

use diagnostic::diagnostic;
use serde_json::json;

use crate::comparison::{keys_of, readable_values, short_key};
use crate::loading::{Choice, Source, section_of};
use crate::{Error, Registry};

const POINTS_MAX: usize = 100_000;

pub struct GridOptions {
    /// Each is a name, or several with commas between them. With none, all are run.
    pub variants: Vec<String>,
    /// Each is `KEY.PATH=A,B,…`.
    pub varied: Vec<String>,
    /// How many, counting up from the scenario's.
    pub seeds: u32,
}

/// One run of a sweep.
pub struct Point {
    pub choice: Choice,
    /// The number of its variant and settings. Points that share it differ only by seed.
    pub cell: usize,
    /// What sets that cell apart from the others, if anything does.
    pub label: Option<String>,
    pub seed: u64,
}

/// One `--vary`.
struct Dimension<'a> {
    key: &'a str,
    values: Vec<&'a str>,
}

impl GridOptions {
    /// Every cell comes before any cell's next seed, so that a sweep that is cut short still compares
    /// them all. Each point's keys and values are checked, and no input is read.
    pub fn points(&self, registry: &Registry, source: &Source) -> Result<Vec<Point>, Error> {
        let (variants, mut dimensions) = (self.variants(source)?, self.dimensions()?);
        let sizes = dimensions.iter().map(|dimension| dimension.values.len());
        let count =
            sizes.chain([variants.len(), self.seeds as usize]).fold(1, usize::saturating_mul);
        if self.seeds == 0 {
            return Err(Error::bad_input("seeds: give at least 1"));
        }
        if count > POINTS_MAX {
            return Err(Error::bad_input(format!(
                "this makes more than {POINTS_MAX} points, the limit for one sweep; use fewer values or seeds"
            )));
        }
        let listed_seeds = dimensions.extract_if(.., |dimension| dimension.key == "seed").next();
        if listed_seeds.is_some() && self.seeds > 1 {
            return Err(Error::bad_input("--vary seed cannot go with --seeds; remove one"));
        }

        let keys = known_keys(registry, source, &variants, &dimensions);
        let mut by_repeat = Vec::new();
        for (cell, (choice, label)) in cells(variants, &dimensions, &keys).into_iter().enumerate() {
            let with_seed = |seed: &dyn std::fmt::Display| {
                let mut choice = choice.clone();
                choice.varied.push(format!("seed={seed}"));
                choice
            };
            let seeds: Vec<_> = match &listed_seeds {
                Some(listed) => (listed.values.iter())
                    .map(|seed| Ok(source.settings(registry, &with_seed(seed))?.seed))
                    .collect::<Result<_, Error>>()?,
                None => {
                    let settings = source.settings(registry, &choice);
                    let first = settings.map_err(|error| in_point(&label, error))?.seed;
                    (0..self.seeds).map(|step| first.wrapping_add(step.into())).collect()
                }
            };
            let label = (!label.is_empty()).then(|| label.join(", "));
            by_repeat.extend(seeds.into_iter().enumerate().map(|(repeat, seed)| {
                (repeat, Point { choice: with_seed(&seed), cell, label: label.clone(), seed })
            }));
        }
        by_repeat.sort_by_key(|&(repeat, _)| repeat);
        Ok(by_repeat.into_iter().map(|(_, point)| point).collect())
    }

    fn variants(&self, source: &Source) -> Result<Vec<Option<String>>, Error> {
        let known = source.variants()?;
        let mut chosen = Vec::new();
        for list in &self.variants {
            let is_one_name = known.contains(list);
            for name in list.split(|character| character == ',' && !is_one_name) {
                let name = if is_one_name { name } else { name.trim() }.to_owned();
                if !chosen.contains(&name) {
                    chosen.push(name);
                }
            }
        }
        let names = if chosen.is_empty() { known } else { chosen };
        if let Some(name) =
            names.iter().find(|name| names.len() > 1 && source.overrules_algorithm_of(name))
        {
            return Err(Error::bad_input(format!(
                "algorithm: this would run under the name of the variant {name:?}, which has an algorithm of its own; \
                 to compare the two, set variants.mine to {{\"algorithm\": …}} instead"
            )));
        }
        Ok(if names.is_empty() { vec![None] } else { names.into_iter().map(Some).collect() })
    }

    fn dimensions(&self) -> Result<Vec<Dimension<'_>>, Error> {
        let mut dimensions: Vec<Dimension> = Vec::new();
        for text in &self.varied {
            let refuse = |problem: &str| Err(Error::bad_input(format!("--vary {text}: {problem}")));
            let Some((key, list)) = text.split_once('=') else {
                return refuse("the values are missing; write KEY.PATH=A,B");
            };
            let (key, values) = (key.trim(), settings_file::split_values(list));
            if section_of(key) == "variants" {
                return refuse("vary the key itself, and choose the variant with --variant");
            }
            if values.contains(&"") {
                return refuse("a value is empty; write KEY.PATH=A,B with no space after a comma");
            }
            if (1..values.len()).any(|at| values[..at].contains(&values[at])) {
                return refuse("a value comes twice; remove one");
            }
            let is_replaced = |earlier: &Dimension| {
                let rest = earlier.key.strip_prefix(key);
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            };
            if let Some(earlier) = dimensions.iter().find(|earlier| is_replaced(earlier)) {
                let key = earlier.key;
                return refuse(&format!(
                    "it would undo the earlier --vary {key}; merge or swap them"
                ));
            }
            dimensions.push(Dimension { key, values });
        }
        Ok(dimensions)
    }
}

/// The varied keys, and those of each variant's first point. A fault in that is reported later, with its label.
fn known_keys(
    registry: &Registry,
    source: &Source,
    variants: &[Option<String>],
    dimensions: &[Dimension],
) -> Vec<String> {
    let first = |it: &Dimension| Some(format!("{}={}", it.key, it.values.first()?));
    let varied = Vec::from_iter(dimensions.iter().filter_map(first));
    let scenarios = variants.iter().filter_map(|variant| {
        source.settings(registry, &Choice { variant: variant.clone(), varied: varied.clone() }).ok()
    });
    let keys = scenarios.flat_map(|scenario| keys_of(&json!(scenario)));
    keys.chain(dimensions.iter().map(|it| it.key.to_owned())).collect()
}

/// Each combination, with the parts of its label.
fn cells(
    variants: Vec<Option<String>>,
    dimensions: &[Dimension],
    keys: &[String],
) -> Vec<(Choice, Vec<String>)> {
    let plain = |variant: Option<String>| {
        let label = variant.iter().cloned().collect();
        (Choice { variant, varied: Vec::new() }, label)
    };
    let mut cells: Vec<(Choice, Vec<String>)> = variants.into_iter().map(plain).collect();
    for Dimension { key, values } in dimensions {
        let name = short_key(key, &Vec::from_iter(keys.iter().map(String::as_str)));
        // A number stays as it was typed.
        let parsed = |text: &&str| {
            settings_file::read_value(text)
                .ok()
                .filter(|it| !it.is_number())
                .unwrap_or_else(|| (*text).into())
        };
        let readable = readable_values(&Vec::from_iter(values.iter().map(parsed)));
        let refine = |cell: &(Choice, Vec<String>), (at, value): (usize, &&str)| {
            let (mut choice, mut label) = cell.clone();
            choice.varied.push(format!("{key}={value}"));
            label.push(if *key == "algorithm" {
                readable[at].clone()
            } else {
                format!("{name}={}", readable[at])
            });
            (choice, label)
        };
        cells = (cells.iter())
            .flat_map(|cell| values.iter().enumerate().map(|value| refine(cell, value)))
            .collect();
    }
    cells
}

fn in_point(label: &[String], error: Error) -> Error {
    match error {
        Error::BadInput(fault) if !label.is_empty() => Error::bad_input(
            fault.and(diagnostic!("This is in the point \"{}\".", label.join(", "))),
        ),
        other => other,
    }
}

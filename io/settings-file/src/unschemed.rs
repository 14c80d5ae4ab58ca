//! Refuses the keys that a user's type would ignore, where it has no schema to check against.
//!
//! No library does this. `deny_unknown_fields` and `JsonSchema` are attributes that users would have
//! to add, and `serde_ignored` misses keys in tagged enums and flattened structs, which serde reads
//! from a private buffer.

use serde::Serialize;
use serde::de::value::Error;
use serde::de::{DeserializeOwned, Deserializer, Error as _, Visitor};
use serde_json::{Value, json};

use crate::error::{PROBLEMS_MAX, Problem};
use crate::key_path::KeyPath;
use crate::schema::whole_number;
use crate::serde_errors::deserialize;
use crate::suggestion::unknown_key;

/// `skipped` are keys that the caller has taken out; they are still offered as suggestions.
pub(crate) fn read<T: DeserializeOwned + Serialize>(
    mut section: Value,
    skipped: &[&str],
) -> Result<T, Vec<Problem>> {
    make_whole(&mut section);
    let top = KeyPath::default();
    if let (Some(fields), Some(members)) = (fields_of::<T>(), section.as_object()) {
        // Before serde, which would only say that the misspelt key's field is missing.
        let known = [skipped, fields].concat();
        let problems: Vec<Problem> = (members.keys())
            .filter(|key| !fields.contains(&key.as_str()))
            .map(|key| Problem::new(top.key(key), unknown_key(key, &known)))
            .take(PROBLEMS_MAX + 1)
            .collect();
        if !problems.is_empty() {
            return Err(problems);
        }
        if let (true, Ok(unit)) = (fields.is_empty(), T::deserialize(Value::Null)) {
            return Ok(unit);
        }
    }
    let settings: T = deserialize(&section).map_err(|problem| vec![problem])?;
    let echo = serde_json::to_value(&settings).unwrap_or_default();
    let mut problems = Vec::new();
    find_ignored::<T>(&section, &echo, &section, &top, &mut problems);
    if problems.is_empty() { Ok(settings) } else { Err(problems) }
}

/// Turns `1e6` and `10.0` into integers, which serde takes for either sort of number.
fn make_whole(value: &mut Value) {
    match value {
        Value::Object(members) => members.values_mut().for_each(make_whole),
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Number(number) => {
            if let Some(whole) = whole_number(number).and_then(serde_json::Number::from_i128) {
                *number = whole;
            }
        }
        _ => {}
    }
}

/// A key is ignored if it is not in `echo` (the settings serialized again) and nonsense in its
/// place changes nothing.
fn find_ignored<T: DeserializeOwned + Serialize>(
    section: &Value,
    echo: &Value,
    value: &Value,
    path: &KeyPath,
    problems: &mut Vec<Problem>,
) {
    let is_ignored = |path: &KeyPath| {
        let mut probe = section.clone();
        if let Some(slot) = path.find_mut(&mut probe) {
            *slot = json!([[[{ "": [null, true] }]]]);
        }
        T::deserialize(probe)
            .is_ok_and(|read| serde_json::to_value(read).unwrap_or_default() == *echo)
    };
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        find_ignored::<T>(section, echo, item, &path.index(index), problems);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        if problems.len() > PROBLEMS_MAX {
            return;
        }
        let inner = path.key(key);
        if inner.find(echo).is_none() && is_ignored(&inner) {
            let siblings = path.find(echo).and_then(Value::as_object).into_iter().flatten();
            let known: Vec<&str> = siblings.map(|(key, _)| key.as_str()).collect();
            problems.push(Problem::new(inner, unknown_key(key, &known)));
        } else {
            find_ignored::<T>(section, echo, member, &inner, problems);
        }
    }
}

/// The keys of `T`, aliases included, if it is a plain struct or a unit.
fn fields_of<T: DeserializeOwned>() -> Option<&'static [&'static str]> {
    let mut fields = None;
    let _ = T::deserialize(FieldRecorder(&mut fields));
    fields
}

/// A deserializer that notes which fields it is asked for, and then fails.
struct FieldRecorder<'a>(&'a mut Option<&'static [&'static str]>);

impl<'de> Deserializer<'de> for FieldRecorder<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("no value"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = Some(fields);
        self.deserialize_any(visitor)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_struct("", &[], visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, unit: V) -> Result<V::Value, Error> {
        self.deserialize_unit(unit)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

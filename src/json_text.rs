//! A setting's value, as `--set` takes it.

use diagnostic::diagnostic;
use experiments::Error;
use serde::Serialize;
use serde_value::Value;

pub(crate) fn json_text(key_path: &str, value: impl Serialize) -> Result<String, Error> {
    let refuse = |problem: &str| Error::bad_input(diagnostic!("{key_path}" => "{problem}"));
    // JSON would make it null, which removes the key.
    if serde_value::to_value(&value).is_ok_and(|value| is_non_finite(&value)) {
        return Err(refuse("give a finite number"));
    }
    serde_json::to_string(&value).map_err(|error| refuse(&format!("{error}; give it as JSON")))
}

fn is_non_finite(value: &Value) -> bool {
    match value {
        Value::F32(number) => !number.is_finite(),
        Value::F64(number) => !number.is_finite(),
        Value::Option(Some(inner)) | Value::Newtype(inner) => is_non_finite(inner),
        _ => false,
    }
}

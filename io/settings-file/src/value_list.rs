//! The values of `--vary KEY.PATH=A,B,…`.

/// Splits at the commas that are outside brackets and quotes.
///
/// ```
/// let values = settings_file::split_values(r#"0.1,[32,32],{"a":"}",b:1},"x,y",it's,ok"#);
/// assert_eq!(values, ["0.1", "[32,32]", r#"{"a":"}",b:1}"#, r#""x,y""#, "it's", "ok"]);
/// ```
pub fn split_values(list: &str) -> Vec<&str> {
    let (mut values, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    let (mut quote, mut is_escaped) = (None, false);
    for (offset, character) in list.char_indices() {
        if let Some(open) = quote {
            quote = (character != open || is_escaped).then_some(open);
            is_escaped = character == '\\' && !is_escaped;
            continue;
        }
        // Within plain text, such as a file's name, quotes and brackets mean nothing.
        let is_json = depth > 0 || list[start..offset].trim_start().is_empty();
        match character {
            '"' | '\'' if is_json => quote = Some(character),
            '[' | '{' if is_json => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            ',' if depth == 0 => {
                values.push(list[start..offset].trim());
                start = offset + 1;
            }
            _ => {}
        }
    }
    values.push(list[start..].trim());
    values
}

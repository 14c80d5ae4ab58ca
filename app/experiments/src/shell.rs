//! The words of the commands that errors and summaries suggest.

use std::path::Path;

use input_files::is_unprintable;

pub const DEFAULT_STORE: &str = "swarm-sim.db";

/// What a later command needs in order to find this store.
pub fn store_flag(store: &Path) -> String {
    if store.as_os_str() == DEFAULT_STORE {
        return String::new();
    }
    format!(" --db={}", shell_word(&store.to_string_lossy()))
}

/// `text` as one word of a POSIX shell.
pub fn shell_word(text: &str) -> String {
    // `shlex` leaves these as they are, and a terminal would obey them.
    if text.contains(is_unprintable) {
        let spelled = |byte: u8| match byte {
            b' '..=b'~' if !b"'\\".contains(&byte) => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        return format!("$'{}'", text.bytes().map(spelled).collect::<String>());
    }
    shlex::try_quote(text).expect("a NUL is unprintable").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_break_out_of_a_suggested_command() {
        assert_eq!(shell_word("alice"), "alice");
        assert_eq!(shell_word("$(rm x); y"), "'$(rm x); y'");
        assert_eq!(shell_word("it's"), "\"it's\"");
        assert_eq!(shell_word(""), "''");
        assert_eq!(shell_word("a\n'b"), r"$'a\012\047b'");
    }
}

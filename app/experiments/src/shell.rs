//! The words of the commands that errors and summaries suggest.

use std::path::Path;

use input_files::one_line;

pub const DEFAULT_STORE: &str = "swarm-sim.db";

/// What a later command needs in order to find this store.
pub fn store_flag(store: &Path) -> String {
    if store.as_os_str() == DEFAULT_STORE {
        return String::new();
    }
    format!(" --db={}", shell_word(&store.to_string_lossy()))
}

/// `text` as one word of a POSIX shell. Control characters are spelled out, as in all that is
/// printed, since a terminal would obey them even within quotes.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(&one_line(text)).expect("a NUL is spelled out").into_owned()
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
        let hostile = shell_word("a\n'\0$(rm x)\u{1b}");
        assert!(!hostile.contains(char::is_control), "{hostile}");
        assert_eq!(shlex::split(&hostile).unwrap(), [r"a\n'\u{0}$(rm x)\u{1b}"]);
    }
}

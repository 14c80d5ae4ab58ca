//! Finds the secret that a run and its workers share.

use std::path::Path;

use diagnostic::Diagnostic;
use workers::Token;

use crate::Error;

pub const TOKEN_VARIABLE: &str = "SWARM_SIM_TOKEN";

/// From `file`, or else from the environment. No flag takes it, since anyone can see a command line.
pub fn read_token(file: Option<&Path>) -> Result<Option<Token>, Error> {
    let (text, place) = match (file, std::env::var_os(TOKEN_VARIABLE)) {
        (Some(file), _) => {
            let text = input_files::read_text(file)
                .map_err(|error| Diagnostic::from(error).after("--token-file "))?;
            (text, format!("--token-file {}", file.display()))
        }
        (None, Some(text)) => (text.to_string_lossy().into_owned(), TOKEN_VARIABLE.to_owned()),
        (None, None) => return Ok(None),
    };
    Token::new(&text).map(Some).ok_or_else(|| {
        Error::bad_input(format!(
            "{place}: a token is one word of {} to 1024 ASCII characters; `openssl rand -hex 16` makes one",
            Token::LEN_MIN
        ))
    })
}

//! What is wrong, with its key, place and remedy.
//!
//! ```
//! use diagnostic::diagnostic;
//!
//! let rounds = 3;
//! let odd = diagnostic!("algorithm.rounds" => "{rounds} is odd"; "add one").within("groups.slow");
//! assert_eq!(odd.to_string(), "groups.slow.algorithm.rounds: 3 is odd; add one");
//! assert_eq!((odd.key(), odd.remedy()), (Some("groups.slow.algorithm.rounds"), Some("add one")));
//! ```

use std::fmt::{self, Display};
use std::path::PathBuf;

/// A message for people, and its parts for programs. Displays as `key: problem; remedy`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Parts>);

/// Boxed, so that a `Result` on a hot path stays small.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Parts {
    message: String,
    key: Option<String>,
    place: Option<Place>,
    remedy: Option<String>,
}

/// Where a fault was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// In a file.
    File {
        /// As the user named it.
        path: PathBuf,
        /// Counted from 1, if one line is at fault.
        line: Option<u64>,
    },
    /// In the value of a flag, such as `--set`.
    Flag(&'static str),
}

/// A [`Diagnostic`] from `"key" => "problem"; "remedy"`, of which the key and the remedy may be left
/// out. Each is a format string, with any arguments after it.
#[macro_export]
macro_rules! diagnostic {
    ($key:literal => $($rest:tt)+) => { $crate::diagnostic!($($rest)+).at_key(format!($key)) };
    ($problem:literal $(, $argument:expr)* $(; $($remedy:tt)+)?) => {
        $crate::Diagnostic::new(format!($problem $(, $argument)*))
            $(.with_remedy(format!($($remedy)+)))?
    };
}

impl Diagnostic {
    /// A problem, and no more.
    pub fn new(problem: impl Display) -> Self {
        Self(Box::new(Parts { message: problem.to_string(), ..Parts::default() }))
    }

    /// For a message in a wording of its own, which names these parts already.
    pub fn worded(message: impl Display, key: Option<&str>, remedy: Option<&str>) -> Self {
        let (key, remedy) = (key.map(Into::into), remedy.map(Into::into));
        Self(Box::new(Parts { message: message.to_string(), key, place: None, remedy }))
    }

    /// Adds what the user can do.
    pub fn with_remedy(mut self, remedy: impl Display) -> Self {
        self.0.message += &format!("; {remedy}");
        self.0.remedy = Some(remedy.to_string());
        self
    }

    /// Blames a key of the settings.
    pub fn at_key(self, key: impl Display) -> Self {
        self.after(format_args!("{key}: ")).about(key)
    }

    /// Blames a key without printing it, where the message has other words for it.
    pub fn about(mut self, key: impl Display) -> Self {
        self.0.key = Some(key.to_string());
        self
    }

    /// Moves the key into a section.
    pub fn within(self, section: &str) -> Self {
        match self.0.key.clone() {
            Some(key) => self.after(format_args!("{section}.")).about(format!("{section}.{key}")),
            None => self.at_key(section),
        }
    }

    /// Sets the place. Each kind of input has its own way to print one, through [`Self::after`].
    pub fn at(mut self, place: Place) -> Self {
        self.0.place = Some(place);
        self
    }

    /// Puts words before the message, and keeps the parts.
    pub fn after(mut self, words: impl Display) -> Self {
        self.0.message.insert_str(0, &words.to_string());
        self
    }

    /// Lists a further fault on a line of its own. The parts stay those of the first.
    pub fn and(mut self, other: Self) -> Self {
        self.0.message += &format!("\n{other}");
        self
    }

    /// The setting at fault, such as `training.momentum`.
    pub fn key(&self) -> Option<&str> {
        self.0.key.as_deref()
    }

    /// Where the fault was written.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// What the user can do.
    pub fn remedy(&self) -> Option<&str> {
        self.0.remedy.as_deref()
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Diagnostic {}

/// From `problem; remedy`, as tables of faults and users' own code have it.
impl From<&str> for Diagnostic {
    fn from(text: &str) -> Self {
        Self::worded(text, None, text.rsplit_once("; ").map(|(_, remedy)| remedy))
    }
}

impl From<String> for Diagnostic {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

/// For `?` in users' `plan` and `build` methods, which return text.
impl From<Diagnostic> for String {
    fn from(diagnostic: Diagnostic) -> Self {
        diagnostic.0.message
    }
}

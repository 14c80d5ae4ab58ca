//! The keys that several kinds of data set have.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a model predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// One of a set of labels.
    Classification,
    /// One or more numbers.
    Regression,
    /// A token at each step of a sequence, in arrays of `[samples, steps]`. A target of -100 does not count.
    Tokens,
}

/// Declares a data set's settings, adding the keys that it shares with others. Serde cannot both
/// flatten a struct of shared keys and refuse unknown ones.
macro_rules! data_settings {
    ($(#[$about:meta])* own $name:ident { $($fields:tt)* }) => {
        data_settings! {
            $(#[$about])*
            unsplit $name {
                $($fields)*
                /// Whether the targets are labels, numbers or tokens. By default this is decided from
                /// their values, and asked for where those leave doubt.
                pub task: Option<Task>,
                /// New names for labels, as in `{ "low.": "low" }`. Labels that get one name are one.
                pub rename_labels: Option<std::collections::BTreeMap<String, String>>,
                /// Scales each feature to mean 0 and deviation 1 over the training samples.
                #[serde(default)]
                pub standardize: bool,
                /// Scales a regression's targets likewise. Errors are then in those units.
                #[serde(default)]
                pub standardize_target: bool,
            }
        }
    };
    ($(#[$about:meta])* unsplit $name:ident { $($fields:tt)* }) => {
        data_settings! {
            $(#[$about])*
            split $name {
                $($fields)*
                /// The share of the samples that results are reported on, where there are no
                /// separate test samples. By default 0.2.
                #[schemars(range(min = 0), extend("exclusiveMaximum" = 1))]
                pub test_fraction: Option<f64>,
            }
        }
    };
    ($(#[$about:meta])* split $name:ident { $($fields:tt)* }) => {
        $(#[$about])*
        #[serde_with::skip_serializing_none]
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($fields)*
            /// The share of the samples left after the test split that is set aside to tune
            /// settings on. No device holds them.
            #[serde(default)]
            #[schemars(range(min = 0), extend("exclusiveMaximum" = 1))]
            pub validation_fraction: f64,
            /// Decides which samples are set aside for testing and validation, which of them are
            /// scored, and synthetic ones; 1 by default, whatever the scenario's `seed`.
            pub seed: Option<u64>,
            /// Another shape for each sample, with the same number of values: `[features]`,
            /// `[steps, features]` or `[channels, height, width]`.
            #[schemars(length(min = 1, max = 3), inner(range(min = 1)))]
            pub shape: Option<Vec<usize>>,
        }
    };
}
pub(crate) use data_settings;

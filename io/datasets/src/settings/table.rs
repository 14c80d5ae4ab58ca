//! The `data` section for tables.

use std::path::PathBuf;

use input_files::{Column, DecimalMark, Delimiter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shared::{Task, data_settings};

/// One column or several.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Columns {
    /// One column.
    One(Column),
    /// Several columns.
    Several(Vec<Column>),
}

/// What is done about a missing cell. A missing target is never made up: its sample is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    /// Stop, and name the cell.
    #[default]
    Error,
    /// Leave out every sample that needs the cell.
    Drop,
    /// Use the column's mean over the training rows.
    Mean,
    /// Use zero.
    Zero,
    /// Use the latest earlier value, and leave out samples that have none.
    Previous,
}

/// How test and validation samples are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SplitBy {
    /// At random, each label in proportion.
    Random,
    /// The latest samples are for the test, and those before them for validation.
    Time,
}

data_settings! {
    /// Settings of a table.
    own TableData {
        /// The table, plain, gzipped or zipped.
        #[schemars(extend("format" = "path"))]
        pub path: PathBuf,
        /// A separate table of test rows, with the same columns.
        #[schemars(extend("format" = "path"))]
        pub test_path: Option<PathBuf>,
        /// The column to predict, or several for a regression. By default the one called `label`,
        /// `target`, `class` or `y` (unless that is a coordinate), or else the last. It is asked
        /// for where another is as likely.
        pub target: Option<Columns>,
        /// The columns to predict from. By default, every column of numbers that has no other
        /// role, and the `categorical` ones.
        #[schemars(length(min = 1))]
        pub features: Option<Vec<Column>>,
        /// Columns to leave out of the default features.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub ignore: Vec<Column>,
        /// Whether the default features keep a column that seems to count the rows under a name of its
        /// own, as `year` may. By default it is left out.
        pub keep_counters: Option<bool>,
        /// Columns whose values are categories. Each category becomes a feature that is 0 or 1.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub categorical: Vec<Column>,
        /// What is done about a cell that is empty, or says `NA`, `NaN`, `null` or `?`.
        #[serde(default)]
        pub missing: Missing,
        /// How test and validation samples are chosen. By default by time if `time`, `horizon_rows` or
        /// `window_rows` is set, and otherwise at random; a table with dates must say.
        pub split: Option<SplitBy>,
        /// The column of dates or numbers that orders the rows. By default the only column of
        /// dates, or one called `time`, or else the file's order.
        pub time: Option<Column>,
        /// Whether `01/02/2024` is in February. Needed only where the dates do not show it.
        pub day_first: Option<bool>,
        /// The column that says which series a row belongs to, where a table holds several.
        /// Windows, horizons and filled cells never cross from one to another.
        pub series: Option<Column>,
        /// How many rows ahead the target is taken from: 1 predicts the next row's.
        #[serde(default)]
        pub horizon_rows: usize,
        /// Makes each sample this many consecutive rows, of shape `[steps, features]`.
        #[schemars(range(min = 1))]
        pub window_rows: Option<usize>,
        /// Whether a row names the columns. By default this is found from the content.
        pub header: Option<bool>,
        /// What stands between cells. By default this is found from the content.
        pub delimiter: Option<Delimiter>,
        /// The decimal mark. By default this is found from the content.
        pub decimal_mark: Option<DecimalMark>,
        /// Whether to find the samples that a run in store format 1 found.
        #[serde(skip)]
        pub is_of_format_1: bool,
    }
}

impl TableData {
    /// Whether a sample is made from more than one row.
    pub(crate) fn spans_rows(&self) -> bool {
        self.horizon_rows > 0 || self.window_rows.is_some()
    }

    pub(crate) fn is_split_by_time(&self) -> bool {
        self.split.map_or(self.time.is_some() || self.spans_rows(), |split| split == SplitBy::Time)
    }
}

//! Tells a column that numbers the rows. That is no feature, and in a table that is sorted by label it
//! gives the answer away.

use input_files::name_key;

const NAMES: [&str; 7] = ["", "unnamed0", "index", "id", "row", "rowid", "no"];

/// Why a column is taken to number the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowNumber {
    /// It has a usual name.
    Named,
    /// Only its values say so, and a year's would too.
    Counting,
}

impl RowNumber {
    /// Judges a column by its name and its first numbers.
    pub fn of(name: Option<&str>, mut numbers: Vec<f64>) -> Option<Self> {
        if numbers.iter().any(|number| number.fract() != 0.0) {
            return None;
        }
        let steps = |by| numbers.windows(2).filter(|pair| pair[1] - pair[0] == by).count();
        let (all, rises, falls) = (numbers.len(), steps(1.0), steps(-1.0));
        numbers.sort_by(f64::total_cmp);
        numbers.dedup();
        let [lowest, .., highest] = numbers[..] else { return None };
        // A row may stand twice, and tables that were joined count from the start again.
        let is_named = name.is_some_and(|name| NAMES.contains(&name_key(name).as_str()));
        if is_named && (numbers.len() * 10 > all * 9 || rises * 5 >= all * 4) {
            return Some(Self::Named);
        } else if numbers.len() < all {
            return (rises * 100 >= all * 99).then_some(Self::Counting);
        }
        // Rows may have been shuffled or removed since. So many measurements this close would repeat.
        let is_unique_by_design = all >= 20 && highest - lowest < (all as f64).powi(2) / 12.0;
        (is_unique_by_design || (rises + falls + 1 == all && all >= 8)).then_some(Self::Counting)
    }
}

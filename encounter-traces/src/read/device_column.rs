//! Which column of a table of positions names the device, since an `id` may be a row's or a trip's.

use foldhash::HashSet;
use input_files::{InputError, Table, excerpt, name_key};

use super::roles::{Role, Roles};
use crate::error::setting;

/// For one of a folder's files, `by_file` says whether the user has asked for the files' names.
pub(super) fn choose(
    table: &Table,
    names: &[String],
    roles: Roles,
    by_file: Option<bool>,
) -> Result<Option<usize>, InputError> {
    let Some(likeliest) = roles[Role::Device].filter(|_| by_file != Some(true)) else {
        return Ok(None);
    };
    let rows = table.sample();
    let distinct = |column| HashSet::from_iter(rows.iter().map(|row| row.cell(column))).len();
    let is_rival = |&column: &usize| {
        roles.role_of(column).is_none() && Role::Device.is_called(&name_key(&names[column]))
    };
    let candidates = [likeliest].into_iter().chain((0..names.len()).filter(is_rival));
    let mut repeating = candidates.filter(|&column| distinct(column) < rows.len());
    let Some(chosen) = repeating.next() else {
        let is_one_device = by_file.is_some()
            && rows.len() > 1
            && roles[Role::Time].is_some_and(|time| distinct(time) == rows.len());
        return Ok((!is_one_device).then_some(likeliest));
    };
    let Some(other) = repeating.find(|&other| distinct(other) != distinct(chosen)) else {
        return Ok(Some(chosen));
    };
    let [one, other] = [chosen, other].map(|column| excerpt(&names[column]));
    let problem = format!("{one} and {other} could each name the device");
    Err(InputError::new(table.path(), problem, name_it()))
}

pub(super) fn name_it() -> String {
    format!("name the device's column in {}: `--columns device=…`", setting("columns"))
}

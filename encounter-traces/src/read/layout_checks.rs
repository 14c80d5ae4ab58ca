//! Reasons not to go ahead with a layout that was recognised.

use input_files::{InputError, Row, Table};

use super::layout::{Kind, Layout};
use super::roles::{Role, Roles, split_unit};
use crate::settings::{OF_RADIOS, OF_SAMPLES, OF_TABLES};
use crate::{TraceError, TraceSettings};

impl Layout {
    /// Refuses a header in which a used name stands twice.
    pub fn check_names(&self, table: &Table, given: Roles) -> Result<(), InputError> {
        let key = |column: usize| self.names.get(column).map(|name| split_unit(name));
        let used = || {
            Role::ALL.into_iter().filter_map(|role| self.roles[role].filter(|_| !given.has(role)))
        };
        match self.ignored().find(|&other| used().any(|column| key(column) == key(other))) {
            Some(twin) => {
                let problem = format!("two columns are called {}", self.column_name(twin));
                let line = table.header().map_or(1, Row::line);
                Err(InputError::new(table.path(), problem, "rename or remove one").at_line(line))
            }
            None => Ok(()),
        }
    }

    /// Refuses settings that this layout has no use for.
    pub fn check_settings(
        &self,
        table: &Table,
        settings: &TraceSettings,
        given: Roles,
        is_member: bool,
    ) -> Result<(), TraceError> {
        let (kind, path) = (self.kind, table.path());
        let unused = |role| given[role].is_some_and(|column| self.roles.role_of(column).is_none());
        let own: &[&[&str]] = match kind {
            Kind::Sightings => &[OF_TABLES, &["resolution_seconds"]],
            Kind::Intervals => &[OF_TABLES, &["merge_overlapping"]],
            Kind::Positions if is_member && !self.roles.has(Role::Device) => {
                &[OF_TABLES, OF_RADIOS, OF_SAMPLES, &["device_per"]]
            }
            Kind::Positions => &[OF_TABLES, OF_RADIOS, OF_SAMPLES],
            Kind::Unscheduled | Kind::Events => &[OF_TABLES],
        };
        settings.check_fit(path, self.description(), own)?;
        let misfit = format!("does not fit {}, which holds {}", path.display(), self.description());
        if settings.format.is_some() && self.format.is_none() {
            return Err(TraceError::in_key("format", format!("{misfit}. Remove it")));
        }
        if let Some(role) = Role::ALL.into_iter().find(|&role| unused(role)) {
            let complaint = format!("names `{}`, which {misfit}. Remove that", role.key());
            return Err(TraceError::in_key("columns", complaint));
        }
        Ok(())
    }
}

//! Partitions in which the user says whose each sample is: by a column, or by a file of ids.

use diagnostic::{Diagnostic, diagnostic};
use foldhash::HashMap;
use input_files::excerpt;
use models::data::Shares;

use super::id_file::{self, Ownership};
use super::partitioner::{Partitioner, gather};
use super::settings::{Assignment, ColumnPartition, FilePartition};
use super::urn::Urn;
use crate::DataError;
use crate::error::some_of;
use crate::names::plain_name;
use crate::table::{Sheet, is_missing};

impl Partitioner<'_> {
    pub(super) fn by_column(&mut self, kind: &ColumnPartition) -> Result<Shares, DataError> {
        let Some(source) = &self.data.table else {
            let problem = "only a `table` has columns; for other data, list each device's samples with `file`";
            return Err(DataError::setting("partition.kind", problem));
        };
        let mut sheet = Sheet::open(&source.path, source.options)?;
        let column = sheet.find(&kind.column, "partition.column")?;
        if source.default_features.contains(&column) {
            self.questions.push(diagnostic!(
                "partition.column" => "column {} numbers the owners, and would be a feature too",
                sheet.describe(column);
                "list it under data.ignore, or under data.categorical or data.features to keep it"
            ));
        }
        let shared = self.shared;
        if shared.with_replacement && shared.samples_per_device.is_none() {
            let problem = "each owner gets its own rows once; remove it, or set samples_per_device";
            self.questions.push(Diagnostic::from(problem).at_key("partition.with_replacement"));
        }
        let (mut ownership, mut id) = (Ownership::default(), 0);
        let rows = sheet.for_each_row(|row| {
            if !is_missing(row.cell(column)) {
                ownership.pairs.push((ownership.owners.code(row.cell(column)), id));
            }
            id += 1;
            Ok(())
        })?;
        if rows != self.data.sample_ids.in_training_file {
            return Err(DataError::setting(
                "data.path",
                "the table changed while it was read; try again",
            ));
        }
        if let unowned @ 1.. = rows - ownership.pairs.len() {
            self.warnings.push(format!("left out {unowned} row(s) that name no owner"));
        }
        Ok(self.shares_of_owners(&ownership, kind.assign)?.0)
    }

    pub(super) fn by_file(&mut self, kind: &FilePartition) -> Result<Shares, DataError> {
        let ownership = id_file::read(
            &kind.path,
            self.data.sample_ids.in_training_file,
            self.shared.with_replacement,
        )?;
        let (shares, unavailable) = self.shares_of_owners(&ownership, kind.assign)?;
        if unavailable > 0 {
            self.warnings.push(format!(
                "{unavailable} of the samples in {} go to no device: they are in the test, validation or \
                 pretraining split, or were left out",
                kind.path.display()
            ));
        }
        Ok(shares)
    }

    /// The shares, and how many of the listed samples are not in the pool.
    fn shares_of_owners(
        &mut self,
        ownership: &Ownership,
        assign: Option<Assignment>,
    ) -> Result<(Shares, usize), DataError> {
        self.warnings.extend(ownership.owners.warn_of_lookalikes("owners"));
        let (owners, places) = ownership.owners.sorted();
        let devices = self.match_owners(&owners, assign)?;
        let mut row_of = vec![None; self.data.sample_ids.in_training_file];
        for &row in &self.pool {
            row_of[self.data.sample_ids.train[row as usize] as usize] = Some(row);
        }
        let unavailable =
            ownership.pairs.iter().filter(|&&(_, id)| row_of[id as usize].is_none()).count();
        let pairs = ownership.pairs.iter().filter_map(|&(owner, id)| {
            devices[places[owner as usize] as usize].zip(row_of[id as usize])
        });
        let whole = gather(self.devices, pairs.collect());
        if whole.all().is_empty() {
            return Err(DataError::setting(
                "partition",
                "no device gets any sample; check the owners' names and partition.assign",
            ));
        }

        let Some(most) = self.shared.samples_per_device else { return Ok((whole, unavailable)) };
        let repeats = self.shared.with_replacement;
        if repeats {
            self.check_total("partition.samples_per_device", most)?;
        }
        let mut shares = Shares::default();
        for own in (0..self.devices).map(|device| whole.of(device)) {
            let size = if repeats && !own.is_empty() { most } else { most.min(own.len()) };
            shares.push(Urn::new(own.to_vec()).draw_many(size, false, &mut self.random));
        }
        Ok((shares, unavailable))
    }

    /// The device of each of the sorted `owners`.
    fn match_owners(
        &mut self,
        owners: &[String],
        assign: Option<Assignment>,
    ) -> Result<Vec<Option<u32>>, DataError> {
        let labelled: HashMap<String, u32> = (0..self.devices)
            .map(|device| (plain_name(&(self.label_of)(device)).to_owned(), device as u32))
            .collect();
        let by_label: Vec<_> = owners.iter().map(|owner| labelled.get(owner).copied()).collect();
        let unknown: Vec<_> =
            owners.iter().filter(|owner| !labelled.contains_key(*owner)).collect();

        // Numbers that count from 1 overlap with those from 0 by chance. Names that do are meant to match.
        let are_numbers = owners.iter().all(|owner| owner.parse::<i64>().is_ok());
        let chosen = match assign {
            Some(chosen) => chosen,
            None if unknown.is_empty() => Assignment::ByLabel,
            None if unknown.len() == owners.len()
                || are_numbers && owners.len() == self.devices =>
            {
                self.warnings.push(format!(
                    "no device is called {}, so the sorted owners go to the devices in turn: {} to {}, and so on; \
                     partition.assign settles this",
                    excerpt(unknown[0]),
                    excerpt(&owners[0]),
                    excerpt(&(self.label_of)(0)),
                ));
                Assignment::InOrder
            }
            None => {
                let problem = format!(
                    "some owners are devices, but not {}; set it to `by_label` to leave their samples out, \
                     or to `in_order` to give the sorted owners to the devices in turn",
                    some_of(&unknown)
                );
                return Err(DataError::setting("partition.assign", problem));
            }
        };
        if chosen == Assignment::ByLabel {
            if !unknown.is_empty() {
                self.warnings.push(format!(
                    "left out the samples of {}, who are not devices",
                    some_of(&unknown)
                ));
            }
            return Ok(by_label);
        }
        if owners.len() > self.devices {
            self.warnings.push(format!("{} owners share {} devices", owners.len(), self.devices));
        }
        Ok((0..owners.len()).map(|place| Some((place % self.devices) as u32)).collect())
    }
}

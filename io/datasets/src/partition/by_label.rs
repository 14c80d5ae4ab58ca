//! The partition that gives each device a few labels.

use keyed_random::Random;
use models::data::{Goal, Shares};

use super::partitioner::{Partitioner, even_part, gather};
use super::settings::LabelsPartition;
use super::urn::Urn;
use crate::DataError;

impl<'a> Partitioner<'a> {
    pub(super) fn refuse_tokens(&self) -> Result<(), DataError> {
        let Goal::Tokens { .. } = self.data.dataset.goal else { return Ok(()) };
        let problem = "this kind goes by each sample's label, and a sequence has none; \
                       use `blocks`, which gives each device one stretch of it";
        Err(DataError::setting("partition.kind", problem))
    }

    /// Every training row's label.
    pub(super) fn row_labels(&self) -> Result<&'a [u32], DataError> {
        self.refuse_tokens()?;
        self.data.dataset.train.labels().ok_or_else(|| {
            let problem = "this kind divides by label, and the data is for regression; \
                           use `shards`, which sorts by the target, or set data.task";
            DataError::setting("partition.kind", problem)
        })
    }

    /// The pool's rows of each label.
    pub(super) fn urns_by_label(&self) -> Result<Vec<Urn>, DataError> {
        let labels = self.row_labels()?;
        let mut urns = vec![Urn::default(); self.data.dataset.goal.outputs()];
        for &row in &self.pool {
            urns[labels[row as usize] as usize].rows.push(row);
        }
        Ok(urns)
    }

    pub(super) fn labels(
        &mut self,
        kind: &LabelsPartition,
        seed: u64,
        goal_labels: &mut Shares,
    ) -> Result<Shares, DataError> {
        const KEY: &str = "partition.labels_per_device";
        let mut urns = self.urns_by_label()?;
        let mut present: Vec<u32> =
            (0..).zip(&urns).filter(|(_, urn)| urn.left() > 0).map(|(label, _)| label).collect();
        let each = kind.labels_per_device;
        if !(1..=present.len()).contains(&each) {
            let problem = format!("must be from 1 to {}, the labels that there are", present.len());
            return Err(DataError::setting(KEY, problem));
        }
        self.check_total(KEY, each)?;
        let total = self.total()?;

        let mut held = Shares::default();
        for _ in 0..self.devices {
            held.push(self.random.choose(&mut present, each).iter().copied());
        }
        if let Some(wanted) = kind.goal_labels {
            *goal_labels = self.goals(&held, wanted, seed)?;
        }

        // For each label, its holders and how many samples each asks for.
        let sized = self.shared.samples_per_device.is_some() || self.shared.with_replacement;
        let mut requests = vec![Vec::new(); urns.len()];
        for device in 0..self.devices {
            let size = even_part(total, self.devices, device);
            for (part, &label) in held.of(device).iter().enumerate() {
                let asked = if sized { even_part(size, each, part) as u32 } else { u32::MAX };
                requests[label as usize].push((device as u32, asked));
            }
        }

        let with_replacement = self.shared.with_replacement;
        let (mut pairs, mut short_labels, mut unheld_labels) = (Vec::new(), 0, 0);
        for (urn, mut requests) in urns.iter_mut().zip(requests) {
            unheld_labels += usize::from(requests.is_empty() && urn.left() > 0);
            // The smallest requests go first, so that what they leave is shared among the rest.
            self.random.shuffle(&mut requests);
            requests.sort_by_key(|&(_, asked)| asked);
            let mut ran_out = false;
            for (served, &(device, asked)) in requests.iter().enumerate() {
                let fair = urn.left() / (requests.len() - served);
                let given =
                    if with_replacement { asked as usize } else { fair.min(asked as usize) };
                ran_out |= sized && given < asked as usize;
                let drawn = urn.draw_many(given, with_replacement, &mut self.random);
                pairs.extend(drawn.map(|row| (device, row)));
            }
            short_labels += usize::from(ran_out);
        }
        if short_labels > 0 {
            self.warnings.push(format!(
                "{short_labels} label(s) have too few samples for their holders, who hold fewer \
                 than partition.samples_per_device; lower it, or set partition.with_replacement"
            ));
        }
        if unheld_labels > 0 {
            self.warnings.push(format!("{unheld_labels} label(s) were drawn by no device"));
        }
        Ok(gather(self.devices, pairs))
    }

    /// Each device's own labels and others drawn at random, `wanted` in all.
    fn goals(&self, held: &Shares, wanted: usize, seed: u64) -> Result<Shares, DataError> {
        const KEY: &str = "partition.goal_labels";
        let (each, labels) = (held.of(0).len(), self.data.dataset.goal.outputs());
        if !(each..=labels).contains(&wanted) {
            let problem = format!(
                "must be from {each}, the labels that a device holds, to {labels}, all that there are"
            );
            return Err(DataError::setting(KEY, problem));
        }
        self.check_total(KEY, wanted)?;

        // A stream of its own, so that the number of goals does not move any sample.
        let mut random = Random::shared(seed, "goal labels");
        let mut all: Vec<u32> = (0..labels as u32).collect();
        let (mut goals, mut goal) = (Shares::default(), Vec::new());
        for device in 0..self.devices {
            goal.clear();
            goal.extend_from_slice(held.of(device));
            goal.sort_unstable();
            for &label in random.choose(&mut all, wanted).iter() {
                if goal.len() < wanted && goal[..each].binary_search(&label).is_err() {
                    goal.push(label);
                }
            }
            goal.sort_unstable();
            goals.push(goal.iter().copied());
        }
        Ok(goals)
    }
}

//! Makes the altered copies of samples that attacks on data train on, and that a backdoor is scored on.

use std::ops::Range;
use std::sync::Arc;

use diagnostic::{Diagnostic, diagnostic};
use keyed_random::Random;
use models::data::{Dataset, Features, Partition};
use sim_core::{Attack, AttackKind, Contacts, Poison};

use super::fleet::members;
use crate::scenario::Scenario;

#[derive(Default)]
pub struct Poisoning {
    pub poison: Option<Arc<Poison>>,
    /// The rows that hold the test samples of other labels, with a backdoor's trigger and target.
    pub triggered: Range<u32>,
}

#[derive(PartialEq)]
struct Backdoor {
    target: u32,
    places: Vec<usize>,
}

impl Poisoning {
    /// Appends the copies to the training split of a new data set, which replaces `dataset`.
    pub(super) fn apply(
        scenario: &Scenario,
        contacts: &Contacts,
        dataset: &mut Arc<Dataset>,
        partition: &mut Partition,
    ) -> Result<Self, Diagnostic> {
        for (name, attack) in scenario.attacks() {
            attack.check().map_err(|fault| fault.within(&format!("groups.{name}.attack")))?;
        }
        let Some((first, _)) = scenario.attacks().find(|it| it.1.is_on_data()) else {
            return Ok(Self::default());
        };
        let clean = Arc::clone(dataset);
        let (Some(labels), classes @ 2..) =
            (clean.train.labels(), clean.goal.labels().len() as u32)
        else {
            return Err(
                diagnostic!("groups.{first}.attack.kind" => "changes labels, and a sample of this data set has no one label"; "use an attack on updates"),
            );
        };
        let (backdoor, seed) =
            (Backdoor::shared(scenario, &clean)?, scenario.world_seed.unwrap_or(scenario.seed));
        let top = match &clean.train.features {
            Features::Floats(all) => all.iter().copied().fold(f32::MIN, f32::max),
            Features::Bytes(_) => 1.0,
        };
        let (train, mut poison) = (&mut Arc::make_mut(dataset).train, Poison::default());
        for (device, group) in (0_u32..).zip(members::assign(&scenario.groups, contacts, seed)?) {
            let Some(attack) = scenario.attack_of(group).filter(|it| it.is_on_data()) else {
                continue;
            };
            let mut rows = partition.train.of(device as usize).to_vec();
            let backdoor = backdoor.as_ref().filter(|_| attack.kind == AttackKind::Backdoor);
            if backdoor.is_some() {
                Random::shared(seed, "poisoned samples")
                    .substream(device.into())
                    .shuffle(&mut rows);
                rows.truncate(
                    (attack.poisoned_fraction.unwrap_or(0.5) * rows.len() as f64).ceil() as usize
                );
            }
            for row in rows {
                let (label, places) = backdoor
                    .map_or((classes - 1 - labels[row as usize], &[][..]), |it| {
                        (it.target, &it.places)
                    });
                poison.copies.insert(row, (train.count as u32, attack.start()));
                train.push_altered((&clean.train, row), label, places, top);
            }
            poison.owners.insert(device);
        }
        check_own_rows(&poison, partition, first)?;
        let start = train.count as u32;
        if let Some(Backdoor { target, places }) = &backdoor {
            let others =
                (0..).zip(clean.test.labels().unwrap_or_default()).filter(|it| it.1 != target);
            others
                .for_each(|(row, _)| train.push_altered((&clean.test, row), *target, places, top));
        }
        partition.made_rows = (train.count - clean.train.count) as u32;
        Ok(Self { poison: Some(Arc::new(poison)), triggered: start..train.count as u32 })
    }
}

/// A copy stands in for its row wherever that goes, so an honest device must not hold the row too.
fn check_own_rows(poison: &Poison, partition: &Partition, group: &str) -> Result<(), Diagnostic> {
    let honest =
        (0..partition.train.devices()).filter(|&device| !poison.owners.contains(&(device as u32)));
    match honest
        .flat_map(|device| partition.train.of(device))
        .any(|row| poison.copies.contains_key(row))
    {
        true => Err(diagnostic!(
            "groups.{group}.attack" => "changes samples that other devices hold too";
            "use a partition that deals each sample once"
        )),
        false => Ok(()),
    }
}

impl Backdoor {
    /// The one that all groups with a backdoor have.
    fn shared(scenario: &Scenario, dataset: &Dataset) -> Result<Option<Self>, Diagnostic> {
        let mut first = None;
        for (name, attack) in scenario.attacks().filter(|it| it.1.kind == AttackKind::Backdoor) {
            let key = format!("groups.{name}.attack");
            let own = Self::of(attack, dataset).map_err(|fault| fault.within(&key))?;
            if first.as_ref().is_some_and(|first| *first != own) {
                return Err(
                    diagnostic!("{key}" => "a run scores one backdoor"; "give each group the same target and trigger_size"),
                );
            }
            first = Some(own);
        }
        Ok(first)
    }

    fn of(attack: &Attack, dataset: &Dataset) -> Result<Self, Diagnostic> {
        let (labels, wanted) = (
            dataset.goal.labels(),
            attack.target.as_ref().map(ToString::to_string).unwrap_or_default(),
        );
        let target = labels.iter().position(|it| *it == wanted).ok_or_else(
            || diagnostic!("target" => "the data set has no label {wanted:?}"; "name one, such as {:?}", labels[0]),
        )?;
        let (size, all) = (attack.trigger_size.unwrap_or(3) as usize, dataset.width());
        let (height, width) =
            if let [_, height, width] = dataset.shape[..] { (height, width) } else { (1, all) };
        let rows = if height > 1 { size } else { 1 };
        if size >= width || rows > height {
            return Err(
                diagnostic!("trigger_size" => "a trigger of {size} would cover a sample of the shape {:?}", dataset.shape; "lower it"),
            );
        }
        let is_in_corner = |place: &usize| {
            place % width >= width - size && place / width % height >= height - rows
        };
        Ok(Self { target: target as u32, places: (0..all).filter(is_in_corner).collect() })
    }
}

//! The stage at which an attacker swaps the update in each tensor that it sends.
//!
//! A model's update is what the device's latest training changed, and any other tensor of changes is its own.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use device_api::engine::{AnyMessage, Facts, Points, Role, Simulator};
use device_api::{DeviceId, Model, Tensor, WarningKind};
use jobs::{Op, ValueId};

use super::private::part_of;
use super::{Hop, Item, Receipt, Stage, stands_for_weights};
use crate::engine::draw_keys::{DrawKey, Effect};
use crate::engine::event_queue::ScheduledEvent;
use crate::engine::world::World;
use crate::{Attack, AttackKind, Fleet, RunError};

/// An attacker sees the updates of at most so many honest devices: those that sent last.
const VIEW_MAX: usize = 100;

/// What all of a run's attackers know. Clones share it.
#[derive(Clone)]
pub struct Adversary(Rc<RefCell<Knowledge>>);

#[derive(Default)]
struct Knowledge {
    watches_honest: bool,
    /// Whether the algorithm hands over its devices' own updates, since its messages hold sums.
    has_contributions: bool,
    /// Each device's latest training: what it began with, and what it made.
    trainings: BTreeMap<DeviceId, [Model; 2]>,
    /// By whether they are of models, and where they lie.
    views: BTreeMap<(bool, Option<u32>, usize), View>,
    /// The groups that have changed a tensor.
    active: BTreeSet<u16>,
}

#[derive(Default)]
struct View {
    latest: VecDeque<Seen>,
    /// The mean and any deviation, with the updates that they are of.
    moments: Option<(Vec<ValueId>, Tensor, Option<Tensor>)>,
    /// The shares that pick whom to mimic, which stay for as long as the devices in view do.
    mimicked: Option<(Vec<DeviceId>, Tensor)>,
}

struct Seen {
    device: DeviceId,
    round: Option<u64>,
    sent: ValueId,
    update: Tensor,
}

/// An attacker's message that waits for the honest ones of its instant.
pub struct Held {
    hop: [DeviceId; 2],
    message: Box<dyn AnyMessage>,
    is_reliable: bool,
    cause: Option<u32>,
    key: DrawKey,
    training: Option<[Model; 2]>,
}

impl Adversary {
    /// `None` if no device attacks messages.
    pub fn new(fleet: &Fleet) -> Option<Self> {
        let groups = BTreeSet::from_iter(fleet.group_of.iter().copied());
        let attacks =
            groups.into_iter().filter_map(|group| fleet.groups[usize::from(group)].attack.as_ref());
        let attacks = Vec::from_iter(attacks.filter(|it| it.is_on_messages()));
        let watches_honest = attacks.iter().any(|it| it.is_omniscient());
        (!attacks.is_empty()).then(|| {
            Self(Rc::new(RefCell::new(Knowledge { watches_honest, ..Knowledge::default() })))
        })
    }

    pub fn note_training(&self, device: DeviceId, is_honest: bool, pair: [&Model; 2]) {
        let mut knowledge = self.0.borrow_mut();
        if knowledge.watches_honest || !is_honest {
            knowledge.trainings.insert(device, pair.map(Tensor::bare));
        }
    }
    pub fn contribute(&self, world: &mut World, update: &Tensor) -> Tensor {
        self.0.borrow_mut().has_contributions = true;
        let hop = Hop { from: world.hook.device, to: world.hook.device, kind: None };
        let mut items = [Item { tensor: update.clone(), bits: 0, is_compressible: false }];
        self.act(world, hop, &mut items);
        items[0].tensor.clone()
    }

    fn act(&self, world: &mut World, hop: Hop, items: &mut [Item]) {
        let (mut knowledge, attack) = (self.0.borrow_mut(), world.current_attack());
        let is_watched = knowledge.watches_honest
            && world.fleet.is_honest(hop.from)
            && hop.from.index() < world.devices();
        let all = Vec::from_iter(items.iter().map(|item| item.tensor.clone()));
        for item in items.iter_mut().filter(|_| attack.is_some() || is_watched) {
            let (tensor, multiple) =
                (&item.tensor, stands_for_weights(&item.tensor, &Vec::from_iter(&all)));
            // What a device only passes on is no update of its own.
            if multiple.is_none() && tensor.role() != Role::Update || tensor.sender().is_some() {
                continue;
            }
            let place = (multiple.is_some(), tensor.facts().start, tensor.elements());
            item.tensor = tensor.job_log().for_free(|| {
                let mut view = knowledge.views.remove(&place).unwrap_or_default();
                let update = || match multiple {
                    None => tensor.plain_trained(),
                    Some(_) => knowledge.change_behind(world, tensor),
                };
                let mut attacked = None;
                if let Some(attack) = attack {
                    let own = update();
                    attacked = view.forge(world, attack, hop, &own).map(|forged| match multiple {
                        None => tensor.with_plain_trained(&forged),
                        Some(multiple) => {
                            let terms = [
                                (1.0, &tensor.plain_trained()),
                                (-multiple, &own),
                                (multiple, &forged),
                            ];
                            tensor.replaced_by(&tensor.with_plain_trained(&Tensor::combine(terms)))
                        }
                    });
                } else {
                    view.see(hop.from, world.position.round, tensor.id(), update);
                }
                knowledge.views.insert(place, view);
                knowledge
                    .active
                    .extend(attacked.as_ref().map(|_| world.fleet.group_of[hop.from.index()]));
                attacked.unwrap_or_else(|| tensor.clone())
            });
        }
    }
}

impl Stage for Adversary {
    fn send(&self, world: &mut World, hop: Hop, items: &mut [Item]) -> Receipt {
        if !self.0.borrow().has_contributions {
            self.act(world, hop, items);
        }
        Box::new(|_| ())
    }

    fn bits(&self, _: &World, tensor: &Tensor) -> u64 {
        tensor.whole_bits()
    }
}

impl Knowledge {
    /// A device that never trains has changed its model by all that it differs from the start.
    fn change_behind(&self, world: &World, weights: &Tensor) -> Tensor {
        let device = world.hook.device;
        let [start, result] = match self.trainings.get(&device) {
            Some(pair) => pair.each_ref().map(|model| part_of(model, weights)),
            None => [part_of(&world.start_of(device), weights), weights.bare()],
        };
        &result.plain_trained() - &start.plain_trained()
    }
}

impl View {
    fn see(
        &mut self,
        device: DeviceId,
        round: Option<u64>,
        sent: ValueId,
        update: impl FnOnce() -> Tensor,
    ) {
        let earlier = self
            .latest
            .iter()
            .position(|it| it.device == device)
            .and_then(|at| self.latest.remove(at));
        let update = earlier.filter(|it| it.sent == sent).map_or_else(update, |it| it.update);
        self.latest.push_back(Seen { device, round, sent, update });
        self.latest.drain(..self.latest.len().saturating_sub(VIEW_MAX));
    }

    /// Those of this round if there are any, in the order of their devices.
    fn honest(&self, round: Option<u64>) -> (Vec<DeviceId>, Vec<Tensor>) {
        let has_current = self.latest.iter().any(|it| it.round == round);
        let mut seen =
            Vec::from_iter(self.latest.iter().filter(|it| !has_current || it.round == round));
        seen.sort_by_key(|it| it.device);
        seen.into_iter().map(|it| (it.device, it.update.clone())).unzip()
    }

    /// The mean of `honest`, and their deviation over one less than their number if that is wanted.
    fn moments(&mut self, honest: &[Tensor], wants_deviation: bool) -> (Tensor, Option<Tensor>) {
        let ids = Vec::from_iter(honest.iter().map(Tensor::id));
        let known = self.moments.take().filter(|it| it.0 == ids);
        let (_, mean, deviation) =
            self.moments.insert(known.unwrap_or_else(|| (ids, Tensor::mean(honest), None)));
        if wants_deviation && deviation.is_none() {
            let squares =
                Vec::from_iter(honest.iter().map(|it| it - &*mean).map(|gap| &gap * &gap));
            let each = 1.0 / (honest.len() - 1).max(1) as f32;
            *deviation = Some(Tensor::combine(squares.iter().map(|it| (each, it))).sqrt());
        }
        (mean.clone(), deviation.clone())
    }

    /// What is sent in place of the update `own`; `None` if that needs honest ones, and none has been sent yet.
    fn forge(
        &mut self,
        world: &mut World,
        attack: &Attack,
        hop: Hop,
        own: &Tensor,
    ) -> Option<Tensor> {
        let (devices, honest) = if attack.is_omniscient() {
            self.honest(world.position.round)
        } else {
            Default::default()
        };
        if attack.is_omniscient() && honest.is_empty() {
            return None;
        }
        let (job_log, len) = (own.job_log(), own.elements() as u32);
        let job =
            |op, inputs: &[&Tensor]| job_log.make(op, inputs, 0, Facts::plain(own.elements()));
        let or = |setting: Option<f64>, default: f64| setting.unwrap_or(default) as f32;
        Some(match attack.kind {
            AttackKind::SignFlip => own * -or(attack.scale, 1.0),
            AttackKind::Backdoor | AttackKind::LabelFlip => own * or(attack.scale, 1.0),
            AttackKind::FreeRider => own.filled_like(0.0),
            AttackKind::Gaussian => {
                let draw = world.keys.next(Effect::Attack(hop.to)).draw(hop.from);
                &job(Op::Normal { len, draw }, &[]) * or(attack.deviation, 1.0)
            }
            AttackKind::Ipm => &self.moments(&honest, false).0 * -or(attack.epsilon, 0.1),
            AttackKind::Alie => {
                let (mean, deviation) = self.moments(&honest, true);
                Tensor::combine([(1.0, &mean), (-or(attack.z, 0.0), &deviation?)])
            }
            AttackKind::Mimic => {
                let points = Points { centre: own.filled_like(0.0), others: honest };
                let known = self.mimicked.take().filter(|it| it.0 == devices);
                points.mix(
                    &self.mimicked.insert(known.unwrap_or_else(|| (devices, points.outlier()))).1,
                )
            }
            AttackKind::Function => {
                let name = attack.function.as_deref().unwrap_or_default().into();
                job(Op::Function { name, len }, &Vec::from_iter([own].into_iter().chain(&honest)))
            }
        })
    }
}

impl<'a> World<'a> {
    /// That on the messages of the device whose hook is running, once it has begun.
    fn current_attack(&self) -> Option<&'a Attack> {
        let attack = self.fleet.group(self.hook.device).attack.as_ref();
        attack.filter(|it| it.is_on_messages() && it.start() <= self.hook_time())
    }

    /// Keeps a message back if its sender goes by the honest updates, or else returns it.
    pub(in crate::engine) fn hold(
        &mut self,
        to: DeviceId,
        message: Box<dyn AnyMessage>,
        is_reliable: bool,
    ) -> Option<Box<dyn AnyMessage>> {
        let Some(adversary) = self.adversary.as_ref().filter(|it| {
            !it.0.borrow().has_contributions
                && self.current_attack().is_some_and(Attack::is_omniscient)
        }) else {
            return Some(message);
        };
        let from = self.hook.device;
        let (cause, training) =
            (self.statuses[from.index()].cause, adversary.0.borrow().trainings.get(&from).cloned());
        let held = Held {
            hop: [from, to],
            message,
            is_reliable,
            cause,
            key: self.keys.next(Effect::Message(to)),
            training,
        };
        self.event_queue.add(self.hook_time(), ScheduledEvent::Rushes(Box::new(held)));
        None
    }

    /// Sends it as its hook would have. The sender may be in another hook's work by now.
    pub(in crate::engine) fn release(&mut self, held: Held) -> Result<(), RunError> {
        let Held { hop: [from, to], message, is_reliable, cause, key, training } = held;
        let (knowledge, job_log) = (
            self.adversary.clone().expect("it has held the message").0,
            self.learner.job_log.clone(),
        );
        let swap = |training: Option<[Model; 2]>| match training {
            Some(pair) => knowledge.borrow_mut().trainings.insert(from, pair),
            None => knowledge.borrow_mut().trainings.remove(&from),
        };
        let status = &self.statuses[from.index()];
        let (latest, current) = (swap(training), (status.cause, status.next_steps));
        self.run_as_hook(from, cause, key, |world| {
            job_log.for_free(|| world.dispatch(to, message, is_reliable, Some(world.position.time)))
        })?;
        swap(latest);
        let status = &mut self.statuses[from.index()];
        (status.cause, status.next_steps) = current;
        self.dispatcher.notes.iter_mut().for_each(|notes| notes.jobs.clear());
        Ok(())
    }

    /// Frees what attackers know before the last checkpoint, and warns of an attack that changed nothing.
    pub(in crate::engine) fn end_attacks(&mut self) {
        let Some(adversary) = self.adversary.take() else { return };
        let groups = &BTreeSet::from_iter(self.fleet.group_of.iter().copied())
            - &adversary.0.borrow().active;
        for group in groups.into_iter().map(|group| &self.fleet.groups[usize::from(group)]) {
            if let Some(name) = group
                .name
                .as_ref()
                .filter(|_| group.attack.as_ref().is_some_and(Attack::is_on_messages))
            {
                let message = format!(
                    "groups.{name}.attack did nothing, since its devices sent no model or update after its start"
                );
                self.symptoms.raise(WarningKind::Algorithm, &message);
            }
        }
    }
}

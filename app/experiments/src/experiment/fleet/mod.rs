//! Works out each device's group, hardware, speed and availability.

mod compression;
pub(crate) mod members;
mod robustness;
mod tables;
mod training;

use std::rc::Rc;

use device_api::{DeviceId, Outline, Plan, Server};
use diagnostic::{Diagnostic, diagnostic};
use jobs::Draw;
use keyed_random::Random;
use serde_json::{Map, Value, json};
use settings_file::Document;
use sim_core::{Algorithm, Availability, Fleet, Group, Hardware, Speed, Speeds};

use super::loaded_inputs::hash_file;
use super::{LoadedInputs, algorithms, privacy};
use crate::scenario::{Churn, GroupSettings, Scenario};
use crate::{Error, Registry};

/// The range of `hardware.speed`.
const SPEED_MIN: f64 = 1e-9;
const SPEED_MAX: f64 = 1e9;

/// Makes the fleet of a scenario whose own algorithm is built and planned.
pub(super) struct FleetBuilder<'a> {
    pub registry: &'a Registry,
    pub document: &'a Document,
    pub loaded_inputs: &'a mut LoadedInputs,
    pub outline: Outline,
    pub plan: Plan,
}

impl FleetBuilder<'_> {
    /// Also fills in the defaults of the groups' algorithms.
    pub fn fleet(
        mut self,
        scenario: &mut Scenario,
        algorithm: Rc<dyn Algorithm>,
    ) -> Result<Fleet, Error> {
        let seed = scenario.world_seed.unwrap_or(scenario.seed);
        let group_of = members::assign(&scenario.groups, &self.loaded_inputs.contacts, seed);
        let group_of = group_of.map_err(|fault| self.document.locate(fault))?;
        let rest = Group {
            name: None,
            algorithm,
            training: scenario.training.clone(),
            compression: scenario.compression,
            hardware: scenario.hardware.clone(),
            availability: self.availability("churn", scenario.churn.as_ref())?,
            attack: None,
        };
        let mut groups = vec![rest];
        for (name, settings) in &mut scenario.groups {
            let group = self.group(name, settings, &groups[0], &scenario.algorithm)?;
            groups.push(group);
        }
        let mut fleet = Fleet {
            seed,
            groups,
            group_of,
            speeds: Vec::new(),
            hosts: scenario.hosts,
            left_out: self.loaded_inputs.left_out.clone(),
            aggregation: self.outline.aggregation.clone(),
            privacy: None,
            unprotected: Vec::new(),
            poison: self.loaded_inputs.poisoning.poison.clone(),
        };
        self.complete(scenario, &mut fleet).map_err(|fault| self.document.locate(fault))?;
        fleet.speeds = self.speeds(scenario, &fleet)?;
        Ok(fleet)
    }

    /// What needs all the groups.
    fn complete(&mut self, scenario: &Scenario, fleet: &mut Fleet) -> Result<(), Diagnostic> {
        // Only now, since a group takes its own algorithm's default rather than the scenario's.
        self.resolve_optimizer_state(&mut fleet.groups[0], self.plan)?;
        compression::check(scenario, &fleet.groups, self.plan)?;
        self.loaded_inputs.notes.extend(robustness::settle(scenario, fleet)?);
        privacy::settle(
            scenario,
            &self.outline,
            (self.plan, &self.loaded_inputs.workload.partition().train),
            fleet,
        )?;
        self.add_servers(scenario, fleet)?;
        self.check_use(fleet)?;
        algorithms::check_message_types(fleet, self.plan)
    }

    fn group(
        &mut self,
        name: &str,
        settings: &mut GroupSettings,
        rest: &Group,
        rest_algorithm: &Map<String, Value>,
    ) -> Result<Group, Error> {
        let (key, document) = (format!("groups.{name}"), self.document);
        let within = |fault: Diagnostic| Error::from(document.locate(fault.within(&key)));
        let mut group =
            Group { name: Some(name.to_owned()), attack: settings.attack.clone(), ..rest.clone() };
        if let Some(hardware) = &settings.hardware {
            group.hardware = hardware.over(&rest.hardware);
        }
        if settings.churn.is_some() {
            group.availability =
                self.availability(&format!("{key}.churn"), settings.churn.as_ref())?;
        }
        if let Some(changes) = &settings.training {
            group.training = training::changed(&rest.training, changes).map_err(within)?;
        }
        if let Some(section) = &mut settings.algorithm {
            group.algorithm =
                algorithms::build(self.registry, document, &format!("{key}.algorithm"), section)?;
        }
        group.compression = settings.compression.or(rest.compression);
        let mut outline = self.outline.clone();
        (outline.training, outline.compression) = (group.training.clone(), group.compression);
        let plan = algorithms::plan(&*group.algorithm, &outline, within)?;
        let own = [
            ("algorithm", settings.algorithm.is_some()),
            ("training", settings.training.is_some()),
            ("compression", settings.compression.is_some()),
        ];
        if let Some((section, _)) = own.iter().find(|(_, is_set)| *is_set)
            && (plan.one_course || self.plan.one_course)
        {
            let problem = "in this algorithm all devices follow one training schedule; set it for the scenario";
            return Err(within(Diagnostic::from(problem).at_key(section)));
        }
        algorithms::check_fit(plan, self.plan)
            .map_err(|problem| within(problem.at_key("algorithm")))?;
        if let Some(keys) = self.plan.group_keys.or(plan.group_keys) {
            let own = settings.algorithm.as_ref().unwrap_or(rest_algorithm);
            let own = json!({ "algorithm": own, "training": group.training });
            let rest = json!({ "algorithm": rest_algorithm, "training": rest.training });
            algorithms::check_group_keys(&own, &rest, keys).map_err(within)?;
        }
        self.resolve_optimizer_state(&mut group, plan).map_err(within)?;
        Ok(group)
    }

    fn resolve_optimizer_state(&self, group: &mut Group, plan: Plan) -> Result<(), Diagnostic> {
        let is_pooled = plan.one_course || plan.server == Some(Server::WithAllData);
        let samples_max =
            if is_pooled { self.loaded_inputs.pooled } else { self.outline.largest_share };
        group.training.settle_state(plan.optimizer_state, samples_max)
    }

    /// Servers never leave, and take no speed that is meant for each device.
    fn add_servers(&self, scenario: &Scenario, fleet: &mut Fleet) -> Result<(), Diagnostic> {
        if self.plan.server.is_none() {
            let with_servers = scenario.hosts.is_some_and(|hosts| hosts.with_servers);
            let idle =
                [("server", scenario.server.is_some()), ("hosts.with_servers", with_servers)];
            return idle.iter().find(|(_, is_set)| *is_set).map_or(Ok(()), |(key, _)| {
                Err(diagnostic!("{key}" => "this algorithm has no server"; "remove it"))
            });
        }
        let own = scenario.server.as_ref().and_then(|server| server.hardware.clone());
        let own = own.unwrap_or_default();
        if own.battery_joules.is_some() {
            return Err(diagnostic!(
                "server.hardware.battery_joules" => "a server never leaves"; "remove it"
            ));
        }
        if matches!(own.speed, Some(Speed::Each(_))) {
            return Err(
                diagnostic!("server.hardware.speed" => "give servers one speed, as a number"),
            );
        }
        let speed = scenario.hardware.speed.clone().filter(|speed| matches!(speed, Speed::Same(_)));
        let hardware =
            own.over(&Hardware { speed, battery_joules: None, ..scenario.hardware.clone() });
        fleet.group_of.extend(std::iter::repeat_n(fleet.groups.len() as u16, self.plan.servers()));
        fleet.groups.push(Group { hardware, availability: None, ..fleet.groups[0].clone() });
        Ok(())
    }

    /// Refuses the settings that could have no effect.
    fn check_use(&self, fleet: &Fleet) -> Result<(), Diagnostic> {
        let all = || fleet.groups.iter().map(|group| &group.hardware);
        let is_free = all().all(|each| each.seconds_per_step.or(each.flops_per_second).is_none());
        let uses_energy = all().any(Hardware::uses_energy);
        let needs_cost = "changes how long work takes, and work takes no time here; set \
            hardware.seconds_per_step or hardware.flops_per_second";
        if is_free && fleet.hosts.is_some_and(|hosts| hosts.cores.is_some()) {
            return Err(Diagnostic::from(needs_cost).at_key("hosts.cores"));
        }
        let lacks_flops = self.loaded_inputs.module.as_ref().is_some_and(|it| it.lacks_flops);
        for (number, Group { name, hardware, .. }) in fleet.groups.iter().enumerate() {
            let is_upside_down = matches!(hardware.speed,
                Some(Speed::Each(Speeds::Uniform { min, max })) if min > max);
            let faults = [
                (is_upside_down, "speed.min", "is above max; swap the two"),
                (
                    lacks_flops && hardware.flops_per_second.is_some(),
                    "flops_per_second",
                    "the module uses weights many times a sample, and does not say what that \
                    costs; implement CustomModel::forward_flops, or use seconds_per_step",
                ),
                (is_free && hardware.speed.is_some(), "speed", needs_cost),
                (is_free && hardware.slowdowns.is_some(), "slowdowns", needs_cost),
                (
                    is_free && hardware.compute_watts.is_some(),
                    "compute_watts",
                    "work takes no time here, and so no energy; set hardware.seconds_per_step",
                ),
                (
                    !uses_energy && hardware.battery_joules.is_some(),
                    "battery_joules",
                    "nothing takes energy; set hardware.compute_watts or send_joules_per_byte",
                ),
            ];
            if let Some((_, key, problem)) = faults.iter().find(|(is_found, ..)| *is_found) {
                let owner = match name {
                    Some(name) => format!("groups.{name}."),
                    None if number > 0 => "server.".to_owned(),
                    None => String::new(),
                };
                return Err(Diagnostic::from(*problem).at_key(format!("{owner}hardware.{key}")));
            }
        }
        Ok(())
    }

    fn availability(
        &mut self,
        key: &str,
        churn: Option<&Churn>,
    ) -> Result<Option<Availability>, Error> {
        Ok(match churn {
            None => None,
            Some(&Churn::Drawn { on_seconds, off_seconds }) => {
                Some(Availability::Drawn { on_seconds, off_seconds })
            }
            Some(Churn::Listed { path }) => {
                let spans = tables::availability(path, self.loaded_inputs);
                let spans =
                    spans.map_err(|error| self.document.error(&format!("{key}.path"), error))?;
                self.loaded_inputs.inputs.push(hash_file(path)?);
                Some(Availability::Listed(Rc::new(spans)))
            }
        })
    }

    /// Empty if no group has a speed.
    fn speeds(&mut self, scenario: &Scenario, fleet: &Fleet) -> Result<Vec<f64>, Error> {
        let mut speeds = Vec::new();
        for (number, group) in fleet.groups.iter().enumerate() {
            let Some(speed) = &group.hardware.speed else { continue };
            speeds.resize(fleet.group_of.len(), 1.0);
            let members = (0..speeds.len() as u32).map(DeviceId);
            let members =
                members.filter(|each| usize::from(fleet.group_of[each.index()]) == number);
            let random = |device: DeviceId| {
                Random::new(fleet.seed, "speed", Draw { device: device.0, counter: 0 })
            };
            let mut fill = |of: &dyn Fn(DeviceId) -> f64| {
                members.clone().for_each(|device| speeds[device.index()] = of(device));
            };
            match speed {
                Speed::Same(speed) => fill(&|_| *speed),
                Speed::Each(Speeds::Uniform { min, max }) => {
                    fill(&|device| min + (max - min) * random(device).unit());
                }
                Speed::Each(Speeds::Lognormal { sigma }) => fill(&|device| {
                    libm::exp(sigma * random(device).normal()).clamp(SPEED_MIN, SPEED_MAX)
                }),
                Speed::Each(Speeds::File { path }) => {
                    let is_own = group.hardware.speed != scenario.hardware.speed;
                    let owner = group.name.as_ref().filter(|_| is_own);
                    let owner = owner.map(|name| format!("groups.{name}.")).unwrap_or_default();
                    let key = format!("{owner}hardware.speed.path");
                    let listed = tables::speeds(path, members.clone(), self.loaded_inputs);
                    let listed = listed.map_err(|error| self.document.error(&key, error))?;
                    self.loaded_inputs.inputs.push(hash_file(path)?);
                    fill(&|device| listed[&device]);
                }
            }
        }
        Ok(speeds)
    }
}

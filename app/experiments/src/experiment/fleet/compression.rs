//! Refuses compression that could have no effect.

use device_api::{Compression, Direction, Plan};
use sim_core::Group;

use crate::scenario::Scenario;

/// `groups` are the rest of the devices, and then the scenario's groups.
///
/// # Errors
/// A message that begins with the key at fault.
pub(super) fn check(scenario: &Scenario, groups: &[Group], plan: Plan) -> Result<(), String> {
    let mut is_used = !groups[0].algorithm.is_silent();
    for ((name, settings), group) in scenario.groups.iter().zip(&groups[1..]) {
        let sends = !group.algorithm.is_silent();
        is_used |= sends && settings.compression.is_none();
        let Some(own) = settings.compression else { continue };
        let is_downward = plan.server.is_some() && own.direction() == Direction::Down;
        let downward = "compression.direction: a group's devices send nothing down; remove it";
        let fault = fault(own, sends, plan).or(is_downward.then_some(downward));
        fault.map_or(Ok(()), |fault| Err(format!("groups.{name}.{fault}")))?;
    }
    let fault = scenario.compression.and_then(|settings| fault(settings, is_used, plan));
    fault.map_or(Ok(()), |fault| Err(fault.to_owned()))
}

fn fault(settings: Compression, sends: bool, plan: Plan) -> Option<&'static str> {
    let faults = [
        (
            !sends,
            "compression: this algorithm sends no messages; remove it, in a variant with \
            \"compression\": null",
        ),
        (
            settings.direction() != Direction::Both && plan.server.is_none(),
            "compression.direction: this algorithm has no server to go up to or down from; remove it",
        ),
        (
            settings.direction() == Direction::Down && settings.momentum().is_some(),
            "compression.momentum: is for the changes that go up to the server; remove it, or \
            compress those too",
        ),
    ];
    faults.into_iter().find_map(|(is_found, fault)| is_found.then_some(fault))
}

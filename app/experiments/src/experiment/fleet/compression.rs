//! Refuses compression that could have no effect.

use device_api::{Compression, Direction, Plan};
use diagnostic::{Diagnostic, diagnostic};
use sim_core::Group;

use crate::scenario::Scenario;

/// `groups` are the rest of the devices, and then the scenario's groups.
pub(super) fn check(scenario: &Scenario, groups: &[Group], plan: Plan) -> Result<(), Diagnostic> {
    let mut is_used = !groups[0].algorithm.is_silent();
    for ((name, settings), group) in scenario.groups.iter().zip(&groups[1..]) {
        let sends = !group.algorithm.is_silent();
        is_used |= sends && settings.compression.is_none();
        let Some(own) = settings.compression else { continue };
        let is_downward = plan.server.is_some() && own.direction() == Direction::Down;
        let downward = is_downward.then(|| {
            diagnostic!("compression.direction" => "a group's devices send nothing down"; "remove it")
        });
        let fault = fault(own, sends, plan).or(downward);
        fault.map_or(Ok(()), |fault| Err(fault.within(name).within("groups")))?;
    }
    scenario.compression.and_then(|settings| fault(settings, is_used, plan)).map_or(Ok(()), Err)
}

fn fault(settings: Compression, sends: bool, plan: Plan) -> Option<Diagnostic> {
    Some(if !sends {
        diagnostic!(
            "compression" => "this algorithm sends no messages";
            "remove it, in a variant with \"compression\": null"
        )
    } else if settings.direction() != Direction::Both && plan.server.is_none() {
        diagnostic!(
            "compression.direction" => "this algorithm has no server to go up to or down from";
            "remove it"
        )
    } else if settings.direction() == Direction::Down && settings.momentum().is_some() {
        diagnostic!(
            "compression.momentum" => "is for the changes that go up to the server";
            "remove it, or compress those too"
        )
    } else {
        return None;
    })
}

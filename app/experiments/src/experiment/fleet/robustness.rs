//! Checks the attacks, the aggregation rule and the private layers against the fleet, and fills in their defaults.

use diagnostic::{Diagnostic, diagnostic};
use sim_core::{AttackKind, Fleet};

use crate::python_devices::short_kind;
use crate::scenario::Scenario;

/// Before the servers are added. It gives notes for the user.
pub(super) fn settle(scenario: &Scenario, fleet: &mut Fleet) -> Result<Vec<String>, Diagnostic> {
    let devices = fleet.group_of.len();
    let attackers = fleet
        .group_of
        .iter()
        .filter(|&&group| fleet.groups[usize::from(group)].attack.is_some())
        .count();
    if fleet.groups.iter().all(|group| group.algorithm.is_silent()) {
        let keys = [
            ("aggregation", fleet.aggregation.is_some()),
            ("training.private_layers", !scenario.training.private_layers.is_empty()),
        ];
        if let Some((key, _)) = keys.iter().find(|it| it.1) {
            return Err(diagnostic!("{key}" => "this algorithm sends no messages"; "remove it"));
        }
    }
    let mut notes = Vec::new();
    for group in &mut fleet.groups {
        let Some((name, attack)) = group.name.as_ref().zip(group.attack.as_mut()) else { continue };
        if attackers == devices {
            return Err(
                diagnostic!("groups.{name}.attack" => "every device attacks, so none is left to be scored"; "make the group smaller"),
            );
        }
        if attack.is_on_messages() && group.algorithm.is_silent() {
            return Err(
                diagnostic!("groups.{name}.attack" => "changes what devices send, and this algorithm sends nothing"; "use label_flip, or a backdoor without a scale"),
            );
        }
        if attack.kind == AttackKind::Alie && attack.z.is_none() && attackers > 0 {
            let z = attack.z.insert(usual_z(devices, attackers).ok_or_else(
                || diagnostic!("groups.{name}.attack.z" => "the paper has none for {attackers} attackers among {devices}"; "set it"),
            )?);
            notes.push(format!("groups.{name}.attack.z is {z:.4}"));
        }
        shorten(&mut attack.function);
    }
    fleet.aggregation.iter_mut().for_each(|rule| shorten(&mut rule.function));
    Ok(notes)
}

/// A job names a function without its file, so that no digest depends on a folder.
fn shorten(function: &mut Option<String>) {
    *function = function.as_deref().map(|it| short_kind(it).to_owned());
}

/// Φ⁻¹((n − f − s) / (n − f)), where s honest devices would give the attackers a majority (Baruch et al., 2019).
fn usual_z(devices: usize, attackers: usize) -> Option<f64> {
    let honest = devices - attackers;
    let needed = (devices / 2 + 1).checked_sub(attackers).filter(|it| (1..honest).contains(it))?;
    let (share, mut low, mut high) = ((honest - needed) as f64 / honest as f64, -8.0_f64, 8.0);
    for _ in 0..50 {
        let middle = low.midpoint(high);
        *if libm::erfc(-middle / std::f64::consts::SQRT_2) / 2.0 < share {
            &mut low
        } else {
            &mut high
        } = middle;
    }
    Some(low)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_usual_z_is_the_normal_quantile() {
        // SciPy's `norm.ppf(0.6)`.
        assert!((super::usual_z(25, 5).unwrap() - 0.253_347_1).abs() < 1e-6);
        assert_eq!(super::usual_z(5, 3), None);
    }
}

//! Puts each device in its group.

use std::collections::BTreeMap;

use diagnostic::{Diagnostic, diagnostic};
use keyed_random::Random;
use sim_core::Contacts;

use crate::scenario::GroupSettings;

const GROUPS_MAX: usize = 1000;

/// Each device's group, from 1 in the order of their names; 0 for a device in none.
pub(crate) fn assign(
    groups: &BTreeMap<String, GroupSettings>,
    contacts: &Contacts,
    seed: u64,
) -> Result<Vec<u16>, Diagnostic> {
    if groups.len() > GROUPS_MAX {
        return Err(diagnostic!(
            "groups" => "there may be {GROUPS_MAX}"; "give speeds in a file instead"
        ));
    }
    let mut group_of = vec![0; contacts.devices()];
    for (number, (name, group)) in (1..).zip(groups) {
        check(name, group)?;
        for (place, label) in group.devices.iter().flatten().enumerate() {
            let (key, label) = (format!("groups.{name}.devices[{place}]"), label.to_string());
            let Some(device) = contacts.device(&label) else {
                let example = contacts.label(device_api::DeviceId(0));
                return Err(diagnostic!(
                    "{key}" => "there is no device {label:?}";
                    "name one by its label, such as {example:?}"
                ));
            };
            if std::mem::replace(&mut group_of[device.index()], number) != 0 {
                return Err(diagnostic!(
                    "{key}" => "{label:?} is listed twice; a device is in one group"
                ));
            }
        }
    }
    if groups.values().any(|group| group.devices.is_none()) {
        draw(groups, &mut group_of, seed)?;
    }
    Ok(group_of)
}

fn check(name: &str, group: &GroupSettings) -> Result<(), Diagnostic> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !name.chars().all(is_plain) {
        return Err(diagnostic!(
            "groups" => "{name:?} cannot be a name";
            "start with a letter, and use letters, digits, _ and -"
        ));
    }
    let ways = [group.devices.is_some(), group.count.is_some(), group.fraction.is_some()];
    if ways.into_iter().filter(|&is_set| is_set).count() != 1 {
        return Err(diagnostic!(
            "groups.{name}" => "choose its devices by exactly one of devices, count and fraction"
        ));
    }
    Ok(())
}

/// Takes each group's devices from one shuffled list, so that a larger group keeps a smaller one's.
fn draw(
    groups: &BTreeMap<String, GroupSettings>,
    group_of: &mut [u16],
    seed: u64,
) -> Result<(), Diagnostic> {
    let devices = group_of.len();
    let mut free: Vec<_> = (0..devices).filter(|&device| group_of[device] == 0).collect();
    Random::shared(seed, "groups").shuffle(&mut free);
    // Rounding the running sum lets fractions that add up to 1 cover every device.
    let (mut fractions, mut by_fraction) = (0.0, 0);
    for (number, (name, group)) in (1..).zip(groups) {
        fractions += group.fraction.unwrap_or(0.0);
        let before =
            std::mem::replace(&mut by_fraction, (fractions * devices as f64).round() as usize);
        let count = group.count.map_or(by_fraction - before, |count| count as usize);
        let Some(left) = free.len().checked_sub(count) else {
            let (key, left) =
                (if group.count.is_some() { "count" } else { "fraction" }, free.len());
            return Err(diagnostic!(
                "groups.{name}.{key}" => "makes {count} devices, and {left} of {devices} are left";
                "lower it"
            ));
        };
        if count == 0 && group.fraction.is_some_and(|fraction| fraction > 0.0) {
            return Err(diagnostic!(
                "groups.{name}.fraction" => "makes none of the {devices} devices";
                "raise it, or use count"
            ));
        }
        free.drain(left..).for_each(|device| group_of[device] = number);
    }
    Ok(())
}

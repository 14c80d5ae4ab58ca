//! Builds the algorithms that a scenario names, and asks them for their plans.

use std::collections::BTreeSet;
use std::rc::Rc;

use device_api::{Outline, Plan};
use diagnostic::{Diagnostic, diagnostic};
use jobs::catch_panic;
use serde_json::{Map, Value};
use settings_file::Document;
use sim_core::{Algorithm, Fleet};

use crate::scenario::Scenario;
use crate::{Error, Registry};

/// Checks the algorithms' settings, of which the schema knows only the built-in ones.
pub(crate) fn check_settings(
    registry: &Registry,
    document: &Document,
    scenario: &Scenario,
) -> Result<(), Error> {
    let of_groups = (scenario.groups.iter()).filter_map(|(name, group)| {
        Some((format!("groups.{name}.algorithm"), group.algorithm.as_ref()?))
    });
    for (key, section) in of_groups.chain([("algorithm".to_owned(), &scenario.algorithm)]) {
        build(registry, document, &key, &mut section.clone())?;
    }
    Ok(())
}

/// Also fills the algorithm's defaults into `section`, which stands at `key`.
pub(super) fn build(
    registry: &Registry,
    document: &Document,
    key: &str,
    section: &mut Map<String, Value>,
) -> Result<Rc<dyn Algorithm>, Error> {
    let mut settings = std::mem::take(section);
    let kind = settings.shift_remove("kind").unwrap_or_default();
    let registered = registry.algorithms.iter().find(|algorithm| kind == algorithm.name.as_str());
    let registered = registered.expect("the schema lists the kinds");
    let algorithm = (registered.build)(document, key, settings.into())?;
    section.insert("kind".to_owned(), registered.recorded_name.as_str().into());
    if let Value::Object(resolved) =
        algorithm.settings().map_err(|error| document.error(key, error.to_string()))?
    {
        section.extend(resolved);
    }
    Ok(algorithm.into())
}

/// `at_key` places the plan's refusal in the scenario.
pub(super) fn plan(
    algorithm: &dyn Algorithm,
    outline: &Outline,
    at_key: impl FnOnce(Diagnostic) -> Error,
) -> Result<Plan, Error> {
    catch_panic(|| algorithm.plan(outline))
        .map_err(|panic| Error::failed(format!("the algorithm's plan: {panic}")))?
        .map_err(at_key)
}

/// Refuses devices that could not read each other's messages.
pub(super) fn check_message_types(fleet: &Fleet, plan: Plan) -> Result<(), Diagnostic> {
    let in_use: BTreeSet<_> = fleet.group_of.iter().map(|&group| usize::from(group)).collect();
    let mut senders: Vec<_> = in_use.into_iter().map(|group| &fleet.groups[group]).collect();
    // Peers go on without a silent device, but a server keeps asking it.
    senders.retain(|group| plan.server.is_some() || !group.algorithm.is_silent());
    // Those with the scenario's own algorithm come first, so that the key at fault exists.
    let is_own = |algorithm| !Rc::ptr_eq(algorithm, &fleet.groups[0].algorithm);
    senders.sort_by_key(|&group| is_own(&group.algorithm));
    let mut seen = BTreeSet::new();
    senders.retain(|it| {
        seen.insert((it.algorithm.message_type(), it.algorithm.exchanges_bare_models()))
    });
    let pairs = senders
        .iter()
        .enumerate()
        .flat_map(|(at, other)| senders[..at].iter().map(move |first| (first, other)));
    let mut at_odds =
        pairs.filter(|(first, other)| !first.algorithm.understands(&*other.algorithm));
    let Some((first, other)) = at_odds.next() else { return Ok(()) };
    let others = match &first.name {
        Some(name) if is_own(&first.algorithm) => format!("groups.{name}.algorithm"),
        _ => "the scenario's algorithm".to_owned(),
    };
    let name = other.name.as_deref().unwrap_or_default();
    Err(diagnostic!(
        "groups.{name}.algorithm" => "its devices and those of {others} have different types of \
         message, and could not read each other's"; "use algorithms with the same `Message`. A Python \
         device can be among others in Python, `local` ones, and `gossip` ones that only push"
    ))
}

/// Says why a group with the plan `own` cannot take part in a run with the plan `run`.
pub(super) fn check_fit(own: Plan, run: Plan) -> Result<(), Diagnostic> {
    let rounds = |plan: Plan| plan.rounds.map_or("no".to_owned(), |rounds| rounds.to_string());
    if own.server.is_some() && (own.server, own.servers()) != (run.server, run.servers()) {
        Err(diagnostic!(
            "it needs other servers than the scenario's algorithm has; only that one brings servers"
        ))
    } else if own.rounds != run.rounds {
        let (own, run) = (rounds(own), rounds(run));
        Err(diagnostic!(
            "it counts {own} rounds, and the scenario's algorithm {run}"; "make them agree"
        ))
    } else if own.independent_starts && !run.independent_starts {
        Err(diagnostic!(
            "it gives each device its own start, and the scenario's algorithm does not";
            "swap the two"
        ))
    } else {
        Ok(())
    }
}

/// Refuses the first key, beyond `allowed`, in which a group's sections differ from the scenario's.
pub(super) fn check_group_keys(
    own: &Value,
    rest: &Value,
    allowed: &[&str],
) -> Result<(), Diagnostic> {
    for section in ["algorithm", "training"].into_iter().filter(|whole| !allowed.contains(whole)) {
        let (own, rest) = (&own[section], &rest[section]);
        for key in [own, rest].into_iter().filter_map(Value::as_object).flat_map(Map::keys) {
            let path = format!("{section}.{key}");
            if own[key] != rest[key] && !allowed.contains(&path.as_str()) {
                let remedy = match allowed {
                    [] => "remove it".to_owned(),
                    _ => format!("it can differ only in {}", allowed.join(", ")),
                };
                return Err(diagnostic!(
                    "{path}" => "is the server's in this algorithm, so a group must have the \
                     scenario's"; "{remedy}"
                ));
            }
        }
    }
    Ok(())
}

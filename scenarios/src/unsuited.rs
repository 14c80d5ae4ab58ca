//! Refuses the scenario's features that an algorithm has no place for. Each `reason` says what it does instead.

use device_api::{KeptState, Optimizer, Outline};
use diagnostic::{Diagnostic, diagnostic};

use crate::refuse_in;

/// For one without a mean that a rule or a server's noise could stand in.
pub(crate) fn refuse_rules(outline: &Outline, reason: &str) -> Result<(), Diagnostic> {
    if outline.aggregation.is_some() {
        return Err(
            diagnostic!("aggregation" => "a rule needs several devices' tensors in one mean, and {reason}"; "remove it"),
        );
    }
    refuse_central_noise(outline, reason)
}

pub(crate) fn refuse_central_noise(outline: &Outline, reason: &str) -> Result<(), Diagnostic> {
    if outline.privacy.is_some_and(|privacy| privacy.is_central()) {
        return Err(
            diagnostic!("privacy.noise" => "a server adds it to a mean of whole updates, and {reason}"; "use \"local\""),
        );
    }
    Ok(())
}

pub(crate) fn refuse_privacy(outline: &Outline, reason: &str) -> Result<(), Diagnostic> {
    outline.privacy.map_or(Ok(()), |_| {
        Err(diagnostic!("privacy" => "covers trainings and gradients, and {reason}"; "remove it"))
    })
}

pub(crate) fn refuse_attacks(outline: &Outline, reason: &str) -> Result<(), Diagnostic> {
    outline.attacking_group.as_ref().map_or(Ok(()), |name| {
        Err(diagnostic!("groups.{name}.attack" => "changes the updates that a device sends, and {reason}"; "remove it"))
    })
}

pub(crate) fn refuse_private_layers(outline: &Outline, reason: &str) -> Result<(), Diagnostic> {
    if outline.model.private.is_empty() {
        return Ok(());
    }
    Err(
        diagnostic!("training.private_layers" => "need a whole model of each device's own, and {reason}"; "remove them"),
    )
}

/// For one whose every round is one gradient and one step of an optimizer.
pub(crate) fn refuse_longer_trainings(outline: &Outline) -> Result<(), Diagnostic> {
    let training = &outline.training;
    let keys = [
        ("epochs", training.epochs.is_some_and(|epochs| epochs != 1)),
        ("steps", training.steps.is_some_and(|steps| steps != 1)),
        (
            "optimizer_state",
            training.optimizer_state == KeptState::Reset
                && training.update_rule() != Optimizer::Sgd,
        ),
    ];
    keys.into_iter().try_for_each(|(key, is_set)| {
        refuse_in("training", key, is_set, "a round of this algorithm is one step; remove it")
    })
}

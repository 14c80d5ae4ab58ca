//! Refuses evaluation settings that cannot be met, or would do nothing.

use datasets::DataSettings;
use device_api::{Metric, Plan};
use diagnostic::{Diagnostic, diagnostic};
use sim_core::{Cadence, Contacts, EvaluationPlan};

use super::{LoadedInputs, metrics};
use crate::scenario::{Models, Scenario, Scored};

/// For a run and for scoring one again.
pub(super) fn check_views(
    scenario: &Scenario,
    has_server: bool,
    loaded_inputs: &LoadedInputs,
) -> Result<(), Diagnostic> {
    let (settings, workload) = (&scenario.evaluation, &loaded_inputs.workload);
    if settings.samples_per_label.is_some() && !loaded_inputs.has_labels() {
        return Err(
            diagnostic!("evaluation.samples_per_label" => "a regression has no labels"; "use samples"),
        );
    }
    if settings.by_class && !loaded_inputs.has_labels() {
        return Err(
            diagnostic!("evaluation.by_class" => "a sample of this data set has no one label"; "remove it"),
        );
    }
    if settings.models.is_some() && !has_server {
        return Err(
            diagnostic!("evaluation.models" => "this algorithm has no server, so the devices' models are scored anyway"; "remove it"),
        );
    }
    if settings.device_models && settings.models == Some(Models::Devices) {
        return Err(
            diagnostic!("evaluation.device_models" => "the devices' models are scored already"; "remove it"),
        );
    }
    if settings.device_models || settings.models == Some(Models::Devices) {
        let key = if settings.device_models { "device_models" } else { "models" };
        refuse_stages(scenario.algorithm.get("kind"), key)?;
    }
    if settings.models == Some(Models::Server) && !scenario.training.private_layers.is_empty() {
        return Err(
            diagnostic!("evaluation.models" => "a server never gets the private layers, so its model is no whole one"; "remove it"),
        );
    }
    if settings.fine_tune.is_some_and(|it| it.epochs.and(it.steps).is_some()) {
        return Err(
            diagnostic!("evaluation.fine_tune.steps" => "cannot go with epochs"; "remove one"),
        );
    }
    if settings.membership_audit && workload.dataset().test.count == 0 {
        return Err(
            diagnostic!("evaluation.membership_audit" => "needs test samples"; "set or raise data.test_fraction"),
        );
    }
    if settings.device_models && !has_server {
        return Err(diagnostic!(
            "evaluation.device_models" => "this algorithm has no server, so the devices' models are scored anyway"; "remove it"
        ));
    }
    for (place, split) in settings.splits().iter().enumerate() {
        if settings.splits()[..place].contains(split) {
            return Err(
                diagnostic!("evaluation.on" => "{} comes twice", split.name(); "remove one"),
            );
        }
        let (count, key) = match split {
            Scored::Test => (workload.dataset().test.count, "data.test_fraction"),
            Scored::Validation => (workload.dataset().validation.count, "data.validation_fraction"),
            Scored::HeldOut => {
                (workload.partition().held_out.all().len(), "partition.held_out_fraction")
            }
            Scored::Train => continue,
        };
        if count == 0 {
            return Err(
                diagnostic!("evaluation.on" => "there are no {} samples to score on", split.name(); "set or raise {key}"),
            );
        }
    }
    Ok(())
}

/// For a run alone.
pub(in crate::experiment) fn check(
    scenario: &Scenario,
    plan: Plan,
    evaluation_plan: &EvaluationPlan,
    loaded_inputs: &LoadedInputs,
) -> Result<(), Diagnostic> {
    check_cadence(evaluation_plan.cadence, plan, &loaded_inputs.contacts)?;
    check_target(scenario, evaluation_plan.cadence, loaded_inputs)?;
    let settings = &scenario.evaluation;
    let draws_samples = settings.samples.or(settings.samples_per_label).is_some();
    if loaded_inputs.data_seed != DataSettings::DEFAULT_SEED
        && !loaded_inputs.is_data_drawn
        && !draws_samples
    {
        return Err(diagnostic!(
            "data.seed" => "this data set comes with its splits, so nothing is drawn"; "remove it"
        ));
    }
    if settings.devices.is_some()
        && evaluation_plan.views.iter().all(|view| Some(view.candidates[0].0) == view.server)
    {
        return Err(diagnostic!(
            "evaluation.devices" => "the server's model is scored, on the same samples for every device"; "remove it"
        ));
    }
    Ok(())
}

fn check_cadence(cadence: Cadence, plan: Plan, contacts: &Contacts) -> Result<(), Diagnostic> {
    match (cadence, plan.rounds, contacts.trace_end()) {
        (Cadence::Rounds(_), None, _) => Err(diagnostic!(
            "evaluation.every_rounds" => "this algorithm counts no rounds here";
            "use every_seconds or every_encounters"
        )),
        (Cadence::Encounters(_), _, None) => Err(diagnostic!(
            "evaluation.every_encounters" => "a topology has no encounters";
            "use every_rounds or every_seconds"
        )),
        _ => Ok(()),
    }
}

fn check_target(
    scenario: &Scenario,
    cadence: Cadence,
    loaded_inputs: &LoadedInputs,
) -> Result<(), Diagnostic> {
    match scenario.stop.and_then(|stop| stop.score) {
        Some(_) if cadence == Cadence::AtEnd => Err(diagnostic!(
            "stop.score" => "is checked at evaluations, and there is none before the end";
            "set evaluation.every_rounds, every_seconds or every_encounters"
        )),
        Some(score) if score > 1.0 && metrics(scenario, loaded_inputs)[0] == Metric::Accuracy => {
            Err(diagnostic!(
                "stop.score" => "an accuracy is at most 1, so {score} is never reached";
                "write 97% as 0.97"
            ))
        }
        _ => Ok(()),
    }
}

/// For a run in which the `evaluation` key asks for the devices' models.
pub(crate) fn refuse_stages(kind: Option<&serde_json::Value>, key: &str) -> Result<(), Diagnostic> {
    if kind.is_none_or(|kind| kind != "pipeline") {
        return Ok(());
    }
    Err(
        diagnostic!("evaluation.{key}" => "a pipeline's stage holds only some layers, and has no model to score"; "remove it"),
    )
}

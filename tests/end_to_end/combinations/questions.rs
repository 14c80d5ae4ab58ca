//! In every scenario, scoring changes nothing, `evaluate` repeats it, and a what-if is a fresh run.

use swarm_sim::{Random, RescoringOptions, Scored, Simulation, WarningKind, WhatIfOptions, json};

use super::Settings;
use super::invariants::{check_drawn, unless_refused};

fn check(random: &mut Random, settings: &Settings) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("runs.db");
    let settings = settings.clone().with("recording.checkpoint_every_steps", 5);
    let Some(run) = unless_refused(settings.simulation().record(&store)) else { return false };

    let asking =
        settings.clone().with("evaluation", json!({ "on": ["train", "test"], "by_class": true }));
    let asked = asking.simulation().record(&store).unwrap();
    let options = RescoringOptions {
        on: vec![Scored::Train, Scored::Test],
        by_class: true,
        ..Default::default()
    };
    let again = run.evaluate(&options).unwrap().evaluations.remove(0).breakdown.all_metrics;
    let mut scores = asked.summary()["all_metrics"].clone();
    // It is no score of a model.
    scores.as_object_mut().unwrap().remove("epsilon");
    assert_eq!((asked.digest(), scores), (run.digest(), json!(again)));

    let (device, mut options) =
        (vec![random.below(4).to_string()], WhatIfOptions { seeds: 1, ..Default::default() });
    match random.below(2 + usize::from(settings.get("trace").is_some())) {
        0 => options.devices = device,
        1 => options.data_of = device,
        _ => options.encounters = vec![12 + random.below(8) as u32],
    }
    let without = json!({ "devices": options.devices, "data_of": options.data_of, "encounters": options.encounters });
    let fresh =
        unless_refused(settings.clone().with("without", without.clone()).simulation().run());
    let what_if = unless_refused(Simulation::from_run(&run).what_if(&options));
    assert_eq!(
        what_if.as_ref().map(|it| it.0.digest().unwrap()),
        fresh.as_ref().map(|it| &*it.digest),
        "{without}"
    );
    // What is left out must not stall or break the rest, unless it cuts them off, or the world could have done that too.
    let is_hub =
        options.devices == ["0"] && settings.get("topology").is_some_and(|it| it["kind"] == "star");
    let is_rough =
        is_hub || ["churn", "trace", "groups.odd"].iter().any(|key| settings.get(key).is_some());
    for warning in fresh.iter().flat_map(|it| &it.warnings).filter(|_| run.warnings().is_empty()) {
        let is_harmless = matches!(warning.kind, WarningKind::Input | WarningKind::Algorithm);
        assert!(
            is_harmless || is_rough && warning.kind != WarningKind::Diverged,
            "{without}: {warning}"
        );
    }
    true
}

#[test]
fn drawn_scenarios_answer_questions() {
    check_drawn(80, "questions", check);
}

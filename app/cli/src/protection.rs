//! The lines of a summary about privacy, and about whom a rule turned down.

use run_store::Run;
use sim_core::{PrivacyReport, VerdictReport};

use super::units::{count, score};

pub(super) fn facts(run: &Run) -> Vec<(&'static str, String)> {
    let mut facts = Vec::new();
    if let Some(PrivacyReport {
        epsilon,
        delta,
        noise_multiplier,
        devices_stopped,
        unprotected,
        ..
    }) = &run.privacy
    {
        let bound = epsilon.map_or("no bound on ε".to_owned(), |it| {
            format!("ε {} for the worst device", score(Some(it)))
        });
        facts.push((
            "privacy",
            format!(
                "{bound}, at δ {delta:e} and noise multiplier {}",
                score(Some(*noise_multiplier))
            ),
        ));
        facts.extend(
            (*devices_stopped > 0)
                .then(|| ("budget", format!("stopped {} device(s)", count(*devices_stopped)))),
        );
        facts.push(("not covered", unprotected.join("; ")));
    }
    if let Some(VerdictReport { judged, turned_down, precision, recall, attackers_share }) =
        run.report.as_ref().and_then(|it| it.verdicts)
    {
        let rates =
            [("precision", precision), ("recall", recall), ("attackers' share", attackers_share)];
        let rates = rates
            .iter()
            .filter(|it| it.1.and(recall).is_some())
            .map(|(name, rate)| format!(", {name} {}", score(*rate)));
        facts.push((
            "turned down",
            format!(
                "{} of {} tensors{}",
                count(turned_down),
                count(judged),
                String::from_iter(rates)
            ),
        ));
    }
    facts
}

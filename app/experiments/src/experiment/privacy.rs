//! Checks the `privacy` section, names what it does not cover, and finds the noise for a given ε.

use device_api::{Loss, Outline, Plan, Protection, Server};
use diagnostic::{Diagnostic, diagnostic};
use models::data::Shares;
use pools::IdlePool;
use sim_core::{
    Cadence, EvaluationPlan, Fleet, Record, Recorder, RunError, Simulation, Stepwise, Stop,
};

use super::{Experiment, notes};
use crate::scenario::{Models, Scenario};

/// Each step of DP-SGD is a few jobs, and all those of one training are in memory at once.
const TRAINING_STEPS_MAX: u64 = 200_000;
/// Unless it must count every step, a rehearsal ends after so many events for each device, and these.
const REHEARSED_EVENTS_PER_DEVICE: usize = 8;
const REHEARSED_EVENTS_MIN: usize = 20_000;

/// Sets the fleet's privacy, with any noise in place of that which [`Experiment::rehearse`] finds.
pub(super) fn settle(
    scenario: &Scenario,
    outline: &Outline,
    (plan, shares): (Plan, &Shares),
    fleet: &mut Fleet,
) -> Result<(), Diagnostic> {
    let Some(mut privacy) = scenario.privacy else { return Ok(()) };
    if privacy.is_central() && (plan.server.is_none() || fleet.groups[0].algorithm.is_silent()) {
        return Err(
            diagnostic!("privacy.noise" => "this algorithm has no server that averages updates"; "use \"local\""),
        );
    }
    if privacy.is_central() && outline.aggregation.is_some() {
        return Err(
            diagnostic!("privacy.noise" => "a server's noise hides one device in a mean, and not in what the aggregation rule gives"; "use \"local\""),
        );
    }
    if privacy.kind == Protection::DpSgd {
        let sets = match plan.server {
            Some(Server::WithAllData) => vec![shares.all()],
            _ => (0..shares.devices()).map(|device| shares.of(device)).collect(),
        };
        check_dp_sgd(outline, fleet, &sets)?;
    }
    let statistics = notes::pooled_statistics(scenario)
        .into_iter()
        .map(|key| format!("the statistics for {key}"));
    let is_personal = plan.personal_models
        || !outline.model.private.is_empty()
        || scenario.evaluation.device_models
        || scenario.evaluation.models == Some(Models::Devices);
    let others = [
        (
            "the devices' own models, which get no noise and are scored",
            privacy.is_central() && is_personal,
        ),
        ("a sample that several devices hold, for which their ε add up", has_repeats(shares.all())),
        ("the running statistics of batch normalisation", outline.model.has_running_statistics),
        ("the samples of pretrain", scenario.pretrain.is_some()),
    ];
    fleet.unprotected = vec!["each device's number of samples".to_owned()];
    fleet
        .unprotected
        .extend(statistics.chain(others.iter().filter(|it| it.1).map(|it| it.0.to_owned())));
    privacy.noise_multiplier.get_or_insert(1.0);
    fleet.privacy = Some(privacy);
    Ok(())
}

fn has_repeats(rows: &[u32]) -> bool {
    let mut sorted = rows.to_vec();
    sorted.sort_unstable();
    sorted.windows(2).any(|pair| pair[0] == pair[1])
}

/// Each of `sets` is what one device trains on.
fn check_dp_sgd(outline: &Outline, fleet: &Fleet, sets: &[&[u32]]) -> Result<(), Diagnostic> {
    let (training, samples) =
        (&outline.training, sets.iter().map(|it| it.len()).max().unwrap_or(0));
    if sets.iter().any(|rows| has_repeats(rows)) {
        Err(
            diagnostic!("partition.with_replacement" => "a sample is trained on as several, and DP-SGD's ε holds only if it counts once"; "remove it"),
        )
    } else if outline.model.has_running_statistics {
        Err(
            diagnostic!("privacy.kind" => "batch normalisation mixes a batch's samples, so that none has a gradient of its own"; "use group or layer normalisation"),
        )
    } else if training.class_weights.is_some() && training.loss == Some(Loss::CrossEntropy) {
        Err(
            diagnostic!("training.class_weights" => "they act through a batch's total weight, and DP-SGD takes each sample alone"; "remove them"),
        )
    } else if fleet.groups.iter().any(|group| group.training.steps_on(samples) > TRAINING_STEPS_MAX)
    {
        Err(
            diagnostic!("training" => "under DP-SGD one training may have {TRAINING_STEPS_MAX} steps"; "use fewer, and more rounds"),
        )
    } else {
        Ok(())
    }
}

struct Discard;

impl Recorder for Discard {
    fn record(&mut self, _: Record) -> Result<(), RunError> {
        Ok(())
    }
}

impl Experiment {
    /// Runs the hooks of a private run without arithmetic, to see what they send and how many steps they take.
    /// A given ε gets at least `noise_min`.
    pub(super) fn rehearse(&mut self, noise_min: f64) -> Result<(), Diagnostic> {
        let Some(privacy) = self.fleet.privacy else { return Ok(()) };
        let (exposures, noise) = self.rehearsal(privacy.epsilon);
        if let Some((settings, noise)) = self.fleet.privacy.as_mut().zip(noise.transpose()?) {
            let noise = *settings.noise_multiplier.insert(noise.max(noise_min));
            self.loaded_inputs
                .notes
                .push(format!("privacy.epsilon takes a noise multiplier of {noise:.4}"));
        }
        let all = [self.fleet.unprotected.clone(), exposures].concat();
        let remarks = if all.len() > 1 {
            &mut self.loaded_inputs.warnings
        } else {
            &mut self.loaded_inputs.notes
        };
        remarks.push(format!("ε does not cover {}", all.join("; ")));
        Ok(())
    }

    fn rehearsal(&self, epsilon: Option<f64>) -> (Vec<String>, Option<Result<f64, Diagnostic>>) {
        let at_end = EvaluationPlan { cadence: Cadence::AtEnd, ..self.evaluation_plan.clone() };
        let mut stop: Stop = self.scenario.stop.unwrap_or_default();
        stop.score = None;
        let simulation =
            Simulation { is_dry: true, stop, evaluation_plan: &at_end, ..self.simulation() };
        let (mut pool, mut recorder) = (IdlePool::default(), Discard);
        let uncounted = |error: RunError| diagnostic!("privacy.epsilon" => "needs a dry run to count the steps, and that failed: {error}"; "give noise_multiplier, and perhaps a budget");
        // A real fault comes again in the run.
        let mut run = match Stepwise::start(simulation, &mut pool, &mut recorder) {
            Ok(run) => run,
            Err(error) => return (Vec::new(), epsilon.map(|_| Err(uncounted(error)))),
        };
        let events = epsilon.map_or(
            REHEARSED_EVENTS_MIN + REHEARSED_EVENTS_PER_DEVICE * self.contacts().devices(),
            |_| usize::MAX,
        );
        let end = (0..events).map(|_| run.step()).find(|step| *step != Ok(true));
        let noise = epsilon.map(|epsilon| {
            end.transpose().map_err(uncounted)?;
            run.noise_for(epsilon).ok_or_else(
                || diagnostic!("privacy.epsilon" => "no noise gives it, or no device trains"; "raise it, or give noise_multiplier"),
            )
        });
        (run.exposures(), noise)
    }
}

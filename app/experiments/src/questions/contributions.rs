//! What each device's data was worth to a run.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use device_api::DeviceId;
use keyed_random::Random;
use run_store::{RunId, TrialScores};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Inquiry;
use super::trials::{TRIALS_MAX, Trial};
use crate::Error;
use crate::comparison::{RunScore, Spread};
use crate::experiment::InputCache;

const SEEDS: u32 = 3;
/// The default budget is of so many runs for each device.
const RUNS_PER_DEVICE: usize = 10;

/// How a device's worth is defined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// What the score loses without this device's data
    #[default]
    LeaveOneOut,
    /// What its data adds to that of the others, on average over the orders in which they could join
    Shapley,
}

/// How to rank the devices.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct ContributionOptions {
    /// By default leave-one-out.
    pub method: Method,
    /// The score; by default accuracy, or mse in regression.
    pub metric: Option<String>,
    /// The seeds of training, with the run's own; by default 3, and 1 for Shapley values.
    pub seeds: Option<u32>,
    /// The most runs; for Shapley values ten for each device by default.
    pub budget: Option<usize>,
}

/// The devices that have training samples, by what those were worth.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Contributions {
    #[doc(hidden)]
    pub run: RunId,
    /// How worth is defined.
    pub method: Method,
    /// The score's name.
    pub metric: String,
    /// What it was measured on.
    pub scored_on: String,
    /// The seeds of training.
    pub seeds: u32,
    /// The orders that were drawn, if Shapley values were sampled.
    pub orders: Option<usize>,
    /// The runs behind it, besides the recorded one.
    pub runs: usize,
    /// Those of them that the store did not have yet.
    pub runs_computed: usize,
    /// The most valuable first.
    pub devices: Vec<Contribution>,
}

/// What one device's data was worth.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Contribution {
    /// Its label.
    pub device: String,
    /// Its training samples.
    pub samples: usize,
    /// In the score's units. It is positive if the data helped, also where lower scores are better, and NaN if a
    /// run behind it diverged.
    pub value: f64,
    /// The 95% confidence interval, over the seeds or the orders; `None` if there is but one.
    pub interval: Option<[f64; 2]>,
}

/// One estimate of every device's worth: for each, a sum of weights times trials' scores.
pub(super) type Estimate = Vec<Vec<(f64, Trial)>>;

impl Inquiry<'_> {
    pub fn contributions(&self, options: &ContributionOptions) -> Result<Contributions, Error> {
        let cache = &mut InputCache::default();
        let (experiment, scenario, score) = self.begin(options.metric.as_deref(), cache)?;
        if self.run.devices_diverged.is_some() {
            return Err(Error::bad_input(format!(
                "run {} diverged, so its score is not what its data made it; mend that, and ask of the new run",
                self.run.id
            )));
        }
        let shares = &experiment.loaded_inputs.workload.partition().train;
        let all = (0..shares.devices() as u32).map(DeviceId);
        let holders = Vec::from_iter(all.clone().filter(|it| !shares.of(it.index()).is_empty()));
        let seeds =
            options.seeds.unwrap_or(if options.method == Method::Shapley { 1 } else { SEEDS });
        let (estimates, is_sampled) = plan(options, &holders, seeds, experiment.scenario.seed)?;
        let trials =
            Vec::from_iter(estimates.iter().flatten().flatten().map(|term| term.1.clone()));
        let labels = Vec::from_iter(all.map(|device| experiment.label(device)));
        let (scores, runs_computed) = self.try_all(&scenario, &labels, &trials, cache, 0)?;

        let holders =
            holders.iter().map(|it| (labels[it.index()].clone(), shares.of(it.index()).len()));
        let devices = rank(&estimates, &scores, &score, holders);
        Ok(Contributions {
            run: self.run.id,
            method: options.method,
            scored_on: score.scored_on.to_string(),
            metric: score.name,
            seeds,
            orders: is_sampled.then_some(estimates.len()),
            runs: scores.len() - 1,
            runs_computed,
            devices,
        })
    }
}

/// `holders` are the labels and the numbers of samples of the estimates' devices.
pub(super) fn rank(
    estimates: &[Estimate],
    scores: &BTreeMap<String, TrialScores>,
    score: &RunScore,
    holders: impl Iterator<Item = (String, usize)>,
) -> Vec<Contribution> {
    let sign = if score.is_maximized { 1.0 } else { -1.0 };
    let term = |(weight, trial): &(f64, Trial)| {
        weight
            * scores[&trial.name()]
                .means
                .get(&score.reported)
                .copied()
                .flatten()
                .unwrap_or(f64::NAN)
    };
    let contribution = |(at, (device, samples)): (usize, _)| {
        let values =
            estimates.iter().map(|estimate| sign * estimate[at].iter().map(term).sum::<f64>());
        let Spread { mean, interval, .. } = Spread::of(values).expect("there is an estimate");
        Contribution { device, samples, value: mean, interval }
    };
    let mut devices = Vec::from_iter(holders.enumerate().map(contribution));
    let rank = |it: &Contribution| if it.value.is_nan() { f64::INFINITY } else { -it.value };
    devices.sort_by(|one, other| rank(one).total_cmp(&rank(other)));
    devices
}

/// The estimates that fit the budget, and whether they are of sampled orders.
fn plan(
    options: &ContributionOptions,
    holders: &[DeviceId],
    seeds: u32,
    own_seed: u64,
) -> Result<(Vec<Estimate>, bool), Error> {
    let (count, each_seed) = (holders.len(), 0..u64::from(seeds));
    if count == 0 || seeds == 0 {
        return Err(Error::bad_input(if seeds == 0 {
            "seeds: give at least 1"
        } else {
            "no device of this run has training samples"
        }));
    }
    if options.budget > Some(TRIALS_MAX) {
        return Err(Error::bad_input(format!("budget: give at most {TRIALS_MAX} runs")));
    }
    // The recorded run is one of them, and costs nothing.
    let runs = |per_seed: usize| per_seed.saturating_mul(seeds as usize) - 1;
    let too_few = |what: &str, needed: usize, budget: usize, remedy: &str| {
        Err(Error::bad_input(format!(
            "{what} of {count} devices with {seeds} seed(s) take {needed} runs, and the budget is {budget}; {remedy}"
        )))
    };
    if options.method == Method::LeaveOneOut {
        let budget = options.budget.unwrap_or(TRIALS_MAX);
        if runs(count + 1) > budget {
            return too_few(
                "leave-one-out values",
                runs(count + 1),
                budget,
                "use fewer seeds, or a larger budget",
            );
        }
        return Ok((each_seed.map(|seed| leave_one_out(holders, seed)).collect(), false));
    }
    let budget = options.budget.unwrap_or((RUNS_PER_DEVICE * count).min(TRIALS_MAX));
    if count < 32 && runs(1 << count) <= budget {
        return Ok((each_seed.map(|seed| exact(holders, seed)).collect(), false));
    }
    let (mut estimates, mut names) = (Vec::new(), BTreeSet::new());
    for number in 0.. {
        let estimate = sampled(holders, number, seeds, own_seed);
        names.extend(
            estimate.iter().flatten().filter(|it| !it.1.is_the_run()).map(|it| it.1.name()),
        );
        if names.len() > budget {
            break;
        }
        estimates.push(estimate);
    }
    let orders_min = seeds.max(2) as usize;
    if estimates.len() < orders_min {
        return too_few("sampled Shapley values", orders_min * (count + 1), budget, "raise it");
    }
    Ok((estimates, true))
}

pub(super) fn leave_one_out(holders: &[DeviceId], seed: u64) -> Estimate {
    holders.iter().flat_map(|&device| steps(Trial::new(seed, [device].into()))).collect()
}

/// That of the order with this number.
pub(super) fn sampled(holders: &[DeviceId], number: u64, seeds: u32, own_seed: u64) -> Estimate {
    let mut places = Vec::from_iter(0..holders.len());
    Random::shared(own_seed, "Shapley orders").substream(number).shuffle(&mut places);
    let order = places.iter().map(|&at| holders[at]).collect();
    let steps = steps(Trial::new(number % u64::from(seeds), order));
    let mut by_device = Vec::from_iter(places.into_iter().zip(steps));
    by_device.sort_unstable_by_key(|it| it.0);
    by_device.into_iter().map(|it| it.1).collect()
}

/// For each device of a trial's order, the score before its data is taken away less the score after.
fn steps(start: Trial) -> Vec<Vec<(f64, Trial)>> {
    let trials = Vec::from_iter(successors(Some(start), Trial::and_next));
    trials.windows(2).map(|pair| vec![(1.0, pair[0].clone()), (-1.0, pair[1].clone())]).collect()
}

/// Shapley's sum over every set of devices that can be left out.
pub(super) fn exact(holders: &[DeviceId], seed: u64) -> Estimate {
    let count = holders.len();
    // The share of the orders in which a device comes right after a given set of this size.
    let weight = |size: usize| {
        (0..size).fold(1.0 / count as f64, |weight, at| {
            weight * (at + 1) as f64 / (count - 1 - at) as f64
        })
    };
    let mut estimate = vec![Vec::new(); count];
    for set in 0..1_u32 << count {
        let is_out = |at: usize| set >> at & 1 == 1;
        let order = (0..count).filter(|&at| is_out(at)).map(|at| holders[at]).collect();
        let trial = successors(Some(Trial::new(seed, order)), Trial::and_next)
            .last()
            .expect("it has a start");
        let size = set.count_ones() as usize;
        for (at, terms) in estimate.iter_mut().enumerate() {
            terms.push((if is_out(at) { -weight(size - 1) } else { weight(size) }, trial.clone()));
        }
    }
    estimate
}

//! What `what-if` and `contributions` found, from the scores that they kept. Nothing is run or written.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use device_api::DeviceId;
use run_store::{Run, Status, Store, TrialScores};

use super::contributions::{Estimate, exact, leave_one_out, rank, sampled};
use super::trials::Trial;
use super::{Contributions, Difference, Method};
use crate::Error;
use crate::comparison::RunScore;

/// Of a what-if from its parent, beside all the seeds that are kept with that.
pub fn kept_difference(
    store: &mut Store,
    run: &Run,
    metric: Option<&str>,
) -> Result<Difference, Error> {
    let refuse = |problem: &str| Err(Error::bad_input(format!("run {} {problem}", run.id)));
    if run.parent_digest.is_none() {
        return refuse("is no what-if; `swarm-sim what-if` makes one");
    }
    let parents = run.parent.map(|id| store.runs_between(id, id)).transpose()?.unwrap_or_default();
    let Some(parent) = parents.iter().find(|parent| parent.digest == run.parent_digest) else {
        return refuse("is a what-if of a run that this store no longer has");
    };
    if run.status != Status::Finished {
        return refuse("has no final scores yet; let it finish, or resume it");
    }
    let score = RunScore::chosen(parent, metric)?;
    let mut over_seeds = vec![store.final_scores(parent)?];
    while let Some(scores) =
        store.kept_trial(parent, &Trial::new(over_seeds.len() as u64, [].into()).name())?
    {
        over_seeds.push(scores);
    }
    let (after, labels) = (store.final_scores(run)?, store.device_labels(run)?);
    let label = |device: DeviceId| labels[device.index()].clone();
    Ok(Difference::of(score, &Vec::from_iter(&over_seeds), &after, label))
}

/// By each method for which the run has enough trials, with as many seeds or orders as those bear.
pub fn kept_contributions(
    store: &mut Store,
    run: &Run,
    metric: Option<&str>,
) -> Result<Vec<Contributions>, Error> {
    let names = store.trial_names(run)?;
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let (counts, labels) = (store.sample_counts(run)?, store.device_labels(run)?);
    let holders =
        Vec::from_iter((0..run.devices as u32).map(DeviceId).filter(|it| counts[it.index()] > 0));
    if holders.is_empty() || names.len() < holders.len() {
        return Ok(Vec::new());
    }
    let own_seed = store.provenance(run)?.scenario["seed"].as_u64().unwrap_or_default();
    let mut all = Vec::new();
    for Plan { method, estimates, seeds, is_sampled } in plans(&names, &holders, own_seed) {
        let mut scores = BTreeMap::<String, TrialScores>::new();
        for (_, trial) in estimates.iter().flatten().flatten() {
            if let Entry::Vacant(entry) = scores.entry(trial.name()) {
                let kept = match trial.is_the_run() {
                    true => store.final_scores(run)?,
                    false => store.kept_trial(run, entry.key())?.unwrap_or_default(),
                };
                entry.insert(kept);
            }
        }
        let score = RunScore::chosen(run, metric)?;
        let holders = holders.iter().map(|it| (labels[it.index()].clone(), counts[it.index()]));
        all.push(Contributions {
            run: run.id,
            method,
            devices: rank(&estimates, &scores, &score, holders),
            scored_on: score.scored_on.to_string(),
            metric: score.name,
            seeds,
            orders: is_sampled.then_some(estimates.len()),
            runs: scores.len() - 1,
            runs_computed: 0,
        });
    }
    Ok(all)
}

struct Plan {
    method: Method,
    estimates: Vec<Estimate>,
    seeds: u32,
    is_sampled: bool,
}

/// For each method, the largest that has all its trials among `names`.
fn plans(names: &BTreeSet<String>, holders: &[DeviceId], own_seed: u64) -> Vec<Plan> {
    let is_kept = |estimate: &Estimate| {
        estimate.iter().flatten().all(|(_, it)| it.is_the_run() || names.contains(&it.name()))
    };
    let leading = |make: &dyn Fn(u64) -> Estimate| {
        Vec::from_iter((0..=names.len() as u64).map(make).take_while(is_kept))
    };
    let over_seeds = |method, estimates: Vec<Estimate>| {
        let seeds = estimates.len() as u32;
        (seeds > 0).then_some(Plan { method, estimates, seeds, is_sampled: false })
    };
    let of_orders = |seeds: u32| {
        let estimates = leading(&|number| sampled(holders, number, seeds, own_seed));
        let is_enough = estimates.len() >= seeds.max(2) as usize;
        is_enough.then_some(Plan { method: Method::Shapley, estimates, seeds, is_sampled: true })
    };
    let other_seeds = (1..).take_while(|&seed| names.contains(&Trial::new(seed, [].into()).name()));
    let may_be_exact = holders.len() < 32 && 1 << holders.len() <= names.len() + 1;
    let exact = if may_be_exact { leading(&|seed| exact(holders, seed)) } else { Vec::new() };
    let shapley = over_seeds(Method::Shapley, exact).or_else(|| {
        let seeds = 1..=1 + other_seeds.count() as u32;
        seeds.filter_map(of_orders).max_by_key(|plan| plan.estimates.len())
    });
    let one_out = over_seeds(Method::LeaveOneOut, leading(&|seed| leave_one_out(holders, seed)));
    one_out.into_iter().chain(shapley).collect()
}

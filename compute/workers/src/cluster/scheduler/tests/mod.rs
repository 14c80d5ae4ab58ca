mod harness;

use std::time::Duration;

use jobs::{JobId, ValueId};
use keyed_random::Random;

use self::harness::{Harness, MODEL_ELEMENTS, op};
use crate::exchange::Command;

/// A millisecond, at the speed of the harness's machines.
const FLOPS: u64 = 5_000_000;

fn chain(harness: &mut Harness, salt: f32, jobs: usize) -> ValueId {
    let mut last = harness.compute(op(0, salt), &[], FLOPS);
    for _ in 1..jobs {
        let next = harness.compute(op(0, salt), &[last], FLOPS);
        harness.release(std::mem::replace(&mut last, next));
    }
    last
}

fn computed(harness: &Harness) -> Vec<usize> {
    harness.machines.iter().map(|machine| machine.computed.len()).collect()
}

#[test]
fn a_chain_is_queued_where_its_input_is_made_and_no_value_moves() {
    let mut harness = Harness::new(2);
    chain(&mut harness, 1.0, 8);
    chain(&mut harness, 2.0, 8);
    harness.poll().unwrap();
    // Before any answer has come.
    for machine in &harness.machines {
        assert_eq!(machine.inbox.iter().filter(|it| matches!(it, Command::Run(..))).count(), 8);
    }
    harness.settle(&[0, 1]).unwrap();
    assert_eq!(computed(&harness), [8, 8]);
    assert!(harness.machines.iter().all(|machine| machine.values_received == 0));
}

#[test]
fn an_idle_worker_takes_from_a_long_queue_and_gets_the_input_once() {
    let mut harness = Harness::new(2);
    let model = chain(&mut harness, 1.0, 1);
    harness.settle(&[0, 1]).unwrap();
    (0..100).for_each(|salt| _ = harness.compute(op(0, salt as f32), &[model], FLOPS));
    harness.settle(&[0, 1]).unwrap();
    assert!(computed(&harness).iter().all(|&jobs| jobs >= 40), "{:?}", computed(&harness));
    assert_eq!(harness.machines[1].values_received, 1);
}

/// Two machines have made a model each, and a job needs both.
fn merging() -> Harness {
    let mut harness = Harness::new(2);
    let models = [chain(&mut harness, 1.0, 1), chain(&mut harness, 2.0, 1)];
    harness.settle(&[0, 1]).unwrap();
    harness.compute(op(0, 3.0), &models, FLOPS);
    harness
}

#[test]
fn a_value_is_relayed_only_between_workers_that_cannot_reach_each_other() {
    for (is_partitioned, relayed, passed) in [(false, 0, 2400), (true, 1, 0)] {
        let mut harness = merging();
        harness.is_partitioned = is_partitioned;
        harness.settle(&[0, 1]).unwrap();
        let bytes = harness.scheduler.load().bytes_between_workers;
        assert_eq!((harness.values_seen, bytes), (relayed, passed));
    }
}

#[test]
fn a_value_whose_source_dies_while_it_is_under_way_is_computed_again() {
    let mut harness = merging();
    harness.poll().unwrap();
    for machine in 0..2 {
        (0..3).for_each(|_| harness.read(machine));
        harness.tell(machine);
    }
    let (source, _, id, _) = harness.parcels.remove(0);
    harness.kill(source);
    harness.fetch(JobId(2).output(0));
    harness.settle(&[1 - source]).unwrap();
    assert_eq!(harness.machines[1 - source].computed[1..], [id.job(), JobId(2)]);
}

#[test]
fn a_job_is_drawn_to_the_worker_that_holds_what_its_result_will_meet() {
    for partner in 0..2 {
        let mut harness = Harness::new(2);
        let models = [chain(&mut harness, 1.0, 1), chain(&mut harness, 2.0, 1)];
        harness.settle(&[0, 1]).unwrap();
        let merged = harness.compute(op(0, 3.0), &models, FLOPS);
        harness.compute(op(0, 4.0), &[merged, models[partner]], FLOPS);
        assert!(harness.scheduler.affinity(&harness.scheduler.tasks[&JobId(2)].job, partner) > 0);
        assert!(
            harness.scheduler.affinity(&harness.scheduler.tasks[&JobId(2)].job, 1 - partner) < 0
        );
    }
}

#[test]
fn a_short_job_gets_the_only_handle_of_an_input_that_nothing_else_needs() {
    // Only the first of these is both short, and the last to need its input.
    for (flops, is_released, owned) in
        [(FLOPS, true, 1), (FLOPS, false, 0), (1000 * FLOPS, true, 0)]
    {
        let mut harness = Harness::new(1);
        let model = chain(&mut harness, 1.0, 1);
        let next = harness.compute(op(0, 2.0), &[model], flops);
        is_released.then(|| harness.release(model));
        harness.fetch(next);
        harness.settle(&[0]).unwrap();
        assert_eq!(harness.machines[0].inputs_owned, owned);
    }
}

#[test]
fn an_input_that_a_failed_job_has_spent_is_computed_again() {
    let mut harness = Harness::new(1);
    let last = chain(&mut harness, 1.0, 2);
    harness.fetch(last);
    harness.poll().unwrap();
    (0..10).for_each(|_| harness.read(0));
    (0..2).for_each(|_| harness.work(0));
    harness.machines[0].fails = true;
    harness.start_another();
    harness.settle(&[0, 1]).unwrap();
    assert_eq!(harness.machines[0].inputs_owned, 1);
    assert_eq!(harness.machines[1].computed, [JobId(0), JobId(1)]);
}

#[test]
fn a_stragglers_jobs_are_run_again_elsewhere() {
    let mut harness = Harness::new(2);
    let ends = [chain(&mut harness, 1.0, 3), chain(&mut harness, 2.0, 3)];
    ends.into_iter().for_each(|end| harness.fetch(end));
    harness.settle(&[1]).unwrap();
    assert_eq!(computed(&harness), [0, 6]);
}

#[test]
fn a_lost_value_is_recomputed_from_the_last_checkpoint() {
    let mut harness = Harness::new(1);
    let saved = chain(&mut harness, 1.0, 5);
    harness.checkpoint();
    let later = harness.compute(op(0, 2.0), &[saved], FLOPS);
    let last = harness.compute(op(0, 3.0), &[later], FLOPS);
    [saved, later].into_iter().for_each(|id| harness.release(id));
    harness.settle(&[0]).unwrap();
    harness.kill(0);
    harness.start(0, u64::MAX);
    harness.fetch(last);
    harness.settle(&[0]).unwrap();
    assert_eq!(harness.machines[0].computed, [JobId(5), JobId(6)]);
}

#[test]
fn a_worker_that_drains_leaves_nothing_to_recompute() {
    let mut harness = Harness::new(1);
    let last = chain(&mut harness, 1.0, 5);
    harness.settle(&[0]).unwrap();
    harness.drain(0);
    (0..20).for_each(|_| harness.turn(&[0]));
    assert_eq!(harness.machines[0].worker, None);
    harness.fetch(last);
    harness.settle(&[]).unwrap();
}

#[test]
fn a_drain_calls_back_nothing_that_another_worker_has_done() {
    let mut harness = Harness::new(2);
    chain(&mut harness, 1.0, 3);
    harness.poll().unwrap();
    (0..10).for_each(|_| harness.read(0));
    (0..6).for_each(|_| harness.work(0));
    harness.drain(1);
    harness.handle(1);
    harness.settle(&[0]).unwrap();
    assert_eq!(harness.machines[0].computed, [JobId(0), JobId(1), JobId(2)]);
}

#[test]
fn what_a_worker_has_no_room_for_goes_to_the_disk_beyond_the_budget() {
    let mut harness = Harness::new(1);
    harness.machines[0].budget_bytes = 0;
    let models: Vec<_> = (0..10).map(|salt| chain(&mut harness, salt as f32, 1)).collect();
    (0..100).for_each(|_| harness.turn(&[0]));
    // Four of the ten stay in memory.
    assert_eq!(harness.scheduler.effort.bytes_spilled, 6 * 4 * u64::from(MODEL_ELEMENTS));
    let merged = harness.compute(op(0, 1.0), &models, FLOPS);
    harness.fetch(merged);
    harness.settle(&[0]).unwrap();
}

#[test]
fn a_job_that_fails_everywhere_ends_the_run_after_three_tries() {
    for (machines, tries) in [(1, 1), (2, 2), (5, 3)] {
        let mut harness = Harness::new(machines);
        harness.machines.iter_mut().for_each(|machine| machine.fails = true);
        chain(&mut harness, 1.0, 2);
        let error = harness.settle(&(0..machines).collect::<Vec<_>>()).unwrap_err().to_string();
        assert!(error.contains("it is broken (the job was tried on w0"), "{error}");
        assert_eq!(computed(&harness).iter().sum::<usize>(), tries);
    }
}

#[test]
fn a_job_that_fails_on_one_worker_is_done_by_another() {
    let mut harness = Harness::new(2);
    harness.machines[0].fails = true;
    let last = chain(&mut harness, 1.0, 4);
    harness.fetch(last);
    harness.settle(&[0, 1]).unwrap();
    assert_eq!(harness.machines[1].computed.len(), 4);
}

#[test]
fn a_job_that_kills_every_worker_ends_the_run() {
    let mut harness = Harness::new(1);
    chain(&mut harness, 1.0, 1);
    let mut kills = 0;
    while harness.poll().is_ok() {
        harness.kill(0);
        harness.start(0, u64::MAX);
        kills += 1;
    }
    assert_eq!(kills, 8);
}

fn order_something(harness: &mut Harness, random: &mut Random) {
    let live: Vec<_> = harness.live.keys().copied().collect();
    let inputs = if live.is_empty() { 0 } else { [0, 1, 1, 2, 2, 3, 9][random.below(7)] };
    let picked: Vec<_> = (0..inputs).map(|_| live[random.below(live.len())]).collect();
    match (random.below(if live.len() > 12 { 30 } else { 20 }), picked.first()) {
        (0, _) if random.below(4) == 0 => harness.checkpoint(),
        (1 | 2, Some(&id)) => harness.fetch(id),
        (3, Some(&id)) => harness.observe(id),
        (16.., Some(&id)) => harness.release(id),
        _ => {
            let op = op([0, 0, 0, 1, 2][random.below(5)], random.below(1000) as f32);
            harness.compute(op, &picked, [1000, FLOPS, 20 * FLOPS][random.below(3)]);
            // As a device replaces its model.
            picked
                .first()
                .filter(|_| random.below(3) == 0)
                .into_iter()
                .for_each(|&id| harness.release(id));
        }
    }
}

fn simulate(seed: u64) {
    let mut random = Random::shared(seed, "scheduler test");
    let machines: Vec<_> = (0..1 + random.below(4)).collect();
    let mut harness = Harness::new(machines.len());
    let (mut frozen, mut kills_left) = (vec![false; machines.len()], 7);
    let parcel_delay = [5, 30, 200][random.below(3)];
    for _ in 0..4000 {
        let machine = random.below(machines.len());
        let is_alive = harness.machines[machine].worker.is_some();
        match random.below(1000) {
            0..60 if harness.orders < harness.finished + 60 => {
                order_something(&mut harness, &mut random)
            }
            60..100 => harness.poll().unwrap(),
            100..110 => harness.wait(Duration::from_millis(random.below(300) as u64)),
            110..130 if !is_alive => {
                harness.start(machine, [5_000, 20_000, u64::MAX][random.below(3)])
            }
            130..132 if kills_left > 0 => {
                kills_left -= 1;
                harness.kill(machine);
                harness.parcels.retain(|(from, ..)| *from != machine || random.below(2) == 0);
            }
            // In any order, and for some seeds very late.
            _ if !harness.parcels.is_empty() && random.below(parcel_delay) == 0 => {
                harness.is_partitioned = random.below(5) == 0;
                harness.carry(random.below(harness.parcels.len()), random.below(5) == 0);
            }
            132 => harness.drain(machine),
            133..136 => frozen[machine] = !frozen[machine],
            _ if frozen[machine] || !is_alive => {}
            136..450 => harness.read(machine),
            450..700 => harness.work(machine),
            _ => harness.tell(machine),
        }
    }
    // A machine that is yet to drain must have gone before it can be started again.
    for _ in 0..2000 {
        harness.poll().unwrap();
        harness.turn(&machines);
    }
    for &machine in &machines {
        if harness.machines[machine].worker.is_none() {
            harness.start(machine, u64::MAX);
        }
    }
    harness.checkpoint();
    harness.live.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| harness.release(id));
    harness.settle(&machines).unwrap();
    for _ in 0..500 {
        harness.poll().unwrap();
        harness.turn(&machines);
    }
    assert!(harness.scheduler.values.is_empty() && harness.scheduler.tasks.is_empty());
    assert_eq!(harness.scheduler.copies_bytes, 0);
    let living = harness.machines.iter().filter(|machine| machine.worker.is_some());
    assert!(
        living
            .map(|machine| (machine.value_cache.bytes, machine.value_cache.queued()))
            .all(|left| left == (0, 0))
    );
}

/// `SWARM_SIM_SCHEDULES` tries more.
#[test]
fn every_value_is_right_and_none_is_left_behind_whatever_fails_when() {
    let seeds = std::env::var("SWARM_SIM_SCHEDULES").map_or(200, |count| count.parse().unwrap());
    let failed: Vec<_> = (0..seeds)
        .filter(|&seed| std::panic::catch_unwind(|| simulate(seed)).is_err())
        .take(5)
        .collect();
    assert!(failed.is_empty(), "the seeds {failed:?} fail");
}

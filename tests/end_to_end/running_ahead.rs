//! The event loop waits for a slow pool before the jobs that it has ordered could fill the memory.

use jobs::{Floats, JobId, Op};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sim_core::{Delivery, Order, Pool, Record, Recorder, Report, RunError, Wait};
use swarm_sim::{App, Context, Device, Encounter, Model, Tensor};

use crate::test_dir::TestDir;

/// Of 16 MiB, so that the loop may be 16 of them ahead.
const LARGE: usize = 4 << 20;
const ENCOUNTERS: usize = 40;

#[derive(Deserialize, Serialize)]
struct Recipe {
    makes: String,
}

/// Makes one large tensor in each encounter, and drops it.
#[derive(Serialize)]
struct Maker {
    model: Model,
    large: Tensor,
    part: Tensor,
}

impl Device for Maker {
    type Settings = Recipe;
    type Message = ();

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), large: cx.zeros(LARGE), part: cx.zeros(LARGE / 64) }
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, _: &Encounter) {
        if cx.id().0 > 0 {
            return;
        }
        _ = match cx.settings().makes.as_str() {
            "zeros" => cx.zeros(LARGE),
            "uniform" => cx.uniform_like(&self.large),
            "normal" => cx.normal_like(&self.large),
            "literal" => cx.tensor(&vec![0.0; LARGE]),
            "function of nothing" => cx.call("make", &[], LARGE),
            "function of little" => cx.call("make", &[&self.model], LARGE),
            "join" => Tensor::join([&self.part; 64]),
            other => panic!("{other}"),
        };
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

/// Finishes only what the loop waits for, and computes nothing.
#[derive(Default)]
struct SlowestPool {
    /// Whether each order so far is a job.
    orders: Vec<bool>,
    report: Report,
    jobs_ahead_max: usize,
}

impl Pool for SlowestPool {
    fn submit(&mut self, orders: &mut Vec<Order>) -> Result<(), RunError> {
        for order in orders.drain(..) {
            self.orders.push(matches!(order, Order::Compute(_)));
            let (ticket, len) = match order {
                Order::Fetch(ticket, _) => (ticket, 1),
                Order::Observe { ticket, op, .. } => match *op {
                    Op::Score { metrics, .. } => (ticket, metrics.len()),
                    other => panic!("{other:?}"),
                },
                _ => continue,
            };
            let value = Floats::filled(len, 0.0).into();
            self.report.deliveries.push(Delivery { ticket, value });
        }
        let ahead = self.orders[self.report.finished as usize..].iter().filter(|&&is_job| is_job);
        self.jobs_ahead_max = self.jobs_ahead_max.max(ahead.count());
        Ok(())
    }

    fn poll(&mut self, wait: Wait) -> Result<Report, RunError> {
        if let Wait::Finished(orders) = wait {
            self.report.finished = self.report.finished.max(orders);
        }
        let deliveries = std::mem::take(&mut self.report.deliveries);
        Ok(Report { finished: self.report.finished, deliveries })
    }

    fn first_non_finite(&mut self) -> Result<Option<JobId>, RunError> {
        Ok(None)
    }
}

struct Forgetful;

impl Recorder for Forgetful {
    fn record(&mut self, _: Record) -> Result<(), RunError> {
        Ok(())
    }
}

#[test]
fn every_job_that_makes_more_than_it_takes_counts_towards_the_bound() {
    let app = App::new().device::<Maker>("maker").function("make", |_, _| ());
    let rows: Vec<_> = (0..ENCOUNTERS).map(|at| format!("0,1,{},1", 10 * at)).collect();
    let jobs = [
        "zeros",
        "uniform",
        "normal",
        "literal",
        "function of nothing",
        "function of little",
        "join",
    ];
    let mut found = Vec::new();
    // An evaluation sends off the orders so far, which must not put off the check.
    for evaluation in [json!({ "only_at_end": true }), json!({ "every_encounters": 1 })] {
        for makes in jobs {
            let dir = TestDir::of_rows(&rows)
                .with("algorithm", json!({ "kind": "maker", "makes": makes }))
                .with("evaluation", evaluation.clone());
            let mut pool = SlowestPool::default();
            dir.load(&app).simulate(&mut pool, &mut Forgetful).unwrap();
            found.push((makes, pool.jobs_ahead_max));
        }
    }
    // Sixteen fill the bound and one more passes it. Three of the devices' first jobs are small.
    assert!(found.iter().all(|(_, ahead)| (16..=20).contains(ahead)), "{found:?}");
}

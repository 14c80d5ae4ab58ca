//! What each device's data was worth, against hand calculation and brute force.

use serde_json::{Value, json};
use swarm_sim::{
    Cancel, ContributionOptions, Error, Method, Metric, Random, RecordedRun, Simulation,
};

use super::{assert_numbers, one_round};
use crate::assertions::assert_has;
use crate::test_dir::{TestDir, number};

fn of(answer: &Value, device: usize) -> &Value {
    answer["devices"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["device"] == json!(device.to_string()))
        .unwrap()
}

#[test]
fn two_devices_have_the_values_worked_out_by_hand() {
    // The mse is 1 with no data, 0.04 with device 0's, 0 with device 1's, and 0.0025 with both.
    let dir = one_round("fedavg").with_a_run();
    let values = |flags: &str, expected| {
        let answer = dir.json(&format!("contributions 1 {flags}"));
        assert_numbers([0, 1].map(|device| &of(&answer, device)["value"]), expected);
    };
    values("", [-0.0025, 0.0375]);
    values("--method shapley", [(0.96 - 0.0025) / 2.0, (1.0 + 0.0375) / 2.0]);
    assert_eq!(dir.json("runs").as_array().unwrap().len(), 1);
}

/// Five devices with points around three centres. Device 3's labels are shuffled.
fn five() -> TestDir {
    let random = &mut Random::shared(1, "points");
    let mut table = |owners: usize, each: usize| {
        let mut text = "owner,u,v,y\n".to_owned();
        for owner in 0..owners {
            let mut labels = Vec::from_iter((0..each).map(|at| at % 3));
            if owner == 3 {
                random.shuffle(&mut labels);
            }
            for (at, label) in labels.into_iter().enumerate() {
                let [u, v] = [[2.0, 0.0], [-1.0, 2.0], [-1.0, -2.0]][at % 3]
                    .map(|it| it + 3.0 * random.unit() - 1.5);
                text += &format!("{owner},{u},{v},{label}\n");
            }
        }
        text
    };
    let dir = one_round("fedavg")
        .on_graph("star", 5)
        .with("algorithm.rounds", 4)
        .without("initial_weights");
    dir.write("train.csv", table(5, 24));
    dir.write("test.csv", table(1, 90));
    dir.with("data.task", "classification")
        .with("data.features", json!(["u", "v"]))
        .with("training.batch_size", 6)
        .with_a_run()
}

/// The loss of a plain run without the data of the devices whose bits are set.
fn loss_without(dir: &TestDir, set: usize) -> f64 {
    let data_of = Vec::from_iter((0..5).filter(|device| set >> device & 1 == 1));
    let simulation =
        Simulation::from_file(dir.path("scenario.json")).set("without.data_of", json!(data_of));
    simulation.run().unwrap().metric(Metric::Loss).unwrap()
}

#[test]
fn five_devices_have_the_values_of_brute_force_and_shuffled_labels_come_last() {
    let dir = five();
    let losses = Vec::from_iter((0..32).map(|set| loss_without(&dir, set)));
    let orders =
        (0..5_usize.pow(5)).map(|it| [0, 1, 2, 3, 4].map(|place| it / 5_usize.pow(place) % 5));
    let mut shapley = [0.0; 5];
    for order in orders.filter(|order| (0..5).all(|device| order.contains(&device))) {
        order.iter().fold(31, |lacking, &device| {
            shapley[device] += (losses[lacking] - losses[lacking ^ 1 << device]) / 120.0;
            lacking ^ 1 << device
        });
    }
    let ask = |flags: &str| dir.json(&format!("contributions 1 --metric loss {flags}"));
    let values = |answer: &Value, expected: [f64; 5]| {
        assert_numbers(
            [0, 1, 2, 3, 4].map(|it| &of(answer, it)["value"]),
            expected.map(|it| it as f32),
        );
        assert_eq!(answer["devices"][4]["device"], "3");
    };
    values(&ask("--seeds 1"), [0, 1, 2, 3, 4].map(|device| losses[1 << device] - losses[0]));

    let sampled = ask("--method shapley --budget 28");
    assert!(number(&sampled["runs"]) <= 28.0 && number(&sampled["orders"]) > 5.0, "{sampled}");
    let total: f64 = (0..5).map(|device| number(&of(&sampled, device)["value"])).sum();
    assert!(
        (total - (losses[31] - losses[0])).abs() < 1e-9,
        "each order shares out the whole gain"
    );
    assert_eq!(sampled["devices"][4]["device"], "3");
    let holds = |device: &usize| {
        let interval = &of(&sampled, *device)["interval"];
        (number(&interval[0])..number(&interval[1])).contains(&shapley[*device])
    };
    assert!((0..5).filter(holds).count() >= 4, "{sampled} {shapley:?}");

    let exact = ask("--method shapley --budget 31");
    values(&exact, shapley);
    assert_has(&exact, json!({ "orders": null, "runs": 31 }));
    assert!(number(&exact["runs_computed"]) < 10.0, "the others are in the store");
    let with_seeds = ask("");
    assert!(number(&of(&with_seeds, 3)["interval"][1]) < 0.0, "{with_seeds}");
    dir.assert_refused("contributions 1 --method shapley --budget 6", &["budget is 6", "raise it"]);
}

#[test]
fn after_an_interruption_it_goes_on_to_the_same_values() {
    let options = ContributionOptions { method: Method::Shapley, ..Default::default() };
    let from = |dir: &TestDir| {
        Simulation::from_run(&RecordedRun::latest(dir.path("swarm-sim.db")).unwrap())
    };
    let (dir, cancel) = (five(), Cancel::new());
    let stopping = from(&dir).threads(1).cancel_with(&cancel).on_progress(move |progress| {
        if progress.point >= 10 {
            cancel.cancel();
        }
    });
    assert!(matches!(stopping.contributions(&options), Err(Error::Interrupted)));
    let (rest, unbroken) = (
        from(&dir).contributions(&options).unwrap(),
        from(&five()).threads(3).contributions(&options).unwrap(),
    );
    assert_eq!((rest.runs_computed, unbroken.runs_computed), (21, 31));
    assert_eq!(json!(rest.devices), json!(unbroken.devices));
}

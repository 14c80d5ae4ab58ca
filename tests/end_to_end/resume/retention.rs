//! Thinning checkpoints, and deleting runs.

use crate::lab::Lab;

#[test]
fn checkpoints_are_thinned_to_their_budget_and_any_index_is_still_rebuilt() {
    let (all, thinned) = (Lab::lengthy(), Lab::lengthy());
    all.run("");
    thinned.run("--checkpoint-budget 2MB");
    let bytes = |lab: &Lab| {
        lab.checkpoints().iter().map(|file| file.metadata().unwrap().len()).sum::<u64>()
    };
    assert!(bytes(&all) > 6_000_000 && (1_000_000..=2_000_000).contains(&bytes(&thinned)));
    for index in [0, 7, 150, 333, 590, 600] {
        let which = format!("1 --device 3 --at {index}");
        assert_eq!(thinned.model(&which), all.model(&which));
    }
}

#[test]
fn deleting_a_run_leaves_nothing_of_it_and_all_of_the_others() {
    let lab = Lab::of_four().with_a_run();
    let (rows, model) = (lab.rows(), lab.model("1 --device ann"));
    lab.run("--set seed=2");
    lab.assert_refused("delete 2 7", &["7"]);
    assert_eq!(lab.json("delete 2")["deleted"][0], "2");
    assert_eq!(
        (lab.rows(), lab.model("1 --device ann"), lab.checkpoints().len()),
        (rows, model, 1)
    );
    let others =
        "SELECT run FROM inputs UNION SELECT run FROM keeping UNION SELECT run FROM workers";
    assert_eq!(lab.query(others), "1");
    // An id is never given twice, so a link to a deleted run cannot show another.
    assert_eq!(lab.run("")["run"], "3");
}

//! Thinning checkpoints, and deleting runs.

use crate::test_dir::TestDir;

#[test]
fn checkpoints_are_thinned_to_their_budget_and_any_index_is_still_rebuilt() {
    let (all, thinned) = (TestDir::lengthy(), TestDir::lengthy());
    all.run("");
    thinned.run("--checkpoint-budget 2MB");
    let bytes = |dir: &TestDir| {
        dir.checkpoints().iter().map(|file| file.metadata().unwrap().len()).sum::<u64>()
    };
    assert!(bytes(&all) > 6_000_000 && (1_000_000..=2_000_000).contains(&bytes(&thinned)));
    for index in [0, 7, 150, 333, 590, 600] {
        let which = format!("1 --device 3 --at {index}");
        assert_eq!(thinned.model(&which), all.model(&which));
    }
}

#[test]
fn deleting_a_run_leaves_nothing_of_it_and_all_of_the_others() {
    let dir = TestDir::of_four().with_a_run();
    let (rows, model) = (dir.rows(), dir.model("1 --device ann"));
    dir.run("--set seed=2");
    dir.assert_refused("delete 2 7", &["7"]);
    assert_eq!(dir.json("delete 2")["deleted"][0], "2");
    assert_eq!(
        (dir.rows(), dir.model("1 --device ann"), dir.checkpoints().len()),
        (rows, model, 1)
    );
    let others =
        "SELECT run FROM inputs UNION SELECT run FROM keeping UNION SELECT run FROM workers";
    assert_eq!(dir.query(others), "1");
    // An id is never given twice, so a link to a deleted run cannot show another.
    assert_eq!(dir.run("")["run"], "3");
}

use models::data::Goal;
use proptest::prelude::*;
use serde_json::json;

use crate::scratch::*;

const CLEAN: &str = "height,weight,kind\n1.5,60,dog\n0.25,1200,cat\n-2,8,dog\n";
const GAPS: &str = "a,b,y\n,1,0.5\n2,NA,1.5\n4,3,\n6,5,3.5\n";

#[test]
fn text_labels_are_sorted_and_the_task_is_said() {
    let loaded = table(CLEAN, json!({})).unwrap();
    assert_eq!(loaded.dataset.goal, classes(&["cat", "dog"]));
    assert_eq!(floats(&loaded.dataset.train), [1.5, 60.0, 0.25, 1200.0, -2.0, 8.0]);
    assert_eq!(labels(&loaded.dataset.train), [1, 0, 1]);
    assert_said(&loaded.notes, "classification into `cat`, `dog`");
    assert_said(&loaded.warnings, "took column `kind` as the target");
}

#[test]
fn a_row_number_is_no_feature_although_a_row_stands_twice_or_tables_were_joined() {
    let twice = || (0..300).chain([7]);
    for (name, ids) in [
        ("id", Vec::from_iter(twice())),
        ("nr", twice().collect()),
        ("", (0..30).chain(0..20).collect()),
    ] {
        let rows: String = ids.iter().map(|id| format!("{id},0.5,{}\n", id % 2)).collect();
        let dataset = table(format!("{name},a,label\n{rows}"), json!({})).unwrap().dataset;
        assert_eq!(floats(&dataset.train), vec![0.5; ids.len()], "{name}");
    }
    let hours: String = (0..240).map(|row| format!("{},0.5,{}\n", row % 24, row % 2)).collect();
    assert_eq!(table(format!("hour,a,label\n{hours}"), json!({})).unwrap().dataset.shape, [2]);
}

#[test]
fn times_of_day_and_sumos_steps_are_not_split_at_random() {
    for (name, mark) in [("time", ":30"), ("timestep_time", ".5")] {
        let rows: String = (5..20).map(|row| format!("{row}{mark},0.5,{}\n", row % 2)).collect();
        let loaded =
            table(format!("{name},a,label\n{rows}"), json!({ "test_fraction": 0.2 })).unwrap();
        assert_said(&loaded.questions, "puts the rows in time");
    }
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let settings = json!({ "target": "kind" });
    let clean = table(CLEAN, settings.clone()).unwrap().dataset;
    let saved = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into_bytes(),
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        CLEAN.replace(',', ";").replace('.', ",").into_bytes(),
        CLEAN.replace("1200", "\"1,200\"").replace("dog", "\"dog\"").into_bytes(),
        CLEAN.replace("kind", "KIND").replace('\n', "\n\n,,\n").into_bytes(),
        format!("Animals of 2024\n\n{CLEAN}").into_bytes(),
        CLEAN.replace("-2,", "height,weight,kind\n-2,").into_bytes(),
        ",height,weight,kind\n0,1.5,60,dog\n1,0.25,1200,cat\n2,-2,8,dog\n".into(),
        gzip(CLEAN.as_bytes()),
    ];
    for file in saved {
        assert_eq!(
            table(&file, settings.clone()).unwrap().dataset,
            clean,
            "{}",
            file.escape_ascii()
        );
    }
}

#[test]
fn columns_are_chosen_by_name_or_position() {
    let dataset = table(CLEAN, json!({ "target": 0, "features": [-2] })).unwrap().dataset;
    assert_eq!(floats(&dataset.train), [60.0, 1200.0, 8.0]);
    assert_eq!(values(&dataset.train), [1.5, 0.25, -2.0]);

    let settings = json!({ "target": ["weight", "height"], "categorical": ["kind"] });
    let dataset = table(CLEAN, settings).unwrap().dataset;
    assert_eq!(dataset.goal, Goal::Values(2));
    assert_eq!(floats(&dataset.train), [0.0, 1.0, 1.0, 0.0, 0.0, 1.0]);
    assert_eq!(values(&dataset.train), [60.0, 1.5, 1200.0, 0.25, 8.0, -2.0]);
}

#[test]
fn a_text_column_is_left_out_with_a_warning() {
    let loaded = table(CLEAN, json!({ "target": "height" })).unwrap();
    assert_eq!(loaded.dataset.shape, [1]);
    assert_said(&loaded.warnings, "left out the text column(s) `kind`");
    let loaded = table(CLEAN, json!({ "target": "height", "ignore": ["kind"] })).unwrap();
    assert!(loaded.warnings.iter().all(|warning| !warning.contains("kind")));
}

#[test]
fn the_layout_can_be_overruled() {
    let settings =
        json!({ "header": true, "delimiter": ";", "decimal_mark": "comma", "task": "regression" });
    let dataset = table("7;8\n1.234;5\n2.000;6\n", settings).unwrap().dataset;
    assert_eq!(floats(&dataset.train), [1234.0, 2000.0]);
}

#[test]
fn the_header_of_pandas_unnamed_columns_is_no_sample() {
    let loaded = table("0,1,2,3,4\n5.1,3.5,1.4,0.2,0\n7.0,3.2,4.7,1.4,1\n", json!({})).unwrap();
    assert_eq!(loaded.dataset.goal, classes(&["0", "1"]));
    assert_eq!(floats(&loaded.dataset.train), [5.1, 3.5, 1.4, 0.2, 7.0, 3.2, 4.7, 1.4]);
    assert_said(&loaded.notes, "as the header");
}

#[test]
fn a_first_row_that_could_be_a_header_is_asked_about() {
    for content in [
        "0,1,2,3,4\n5,3,1,2,0\n7,3,4,1,1\n",
        "450,500,550,class\n0.1,0.4,0.2,a\n0.3,0.2,0.5,b\n",
        "450,500,550,class\n0.1,0.4,0.2,0\n0.3,0.2,0.5,1\n",
        "450.5,501.2,549.9,wine\n0.1,0.4,0.2,a\n0.3,0.2,0.5,b\n",
        "label,1,2,3\n0,9,4,1\n1,8,5,0\n",
        "2019,2020,2021,2022\n2500,1900,2100,0\n1800,2400,1700,1\n",
        "2024-01-01,2024-01-02,kind\n1,4,a\n3,2,b\n",
    ] {
        let refusal = table(content, json!({}));
        assert_refused(refusal, "Set data.header to true or false");
        let loaded = table(content, json!({ "header": true })).unwrap();
        assert_eq!(loaded.dataset.train.count, 2, "{content}");
    }
    let settings = json!({ "header": false, "task": "regression" });
    assert_eq!(values(&table("0,1\n5,3\n", settings).unwrap().dataset.train), [1.0, 3.0]);
}

#[test]
fn a_plain_first_sample_is_not_asked_about() {
    let sorted: String = (1..40).map(|row| format!("{row},{},{row}.5\n", row * 2)).collect();
    for content in
        [&sorted, "1,2,3,a\n4,5,6,b\n7,9,8,a\n", "5.1,3.5,1.4,a\n4.9,3.0,1.5,b\n5,3,1,b\n"]
    {
        assert_eq!(table(content, json!({})).unwrap().dataset.train.count, content.lines().count());
    }
}

#[test]
fn a_first_sample_without_numbers_is_no_header() {
    let content = "?,?,?,a\n1,2,3,b\n3,4,5,a\n";
    assert_refused(table(content, json!({})), "line 1: in column 0, the value is missing");
    let train = table(content, json!({ "missing": "mean" })).unwrap().dataset.train.clone();
    assert_eq!((&floats(&train)[..3], labels(&train)), (&[2.0, 3.0, 4.0][..], &[0, 1, 0][..]));
}

#[test]
fn a_coordinate_called_y_is_not_the_target() {
    let loaded = table("x,y,z,activity\n.1,.2,.3,walk\n.4,.5,.6,sit\n", json!({})).unwrap();
    assert_eq!(loaded.dataset.goal, classes(&["sit", "walk"]));
    assert_eq!(floats(&loaded.dataset.train), [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]);
    assert_said(&loaded.warnings, "took column `activity` as the target");
    let rows = "\n0.5,1.5,2.5\n3.5,4.5,5.5\n";
    for header in ["x,y,z", "z,y,x", "x,y,cluster"] {
        assert_refused(table(format!("{header}{rows}"), json!({})), "data.target: column `y` may");
    }
    for (header, targets) in
        [("y,x,z", [0.5, 3.5]), ("z,x,y", [2.5, 5.5]), ("x,y,label", [2.5, 5.5])]
    {
        let loaded = table(format!("{header}{rows}"), json!({})).unwrap();
        assert_eq!(values(&loaded.dataset.train), targets);
        assert_said(&loaded.notes, "as the target");
    }
}

#[test]
fn a_default_target_that_has_a_rival_is_asked_about() {
    for (content, columns) in [
        ("age,fare,class,survived\n30,9.5,1,0\n40,7.5,2,1\n", "`class` or column `survived`"),
        ("a,target,label\n1,0.5,1.5\n2,2.5,3.5\n", "`label` or column `target`"),
        ("1,14.2,7.5\n1,13.1,8.5\n2,12.3,6.5\n", "2 or column 0"),
        ("id,died,fare\n1,0,7.5\n2,1,8.5\n3,0,6.5\n", "`fare` or column `died`"),
    ] {
        assert_said(&table(content, json!({})).unwrap().questions, columns);
        assert!(table(content, json!({ "target": -1 })).unwrap().questions.is_empty());
    }
    assert!(table(CLEAN, json!({})).unwrap().questions.is_empty());
}

#[test]
fn test_labels_that_training_never_saw_are_asked_about_unless_they_are_just_rare() {
    let with_test = |labels: [&str; 3]| {
        let scratch = Scratch::new();
        let rows = labels.map(|label| format!("1,2,{label}\n")).concat();
        let path = scratch.write("test.csv", format!("height,weight,kind\n{rows}"));
        table(CLEAN, json!({ "test_path": path, "test_fraction": null })).unwrap()
    };
    assert_said(&with_test(["dog", "cat", "cat."]).questions, "`cat.`, so 1 of 3");
    assert_said(&with_test(["dog", "chat", "chat"]).questions, "`chat`, so 2 of 3");
    let rare = with_test(["dog", "cat", "emu"]);
    assert_said(&rare.warnings, "no training sample has the test label(s) `emu`");
    assert!(rare.questions.is_empty());
}

#[test]
fn settings_that_do_not_suit_the_table_are_refused() {
    for (settings, words) in [
        (json!({ "target": "knd" }), "has no column `knd`; it has `height`, `weight`, `kind`"),
        (json!({ "target": 3 }), "none is at 3"),
        (json!({ "features": ["kind"] }), "data.features: column `kind` is the target"),
        (json!({ "target": 0, "features": ["kind"] }), "column `kind` holds text"),
        (json!({ "features": [0, "height"] }), "listed twice"),
        (json!({ "features": [0], "ignore": [1] }), "data.ignore"),
        (json!({ "features": [0], "categorical": [1] }), "data.categorical"),
        (json!({ "ignore": [0, 1] }), "no column of numbers"),
        (json!({ "task": "regression" }), "line 2: in column `kind`, `dog` is not a number"),
        (json!({ "standardize_target": true }), "labels cannot be scaled"),
        (json!({ "day_first": true }), "data.day_first"),
        (json!({ "shape": [3] }), "must multiply to 2"),
        (json!({ "test_fraction": 1 }), "data.test_fraction: must be at least 0 and below 1"),
        (json!({ "window_rows": 4 }), "give no sample"),
    ] {
        assert_refused(table(CLEAN, settings), words);
    }
}

#[test]
fn a_faulty_row_is_refused_with_its_line() {
    for (row, words) in [
        ("1,6o,dog", "line 5: in column `weight`, `6o` is not a number"),
        ("1,inf,dog", "line 5: in column `weight`, `inf` is not a finite number"),
        ("1,1e39,dog", "line 5: in column `weight`, `1e39` is too large"),
        ("1,NaN,dog", "line 5: in column `weight`, the value is missing (`NaN`). Set data.missing"),
        ("1,dog", "line 5: the row has 2 cell(s), and the table 3 columns"),
        ("1,2,3,dog", "line 5: the row has 4 cell(s)"),
    ] {
        assert_refused(table(format!("{CLEAN}{row}\n"), json!({})), words);
    }
    assert_refused(table("a,b\n", json!({})), "no data rows");
}

#[test]
fn missing_cells_follow_the_policy_and_targets_are_never_made_up() {
    for (policy, features, ids) in [
        ("drop", &[6.0, 5.0][..], &[3][..]),
        ("mean", &[4.0, 1.0, 2.0, 3.0, 6.0, 5.0], &[0, 1, 3]),
        ("zero", &[0.0, 1.0, 2.0, 0.0, 6.0, 5.0], &[0, 1, 3]),
        ("previous", &[2.0, 1.0, 6.0, 5.0], &[1, 3]),
    ] {
        let loaded = table(GAPS, json!({ "missing": policy })).unwrap();
        assert_eq!(floats(&loaded.dataset.train), features, "{policy}");
        assert_eq!(loaded.sample_ids.train, ids);
        assert_said(&loaded.warnings, &format!("left out {} sample(s)", 4 - ids.len()));
    }
}

#[test]
fn a_dash_is_a_label_but_not_a_number() {
    let loaded = table("a,y\n1,+\n-,-\n3,-\n", json!({ "missing": "mean" })).unwrap();
    assert_eq!(loaded.dataset.goal, classes(&["+", "-"]));
    assert_eq!(floats(&loaded.dataset.train), [1.0, 2.0, 3.0]);
}

#[test]
fn scales_and_means_come_from_the_training_rows_alone() {
    let scratch = Scratch::new();
    let test = scratch.write("test.csv", "y,fixed,a\n100.5,0.2,11\n0.5,0.1,\n");
    let settings = json!({
        "test_path": test, "test_fraction": null, "missing": "mean",
        "standardize": true, "standardize_target": true,
    });
    // `a` has mean 3 and deviation 2; `y` has mean 1.5 and deviation 1.
    let loaded = table("a,fixed,y\n1,0.1,0.5\n5,0.1,2.5\n", settings).unwrap();
    assert_eq!(floats(&loaded.dataset.train), [-1.0, 0.0, 1.0, 0.0]);
    assert_eq!(floats(&loaded.dataset.test), [4.0, 0.1, 0.0, 0.0]);
    assert_eq!(values(&loaded.dataset.test), [99.0, -1.0]);
    assert_eq!((loaded.files.len(), loaded.sample_ids.test), (2, vec![0, 1]));
}

#[test]
fn a_test_file_excludes_a_test_fraction() {
    assert_refused(table(CLEAN, json!({ "test_path": "other.csv" })), "test samples of its own");
}

fn goal_of(targets: impl Iterator<Item = String>) -> Loaded {
    table(targets.fold("x,y\n".to_owned(), |text, y| format!("{text}1,{y}\n")), json!({}))
}

#[test]
fn whole_numbers_are_labels_or_amounts_only_on_firm_evidence() {
    let of = |target: fn(i32) -> i32| goal_of((0..200).map(|row| target(row).to_string()));
    assert_eq!(of(|row| row % 2 * 2 - 1).unwrap().dataset.goal, classes(&["-1", "1"]));
    assert_eq!(of(|row| row % 3 + 9).unwrap().dataset.goal, classes(&["9", "10", "11"]));
    assert_eq!(of(|row| row * row).unwrap().dataset.goal, Goal::Values(1));
    assert_refused(of(|row| row % 60 + 18), "could be labels or amounts");
    assert_refused(of(|_| 1), "needs from 2");
    assert_refused(goal_of((0..50).map(|row| format!("${row}"))), "text that seldom repeats");
}

#[test]
fn likely_slips_are_warned_of() {
    let with_row = |row| table(format!("{}{row}\n", CLEAN.repeat(6)), json!({})).unwrap().warnings;
    assert_said(&with_row("1,1,Dog"), "the labels `dog`, `Dog` look alike");
    for twin in ["CAFÉ", "café.", "cafe\u{301}", "ｃafé"] {
        let loaded =
            table(format!("place,a,y\ncafé,1,.5\n{twin},2,.5\n"), json!({ "categorical": [0] }));
        assert_said(&loaded.unwrap().warnings, "the column `place` values `café`");
    }
    assert_said(&with_row("1,1,dgo"), "only one sample has each of the label(s) `dgo`");
}

#[test]
fn a_row_of_totals_is_asked_about_but_not_a_label_that_sounds_like_one() {
    let loaded = table("name,a,y\nann,1,0.5\nbob,2,1.5\nTotal,3,2\n", json!({})).unwrap();
    assert_said(&loaded.questions, "line 4: the last row looks like a total");
    let loaded = table("label,a\naverage,1\ngood,2\naverage,3\n", json!({})).unwrap();
    assert!(loaded.questions.is_empty());
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_sample_is_the_row_that_its_id_names(
        rows in prop::collection::vec([prop::num::f32::NORMAL; 2], 3..30),
        delimiter in prop::sample::select(&[",", ";", "\t", " "][..]),
        test in 0.0..0.9,
        validation in 0.0..0.9,
    ) {
        let lines: String = rows.iter().map(|[x, y]| format!("{x:e}{delimiter}{y:e}\n")).collect();
        let settings = json!({ "task": "regression", "test_fraction": test, "validation_fraction": validation });
        let loaded = table(format!("x{delimiter}y\n{lines}"), settings).unwrap();
        let (dataset, ids) = (&loaded.dataset, &loaded.sample_ids);
        let mut all_ids = [&ids.train[..], &ids.validation, &ids.test].concat();
        let samples = [&dataset.train, &dataset.validation, &dataset.test];
        let read = samples.into_iter().flat_map(|split| floats(split).iter().zip(values(split)));
        prop_assert!(read.map(|(&x, &y)| [x, y]).eq(all_ids.iter().map(|&id| rows[id as usize])));
        all_ids.sort_unstable();
        prop_assert!(all_ids.into_iter().eq(0..rows.len() as u32));
    }

    #[test]
    fn a_damaged_table_is_refused_or_sound(
        file in damaged("day,who,a,y\n13/1/24,p,1.5,0\n14/1/24,q,,1\n15/1/24,p,3e37,1\n16/1/24,q,4,0\n17/1/24,p,5,1\n".into()),
        missing in prop::sample::select(&["error", "drop", "mean", "zero", "previous"][..]),
        horizon in 0..3,
        window in prop::option::of(1..3),
        series in prop::option::of(Just(1)),
        categorical in prop::option::of(Just([1])),
    ) {
        assert_sound(table(file, json!({
            "missing": missing, "horizon_rows": horizon, "window_rows": window, "series": series, "categorical": categorical,
            "standardize": true, "test_fraction": 0.3, "validation_fraction": 0.3,
        })));
    }
}

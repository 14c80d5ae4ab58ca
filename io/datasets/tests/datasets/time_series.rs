use proptest::prelude::*;
use serde_json::json;

use crate::scratch::*;

/// Ten days, the newest first as many sites give them. The price on day `d` is `d` + 0.5.
fn prices() -> String {
    let rows: String = (1..=10).rev().map(|day| format!("2024-01-{day:02},{day}.5\n")).collect();
    format!("date,price\n{rows}")
}

#[test]
fn a_forecast_follows_the_dates_and_tests_on_the_latest() {
    let loaded =
        table(prices(), json!({ "horizon_rows": 1, "window_rows": 3, "test_fraction": 0.3 }))
            .unwrap();
    let dataset = &loaded.dataset;
    assert_eq!(dataset.shape, [3, 1]);
    assert_eq!(floats(&dataset.train)[..6], [1.5, 2.5, 3.5, 2.5, 3.5, 4.5]);
    assert_eq!(values(&dataset.train), [4.5, 5.5, 6.5, 7.5, 8.5]);
    assert_eq!(floats(&dataset.test), [6.5, 7.5, 8.5, 7.5, 8.5, 9.5]);
    assert_eq!(values(&dataset.test), [9.5, 10.5]);
    assert_eq!(loaded.sample_ids.test, [2, 1]);
    assert_eq!(loaded.no_change_mse, Some(1.0));
    assert_said(&loaded.notes, "ordered the rows by the dates in column `date`");
}

#[test]
fn a_spreadsheets_day_numbers_order_the_rows_too() {
    let text = "Date,y\n45002,2.5\n45001,1.5\n45000,0.5\n";
    let train = table(text, json!({ "horizon_rows": 1 })).unwrap().dataset.train.clone();
    assert_eq!((floats(&train), values(&train)), (&[0.5, 1.5][..], &[1.5, 2.5][..]));
}

#[test]
fn numbers_called_time_order_the_rows() {
    for name in ["time", "Time (s)", "timestamp_ms"] {
        let text = format!("{name},a,y\n30,3,3.5\n10,1,1.5\n40,4,4.5\n20,2,2.5\n");
        let loaded = table(&text, json!({ "horizon_rows": 1 })).unwrap();
        assert_eq!(values(&loaded.dataset.train), [2.5, 3.5, 4.5]);
        assert_said(&loaded.notes, &format!("ordered the rows by the times in column `{name}`"));
        let loaded = table(&text, json!({ "split": "time", "test_fraction": 0.25 })).unwrap();
        assert_eq!(values(&loaded.dataset.test), [4.5]);
    }
}

#[test]
fn a_time_that_is_the_target_does_not_order_the_rows() {
    let loaded =
        table("fuel,time\n9,61.5\n8,63.5\n7,60.5\n", json!({ "horizon_rows": 1 })).unwrap();
    assert_eq!(values(&loaded.dataset.train), [63.5, 60.5]);
}

#[test]
fn a_column_that_speaks_against_the_files_order_is_pointed_out() {
    let forecast = |text| table(text, json!({ "horizon_rows": 1 }));
    assert_refused(forecast("year,y\n2021,.5\n2020,.5\n"), "data.time: column `year` only falls");
    assert_refused(forecast("day,time,y\n1,5,.5\n1,9,.5\n2,5,.5\n"), "again with each `day`");
    let loaded = forecast("T,y\n21,1.5\n19,2.5\n20,3.5\n").unwrap();
    assert_eq!(values(&loaded.dataset.train), [2.5, 3.5]);
    assert_said(&loaded.warnings, "although column `T` is not");
    let months = forecast("year,month,y\n2020,11,.5\n2020,12,.5\n2021,1,.5\n").unwrap();
    assert_said(&months.notes, "took the rows to be in time order;");
}

#[test]
fn no_training_target_lies_after_the_first_later_sample() {
    let settings = json!({ "horizon_rows": 2, "test_fraction": 0.25, "validation_fraction": 0.2 });
    let dataset = table(prices(), settings).unwrap().dataset;
    assert_eq!(floats(&dataset.test), [7.5, 8.5]);
    assert_eq!(floats(&dataset.validation), [5.5]);
    assert_eq!(values(&dataset.train), [3.5, 4.5, 5.5]);
}

#[test]
fn a_row_under_several_windows_counts_once_in_the_scale() {
    // The rows 0, 4, 4, 0 have mean 2 and deviation 2.
    let settings = json!({ "window_rows": 2, "standardize": true });
    let dataset = table("a,y\n0,.5\n4,.5\n4,.5\n0,.5\n", settings).unwrap().dataset;
    assert_eq!(floats(&dataset.train), [-1.0, 1.0, 1.0, 1.0, 1.0, -1.0]);
}

#[test]
fn a_dropped_row_does_not_stretch_the_horizon() {
    let text = "t,y\n1,1.5\n2,2.5\n3,\n4,4.5\n5,5.5\n";
    let dataset =
        table(text, json!({ "time": "t", "horizon_rows": 1, "missing": "drop" })).unwrap().dataset;
    assert_eq!(
        (floats(&dataset.train), values(&dataset.train)),
        (&[1.5, 4.5][..], &[2.5, 5.5][..])
    );
}

#[test]
fn series_are_kept_apart_and_cut_at_the_same_time() {
    let text = "t,stock,y\n1,a,1.5\n1,b,10.5\n2,a,2.5\n2,b,20.5\n3,a,3.5\n3,b,30.5\n";
    let settings = json!({ "time": "t", "horizon_rows": 1, "test_fraction": 0.25 });
    let dataset =
        table(text, with(settings.clone(), json!({ "series": "stock" }))).unwrap().dataset;
    assert_eq!(
        (values(&dataset.train), values(&dataset.test)),
        (&[2.5, 20.5][..], &[3.5, 30.5][..])
    );
    assert_said(&table(text, settings).unwrap().questions, "data.series: ");
}

#[test]
fn a_random_split_of_a_forecast_is_warned_of() {
    let loaded = table(prices(), json!({ "horizon_rows": 1, "split": "random" })).unwrap();
    assert_said(&loaded.warnings, "trains on the test samples' future");
}

fn ordered(times: &[&str], day_first: Option<bool>) -> Loaded {
    let rows: String = times.iter().map(|time| format!("\"{time}\",1,0.5\n")).collect();
    table(format!("t,a,y\n{rows}"), json!({ "time": "t", "day_first": day_first }))
}

#[test]
fn dates_are_read_as_spreadsheets_write_them() {
    for later_then_earlier in [
        ["2024-01-01T00:30:00Z", "2024-01-01T01:00:00+01:00"],
        ["01/02/2024", "13/01/2024"],
        ["2/1/24", "1/13/24"],
        ["1.2.2024", "2.1.2024"],
        ["01-Feb-07", "27-Nov-99"],
        ["April 1, 2007", "Feb 27, 2007"],
        ["1/13/2024 1:00 PM", "1/13/2024 12:30 AM"],
        ["2024-10", "2024-09"],
        ["100", "20.5"],
    ] {
        let ids = ordered(&later_then_earlier, None).unwrap().sample_ids.train;
        assert_eq!(ids, [1, 0], "{later_then_earlier:?}");
    }
}

#[test]
fn dates_that_read_two_ways_are_asked_about() {
    let dates = ["01/02/2024", "02/01/2024"];
    assert_refused(ordered(&dates, None), "data.day_first: `01/02/2024`");
    assert_eq!(ordered(&dates, Some(true)).unwrap().sample_ids.train, [1, 0]);
    assert_eq!(ordered(&dates, Some(false)).unwrap().sample_ids.train, [0, 1]);
    assert_refused(ordered(&["13/01/2024", "01/13/2024"], None), "line 3");
}

#[test]
fn a_series_holds_out_each_devices_latest_samples() {
    let loaded = table(prices(), json!({ "horizon_rows": 2 })).unwrap();
    let divided =
        divide(&loaded, 2, json!({ "kind": "blocks", "held_out_fraction": 0.25 })).unwrap();
    assert_eq!(divided.partition.train.all(), [0, 1, 2, 4, 5, 6]);
    assert_eq!(divided.partition.held_out.all(), [3, 7]);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn day_first_dates_sort_like_their_numbers(
        mut dates in prop::collection::vec((1970..2068, 1..=12, 1..=28, 0..24), 2..12),
    ) {
        let cells: Vec<_> = dates.iter().map(|(y, m, d, h)| format!("{d}/{m}/{:02} {h}:00", y % 100)).collect();
        let cells: Vec<_> = cells.iter().map(String::as_str).collect();
        let ids = ordered(&cells, Some(true)).unwrap().sample_ids.train;
        let read: Vec<_> = ids.iter().map(|&id| dates[id as usize]).collect();
        dates.sort_unstable();
        prop_assert_eq!(read, dates);
    }
}

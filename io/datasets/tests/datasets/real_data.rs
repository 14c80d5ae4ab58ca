//! Published files. The expected figures were computed from the same files with NumPy.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::scratch::*;

fn shared(name: &str) -> PathBuf {
    let folder = std::env::var_os("SWARM_SIM_SHARED");
    Path::new(&folder.expect("set SWARM_SIM_SHARED to the real data's folder"))
        .join("data")
        .join(name)
}

fn assert_images(dataset: &str, path: &Path, pixel_sums: [u64; 2], first_labels: [[u32; 5]; 2]) {
    let dataset = load(json!({ "dataset": dataset, "path": path })).unwrap().dataset;
    let splits = [&dataset.train, &dataset.test];
    assert_eq!(splits.map(|split| split.count), [60_000, 10_000]);
    assert_eq!(
        splits.map(|split| bytes(split).iter().map(|&byte| u64::from(byte)).sum::<u64>()),
        pixel_sums
    );
    assert_eq!(splits.map(|split| &labels(split)[..5]), first_labels);
}

#[test]
#[ignore = "needs the real data"]
fn mnist_is_read_whole() {
    let path = shared("mnist");
    assert_images("mnist", &path, [1_567_298_545, 264_923_200], [[5, 0, 4, 1, 9], [7, 2, 1, 0, 4]]);
}

#[test]
#[ignore = "needs Debian's dataset-fashion-mnist"]
fn debians_fashion_mnist_is_read_whole() {
    let path = Path::new("/usr/share/datasets/fashion-mnist");
    assert!(path.exists(), "install Debian's dataset-fashion-mnist");
    assert_images(
        "fashion-mnist",
        path,
        [3_431_114_169, 573_469_082],
        [[9, 0, 0, 3, 0], [9, 2, 1, 1, 6]],
    );
}

#[test]
#[ignore = "needs the real data"]
fn spambase_is_split_fairly_although_it_is_sorted_by_label() {
    let path = shared("tables/spambase.data");
    let loaded = load(json!({ "dataset": "table", "path": path, "target": -1, "test_fraction": 0.1, "standardize": true })).unwrap();
    let dataset = &loaded.dataset;
    assert_eq!((&dataset.shape[..], &loaded.warnings[..]), (&[57][..], &[][..]));
    // 1,813 of the 4,601 messages are spam.
    assert_eq!([&dataset.train, &dataset.test].map(label_counts), [[2509, 1632], [279, 181]]);
    for feature in 0..57 {
        let column =
            floats(&dataset.train).iter().skip(feature).step_by(57).map(|&value| f64::from(value));
        let [mean, square] =
            [1, 2].map(|power| column.clone().map(|value| value.powi(power)).sum::<f64>() / 4141.0);
        assert!(mean.abs() < 1e-6 && (square - 1.0).abs() < 1e-6);
    }
}

#[test]
#[ignore = "needs the real data"]
fn the_stock_forecast_matches_numpy() {
    let path = shared("tables/ADANIPORTS.csv");
    let settings = json!({ "dataset": "table", "path": path, "target": "close", "horizon_rows": 1, "standardize": true });
    assert_refused(load(settings.clone()), "line 2: in column `Trades`, the value is missing");
    let loaded = load(with(settings.clone(), json!({ "missing": "mean" }))).unwrap();
    assert_said(&loaded.warnings, "866 in column `Trades`");

    let loaded =
        load(with(settings, json!({ "features": ["Open", "High", "Low", "Close", "Volume"] })))
            .unwrap();
    let test = &loaded.dataset.test;
    assert_eq!((loaded.dataset.train.count, test.count, values(test)[0]), (2657, 664, 377.95));
    let expected = [0.215_878_4, 0.192_339_3, 0.246_307_7, 0.228_690_94, -0.382_142_6];
    assert!(
        floats(test).iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6)
    );
    assert!((loaded.no_change_mse.unwrap() - 111.145_203).abs() < 1e-3);
}

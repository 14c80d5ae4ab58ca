//! IDX and CIFAR files.

use proptest::prelude::*;
use serde_json::json;

use crate::scratch::*;

fn idx(kind: u8, shape: &[u32], data: &[u8]) -> Vec<u8> {
    let sizes = shape.iter().flat_map(|size| size.to_be_bytes());
    [0, 0, kind, shape.len() as u8].into_iter().chain(sizes).chain(data.iter().copied()).collect()
}

fn load_idx(samples: &[u8], labels: &[u8]) -> Loaded {
    let scratch = Scratch::new();
    load_file("idx", samples, json!({ "labels_path": scratch.write("labels", labels) }))
}

/// Four files of two images each, whose pixels are all `shade`, under the names that `name_of` gives.
fn write_mnist(scratch: &Scratch, shade: u8, name_of: impl Fn(&str, &str) -> String) {
    for split in ["train", "t10k"] {
        scratch.write(&name_of(split, "images-idx3"), gzip(&idx(8, &[2, 28, 28], &[shade; 1568])));
        scratch.write(&name_of(split, "labels-idx1"), idx(8, &[2], &[7, 2]));
    }
}

#[test]
fn mnist_is_found_as_browsers_and_libraries_leave_it() {
    for pattern in ["*-ubyte.gz", "*.ubyte", "MNIST/raw/*-ubyte", "*-ubyte/*-ubyte"] {
        let scratch = Scratch::new();
        write_mnist(&scratch, 1, |split, part| pattern.replace('*', &format!("{split}-{part}")));
        write_mnist(&scratch, 2, |split, part| format!("FashionMNIST/raw/{split}-{part}-ubyte"));
        let loaded = load(json!({ "dataset": "mnist", "path": scratch.path() })).unwrap();
        assert_eq!((&loaded.dataset.shape[..], loaded.files.len()), (&[1, 28, 28][..], 4));
        assert_eq!(
            (bytes(&loaded.dataset.test), labels(&loaded.dataset.test)),
            (&[1; 1568][..], &[7, 2][..])
        );
    }
}

#[test]
fn a_named_set_comes_from_the_cache_or_says_what_to_put_there() {
    let scratch = Scratch::new();
    let settings =
        json!({ "dataset": "fashion-mnist", "validation_fraction": 0.5, "shape": [28, 28] });
    let error = load_from(scratch.path(), settings.clone(), 1).unwrap_err().to_string();
    assert!(error.contains(scratch.path().join("fashion-mnist").to_str().unwrap()), "{error}");
    assert!(error.ends_with("/data/fashion/t10k-labels-idx1-ubyte.gz"), "{error}");

    write_mnist(&scratch, 9, |split, part| format!("fashion-mnist/{split}-{part}-ubyte.gz"));
    let dataset = load_from(scratch.path(), settings, 1).unwrap().dataset;
    assert_eq!((&dataset.shape[..], dataset.train.count), (&[28, 28][..], 1));
    assert_eq!(bytes(&dataset.validation), [9; 784]);
}

#[test]
fn a_folder_with_the_wrong_files_is_refused() {
    let scratch = Scratch::new();
    let mnist = || load(json!({ "dataset": "mnist", "path": scratch.path() }));
    assert_refused(mnist(), "holds no train-images-idx3-ubyte.gz");
    write_mnist(&scratch, 0, |split, part| format!("{split}-{part}-ubyte"));
    scratch.write("t10k-labels-idx1-ubyte", idx(8, &[2], &[7, 10]));
    assert_refused(mnist(), "does not hold labels from 0 to 9");
    scratch.write("t10k-labels-idx1-ubyte", idx(8, &[1], &[7]));
    assert_refused(mnist(), "1 targets for the 2 samples");
}

#[test]
fn a_folder_of_other_idx_files_is_read_by_their_names() {
    let scratch = Scratch::new();
    write_mnist(&scratch, 200, |split, part| format!("emnist-digits-{split}-{part}-ubyte.gz"));
    let settings = json!({ "dataset": "idx", "path": scratch.path() });
    let dataset = load(settings.clone()).unwrap().dataset;
    assert_eq!(
        (dataset.goal.clone(), dataset.shape.clone(), dataset.test.count),
        (classes(&["2", "7"]), vec![1, 28, 28], 2)
    );
    write_mnist(&scratch, 200, |split, part| format!("emnist-letters-{split}-{part}-ubyte.gz"));
    assert_refused(load(settings), "could be any of");
}

#[test]
fn idx_numbers_are_big_endian() {
    let labels = idx(8, &[2], &[0, 1]);
    for (kind, data) in [
        (0x09, vec![0xfe, 3]),
        (0x0b, [-2_i16, 3].map(i16::to_be_bytes).concat()),
        (0x0c, [-2, 3].map(i32::to_be_bytes).concat()),
        (0x0d, [-2.0, 3.0].map(f32::to_be_bytes).concat()),
        (0x0e, [-2.0, 3.0].map(f64::to_be_bytes).concat()),
    ] {
        assert_eq!(
            floats(&load_idx(&idx(kind, &[2, 1], &data), &labels).unwrap().dataset.train),
            [-2.0, 3.0]
        );
    }
}

#[test]
fn wrong_idx_headers_and_truncated_archives_are_refused() {
    let packed = gzip(&idx(8, &[2, 2], &[1, 2, 3, 4]));
    let mut wrong_checksum = packed.clone();
    wrong_checksum[packed.len() - 8] ^= 1;
    for (file, words) in [
        (b"<html>".to_vec(), "starts with 0x3c68746d"),
        (vec![0, 0, 8, 3, 0, 0], "ends within its IDX header"),
        (idx(8, &[2, 2], &[1, 2, 3]), "needs 4 bytes, and only 3 follow"),
        (idx(8, &[2, 2], &[1, 2, 3, 4, 5]), "more bytes follow"),
        (idx(8, &[u32::MAX; 4], &[]), "over the limit"),
        (packed[..packed.len() - 3].to_vec(), "cut short"),
        (wrong_checksum, "damaged"),
    ] {
        assert_refused(load_idx(&file, &idx(8, &[2], &[0, 1])), words);
    }
}

/// One record whose red, green and blue planes are `shade`, `shade + 1` and `shade + 2`.
fn cifar_record(labels: &[u8], shade: u8) -> Vec<u8> {
    [labels, &[shade; 1024], &[shade + 1; 1024], &[shade + 2; 1024]].concat()
}

/// In the published archive, too, the batches are not in order.
fn cifar_10_files() -> Vec<(String, Vec<u8>)> {
    let batch = |n: u8| (format!("data_batch_{n}.bin"), cifar_record(&[n], n * 10));
    let mut files = [1, 4, 3, 2, 5].map(batch).to_vec();
    files.insert(1, ("batches.meta.txt".into(), b"a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n\n".into()));
    files.insert(3, ("test_batch.bin".into(), cifar_record(&[9], 90)));
    files
        .into_iter()
        .map(|(name, content)| (format!("cifar-10-batches-bin/{name}"), content))
        .collect()
}

fn tar_of(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, &content[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn cifar_10(archive: &[u8]) -> Loaded {
    load_file("cifar-10", archive, json!({ "test_fraction": null }))
}

#[test]
fn cifar_10_is_the_same_packed_or_unpacked() {
    let (scratch, files) = (Scratch::new(), cifar_10_files());
    scratch.write("cifar-10/cifar-10-binary.tar.gz", gzip(&tar_of(&files)));
    let dataset = load_from(scratch.path(), json!({ "dataset": "cifar-10" }), 1).unwrap().dataset;
    assert_eq!(
        (&dataset.shape[..], labels(&dataset.train)),
        (&[3, 32, 32][..], &[1, 2, 3, 4, 5][..])
    );
    assert_eq!(
        bytes(&dataset.train).iter().step_by(1024).take(5).collect::<Vec<_>>(),
        [&10, &11, &12, &20, &21]
    );
    assert_eq!(dataset.goal, classes(&["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"]));

    for (name, content) in files {
        scratch.write(&name, content);
    }
    assert_eq!(
        load(json!({ "dataset": "cifar-10", "path": scratch.path() })).unwrap().dataset,
        dataset
    );
}

#[test]
fn cifar_100_uses_the_fine_label() {
    let scratch = Scratch::new();
    scratch.write("train.bin", [cifar_record(&[19, 99], 0), cifar_record(&[3, 42], 0)].concat());
    scratch.write("test.bin", cifar_record(&[3, 42], 5));
    let dataset = load(json!({ "dataset": "cifar-100", "path": scratch.path() })).unwrap().dataset;
    assert_eq!(
        (dataset.goal.outputs(), labels(&dataset.train), bytes(&dataset.test)[0]),
        (100, &[99, 42][..], 5)
    );
}

#[test]
fn a_faulty_cifar_archive_is_refused() {
    let mut files = cifar_10_files();
    let packed = gzip(&tar_of(&files));
    assert_refused(cifar_10(&packed[..packed.len() - 4]), "cut short");
    assert_refused(cifar_10(&[b'x'; 2000]), "not a whole tar archive");
    assert_refused(cifar_10(&tar_of(&files[1..])), "holds no data_batch_1.bin");
    files[0].1[0] = 10;
    assert_refused(cifar_10(&tar_of(&files)), "sample 0 of data_batch_1.bin has the label 10");
    files[0].1.pop();
    assert_refused(cifar_10(&tar_of(&files)), "data_batch_1.bin ends within sample 0");
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn idx_pixels_come_back_as_written(height in 1..5_u32, width in 1..5_u32, pixels in prop::collection::vec(2..=255_u8, 32)) {
        let pixels = &pixels[..(2 * height * width) as usize];
        let dataset = load_idx(&idx(8, &[2, height, width], pixels), &idx(8, &[2], &[0, 1])).unwrap().dataset;
        prop_assert_eq!(bytes(&dataset.train), pixels);
        prop_assert_eq!(&dataset.shape, &[1, height as usize, width as usize]);
    }

    #[test]
    fn damaged_idx_files_are_refused_or_sound(
        samples in damaged(idx(0x0d, &[2, 2], &[0x7f; 16])),
        labels in prop_oneof![Just(idx(8, &[2], &[0, 1])), damaged(idx(8, &[2], &[0, 1]))],
    ) {
        assert_sound(load_idx(&samples, &labels));
    }

    #[test]
    fn a_damaged_cifar_archive_is_refused_or_sound(file in damaged(tar_of(&cifar_10_files()))) {
        assert_sound(cifar_10(&file));
    }
}

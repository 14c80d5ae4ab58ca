//! The built-in 8×8 digits. `bundled/README.md` credits them.

use std::io::Read;

use flate2::read::GzDecoder;
use models::data::{Features, Goal};

use crate::split::Unsplit;

const CSV_GZ: &[u8] = include_bytes!("../../bundled/digits.csv.gz");

pub(crate) fn read() -> Unsplit {
    let mut text = String::new();
    GzDecoder::new(CSV_GZ).read_to_string(&mut text).expect("the bundled file is gzipped text");
    let number = |cell: &str| cell.parse::<u8>().expect("the bundled file holds small numbers");
    let (mut pixels, mut labels) = (Vec::new(), Vec::new());
    for (image, label) in text.lines().filter_map(|line| line.rsplit_once(',')) {
        pixels.extend(image.split(',').map(|cell| f32::from(number(cell)) / 16.0));
        labels.push(u32::from(number(label)));
    }
    let goal = Goal::Classes(super::numbered_labels(10));
    let train = super::labelled(Features::Floats(pixels), labels);
    Unsplit { shape: vec![1, 8, 8], goal, train, validation: None, test: None }
}

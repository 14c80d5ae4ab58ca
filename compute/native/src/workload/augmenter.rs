//! Crops, flips and normalises images as they are fetched.

use device_api::Augmentation;
use diagnostic::{Diagnostic, diagnostic};
use keyed_random::Random;
use models::data::{Dataset, Samples};

/// How one image is moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shift {
    /// Pixel `(y, x)` comes from `(y + down, x + across)`.
    pub down: i32,
    /// See `down`.
    pub across: i32,
    /// Whether `x` counts from the right.
    pub is_flipped: bool,
}

/// A scenario's `training.augmentation`, fitted to its images.
#[derive(Clone, Debug, Default)]
pub struct Augmenter {
    /// The height and the width.
    pub sides: [usize; 2],
    /// For each channel, its mean, its deviation, and what a pixel outside the image becomes.
    pub channels: Vec<[f32; 3]>,
    padding: usize,
    flips: bool,
}

impl Augmenter {
    /// `None` for an empty list.
    pub(super) fn new(
        listed: &[Augmentation],
        dataset: &Dataset,
        genuine: usize,
    ) -> Result<Option<Self>, Diagnostic> {
        let (channels, sides) = match dataset.shape[..] {
            _ if listed.is_empty() => return Ok(None),
            [channels, height, width] => (channels, [height, width]),
            [height, width] => (1, [height, width]),
            ref shape => {
                return Err(diagnostic!(
                    "training.augmentation" => "needs images, but samples have shape {shape:?}";
                    "set data.shape to [channels, height, width], or scale features with data.standardize"
                ));
            }
        };
        let mut fitted =
            Self { sides, channels: vec![[0.0, 1.0, 0.0]; channels], ..Self::default() };
        for (at, step) in listed.iter().enumerate() {
            let refuse =
                |fault: Diagnostic| Err(fault.at_key(format!("training.augmentation[{at}]")));
            if listed[..at]
                .iter()
                .any(|earlier| std::mem::discriminant(earlier) == std::mem::discriminant(step))
            {
                return refuse(diagnostic!("this kind is listed twice"; "remove one"));
            }
            match step {
                &Augmentation::Crop { padding, .. }
                    if padding as usize >= sides[0].max(sides[1]) =>
                {
                    return refuse(
                        diagnostic!("it could move an image of {}×{} out of sight", sides[0], sides[1]; "lower its `padding`"),
                    );
                }
                Augmentation::Crop { padding, .. } => fitted.padding = *padding as usize,
                Augmentation::Flip { .. } => fitted.flips = true,
                Augmentation::Normalize { mean, std, .. } => {
                    let given = match (mean, std) {
                        (None, None) => {
                            moments(&dataset.train, genuine, channels, sides[0] * sides[1])
                        }
                        (Some(mean), Some(std)) if [mean.len(), std.len()] == [channels; 2] => mean
                            .iter()
                            .zip(std)
                            .map(|(&mean, &std)| [mean as f32, std as f32])
                            .collect(),
                        _ => {
                            return refuse(
                                diagnostic!("the images have {channels} channel(s)"; "give a `mean` and a `std` for each, or neither"),
                            );
                        }
                    };
                    // Padding that came earlier is normalised too.
                    let outside =
                        |mean: f32, std: f32| if fitted.padding > 0 { -mean / std } else { 0.0 };
                    fitted.channels = given
                        .into_iter()
                        .map(|[mean, std]| [mean, std, outside(mean, std)])
                        .collect();
                }
                other => unreachable!("{other:?} is missing from this backend"),
            }
        }
        Ok(Some(fitted))
    }

    /// Those of a batch of so many samples; none if nothing is random.
    pub(super) fn draw(&self, mut random: Random, count: usize, shifts: &mut Vec<Shift>) {
        shifts.clear();
        for _ in 0..if self.padding > 0 || self.flips { count } else { 0 } {
            let [down, across] =
                [(); 2].map(|()| random.below(2 * self.padding + 1) as i32 - self.padding as i32);
            shifts.push(Shift { down, across, is_flipped: random.bits() & 1 == 1 && self.flips });
        }
    }

    /// Changes `images` in place. Without `shifts`, as in inference, they are only normalised.
    pub fn apply(&self, shifts: &[Shift], images: &mut [f32]) {
        let ([height, width], mut own) = (self.sides, Vec::new());
        for (at, plane) in images.chunks_exact_mut(height * width).enumerate() {
            let [mean, std, outside] = self.channels[at % self.channels.len()];
            plane.iter_mut().for_each(|pixel| *pixel = (*pixel - mean) / std);
            let Some(shift) = shifts.get(at / self.channels.len()) else { continue };
            plane.clone_into(&mut own);
            plane.fill(outside);
            let moved =
                |at: usize, by: i32, side: usize| at.saturating_add_signed(by as isize).min(side);
            let sources = moved(0, shift.across, width)..moved(width, shift.across, width);
            let rows = own.chunks_exact(width).skip(moved(0, shift.down, height));
            for (row, source) in
                plane.chunks_exact_mut(width).skip(moved(0, -shift.down, height)).zip(rows)
            {
                row[moved(0, -shift.across, width)..][..sources.len()]
                    .copy_from_slice(&source[sources.clone()]);
                if shift.is_flipped {
                    row.reverse();
                }
            }
        }
    }
}

/// The mean and the deviation of each channel. One that never changes is only shifted.
fn moments(samples: &Samples, rows: usize, channels: usize, pixels: usize) -> Vec<[f32; 2]> {
    let (mut sums, mut image) = (vec![[0.0; 2]; channels], vec![0.0; channels * pixels]);
    for row in 0..rows as u32 {
        samples.copy_features(row, &mut image);
        for (sums, plane) in sums.iter_mut().zip(image.chunks_exact(pixels)) {
            *sums = plane
                .iter()
                .map(|&it| f64::from(it))
                .fold(*sums, |[sum, squares], it| [sum + it, squares + it * it]);
        }
    }
    let of_sums = |sums: [f64; 2]| {
        let [mean, square] = sums.map(|sum| sum / (rows.max(1) * pixels) as f64);
        let variance = square - mean * mean;
        [mean as f32, if variance > 1e-10 * square { variance.sqrt() as f32 } else { 1.0 }]
    };
    sums.into_iter().map(of_sums).collect()
}

//! Samples in memory, and which device holds which.

use std::ops::Range;

use jobs::{SampleSet, Split};
use serde::{Deserialize, Serialize};

/// A data set, decoded once and shared by every job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dataset {
    /// The shape of one sample: `[features]`, `[steps, features]` or `[channels, height, width]`.
    pub shape: Vec<usize>,
    /// What a model predicts.
    pub goal: Goal,
    /// What the devices' shares are drawn from.
    pub train: Samples,
    /// What settings are tuned on; may be empty.
    pub validation: Samples,
    /// What results are reported on.
    pub test: Samples,
}

/// What a model predicts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    /// One of these labels, named as in the user's file.
    Classes(Vec<String>),
    /// This many numbers.
    Values(usize),
    /// A token at each step of a sequence.
    Tokens {
        /// The length of every sequence.
        steps: usize,
        /// All tokens are below this.
        vocabulary: usize,
    },
}

/// One split of a data set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    /// The number of samples.
    pub count: usize,
    /// The samples end to end, each in row-major order.
    pub features: Features,
    /// What each should give.
    pub targets: Targets,
}

/// Inputs. All are finite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Features {
    /// Pixels, a quarter the size of floats: each stands for `f32::from(byte) / 255.0`.
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Anything else.
    Floats(Vec<f32>),
}

/// Wanted outputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Targets {
    /// A position in [`Goal::Classes`] for each sample, or a token or [`NO_TARGET`] for each of its steps.
    Labels(Vec<u32>),
    /// [`Goal::Values`] numbers for each sample.
    Values(Vec<f32>),
}

/// In place of a token, at a step that does not count.
pub const NO_TARGET: u32 = u32::MAX;

impl Goal {
    /// How many predictions a model makes for one sample.
    pub fn steps(&self) -> usize {
        if let Self::Tokens { steps, .. } = self { *steps } else { 1 }
    }

    /// How many numbers [`Targets`] has for one sample.
    pub fn targets(&self) -> usize {
        if let Self::Values(count) = self { *count } else { self.steps() }
    }

    /// What [`Goal::outputs`] counts, for a person.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Classes(_) => "label(s)",
            Self::Values(_) => "number(s) to predict",
            Self::Tokens { .. } => "different tokens",
        }
    }

    /// The names of the labels, if a sample has one.
    pub fn labels(&self) -> &[String] {
        if let Self::Classes(names) = self { names } else { &[] }
    }

    /// The number of labels, values or tokens in one prediction.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Classes(names) => names.len(),
            Self::Values(count) | Self::Tokens { vocabulary: count, .. } => *count,
        }
    }
}

impl Dataset {
    /// The number of features in one sample.
    pub fn width(&self) -> usize {
        self.shape.iter().product()
    }

    /// One split.
    pub fn split(&self, split: Split) -> &Samples {
        match split {
            Split::Train => &self.train,
            Split::Validation => &self.validation,
            Split::Test => &self.test,
        }
    }
}

impl Samples {
    /// Copies the features of sample `row` into `out`, which is one sample long.
    pub fn copy_features(&self, row: u32, out: &mut [f32]) {
        let place = row as usize * out.len()..(row as usize + 1) * out.len();
        match &self.features {
            Features::Floats(floats) => out.copy_from_slice(&floats[place]),
            Features::Bytes(bytes) => {
                for (out, &byte) in out.iter_mut().zip(&bytes[place]) {
                    *out = f32::from(byte) / 255.0;
                }
            }
        }
    }

    /// Appends a sample of `source`, with another label and the features at `places` at
    /// their greatest, which is `top` for floats. It does nothing unless the two are alike and have labels.
    pub fn push_altered(
        &mut self,
        (source, row): (&Self, u32),
        label: u32,
        places: &[usize],
        top: f32,
    ) {
        fn copy<T: Copy>(own: &mut Vec<T>, sample: &[T], places: &[usize], top: T) {
            let start = own.len();
            own.extend_from_slice(sample);
            places.iter().for_each(|place| own[start + place] = top);
        }
        let span = |all: usize| {
            row as usize * (all / source.count)..(row as usize + 1) * (all / source.count)
        };
        let Targets::Labels(labels) = &mut self.targets else { return };
        match (&mut self.features, &source.features) {
            (Features::Bytes(own), Features::Bytes(all)) => {
                copy(own, &all[span(all.len())], places, u8::MAX)
            }
            (Features::Floats(own), Features::Floats(all)) => {
                copy(own, &all[span(all.len())], places, top)
            }
            _ => return,
        }
        labels.push(label);
        self.count += 1;
    }

    /// Which of the `width` features are not zero in all of these rows, ascending.
    pub fn touched_features(&self, rows: &Rows, width: usize) -> Vec<u32> {
        let (mut touched, mut sample) = (vec![false; width], vec![0.0; width]);
        for row in rows.iter() {
            self.copy_features(row, &mut sample);
            touched.iter_mut().zip(&sample).for_each(|(touched, &value)| *touched |= value != 0.0);
        }
        (0..width as u32).filter(|&feature| touched[feature as usize]).collect()
    }

    /// Each sample's label, if it has just one.
    pub fn labels(&self) -> Option<&[u32]> {
        match &self.targets {
            Targets::Labels(labels) => (labels.len() == self.count).then_some(labels),
            Targets::Values(_) => None,
        }
    }
}

/// A list of numbers for each device, in two allocations however many devices there are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shares {
    ends: Vec<usize>,
    items: Vec<u32>,
}

impl Shares {
    /// Appends the next device's list.
    pub fn push(&mut self, items: impl IntoIterator<Item = u32>) {
        self.items.extend(items);
        self.ends.push(self.items.len());
    }

    /// The number of lists.
    pub fn devices(&self) -> usize {
        self.ends.len()
    }

    /// A device's list; empty for one beyond the last, such as a server.
    pub fn of(&self, device: usize) -> &[u32] {
        let Some(&end) = self.ends.get(device) else { return &[] };
        &self.items[device.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    /// All lists, end to end.
    pub fn all(&self) -> &[u32] {
        &self.items
    }
}

/// Who holds which rows of [`Dataset::train`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Partition {
    /// What each device trains on.
    pub train: Shares,
    /// What each device holds but does not train on; no lists if nothing is held out.
    pub held_out: Shares,
    /// The labels that each device wants a model for, ascending; no lists if all want all.
    pub goal_labels: Shares,
    /// What the shared starting model is trained on. No device holds these.
    pub pretrain: Vec<u32>,
    /// How many of the last rows are copies that an attack has made. No statistic counts them.
    pub made_rows: u32,
}

/// Rows of one split, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rows<'a> {
    /// These rows.
    Listed(&'a [u32]),
    /// Consecutive rows.
    Range(Range<u32>),
}

impl Rows<'_> {
    /// The number of rows.
    pub fn count(&self) -> usize {
        match self {
            Self::Listed(rows) => rows.len(),
            Self::Range(range) => range.len(),
        }
    }

    /// The rows in order.
    pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        let (listed, range) = match self {
            Self::Listed(rows) => (*rows, 0..0),
            Self::Range(range) => (&[][..], range.clone()),
        };
        listed.iter().copied().chain(range)
    }
}

impl Partition {
    /// The split and the rows that `set` stands for.
    pub fn rows<'a>(&'a self, dataset: &Dataset, set: &'a SampleSet) -> (Split, Rows<'a>) {
        let of_train = |rows| (Split::Train, Rows::Listed(rows));
        match set {
            SampleSet::Share(device) => of_train(self.train.of(*device as usize)),
            SampleSet::HeldOut(device) => of_train(self.held_out.of(*device as usize)),
            SampleSet::Pooled => of_train(self.train.all()),
            SampleSet::Pretrain => of_train(&self.pretrain),
            SampleSet::Whole(split) => (*split, Rows::Range(0..dataset.split(*split).count as u32)),
            SampleSet::Rows(split, rows) => (*split, Rows::Listed(rows)),
        }
    }
}

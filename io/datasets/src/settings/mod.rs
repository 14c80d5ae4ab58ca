//! The `data` section of a scenario.

mod shared;
mod table;

use std::path::PathBuf;

pub use input_files::Column;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::shared::Task;
use self::shared::data_settings;
pub use self::table::*;

/// The samples that devices learn from and are scored on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "dataset", rename_all = "kebab-case", deny_unknown_fields)]
pub enum DataSettings {
    /// 1,797 handwritten digits of 8×8 pixels, built in.
    Digits(DigitsData),
    /// 60,000 + 10,000 handwritten digits of 28×28 pixels.
    Mnist(PublishedData),
    /// 60,000 + 10,000 pictures of clothing, of 28×28 pixels.
    FashionMnist(PublishedData),
    /// 50,000 + 10,000 colour photographs of 32×32 pixels, in 10 classes.
    #[serde(rename = "cifar-10")]
    Cifar10(PublishedData),
    /// 50,000 + 10,000 colour photographs of 32×32 pixels, in 100 classes.
    #[serde(rename = "cifar-100")]
    Cifar100(PublishedData),
    /// Your own files in MNIST's format.
    Idx(IdxData),
    /// Your own CSV file, or another table of text.
    Table(Box<TableData>),
    /// Your own `.npy` or `.npz` files.
    Numpy(NumpyData),
    /// Your own file of `label index:value …` lines.
    Libsvm(LibsvmData),
    /// Your own text file, in which each character is to be predicted from those before it.
    Text(TextData),
    /// Random data of any size that can be learned.
    Synthetic(SyntheticData),
}

impl DataSettings {
    /// The section's `seed`, which this fills in. It does not follow the scenario's, or a model from one seed's run would
    /// have trained on another's test samples.
    pub fn seed(&mut self) -> u64 {
        let seed = match self {
            Self::Digits(data) => &mut data.seed,
            Self::Mnist(data)
            | Self::FashionMnist(data)
            | Self::Cifar10(data)
            | Self::Cifar100(data) => &mut data.seed,
            Self::Idx(data) => &mut data.seed,
            Self::Table(data) => &mut data.seed,
            Self::Numpy(data) => &mut data.seed,
            Self::Libsvm(data) => &mut data.seed,
            Self::Text(data) => &mut data.seed,
            Self::Synthetic(data) => &mut data.seed,
        };
        *seed.get_or_insert(Self::DEFAULT_SEED)
    }

    /// What `seed` is unless it is set.
    pub const DEFAULT_SEED: u64 = 1;
}

data_settings! {
    /// Settings of the built-in digits.
    #[derive(Default)]
    unsplit DigitsData {}
}

data_settings! {
    /// Settings of a data set that is known by name.
    #[derive(Default)]
    split PublishedData {
        /// A folder that holds the published files, compressed or not. By default they are
        /// downloaded, once.
        #[schemars(extend("format" = "path"))]
        pub path: Option<PathBuf>,
    }
}

data_settings! {
    /// Settings of IDX files.
    own IdxData {
        /// The file of samples, or a folder of four files that are named like MNIST's.
        #[schemars(extend("format" = "path"))]
        pub path: PathBuf,
        /// The file of their labels or target values.
        #[schemars(extend("format" = "path"))]
        pub labels_path: Option<PathBuf>,
        /// A separate file of test samples.
        #[schemars(extend("format" = "path"))]
        pub test_path: Option<PathBuf>,
        /// The file of the test samples' labels or target values.
        #[schemars(extend("format" = "path"))]
        pub test_labels_path: Option<PathBuf>,
        /// Whether unsigned bytes are pixels, to be divided by 255. By default they are if they
        /// reach 255, or if a sample has several dimensions and they exceed 1.
        pub pixels: Option<bool>,
    }
}

data_settings! {
    /// Settings of NumPy files.
    own NumpyData {
        /// An `.npz` archive, or an `.npy` file of samples.
        #[schemars(extend("format" = "path"))]
        pub path: PathBuf,
        /// An `.npy` file of labels or target values.
        #[schemars(extend("format" = "path"))]
        pub labels_path: Option<PathBuf>,
        /// A separate file of test samples, laid out like `path`.
        #[schemars(extend("format" = "path"))]
        pub test_path: Option<PathBuf>,
        /// An `.npy` file of the test samples' labels or target values.
        #[schemars(extend("format" = "path"))]
        pub test_labels_path: Option<PathBuf>,
        /// The archive's array of samples. Names such as `x`, `x_train` and `train_images` are
        /// found without it.
        pub features: Option<String>,
        /// The name of the archive's array of targets, or the position of the target among the
        /// columns of the samples (`-1` is the last).
        pub target: Option<Column>,
        /// Whether `uint8` values are pixels, to be divided by 255. By default they are if they
        /// reach 255, or if a sample has several dimensions and they exceed 1.
        pub pixels: Option<bool>,
        /// Whether images are stored as `[height, width, channels]`. By default they are if only
        /// the last size is 4 or less.
        pub channels_last: Option<bool>,
    }
}

data_settings! {
    /// Settings of LIBSVM files.
    own LibsvmData {
        /// The file of samples.
        #[schemars(extend("format" = "path"))]
        pub path: PathBuf,
        /// A separate file of test samples.
        #[schemars(extend("format" = "path"))]
        pub test_path: Option<PathBuf>,
        /// The number of features. By default, as many as the highest index needs.
        #[schemars(range(min = 1))]
        pub features: Option<usize>,
        /// Whether to find the samples that a run in store format 1 found.
        #[serde(skip)]
        pub is_of_format_1: bool,
    }
}

data_settings! {
    /// Settings of text files.
    unsplit TextData {
        /// The file.
        #[schemars(extend("format" = "path"))]
        pub path: PathBuf,
        /// A separate file to test on.
        #[schemars(extend("format" = "path"))]
        pub test_path: Option<PathBuf>,
        /// The characters in one sample. By default 80.
        #[schemars(range(min = 1, max = 1_000_000))]
        pub steps: Option<usize>,
    }
}

data_settings! {
    /// Settings of synthetic data.
    #[derive(Default)]
    unsplit SyntheticData {
        /// The number of samples, test and validation ones included. By default 10,000.
        #[schemars(range(min = 1))]
        pub samples: Option<usize>,
        /// The number of features. By default as many as `shape` has, or else 20.
        #[schemars(range(min = 1))]
        pub features: Option<usize>,
        /// Classification, the default, draws a cloud of points for each class. Regression draws
        /// a linear function.
        pub task: Option<Task>,
        /// For classification, the number of classes. By default 10.
        #[schemars(range(min = 2))]
        pub classes: Option<usize>,
        /// For classification, the typical distance between two classes' centres, in deviations
        /// of a cloud. By default 5.
        #[schemars(range(min = 0, max = 1_000_000))]
        pub separation: Option<f64>,
        /// For regression, the number of targets. By default 1.
        #[schemars(range(min = 1))]
        pub outputs: Option<usize>,
        /// For regression, the deviation of the noise on each target. By default 0.1.
        #[schemars(range(min = 0, max = 1_000_000))]
        pub noise: Option<f64>,
    }
}

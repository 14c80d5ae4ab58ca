//! What a kernel is told about each job in a dispatch.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use jobs::{Draw, Optimizer, Step};

/// The pass is not the first of its batch, so it adds to the gradient.
pub(crate) const CONTINUES: u32 = 1;
/// The pass takes a plain SGD step as it goes back through the layers.
pub(crate) const DESCENDS: u32 = 2;
/// The optimizer takes a step after the pass.
pub(crate) const OPTIMIZES: u32 = 4;
/// That step clips the gradient.
pub(crate) const CLIPS: u32 = 8;
/// The score needs each label's counts.
pub(crate) const COUNTS_LABELS: u32 = 16;
/// The optimizer's step has a proximal term.
pub(crate) const HAS_PROXIMAL: u32 = 32;
/// The optimizer's step has a correction.
pub(crate) const HAS_CORRECTION: u32 = 64;

/// Its images are cropped or flipped.
pub(crate) const HAS_SHIFTS: u32 = 128;
/// It trains on soft targets.
pub(crate) const HAS_SOFT_TARGETS: u32 = 256;

/// Which branch of a kernel a job takes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rule {
    Sgd,
    Momentum,
    Nesterov,
    Adam,
    Adadelta,
    Combine,
    Multiply,
    Choose,
    Clear,
    Gather,
    Scatter,
    Abs,
    Sign,
    Sqrt,
    Exp,
    Ln,
    Power,
    Clamp,
    Divide,
    Min,
    Max,
    Greater,
    Add,
}

/// One job's part in a dispatch. `Job` in `prelude.wgsl` has the fields up to `clip_norm`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Record {
    /// Where the job's part of the workspace starts.
    pub slot: u32,
    /// How many samples, inputs or words it works on.
    pub rows: u32,
    /// Where the numbers of those samples or the weights of those inputs are in the table, or where
    /// those words are in the page or the model.
    pub list: u32,
    pub split: u32,
    /// The samples in the whole batch, which may take several passes.
    pub batch_rows: u32,
    /// Those of them that earlier passes took.
    pub rows_before: u32,
    /// How many steps the job has taken.
    pub step: u32,
    pub flags: u32,
    pub rule: u32,
    pub rate: f32,
    pub decay: f32,
    pub clip_norm: f32,
    /// Those of a function of elements, or of the optimizer: see [`Record::set_step`].
    pub settings: [f32; 5],
    /// The factor of the proximal term.
    pub proximal: f32,
    /// Which word to raise, and to what, if a copied value is not finite.
    pub mark: [u32; 2],
    /// The ChaCha key of the dropout masks, or of a compression.
    pub key: [u32; 8],
    /// What the batch's summed loss is divided by, and how many of its predictions count.
    pub divisor: f32,
    pub counted: u32,
    /// The share of the soft targets.
    pub share: f32,
    /// Where in the table these are: the class weights, each channel's normalisation, and for each row its
    /// shift and its position in the job's samples.
    pub lists: [u32; 4],
    /// Where in the slot the three vectors are whose sizes differ from job to job.
    pub areas: [u32; 3],
}

impl Record {
    pub fn new(rule: Rule, slot: usize, rows: usize) -> Self {
        Self { rule: rule as u32, slot: slot as u32, rows: rows as u32, ..Self::default() }
    }

    /// Fills in the ChaCha key of a stream.
    pub fn set_key(&mut self, seed: u64, purpose: &str, draw: Draw) {
        let key = keyed_random::key(seed, purpose, draw);
        self.key = std::array::from_fn(|word| u32::from_le_bytes(key.as_chunks().0[word]));
    }

    /// Fills in what the optimizer needs for `step`.
    pub fn set_step(&mut self, step: &Step) {
        let rate = step.learning_rate;
        (self.rate, self.decay) = (rate, step.weight_decay);
        self.clip_norm = step.clip_norm.unwrap_or_default();
        let rule;
        (rule, self.settings) = match step.optimizer {
            Optimizer::Sgd => (Rule::Sgd, [0.0; 5]),
            Optimizer::Momentum { momentum, nesterov } => {
                let rule = if nesterov { Rule::Nesterov } else { Rule::Momentum };
                (rule, [momentum, 0.0, 0.0, 0.0, 0.0])
            }
            Optimizer::Adadelta { rho, epsilon } => (Rule::Adadelta, [rho, epsilon, 0.0, 0.0, 0.0]),
            Optimizer::Adam { beta1, beta2, epsilon, decoupled } => {
                let number = step.state.steps_before() as f64 + 1.0;
                let correction = |beta: f32| 1.0 - libm::pow(f64::from(beta), number);
                self.rate = (f64::from(rate) / correction(beta1)) as f32;
                let root_correction = (1.0 / correction(beta2).sqrt()) as f32;
                let shrink =
                    if decoupled { 1.0 - rate * std::mem::take(&mut self.decay) } else { 1.0 };
                (Rule::Adam, [beta1, beta2, epsilon, root_correction, shrink])
            }
            other => unreachable!("{other:?} is missing from this backend"),
        };
        self.rule = rule as u32;
    }
}

/// The names under which kernels know the numbers of this file.
pub(super) const CONSTANTS: [(&str, u32); 37] = [
    ("RECORD_WORDS", size_of::<Record>() as u32 / 4),
    ("SETTINGS_WORD", offset_of!(Record, settings) as u32 / 4),
    ("PROXIMAL_WORD", offset_of!(Record, proximal) as u32 / 4),
    ("MARK_WORD", offset_of!(Record, mark) as u32 / 4),
    ("KEY_WORD", offset_of!(Record, key) as u32 / 4),
    ("DIVISOR_WORD", offset_of!(Record, divisor) as u32 / 4),
    ("COUNTED_WORD", offset_of!(Record, counted) as u32 / 4),
    ("SHARE_WORD", offset_of!(Record, share) as u32 / 4),
    ("LISTS_WORD", offset_of!(Record, lists) as u32 / 4),
    ("AREAS_WORD", offset_of!(Record, areas) as u32 / 4),
    ("HAS_SHIFTS", HAS_SHIFTS),
    ("HAS_SOFT_TARGETS", HAS_SOFT_TARGETS),
    ("CONTINUES", CONTINUES),
    ("DESCENDS", DESCENDS),
    ("OPTIMIZES", OPTIMIZES),
    ("CLIPS", CLIPS),
    ("COUNTS_LABELS", COUNTS_LABELS),
    ("HAS_PROXIMAL", HAS_PROXIMAL),
    ("HAS_CORRECTION", HAS_CORRECTION),
    ("MOMENTUM", Rule::Momentum as u32),
    ("NESTEROV", Rule::Nesterov as u32),
    ("ADAM", Rule::Adam as u32),
    ("ADADELTA", Rule::Adadelta as u32),
    ("MULTIPLY", Rule::Multiply as u32),
    ("CHOOSE", Rule::Choose as u32),
    ("CLEAR", Rule::Clear as u32),
    ("GATHER", Rule::Gather as u32),
    ("ABS", Rule::Abs as u32),
    ("SIGN", Rule::Sign as u32),
    ("SQRT", Rule::Sqrt as u32),
    ("EXP", Rule::Exp as u32),
    ("LN", Rule::Ln as u32),
    ("POWER", Rule::Power as u32),
    ("CLAMP", Rule::Clamp as u32),
    ("DIVIDE", Rule::Divide as u32),
    ("MIN", Rule::Min as u32),
    ("MAX", Rule::Max as u32),
];

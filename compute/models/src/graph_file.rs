//! A model that was made elsewhere: a safetensors file of its weights, with its graph as JSON in the header.

use diagnostic::{Diagnostic, diagnostic};
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};

use crate::resolve::WEIGHTS_MAX;
use crate::{Activation, Cell, Layout, Map, Tensor, ValueId};

/// The header's key for the graph.
const KEY: &str = "swarm-sim graph";
/// The bytes of a module that only PyTorch can run.
pub(crate) const MODULE_TENSOR: &str = "swarm-sim module";
const FORMAT: u32 = 1;
const BASE_MAX: usize = 1 << 31;

/// All of such a file but the weights that a run starts from.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelFile {
    pub(crate) text: String,
    /// The weights of [`Layout::base`].
    pub base: Vec<f32>,
}

impl ModelFile {
    /// Reads one. It runs no code.
    pub fn read(file: &[u8]) -> Result<Self, Diagnostic> {
        let header = SafeTensors::read_metadata(file).ok();
        let text = header.as_ref().and_then(|(_, header)| header.metadata().as_ref()?.get(KEY));
        let text = text.cloned().ok_or_else(|| {
            diagnostic!(
                "it is not a whole file with a graph";
                "write it with swarm_sim.save_model, or give weights alone as initial_weights.path"
            )
        })?;
        let layout = Description::read(&text)?.layout()?;
        if layout.base_len() > file.len() {
            return Err(diagnostic!("it lacks some of its tensors"; "save the model again"));
        }
        Ok(Self { base: layout.base_in(file)?, text })
    }

    /// `None` if it has been translated.
    pub fn torch_module(&self) -> Result<Option<TorchModule>, Diagnostic> {
        Description::read(&self.text).map(|description| description.module)
    }
}

/// What is known of a module that only PyTorch can run.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TorchModule {
    /// Why it could not be translated, unless that was not tried.
    pub cause: Option<String>,
    /// For one sample.
    pub outputs: usize,
    /// Those of a forward pass on one sample.
    pub flops: u64,
    /// Whether it brings a loss.
    pub has_own_loss: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Description {
    #[serde(rename = "format")]
    _format: u32,
    /// One sample's shape.
    pub input: Vec<usize>,
    tensors: Vec<Tensor>,
    pub steps: Vec<Step>,
    /// In place of steps.
    pub module: Option<TorchModule>,
}

impl Description {
    pub fn layout(&self) -> Result<Layout, Diagnostic> {
        let layout = Layout::checked(self.tensors.clone())?;
        match [layout.len(), layout.base_len()] {
            [1..=WEIGHTS_MAX, 0..=BASE_MAX] => Ok(layout),
            [own, base] => Err(diagnostic!(
                "it trains {own} weights, and freezes {base}"; "train 1 to {WEIGHTS_MAX}, and freeze at most {BASE_MAX}"
            )),
        }
    }

    pub fn read(text: &str) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let malformed =
            |error| diagnostic!("its graph is malformed: {error}"; "save the model again");
        match serde_json::from_str::<Header>(text).map_err(malformed)?.format {
            FORMAT => serde_json::from_str(text).map_err(malformed),
            other => Err(
                diagnostic!("its graph has format {other}, and this program reads {FORMAT}"; "upgrade swarm-sim"),
            ),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Step {
    /// The module that it is part of.
    pub name: String,
    /// 0 is the sample, and n the output of the n-th step.
    pub inputs: Vec<ValueId>,
    pub operation: Operation,
}

/// A tensor, or these of its rows.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Part {
    pub tensor: String,
    pub rows: Option<[usize; 2]>,
}

/// Each is a primitive, or a few. Shapes and axes are those of one sample.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Operation {
    /// The weight's shape is `[out, in]` unless it has its `inputs_first`.
    Dense {
        weight: Part,
        bias: Option<Part>,
        inputs_first: bool,
    },
    Convolution {
        weight: Part,
        bias: Option<Part>,
        window: [[u32; 2]; 4],
        groups: u32,
    },
    /// A window is its size, stride, padding and dilation.
    MaxPool {
        window: [[u32; 2]; 4],
    },
    AveragePool {
        window: [[u32; 2]; 4],
    },
    BatchNorm {
        tensors: [Part; 4],
        momentum: f32,
        epsilon: f32,
    },
    GroupNorm {
        tensors: [Part; 2],
        groups: usize,
        epsilon: f32,
    },
    LayerNorm {
        tensors: [Part; 2],
        epsilon: f32,
    },
    Recurrent {
        tensors: [Part; 4],
        cell: Cell,
    },
    Embedding {
        weight: Part,
    },
    Parameter(Part),
    Constant {
        numbers: Vec<f32>,
        shape: Vec<usize>,
    },
    Activation {
        function: Activation,
        slope: f32,
    },
    Map(Map),
    Dropout {
        probability: f64,
    },
    Softmax {
        scale: f32,
        is_causal: bool,
        is_log: bool,
    },
    Add,
    Multiply,
    Product,
    Reshape {
        shape: Vec<usize>,
    },
    Transpose {
        axis: usize,
    },
    Slice {
        axis: usize,
        range: [usize; 2],
    },
    Join {
        axis: usize,
    },
    Repeat {
        axis: usize,
        count: usize,
    },
    Sum {
        axis: usize,
    },
}

//! Where each named tensor lies in a model's flat vector, and how it starts.

use std::ops::Range;

use jobs::Floats;
use keyed_random::Random;
use serde::{Deserialize, Serialize};

use crate::elements;

/// The tensors of a model, end to end without gaps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<Tensor>", into = "Vec<Tensor>")]
pub struct Layout {
    tensors: Vec<Tensor>,
    places: Vec<Range<usize>>,
}

/// One entry of a PyTorch `state_dict`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tensor {
    /// Its name in PyTorch, such as `0.weight`.
    pub name: String,
    /// Its shape in PyTorch.
    pub shape: Vec<usize>,
    /// Whether this matrix, `[rows, columns]` in PyTorch, lies as `[columns, rows]` in the flat vector.
    pub transposed: bool,
    /// Whether it is a running statistic, which is averaged with the model but never optimized.
    pub statistic: bool,
    /// How it starts.
    pub initialization: Initialization,
}

/// How a tensor's elements start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[serde(rename_all = "snake_case")]
pub enum Initialization {
    /// All with this value.
    Constant(f32),
    /// Uniform between minus and plus this bound.
    Uniform(f32),
    /// Normal around zero with this standard deviation.
    Normal(f32),
}

impl Initialization {
    /// PyTorch's default for dense and convolution weights and biases: uniform in ±1/√`fan_in`.
    pub(crate) fn for_fan_in(fan_in: usize) -> Self {
        Self::Uniform((1.0 / (fan_in as f64).sqrt()) as f32)
    }

    fn draw(self, random: &mut Random) -> f32 {
        match self {
            Self::Constant(value) => value,
            Self::Uniform(bound) => (2.0 * random.unit_f32() - 1.0) * bound,
            Self::Normal(deviation) => random.normal() as f32 * deviation,
        }
    }
}

impl Tensor {
    /// A trainable tensor that lies as in PyTorch.
    pub fn new(name: impl Into<String>, shape: &[usize], initialization: Initialization) -> Self {
        let (name, shape) = (name.into(), shape.to_vec());
        Self { name, shape, transposed: false, statistic: false, initialization }
    }

    /// The offset within the tensor's place of each element, taken in PyTorch's order.
    pub(crate) fn offsets(&self) -> impl Iterator<Item = usize> {
        let (rows, columns) = match self.shape[..] {
            [rows, columns] if self.transposed => (rows, columns),
            _ => (1, elements(&self.shape)),
        };
        (0..rows).flat_map(move |row| (0..columns).map(move |column| column * rows + row))
    }
}

impl Layout {
    /// Appends a tensor, and returns its place.
    pub(crate) fn push(&mut self, tensor: Tensor) -> Range<usize> {
        let place = self.len()..self.len().saturating_add(elements(&tensor.shape));
        self.tensors.push(tensor);
        self.places.push(place.clone());
        place
    }

    /// Each tensor and its place in the flat vector, in order.
    pub fn tensors(&self) -> impl Iterator<Item = (&Tensor, Range<usize>)> {
        self.tensors.iter().zip(self.places.iter().cloned())
    }

    /// The length of the flat vector.
    pub fn len(&self) -> usize {
        self.places.last().map_or(0, |place| place.end)
    }

    /// Whether there are no weights.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fresh weights. Draws follow PyTorch's element order, so transposing a tensor moves none.
    pub fn draw(&self, mut random: Random) -> Floats {
        let mut weights = Floats::filled(self.len(), 0.0);
        for (tensor, place) in self.tensors() {
            let weights = &mut weights[place];
            tensor.offsets().for_each(|at| weights[at] = tensor.initialization.draw(&mut random));
        }
        weights
    }
}

impl From<Vec<Tensor>> for Layout {
    fn from(tensors: Vec<Tensor>) -> Self {
        let mut layout = Self::default();
        for tensor in tensors {
            layout.push(tensor);
        }
        layout
    }
}

impl From<Layout> for Vec<Tensor> {
    fn from(layout: Layout) -> Self {
        layout.tensors
    }
}

//! Where each named tensor lies in a model's flat vector, and how it starts.

use std::ops::Range;

use diagnostic::{Diagnostic, diagnostic};
use jobs::Floats;
use keyed_random::Random;
use serde::{Deserialize, Serialize};

use crate::elements;

/// The tensors of a model, end to end without gaps, and after them those of its frozen base.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<Tensor>", into = "Vec<Tensor>")]
pub struct Layout {
    tensors: Vec<Tensor>,
    places: Vec<Range<usize>>,
    len: usize,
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
    /// Whether the model itself freezes it, whatever the training says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frozen: Option<Frozen>,
    /// Its other names, under which later layers share it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
}

/// When a tensor is frozen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Frozen {
    /// As `training.frozen_layers` are.
    AfterPretraining,
    /// For good. It is in no device's model, and a process holds it once.
    Base,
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
        Self {
            name,
            shape,
            transposed: false,
            statistic: false,
            initialization,
            frozen: None,
            aliases: Vec::new(),
        }
    }

    pub(crate) fn is_base(&self) -> bool {
        self.frozen == Some(Frozen::Base)
    }

    /// Its name, and then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.aliases).map(String::as_str)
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
    /// Of tensors that come from outside.
    pub(crate) fn checked(tensors: Vec<Tensor>) -> Result<Self, Diagnostic> {
        let mut names: Vec<&str> = tensors.iter().flat_map(Tensor::names).collect();
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(diagnostic!("two tensors are called `{}`", pair[0]; "rename one"));
        }
        if let Some(odd) = tensors.iter().find(|it| it.transposed && it.shape.len() != 2) {
            return Err(diagnostic!("`{}` is no matrix, so it cannot be transposed", odd.name));
        }
        if let Some(empty) = tensors.iter().find(|it| it.shape.contains(&0)) {
            return Err(diagnostic!("`{}` has no elements", empty.name; "remove it"));
        }
        Ok(Self::from(tensors))
    }

    /// Appends a tensor, and returns its place.
    pub(crate) fn push(&mut self, tensor: Tensor) -> Range<usize> {
        let place = self.len()..self.len().saturating_add(elements(&tensor.shape));
        self.tensors.push(tensor);
        self.places.push(place.clone());
        self.len = place.end;
        place
    }

    /// Gives the tensor `name` another one, if it is there.
    pub(crate) fn tie(&mut self, alias: String, name: &str) -> Option<(&Tensor, Range<usize>)> {
        let at = self.tensors.iter().position(|tensor| tensor.names().any(|own| own == name))?;
        self.tensors[at].aliases.push(alias);
        Some((&self.tensors[at], self.places[at].clone()))
    }

    /// Freezes the tensors from this position in the flat vector on.
    pub(crate) fn freeze_from(&mut self, start: usize) {
        let first = self.places.partition_point(|place| place.start < start);
        self.tensors[first..]
            .iter_mut()
            .for_each(|tensor| tensor.frozen = Some(Frozen::AfterPretraining));
    }

    /// Each tensor and its place in the flat vector, in order.
    pub fn tensors(&self) -> impl Iterator<Item = (&Tensor, Range<usize>)> {
        self.with_base().filter(|(tensor, _)| !tensor.is_base())
    }

    /// Those of the base, whose places go on from the end of the flat vector.
    pub fn base(&self) -> impl Iterator<Item = (&Tensor, Range<usize>)> {
        self.with_base().filter(|(tensor, _)| tensor.is_base())
    }

    /// Both, in the order of a `state_dict`.
    pub fn with_base(&self) -> impl Iterator<Item = (&Tensor, Range<usize>)> {
        self.tensors.iter().zip(self.places.iter().cloned())
    }

    /// The number of weights in the base.
    pub fn base_len(&self) -> usize {
        self.base().last().map_or(0, |(_, place)| place.end - self.len)
    }

    /// The length of the flat vector.
    pub fn len(&self) -> usize {
        self.len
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
        let own = tensors.iter().filter(|it| !it.is_base());
        let len = own.fold(0, |len: usize, it| len.saturating_add(elements(&it.shape)));
        let mut ends = [0, len];
        let place = |tensor: &Tensor| {
            let end = &mut ends[usize::from(tensor.is_base())];
            let start = std::mem::replace(end, end.saturating_add(elements(&tensor.shape)));
            start..*end
        };
        Self { places: tensors.iter().map(place).collect(), tensors, len }
    }
}

impl From<Layout> for Vec<Tensor> {
    fn from(layout: Layout) -> Self {
        layout.tensors
    }
}

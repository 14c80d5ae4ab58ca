//! Resolves the steps of a graph file. No kernel checks a shape, so every one is checked here.

use std::collections::BTreeMap;
use std::ops::Range;

use diagnostic::{Diagnostic, diagnostic};

use super::images::Filters;
use super::{Resolved, Resolver, Value, with_size};
use crate::graph_file::{Description, Operation, Part, Step};
use crate::{
    Layer, Layout, Map, Normalization, Primitive, Recurrent, Statistics, Tensor, Window, elements,
};

/// A [`Part`] that has been found.
struct Found {
    place: Range<usize>,
    shape: Vec<usize>,
    is_transposed: bool,
}

/// The file's tensors by their names.
struct Tensors<'a>(BTreeMap<&'a str, (&'a Tensor, Range<usize>)>);

fn require(holds: bool, what: &str) -> Result<(), Diagnostic> {
    holds.then_some(()).ok_or_else(|| diagnostic!("it needs {what}"; "save the model again"))
}

impl Tensors<'_> {
    fn find(&self, Part { tensor, rows }: &Part, is_statistic: bool) -> Result<Found, Diagnostic> {
        let found = self.0.get(&**tensor).filter(|(found, _)| found.statistic == is_statistic);
        let (found, place) =
            found.ok_or_else(|| diagnostic!("the file lacks its tensor `{tensor}`"))?;
        let (shape, is_transposed) = (found.shape.clone(), found.transposed);
        let Some([start, end]) = *rows else {
            return Ok(Found { place: place.clone(), shape, is_transposed });
        };
        require(
            !is_transposed && start < end && shape.first().is_some_and(|&all| end <= all),
            "rows that exist",
        )?;
        let [start_at, end_at] =
            [start, end].map(|row| place.start + row * (place.len() / shape[0]));
        Ok(Found {
            place: start_at..end_at,
            shape: with_size(&shape, 0, end - start),
            is_transposed,
        })
    }

    /// One that lies as in PyTorch, and has so many axes unless that is `None`.
    fn plain(&self, part: &Part, rank: Option<usize>) -> Result<Found, Diagnostic> {
        let found = self.find(part, false)?;
        require(
            !found.is_transposed && rank.is_none_or(|it| it == found.shape.len()),
            "a tensor of another shape",
        )?;
        Ok(found)
    }

    fn sized(&self, part: &Part, len: usize) -> Result<Range<usize>, Diagnostic> {
        let place = self.plain(part, None)?.place;
        require(place.len() == len, &format!("{len} elements in `{}`", part.tensor)).map(|()| place)
    }

    fn bias(&self, part: &Option<Part>, len: usize) -> Result<Option<Range<usize>>, Diagnostic> {
        part.as_ref().map(|part| self.sized(part, len)).transpose()
    }
}

impl Resolver {
    /// Gives a layer for each step, without its weights.
    pub fn described(
        &mut self,
        Description { input, steps, .. }: &Description,
        layout: &Layout,
    ) -> Result<Vec<Layer>, Diagnostic> {
        require(!input.is_empty() && !steps.is_empty(), "an input and steps")?;
        let tensors =
            Tensors(layout.with_base().map(|(it, place)| (&*it.name, (it, place))).collect());
        let (mut values, mut layers) = (vec![Value { id: 0, shape: input.clone() }], Vec::new());
        for Step { name, inputs, operation } in steps {
            let label = operation.label().to_owned();
            self.place = format!("model, {name} ({label})");
            let (first_node, flops_before) = (self.graph.nodes().len(), self.forward_flops);
            let inputs: Option<Vec<Value>> =
                inputs.iter().map(|&it| values.get(it).cloned()).collect();
            let inputs = inputs.filter(|it| operation.takes(it.len()));
            let resolved = inputs.ok_or_else(|| diagnostic!("it has the wrong inputs"));
            let output = (resolved.and_then(|inputs| self.step_of(operation, &inputs, &tensors)))
                .map_err(|problem| problem.after(format!("{name} ({label}): ")))?;
            layers.push(Layer {
                name: name.clone(),
                label,
                input: values[values.len() - 1].shape.clone(),
                output: output.shape.clone(),
                weights: 0..0,
                flops: self.forward_flops - flops_before,
                nodes: first_node..self.graph.nodes().len(),
                inner: Vec::new(),
            });
            values.push(output);
        }
        let consumers = self.graph.consumers();
        require(
            consumers[..consumers.len() - 1].iter().all(|it| !it.is_empty()),
            "every value to lead to the output",
        )?;

        Ok(layers)
    }

    fn step_of(&mut self, operation: &Operation, inputs: &[Value], tensors: &Tensors) -> Resolved {
        let none = Value { id: 0, shape: vec![1] };
        let x = inputs.first().unwrap_or(&none);
        let (rank, last) = (x.shape.len(), x.shape[x.shape.len() - 1]);
        let has_axis = |axis: usize| require(axis < rank, "an axis that exists");
        let normalization = |over, [weight, bias]: [&Part; 2], len, epsilon: f32| {
            require(epsilon >= 0.0 && epsilon.is_finite(), "an epsilon from 0")?;
            let (weight, bias) = (tensors.sized(weight, len)?, tensors.sized(bias, len)?);
            Ok::<_, Diagnostic>(Primitive::Normalization(Normalization {
                over,
                weight,
                bias,
                epsilon,
            }))
        };
        match *operation {
            Operation::Dense { ref weight, ref bias, inputs_first } => {
                let Found { place, shape, is_transposed } = tensors.find(weight, false)?;
                require(
                    shape.len() == 2 && shape[usize::from(!inputs_first)] == last,
                    "a weight that fits its input",
                )?;
                let (units, is_transposed) = (place.len() / last, is_transposed != inputs_first);
                self.dense(
                    x,
                    units,
                    Primitive::Dense {
                        weight: place,
                        bias: tensors.bias(bias, units)?,
                        is_transposed,
                    },
                )
            }
            Operation::Convolution { ref weight, ref bias, window, groups } => {
                let (Found { place, shape, .. }, window, groups) =
                    (tensors.plain(weight, None)?, window_of(window), groups as usize);
                require(rank == 3 && shape.len() > 2 && groups > 0, "an image and a kernel")?;
                let wanted =
                    elements(&[shape[0], x.shape[0] / groups, window.size[0], window.size[1]]);
                require(place.len() == wanted, "a weight that fits its input")?;
                let filters = Filters {
                    channels: shape[0],
                    groups,
                    weight: place,
                    bias: tensors.bias(bias, shape[0])?,
                };
                self.convolve(x, window, filters)
            }
            Operation::MaxPool { window } | Operation::AveragePool { window } => {
                require(rank == 3 && window[3] == [1, 1], "an image, and a window without gaps")?;
                let is_max = matches!(operation, Operation::MaxPool { .. });
                self.pool_image(
                    x,
                    window_of(window),
                    if is_max { Primitive::MaxPool } else { Primitive::AveragePool },
                )
            }
            Operation::BatchNorm {
                tensors: [ref weight, ref bias, ref mean, ref variance],
                momentum,
                epsilon,
            } => {
                let (mean, variance) =
                    (tensors.find(mean, true)?.place, tensors.find(variance, true)?.place);
                require(
                    [mean.len(), variance.len()] == [x.shape[0]; 2]
                        && (0.0..=1.0).contains(&momentum),
                    "statistics for each channel",
                )?;
                self.map(
                    x,
                    normalization(
                        Statistics::Batch { momentum, mean, variance },
                        [weight, bias],
                        x.shape[0],
                        epsilon,
                    )?,
                )
            }
            Operation::GroupNorm { tensors: ref parts, groups, epsilon } => {
                require(x.shape[0].is_multiple_of(groups), "equal groups")?;
                self.map(
                    x,
                    normalization(
                        Statistics::Groups(groups),
                        parts.each_ref(),
                        x.shape[0],
                        epsilon,
                    )?,
                )
            }
            Operation::LayerNorm { tensors: ref parts, epsilon } => {
                let shape = tensors.plain(&parts[0], None)?.shape;
                require(x.shape.ends_with(&shape), "a weight that fits its input")?;
                self.map(
                    x,
                    normalization(Statistics::Layer, parts.each_ref(), elements(&shape), epsilon)?,
                )
            }
            Operation::Recurrent { tensors: ref parts, cell } => {
                let units = tensors.plain(&parts[1], Some(2))?.shape[1];
                let gates = cell.gates() * units;
                require(rank == 2, "[steps, features]")?;
                self.count_product(&[x.shape[0], gates, last + units]);
                let recurrent = Recurrent {
                    cell,
                    units,
                    sequence: true,
                    input_weight: tensors.sized(&parts[0], gates * last)?,
                    hidden_weight: tensors.sized(&parts[1], gates * units)?,
                    input_bias: tensors.sized(&parts[2], gates)?,
                    hidden_bias: tensors.sized(&parts[3], gates)?,
                };
                self.node(Primitive::Recurrent(recurrent), &[x], &[x.shape[0], units])
            }
            Operation::Embedding { ref weight } => {
                let Found { place, shape, .. } = tensors.plain(weight, Some(2))?;
                self.look_up(x, place, [shape[0], shape[1]])
            }
            Operation::Parameter(ref part) => {
                let Found { place, shape, .. } = tensors.plain(part, None)?;
                self.node(
                    Primitive::Parameter(place),
                    &[],
                    if shape.is_empty() { &[1] } else { &shape },
                )
            }
            Operation::Constant { ref numbers, ref shape } => {
                let fits = numbers.len() == 1 || numbers.len() == elements(shape);
                require(
                    fits && !shape.is_empty() && numbers.iter().all(|it| it.is_finite()),
                    "finite numbers for its shape",
                )?;
                self.node(Primitive::Constant(numbers.clone()), &[], shape)
            }
            Operation::Activation { function, slope } => {
                require(
                    slope.is_finite() && (slope == 0.0 || function == crate::Activation::LeakyRelu),
                    "another slope",
                )?;
                self.map(x, Primitive::Activation { function, slope })
            }
            Operation::Map(map) => {
                let is_sound = match map {
                    Map::Affine { scale, shift } => scale.is_finite() && shift.is_finite(),
                    Map::Clamp { low, high } => low.is_finite() && high.is_finite() && low <= high,
                    Map::Equals(number) => number.is_finite(),
                    Map::Detach => true,
                    Map::Reciprocal | Map::Sqrt | Map::Exp => true,
                };
                require(is_sound, "finite numbers, in order")?;
                self.map(x, Primitive::Map(map))
            }
            Operation::Dropout { probability } => self.dropout(x, probability),
            Operation::Softmax { scale, is_causal, is_log } => {
                let is_square = rank > 1 && x.shape[rank - 2] == last && !is_log;
                require(
                    scale > 0.0 && scale.is_finite() && (!is_causal || is_square),
                    "a scale above 0, and to be causal, squares",
                )?;
                self.map(x, Primitive::Softmax { scale, is_causal, is_log })
            }
            Operation::Add | Operation::Multiply => {
                require(x.shape == inputs[1].shape, "inputs of one shape")?;
                let primitive = if matches!(operation, Operation::Add) {
                    Primitive::Add
                } else {
                    Primitive::Multiply
                };
                self.node(primitive, &[x, &inputs[1]], &x.shape)
            }
            Operation::Product => {
                require(
                    matches!((&x.shape[..], &inputs[1].shape[..]), ([a, _, b], [c, d, _]) if (a, b) == (c, d)),
                    "matrices that fit",
                )?;
                self.product(x, &inputs[1])
            }
            Operation::Reshape { ref shape } => self.reshape(x, shape),
            Operation::Transpose { axis } => {
                has_axis(axis.saturating_add(1)).and_then(|()| self.transpose(x, axis))
            }
            Operation::Slice { axis, range: [start, end] } => {
                require(
                    x.shape.get(axis).is_some_and(|&size| start < end && end <= size),
                    "a range that exists",
                )?;
                self.slice(x, axis, start..end)
            }
            Operation::Join { axis } => has_axis(axis).and_then(|()| self.join(inputs, axis)),
            Operation::Repeat { axis, count } => {
                require(x.shape.get(axis) == Some(&1), "an axis of size 1")?;
                self.repeat(x, axis, count)
            }
            Operation::Sum { axis } => {
                has_axis(axis)?;
                self.node(Primitive::Sum { axis }, &[x], &with_size(&x.shape, axis, 1))
            }
        }
    }
}

fn window_of(sides: [[u32; 2]; 4]) -> Window {
    let [size, stride, padding, dilation] = sides.map(|pair| pair.map(|side| side as usize));
    Window { size, stride, padding, dilation }
}

impl Operation {
    fn takes(&self, inputs: usize) -> bool {
        match self {
            Self::Parameter(_) | Self::Constant { .. } => inputs == 0,
            Self::Add | Self::Multiply | Self::Product => inputs == 2,
            Self::Join { .. } => inputs > 0,
            _ => inputs == 1,
        }
    }

    fn label(&self) -> &'static str {
        match self {
            Self::Dense { .. } => "dense",
            Self::Convolution { .. } => "convolution",
            Self::MaxPool { .. } | Self::AveragePool { .. } => "pool",
            Self::BatchNorm { .. } | Self::GroupNorm { .. } | Self::LayerNorm { .. } => "norm",
            Self::Recurrent { .. } => "recurrent",
            Self::Embedding { .. } => "embedding",
            Self::Parameter(_) | Self::Constant { .. } => "tensor",
            Self::Activation { .. } | Self::Softmax { .. } => "activation",
            Self::Dropout { .. } => "dropout",
            Self::Map(_) | Self::Add | Self::Multiply | Self::Product | Self::Sum { .. } => {
                "arithmetic"
            }
            Self::Reshape { .. }
            | Self::Transpose { .. }
            | Self::Slice { .. }
            | Self::Join { .. }
            | Self::Repeat { .. } => "move",
        }
    }
}

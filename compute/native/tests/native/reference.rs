//! The gradient as textbook loops over one sample at a time, in PyTorch's element order. It shares
//! no code with the kernels, only the order of each sum.

use jobs::Draw;
use models::data::Targets;
use models::{Activation, Node, Primitive, Window};
use native::workload::Batch;
use native::{Loss, Workload};

/// The gradient of a batch of at most 256 samples. The only activations are the two ReLUs.
pub fn gradient(workload: &Workload, weights: &[f32], batch: &Batch, draw: Draw) -> Vec<f32> {
    let (layers, samples) =
        (workload.network().graph().nodes(), workload.dataset().split(batch.split));
    let mut total = vec![0.0; weights.len()];
    for (sample, &row) in batch.rows.iter().enumerate() {
        let mask = |layer: &Node| {
            let Primitive::Dropout(dropout) = layer.primitive else { return Vec::new() };
            let mut mask = vec![0.0; (sample + 1) * len(&layer.input)];
            workload.dropout_mask(draw, batch.step, dropout, &mut mask);
            mask.split_off(sample * len(&layer.input))
        };
        let mut values = vec![vec![0.0; workload.dataset().width()]];
        samples.copy_features(row, &mut values[0]);
        for layer in layers {
            values.push(forward(layer, weights, &values[values.len() - 1], &mask(layer)));
        }
        let mut back = loss_gradient(workload, batch, row as usize, &values[layers.len()]);
        for (at, layer) in layers.iter().enumerate().rev() {
            let pixels = pixel_order(&layers[at..], &values[at..]);
            back =
                backward(layer, weights, &values[at], &mask(layer), (&back, &pixels), &mut total);
        }
    }
    total
}

fn len(shape: &[usize]) -> usize {
    shape.iter().product()
}

fn loss_gradient(workload: &Workload, batch: &Batch, row: usize, outputs: &[f32]) -> Vec<f32> {
    let (mut errors, mut scale) =
        (outputs.to_vec(), 2.0 / (batch.rows.len() * outputs.len()) as f32);
    if workload.objective().loss == Loss::CrossEntropy {
        let highest = outputs.iter().copied().fold(f32::MIN, f32::max);
        let powers: Vec<f32> = outputs.iter().map(|output| libm::expf(output - highest)).collect();
        errors = powers.iter().map(|power| power / powers.iter().sum::<f32>()).collect();
        scale = 1.0 / batch.rows.len() as f32;
    }
    let target = |at: usize| match &workload.dataset().split(batch.split).targets {
        Targets::Labels(labels) => f32::from(u8::from(labels[row] as usize == at)),
        Targets::Values(values) => values[row * outputs.len() + at],
    };
    errors.iter().enumerate().map(|(at, error)| (error - target(at)) * scale).collect()
}

/// The input pixels under the window of an output pixel, each with its place in the kernel.
fn under(layer: &Node, window: Window, pixel: usize) -> Vec<(usize, usize)> {
    let corner = [pixel / layer.output[2], pixel % layer.output[2]];
    let corner = [0, 1].map(|axis| corner[axis] * window.stride[axis]);
    let inside = |tap: usize| {
        let y = (corner[0] + tap / window.size[1]).checked_sub(window.padding[0])?;
        let x = (corner[1] + tap % window.size[1]).checked_sub(window.padding[1])?;
        (y < layer.input[1] && x < layer.input[2]).then_some((y * layer.input[2] + x, tap))
    };
    (0..len(&window.size)).filter_map(inside).collect()
}

/// The (input, weight) pairs that make one output of a convolution, by pixel and then channel.
fn terms(layer: &Node, window: Window, output: usize) -> Vec<(usize, usize)> {
    let (pixels, channels) = (len(&layer.output[1..]), layer.input[0]);
    let pair = move |(pixel, tap), channel| {
        let filter = output / pixels * channels + channel;
        (channel * len(&layer.input[1..]) + pixel, filter * len(&window.size) + tap)
    };
    let under = under(layer, window, output % pixels).into_iter();
    under.flat_map(|place| (0..channels).map(move |channel| pair(place, channel))).collect()
}

/// The inputs that one output of a pooling layer is taken from.
fn pooled(layer: &Node, window: Window, output: usize) -> Vec<usize> {
    let pixels = len(&layer.output[1..]);
    let under = under(layer, window, output % pixels).into_iter();
    under.map(|(pixel, _)| output / pixels * len(&layer.input[1..]) + pixel).collect()
}

fn winner(layer: &Node, window: Window, input: &[f32], output: usize) -> usize {
    let candidates = pooled(layer, window, output).into_iter();
    candidates.reduce(|best, at| if input[at] > input[best] { at } else { best }).unwrap()
}

/// The order in which the first layer's outputs hand back their gradients: that of the windows if
/// it is max-pooled, as long as those do not overlap.
fn pixel_order(layers: &[Node], values: &[Vec<f32>]) -> Vec<usize> {
    let is_relu = |layer: &Node| {
        matches!(layer.primitive, Primitive::Activation { function: Activation::Relu, .. })
    };
    match (1..layers.len()).find(|&at| !is_relu(&layers[at])).map(|at| (at, &layers[at].primitive))
    {
        Some((at, &Primitive::MaxPool(window))) => (0..len(&layers[at].output))
            .map(|o| winner(&layers[at], window, &values[at], o))
            .collect(),
        _ => (0..len(&layers[0].output)).collect(),
    }
}

fn forward(layer: &Node, weights: &[f32], input: &[f32], mask: &[f32]) -> Vec<f32> {
    let outputs = len(&layer.output);
    let start = |bias: &Option<std::ops::Range<usize>>, at| {
        bias.clone().map_or(0.0, |bias| weights[bias][at])
    };
    let one = |o: usize| match layer.primitive {
        Primitive::Dense { ref weight, ref bias, .. } => (0..input.len())
            .fold(start(bias, o), |sum, i| {
                input[i].mul_add(weights[weight.start + i * outputs + o], sum)
            }),
        Primitive::Convolution { window, ref weight, ref bias, .. } => terms(layer, window, o)
            .into_iter()
            .fold(start(bias, o / len(&layer.output[1..])), |sum, (i, w)| {
                input[i].mul_add(weights[weight.start + w], sum)
            }),
        Primitive::MaxPool(window) => input[winner(layer, window, input, o)],
        Primitive::AveragePool(window) => {
            pooled(layer, window, o).iter().map(|&i| input[i]).sum::<f32>()
                / len(&window.size) as f32
        }
        Primitive::Reshape => input[o],
        Primitive::Dropout(_) => input[o] * mask[o],
        Primitive::Activation { slope, .. } => input[o] * if input[o] > 0.0 { 1.0 } else { slope },
        _ => unreachable!("the reference lacks {}", layer.place),
    };
    (0..outputs).map(one).collect()
}

fn backward(
    layer: &Node,
    weights: &[f32],
    input: &[f32],
    mask: &[f32],
    (back, order): (&[f32], &[usize]),
    total: &mut [f32],
) -> Vec<f32> {
    let mut earlier = vec![0.0; input.len()];
    for &o in order {
        let (terms, weight, bias) = match layer.primitive {
            Primitive::Dense { ref weight, ref bias, .. } => {
                let terms = (0..input.len()).map(|i| (i, i * back.len() + o)).collect();
                (terms, weight, bias.as_ref().map(|bias| bias.start + o))
            }
            Primitive::Convolution { window, ref weight, ref bias, .. } => {
                let channel = o / len(&layer.output[1..]);
                (terms(layer, window, o), weight, bias.as_ref().map(|bias| bias.start + channel))
            }
            _ => {
                pass_back(layer, input, mask, (o, back[o]), &mut earlier);
                continue;
            }
        };
        for (i, w) in terms {
            total[weight.start + w] = input[i].mul_add(back[o], total[weight.start + w]);
            earlier[i] = weights[weight.start + w].mul_add(back[o], earlier[i]);
        }
        if let Some(bias) = bias {
            total[bias] += back[o];
        }
    }
    earlier
}

/// Hands back the gradient of one output of a layer without weights.
fn pass_back(
    layer: &Node,
    input: &[f32],
    mask: &[f32],
    (o, back): (usize, f32),
    earlier: &mut [f32],
) {
    match layer.primitive {
        Primitive::MaxPool(window) => earlier[winner(layer, window, input, o)] += back,
        Primitive::AveragePool(window) => {
            pooled(layer, window, o)
                .iter()
                .for_each(|&i| earlier[i] += back / len(&window.size) as f32);
        }
        Primitive::Dropout(_) => earlier[o] = back * mask[o],
        Primitive::Activation { slope, .. } => {
            earlier[o] = back * if input[o] > 0.0 { 1.0 } else { slope }
        }
        _ => earlier[o] = back,
    }
}

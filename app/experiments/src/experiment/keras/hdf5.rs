//! Weights from the HDF5 files that Keras writes with `save` or `save_weights`.
//!
//! Keras keeps an image pixel by pixel, and a model here channel by channel. That reorders each
//! convolution's kernel, and the rows of the first dense layer after an image.

use std::ops::Range;

use diagnostic::{Diagnostic, diagnostic};
use hdf5_reader::error::Error;
use hdf5_reader::group::Group;
use hdf5_reader::{Datatype, Hdf5File};
use models::{Network, Primitive};

const REMEDY: &str = "make `model` and the data set match those that the file was trained with";

pub(in crate::experiment) fn is_hdf5(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x89HDF\r\n\x1a\n")
}

/// Where one of Keras's arrays goes in the flat weights.
struct Slot {
    /// Its path in a `.weights.h5` file of Keras 3, which has no list of its layers.
    numbered_path: String,
    shape: Vec<usize>,
    place: Range<usize>,
    /// The length of each of the array's axes, and how far apart its elements lie in `place`.
    axes: Vec<(usize, usize)>,
}

/// The flat weights of `network`, whose samples have this shape.
pub(in crate::experiment) fn read(
    bytes: &[u8],
    network: &Network,
    sample: &[usize],
) -> Result<Vec<f32>, Diagnostic> {
    let slots = slots(network, sample)?;
    let file = Hdf5File::from_bytes(bytes).map_err(unreadable)?;
    let (paths, count) = array_paths(&file, &slots).map_err(unreadable)?;
    if count != slots.len() {
        return Err(diagnostic!("it has {count} arrays, and the model {}; {REMEDY}", slots.len()));
    }
    let mut weights = vec![0.0; network.len()];
    for (path, slot) in paths.iter().zip(slots) {
        let values = read_array(&file, path, &slot.shape)?;
        for (mut position, value) in values.into_iter().enumerate() {
            let mut at = slot.place.start;
            for &(length, stride) in slot.axes.iter().rev() {
                (at, position) = (at + position % length * stride, position / length);
            }
            weights[at] = value;
        }
    }
    Ok(weights)
}

fn unreadable(error: Error) -> Diagnostic {
    diagnostic!(
        "this is not a whole file of Keras's weights ({error})"; "write one with model.save_weights"
    )
}

/// In the order of Keras's `get_weights()`.
fn slots(network: &Network, sample: &[usize]) -> Result<Vec<Slot>, Diagnostic> {
    let refusal = |what: &str| {
        diagnostic!(
            "only dense layers and convolutions are read from Keras, and not {what}; give a safetensors file"
        )
    };
    if let Some(module) = network.module() {
        return Err(refusal(&format!("the module {module}")));
    }
    let (mut slots, mut image, mut counts) = (Vec::new(), sample, [0; 2]);
    for layer in network.layers() {
        let (outputs, node) = (layer.output[0], network.last_node(layer));
        let (class, weight, bias, shape, axes) = match network.plain(layer) {
            Some(Primitive::Dense { weight, bias, .. }) => {
                let (channels, pixels) = match *std::mem::take(&mut image) {
                    [channels, height, width] if channels * height * width == layer.input[0] => {
                        (channels, height * width)
                    }
                    _ => (1, layer.input[0]),
                };
                let axes = vec![(pixels, outputs), (channels, pixels * outputs), (outputs, 1)];
                (0, weight, bias, vec![layer.input[0], outputs], axes)
            }
            Some(Primitive::Convolution { window, is_depthwise: false, weight, bias }) => {
                let ([height, width], inputs) = (window.size, layer.input[0]);
                let area = height * width;
                let axes = vec![(area, 1), (inputs, area), (outputs, inputs * area)];
                image = &layer.output;
                (1, weight, bias, vec![height, width, inputs, outputs], axes)
            }
            _ if layer.weights.is_empty() => {
                image = if layer.output.len() == 3 { &layer.output } else { image };
                continue;
            }
            _ => return Err(refusal(&node.place)),
        };
        let suffix = if counts[class] == 0 { String::new() } else { format!("_{}", counts[class]) };
        let path = |number| format!("layers/{}{suffix}/vars/{number}", ["dense", "conv2d"][class]);
        counts[class] += 1;
        slots.push(Slot { numbered_path: path(0), shape, place: weight.clone(), axes });
        slots.extend(bias.clone().map(|place| Slot {
            numbered_path: path(1),
            shape: vec![outputs],
            place,
            axes: vec![(outputs, 1)],
        }));
    }
    Ok(slots)
}

/// The paths to read in order, and the number of arrays that the file's layers have.
fn array_paths(file: &Hdf5File, slots: &[Slot]) -> Result<(Vec<String>, usize), Error> {
    let top = if file.group("model_weights").is_ok() { "model_weights" } else { "" };
    if file.group(top)?.attribute("layer_names").is_err() {
        let mut count = 0;
        for layer in file.group("layers")?.groups()? {
            count += layer.group("vars")?.member_names()?.1.len();
        }
        return Ok((slots.iter().map(|slot| slot.numbered_path.clone()).collect(), count));
    }
    let mut paths = Vec::new();
    for layer in names(&file.group(top)?, "layer_names")? {
        let group = format!("{top}/{layer}");
        let arrays = names(&file.group(&group)?, "weight_names")?;
        paths.extend(arrays.iter().map(|array| format!("{group}/{array}")));
    }
    let count = paths.len();
    Ok((paths, count))
}

fn names(group: &Group, attribute: &str) -> Result<Vec<String>, Error> {
    // An empty list is written as one of numbers.
    let list = group.attribute(attribute)?;
    if list.num_elements()? == 0 { Ok(Vec::new()) } else { list.read_strings() }
}

/// The shape is checked first, so that the model bounds the memory and not the file.
fn read_array(file: &Hdf5File, path: &str, shape: &[usize]) -> Result<Vec<f32>, Diagnostic> {
    let array =
        file.dataset(path).map_err(|_| diagnostic!("it has no array {path:?}; {REMEDY}"))?;
    if !array.shape().iter().copied().eq(shape.iter().map(|&length| length as u64)) {
        let found = array.shape();
        return Err(diagnostic!(
            "{path:?} has the shape {found:?}, and the model needs {shape:?}; {REMEDY}"
        ));
    }
    let values: Vec<f32> = match array.dtype() {
        Datatype::FloatingPoint { size: 4, .. } => {
            array.read_array::<f32>().map_err(unreadable)?.into_iter().collect()
        }
        Datatype::FloatingPoint { size: 8, .. } => {
            array.read_array::<f64>().map_err(unreadable)?.iter().map(|&it| it as f32).collect()
        }
        _ => {
            return Err(diagnostic!(
                "{path:?} holds neither float32 nor float64"; "save it as float32"
            ));
        }
    };
    if !values.iter().all(|value| value.is_finite()) {
        return Err(diagnostic!(
            "{path:?} holds a NaN or an infinity"; "save the model from before it diverged"
        ));
    }
    Ok(values)
}

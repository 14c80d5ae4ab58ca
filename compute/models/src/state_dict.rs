//! Weights to and from the safetensors files that PyTorch reads and writes.

use diagnostic::{Diagnostic, diagnostic};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::{Layout, Tensor};

const BATCH_COUNTER: &str = "num_batches_tracked";

impl Layout {
    /// A file that loads into the matching PyTorch module with a strict `load_state_dict`.
    ///
    /// # Panics
    /// If `weights` is not [`Layout::len`] long.
    pub fn to_safetensors(&self, weights: &[f32]) -> Vec<u8> {
        assert_eq!(weights.len(), self.len(), "these weights belong to another model");
        let mut entries: Vec<(String, Dtype, Vec<usize>, Vec<u8>)> = Vec::new();
        for (tensor, place) in self.tensors() {
            let weights = &weights[place];
            let bytes = tensor.offsets().flat_map(|at| weights[at].to_le_bytes()).collect();
            entries.push((tensor.name.clone(), Dtype::F32, tensor.shape.clone(), bytes));
            // PyTorch reads this count only when batch normalisation has no momentum.
            entries
                .extend(batch_counter(tensor).map(|name| (name, Dtype::I64, vec![], vec![0; 8])));
        }
        let views = entries.iter().map(|(name, dtype, shape, bytes)| {
            (name, TensorView::new(*dtype, shape.clone(), bytes).expect("the bytes fill the shape"))
        });
        safetensors::serialize(views, None).expect("a layout fits a safetensors header")
    }

    /// The flat weights in a file saved from the matching PyTorch module.
    pub fn from_safetensors(&self, bytes: &[u8]) -> Result<Vec<f32>, Diagnostic> {
        let file = SafeTensors::deserialize(bytes).map_err(|error| unreadable(bytes, &error))?;
        let mut names = file.names();
        names.retain(|name| !name.ends_with(BATCH_COUNTER));
        names.sort_unstable();
        let mismatch = |problem: String| {
            let ours: Vec<&str> = self.tensors().map(|(tensor, _)| &*tensor.name).collect();
            diagnostic!(
                "{problem}. The file holds {}; the model needs {}. Save the state_dict of the \
                 matching torch.nn.Sequential, which docs/models.md shows",
                listed(&names),
                listed(&ours)
            )
        };

        let mut weights = vec![0.0; self.len()];
        for (tensor, place) in self.tensors() {
            let view = file
                .tensor(&tensor.name)
                .map_err(|_| mismatch(format!("tensor `{}` is missing", tensor.name)))?;
            read_tensor(tensor, &view, &mut weights[place])
                .map_err(|problem| problem.after(format!("tensor `{}` ", tensor.name)))?;
        }
        match names.iter().find(|name| self.tensors().all(|(tensor, _)| tensor.name != **name)) {
            Some(extra) => Err(mismatch(format!("tensor `{extra}` is no part of the model"))),
            None => Ok(weights),
        }
    }
}

fn batch_counter(tensor: &Tensor) -> Option<String> {
    let layer = tensor.name.strip_suffix("running_mean").filter(|_| tensor.statistic)?;
    Some(format!("{layer}{BATCH_COUNTER}"))
}

fn read_tensor(tensor: &Tensor, view: &TensorView, weights: &mut [f32]) -> Result<(), Diagnostic> {
    if view.shape() != tensor.shape {
        return Err(diagnostic!(
            "has shape {:?} in the file but {:?} in the model", view.shape(), tensor.shape;
            "make `model` and the data set match those that the file was trained with"
        ));
    }
    // Each decoder gets an element's bits in the low end of a word.
    let decode: fn(u64) -> f32 = match view.dtype() {
        Dtype::F64 => |bits| f64::from_bits(bits) as f32,
        Dtype::F32 => |bits| f32::from_bits(bits as u32),
        Dtype::BF16 => |bits| f32::from_bits((bits as u32) << 16),
        Dtype::F16 => |bits| from_half(bits as u16),
        other => {
            return Err(diagnostic!(
                "holds {other:?} numbers"; "save it after `model.float()`"
            ));
        }
    };
    let elements = view.data().chunks_exact(view.dtype().bitsize() / 8);
    for (at, element) in tensor.offsets().zip(elements) {
        let mut word = [0; 8];
        word[..element.len()].copy_from_slice(element);
        weights[at] = decode(u64::from_le_bytes(word));
    }
    if weights.iter().all(|weight| weight.is_finite()) {
        Ok(())
    } else {
        Err(diagnostic!("holds a NaN or an infinity"; "save the model from before it diverged"))
    }
}

/// Widens an IEEE 754 binary16 number: a sign, 5 exponent bits and 10 fraction bits.
fn from_half(bits: u16) -> f32 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f32::from(bits & 1023));
    let magnitude = match exponent {
        0 => libm::scalbnf(fraction, -24),
        31 if fraction == 0.0 => f32::INFINITY,
        31 => f32::NAN,
        _ => libm::scalbnf(1024.0 + fraction, exponent - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

fn unreadable(bytes: &[u8], error: &safetensors::SafeTensorError) -> Diagnostic {
    // `torch.save` writes a zip archive around a pickle; a bare pickle starts with its protocol.
    Diagnostic::from(if matches!(bytes, [b'P', b'K', 3, 4, ..] | [0x80, 2..=5, ..]) {
        "this is a pickle, which can run code and is never opened. If you trust it, convert it in \
         Python: safetensors.torch.save_file(torch.load(\"model.pt\", weights_only=True), \
         \"model.safetensors\")"
            .into()
    } else {
        format!(
            "this is not a whole safetensors file ({error}); write one with \
             safetensors.torch.save_file(model.state_dict(), \"model.safetensors\")"
        )
    })
}

fn listed(names: &[&str]) -> String {
    const SHOWN: usize = 12;
    match names.len() {
        0 => "no tensors".into(),
        1..=SHOWN => names.join(", "),
        count => format!("{} and {} more", names[..SHOWN].join(", "), count - SHOWN),
    }
}

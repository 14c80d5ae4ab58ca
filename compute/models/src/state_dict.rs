//! Weights to and from the safetensors files that PyTorch reads and writes.

use std::ops::Range;

use diagnostic::{Diagnostic, diagnostic};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::graph_file::MODULE_TENSOR;
use crate::{Layout, Tensor};

const BATCH_COUNTER: &str = "num_batches_tracked";

impl Layout {
    /// A file that loads into the matching PyTorch module with a strict `load_state_dict`.
    ///
    /// # Panics
    /// If `weights` is not [`Layout::len`] long.
    pub fn to_safetensors(&self, weights: &[f32]) -> Vec<u8> {
        self.to_safetensors_with(weights, &[])
    }

    /// The same with the tensors of the base, unless that is empty.
    pub fn to_safetensors_with(&self, weights: &[f32], base: &[f32]) -> Vec<u8> {
        assert_eq!(weights.len(), self.len(), "these weights belong to another model");
        let mut entries: Vec<(String, Dtype, Vec<usize>, Vec<u8>)> = Vec::new();
        for (tensor, place) in self.with_base() {
            let of_base = || base.get(place.start - self.len()..place.end - self.len());
            let Some(weights) = weights.get(place.clone()).or_else(of_base) else { continue };
            for name in tensor.names() {
                let bytes = tensor.offsets().flat_map(|at| weights[at].to_le_bytes()).collect();
                entries.push((name.to_owned(), Dtype::F32, tensor.shape.clone(), bytes));
            }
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
        self.read(bytes, 0..self.len())
    }

    /// Those of the base in such a file.
    pub(crate) fn base_in(&self, bytes: &[u8]) -> Result<Vec<f32>, Diagnostic> {
        self.read(bytes, self.len()..self.len() + self.base_len())
    }

    /// Refuses a file whose base, of which it need not have any tensor, is not this one.
    pub fn check_base(&self, bytes: &[u8], base: &[f32]) -> Result<(), Diagnostic> {
        let file = SafeTensors::deserialize(bytes).map_err(|error| unreadable(bytes, &error))?;
        for (tensor, place) in self.base() {
            let mut found = vec![0.0; place.len()];
            for view in tensor.names().filter_map(|name| file.tensor(name).ok()) {
                let is_read = read_tensor(tensor, &view, &mut found).is_ok();
                if !is_read || found != base[place.start - self.len()..][..place.len()] {
                    return Err(diagnostic!(
                        "its tensor `{}` differs from the model's frozen one", tensor.name;
                        "load the file into the module, and give that as the model"
                    ));
                }
            }
        }
        Ok(())
    }

    fn read(&self, bytes: &[u8], wanted: Range<usize>) -> Result<Vec<f32>, Diagnostic> {
        let file = SafeTensors::deserialize(bytes).map_err(|error| unreadable(bytes, &error))?;
        let mut names = file.names();
        names.retain(|&name| !name.ends_with(BATCH_COUNTER) && name != MODULE_TENSOR);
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

        let mut weights = vec![0.0; wanted.len()];
        for (tensor, place) in self.with_base().filter(|(_, place)| wanted.contains(&place.start)) {
            let mut views = tensor.names().filter_map(|name| file.tensor(name).ok());
            let view = views
                .next()
                .ok_or_else(|| mismatch(format!("tensor `{}` is missing", tensor.name)))?;
            if views.any(|other| other.data() != view.data()) {
                return Err(diagnostic!(
                    "the model ties {}, but in the file they differ", listed(&Vec::from_iter(tensor.names()));
                    "tie them before saving, or remove `tied_to`"
                ));
            }
            read_tensor(tensor, &view, &mut weights[place.start - wanted.start..][..place.len()])
                .map_err(|problem| problem.after(format!("tensor `{}` ", tensor.name)))?;
        }
        match names
            .iter()
            .find(|&&name| self.with_base().flat_map(|it| it.0.names()).all(|own| own != name))
        {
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
    // A module may keep a mask of infinities.
    if weights.iter().all(|weight| weight.is_finite() || (tensor.is_base() && !weight.is_nan())) {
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

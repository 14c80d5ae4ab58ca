//! Safetensors files, in and out.

use models::Layout;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::json;

use crate::fixture::*;

fn linear(inputs: usize, outputs: usize) -> Layout {
    let spec = layers(json!([{"kind": "dense", "bias": false}]));
    network(spec, &[inputs], outputs).unwrap().layout().clone()
}

fn file(names: &[&str], dtype: Dtype, bytes: &[u8]) -> Vec<u8> {
    let shape = vec![1, bytes.len() * 8 / dtype.bitsize()];
    let views =
        names.iter().map(|name| (name, TensorView::new(dtype, shape.clone(), bytes).unwrap()));
    safetensors::serialize(views, None).unwrap()
}

#[test]
fn a_dense_weight_is_written_as_outputs_by_inputs() {
    let bytes = linear(3, 2).to_safetensors(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let view = SafeTensors::deserialize(&bytes).unwrap().tensor("0.weight").unwrap();
    assert_eq!(view.shape(), [2, 3]);
    assert_eq!(view.data(), [1f32, 3.0, 5.0, 2.0, 4.0, 6.0].map(f32::to_le_bytes).concat());
}

#[test]
fn a_resnet_goes_through_a_stored_layout_and_a_file_unchanged() {
    let workload = workload(json!({"kind": "resnet", "channels": 2}), pixels(&[1, 4, 4], 3, 1, 0));
    let layout: Layout = serde_json::from_value(json!(workload.network().layout())).unwrap();
    let weights = workload.initial_weights(DRAW);
    let bytes = layout.to_safetensors(&weights);
    assert_eq!(workload.network().layout().from_safetensors(&bytes).unwrap(), weights[..]);
    let counter =
        SafeTensors::deserialize(&bytes).unwrap().tensor("6.shortcut.1.num_batches_tracked");
    assert_eq!(counter.unwrap().dtype(), Dtype::I64);
}

#[test]
fn other_precisions_are_read() {
    let read = |dtype, bytes: Vec<u8>| {
        linear(2, 1).from_safetensors(&file(&["0.weight"], dtype, &bytes)).unwrap()
    };
    assert_eq!(read(Dtype::F64, [0.5, -3.0].map(f64::to_le_bytes).concat()), [0.5, -3.0]);
    assert_eq!(read(Dtype::BF16, [0x3f80, 0xc040].map(u16::to_le_bytes).concat()), [1.0, -3.0]);
    assert_eq!(
        read(Dtype::F16, [0x7bff, 0x8001].map(u16::to_le_bytes).concat()),
        [65504.0, -0.5f32.powi(24)]
    );
}

#[test]
fn a_wrong_file_is_refused_with_the_reason() {
    let whole = file(&["0.weight"], Dtype::F32, &[0; 8]);
    for (bytes, reason) in [
        (
            file(&["fc.weight"], Dtype::F32, &[0; 8]),
            "`0.weight` is missing. The file holds fc.weight",
        ),
        (file(&["0.weight", "0.bias"], Dtype::F32, &[0; 8]), "`0.bias` is no part of the model"),
        (
            file(&["0.weight"], Dtype::F32, &[0; 12]),
            "`0.weight` has shape [1, 3] in the file but [1, 2]",
        ),
        (file(&["0.weight"], Dtype::I32, &[0; 8]), "`0.weight` holds I32"),
        (file(&["0.weight"], Dtype::F32, &[255; 8]), "`0.weight` holds a NaN"),
        (whole[..whole.len() - 1].to_vec(), "not a whole safetensors file"),
        (b"PK\x03\x04archive/data.pkl".to_vec(), "this is a pickle"),
        (b"\x80\x04\x95 and so on".to_vec(), "this is a pickle"),
    ] {
        let error = linear(2, 1).from_safetensors(&bytes).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

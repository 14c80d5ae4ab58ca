//! First weights as Keras has them.

mod glorot;
mod hdf5;

pub(super) use glorot::draw;
pub(super) use hdf5::{is_hdf5, read};

//! Ditto (Li, Hu, Beirami and Smith, 2021). The personal step was checked against `clientditto.py` of PFLlib.
//!
//! ```text
//! a device that is asked: replies as in FedAvg, and then v ← train(v, own) on loss + λ/2 ‖v − θ‖²
//! ```
//!
//! θ is the model that it was sent. v never leaves it, and is what is scored.

use device_api::{Context, KeptState, Model, Tensor, TrainOptions};

use super::FedAvg;

/// `state` is that of the personal model's optimizer.
pub(super) fn train(
    cx: &mut Context<FedAvg>,
    personal: &Model,
    shared: &Model,
    lambda: f64,
    state: &mut Option<Tensor>,
) -> Model {
    let trained =
        cx.train_with_state(personal, &TrainOptions::default().proximal(shared, lambda), state);
    state.take_if(|_| cx.training().optimizer_state == KeptState::Reset);
    trained
}

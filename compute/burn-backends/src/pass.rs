//! The randomness that a forward pass may use.

use burn::tensor::{Tensor, TensorData};
use keyed_random::{Draw, Random};
use models::Dropout;
use native::Workload;

/// One forward pass: whether it trains, and its random draws.
///
/// The draws depend on the seed, the device, its job and the step, and on nothing else.
#[derive(Debug)]
pub struct Pass<'a> {
    mode: Mode<'a>,
    draws: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Mode<'a> {
    Inference,
    /// A training pass that only tries a module out, and draws nothing.
    Trial,
    Training {
        workload: &'a Workload,
        draw: Draw,
        step: u64,
    },
}

impl<'a> Pass<'a> {
    pub(crate) fn new(mode: Mode<'a>) -> Self {
        Self { mode, draws: 0 }
    }

    /// Whether a gradient will be taken, as opposed to a score.
    pub fn is_training(&self) -> bool {
        !matches!(self.mode, Mode::Inference)
    }

    /// In training, zeroes each element with this probability and scales up the rest.
    ///
    /// # Panics
    /// Unless the probability is from 0 up to but not including 1.
    pub fn dropout<const D: usize>(&mut self, tensor: Tensor<D>, probability: f64) -> Tensor<D> {
        assert!(
            (0.0..1.0).contains(&probability),
            "a dropout probability is {probability}; give one from 0 to below 1"
        );
        let index = self.next_draw();
        let Mode::Training { workload, draw, step } = self.mode else { return tensor };
        if probability == 0.0 {
            return tensor;
        }
        let mut mask = vec![0.0; tensor.shape().num_elements()];
        workload.dropout_mask(draw, step, Dropout { index, probability }, &mut mask);
        let mask = shaped_like(&tensor, mask);
        tensor * mask
    }

    /// Standard normal noise in the shape of `tensor` in training, and zeros in scoring.
    pub fn noise<const D: usize>(&mut self, tensor: &Tensor<D>) -> Tensor<D> {
        let index = self.next_draw();
        let Mode::Training { workload, draw, step } = self.mode else { return tensor.zeros_like() };
        let mut random = Random::new(workload.seed(), "module noise", draw)
            .substream(step << 32 | u64::from(index));
        let elements = 0..tensor.shape().num_elements();
        shaped_like(tensor, elements.map(|_| random.normal() as f32).collect())
    }

    /// Gives the next draw this number, whichever layers the pass started at.
    pub(crate) fn go_to_draw(&mut self, number: u32) {
        self.draws = number;
    }

    fn next_draw(&mut self) -> u32 {
        self.draws += 1;
        self.draws - 1
    }
}

fn shaped_like<const D: usize>(tensor: &Tensor<D>, elements: Vec<f32>) -> Tensor<D> {
    Tensor::from_data(TensorData::new(elements, tensor.shape()), &tensor.device())
}

//! Puts one device's weights into a user's module for one pass.

use std::sync::Mutex;

use burn::module::{ModuleMapper, Param};
use burn::tensor::Tensor;
use models::Network;

use super::CustomModel;
use super::tensors::{Positions, for_each};
use crate::learner::{Model, Prediction};
use crate::panics::lock;
use crate::pass::Pass;

/// A module with blank parameters, of which every pass takes its own copy.
pub(super) struct Template<M> {
    /// A burn module need not be `Sync`.
    module: Mutex<M>,
    /// Which tensors are running statistics.
    statistics: Vec<bool>,
    outputs: usize,
}

impl<M: CustomModel> Template<M> {
    pub fn new(module: M, network: &Network) -> Self {
        // From the layout, since a lazy parameter may not know its final shape.
        let shapes = network.layout().tensors().map(|(tensor, _)| match tensor.shape[..] {
            [rows, columns] if tensor.transposed => vec![columns, rows],
            _ => tensor.shape.clone(),
        });
        let mut blank = Blank { shapes: shapes.collect(), positions: Positions::default() };
        Self {
            module: Mutex::new(module.map(&mut blank)),
            statistics: network.layout().tensors().map(|(tensor, _)| tensor.statistic).collect(),
            outputs: network.outputs(),
        }
    }
}

impl<M: CustomModel> Model for Template<M> {
    fn predict(
        &self,
        weights: &mut [Tensor<1>],
        samples: Tensor<2>,
        targets: Option<Tensor<2>>,
        pass: &mut Pass,
    ) -> Prediction {
        // A clone would share its running statistics with every other thread; `valid` parts them.
        let module = lock(&self.module).valid();
        let module = if pass.is_training() { module.train() } else { module };
        let module = module.map(&mut Bind { weights, positions: Positions::default() });

        let wanted = [samples.dims()[0], self.outputs];
        let outputs = module.forward(samples, pass);
        let given = outputs.dims();
        assert!(given == wanted, "`forward` gives {given:?}, but [batch, outputs] is {wanted:?}");
        let own_loss = targets.and_then(|targets| module.loss(outputs.clone(), targets));
        if let Some([len]) = own_loss.as_ref().map(Tensor::dims) {
            assert!(len == 1, "`loss` gives {len} numbers; end it with `.mean()`");
        }

        if pass.is_training() && self.statistics.contains(&true) {
            // burn holds back an update of a running statistic until `valid` is called.
            for_each(&module.valid(), |position, found| {
                if self.statistics[position] {
                    weights[position] = (found.flat)();
                }
            });
        }
        Prediction { outputs, own_loss }
    }
}

/// Replaces parameters by zeros without initializing them, which would draw from burn's generator.
struct Blank {
    shapes: Vec<Vec<usize>>,
    positions: Positions,
}

impl ModuleMapper for Blank {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let (position, _) = self.positions.of(param.id);
        let zeros = Tensor::zeros(self.shapes[position].clone(), &param.lazy_device());
        Param::initialized(param.id, zeros)
    }
}

struct Bind<'a> {
    weights: &'a [Tensor<1>],
    positions: Positions,
}

impl ModuleMapper for Bind<'_> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let (position, _) = self.positions.of(param.id);
        Param::initialized(param.id, self.weights[position].clone().reshape(param.dims()))
    }
}

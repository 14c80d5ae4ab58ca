//! Runs a module on made-up samples, so that its mistakes show before a run starts.

use burn::tensor::{Device, Tensor};
use diagnostic::{Diagnostic, diagnostic};
use keyed_random::Random;
use models::Network;

use super::generator::{Generator, elements};
use crate::learner::{Model, Prediction, upload};
use crate::panics::caught;
use crate::pass::{Mode, Pass};

/// Tries two builds of one module, and says whether it has its own loss.
pub(super) fn run(
    builds: [&dyn Model; 2],
    network: &Network,
    generator: &Generator,
) -> Result<bool, Diagnostic> {
    let mut has_own_loss = Vec::new();
    // One sample, as a short last batch may have, and a number that the outputs cannot pass for.
    for samples in [if network.outputs() == 3 { 5 } else { 3 }, 1] {
        for (mode, doing) in [(Mode::Trial, "training"), (Mode::Inference, "scoring")] {
            let attempt = |build| caught(|| pass(build, network, samples, mode)).flatten();
            let (outcomes, drew) =
                generator.watch(|| Ok([attempt(builds[0])?, attempt(builds[1])?]));
            let [first, second] = outcomes.map_err(|problem: Diagnostic| {
                let shape = network.input();
                problem.after(format!(
                    "{doing} on a batch of {samples}, each of shape {shape:?}, failed: "
                ))
            })?;
            if drew {
                return Err(diagnostic!(
                    "in {doing} it draws from burn's random generator, which all threads share, so \
                     runs would not repeat. Use `pass.dropout` and `pass.noise` in place of burn's \
                     `Dropout`, `GaussianNoise` and `Tensor::random`, and build attention and \
                     transformer layers `.with_dropout(0.0)`"
                ));
            }
            if first != second {
                return Err("two builds with the same weights give different outputs. Keep every \
                            random tensor in a `Param` made by an `Initializer`"
                    .into());
            }
            has_own_loss.push(first.loss_bits.is_some());
        }
    }
    if has_own_loss.contains(&!has_own_loss[0]) {
        return Err("`loss` gives `Some` for some batches only; give it for all or for none".into());
    }
    Ok(has_own_loss[0])
}

#[derive(PartialEq)]
struct Outcome {
    output_bits: Vec<u32>,
    loss_bits: Option<Vec<u32>>,
}

fn pass(
    model: &dyn Model,
    network: &Network,
    samples: usize,
    mode: Mode,
) -> Result<Outcome, Diagnostic> {
    let pass = &mut Pass::new(mode);
    let device = &if pass.is_training() { Device::flex().autodiff() } else { Device::flex() };
    // Features stay below 1, so that a module that reads them as token numbers sees valid ones.
    let mut random = Random::shared(0, "module trial");
    let mut numbers = |len, scale: f32| (0..len).map(|_| random.unit_f32() * scale).collect();

    let tensors = network.layout().tensors();
    let mut weights: Vec<Tensor<1>> = tensors
        .map(|(tensor, place)| {
            let weight = upload(numbers(place.len(), 0.1), [place.len()], device);
            weight.set_require_grad(pass.is_training() && !tensor.statistic)
        })
        .collect();
    let (width, outputs) = (network.input().iter().product(), network.outputs());
    let features = upload(numbers(samples * width, 1.0), [samples, width], device);
    let one_hot = (0..samples * outputs).map(|at| f32::from(u8::from(at % outputs == 0)));
    let targets = upload(one_hot.collect(), [samples, outputs], device);

    let Prediction { outputs, own_loss } =
        model.predict(&mut weights, features, Some(targets), pass);
    let outputs = outputs.flatten(0, 1);
    if pass.is_training() {
        let loss = own_loss.clone().unwrap_or_else(|| outputs.clone().mean());
        if !loss.is_tracked() {
            return Err("no gradient reaches any weight; look for a `detach`".into());
        }
        loss.backward();
    }
    let bits = |tensor: Tensor<1>| elements(tensor).into_iter().map(f32::to_bits).collect();
    Ok(Outcome { output_bits: bits(outputs), loss_bits: own_loss.map(bits) })
}

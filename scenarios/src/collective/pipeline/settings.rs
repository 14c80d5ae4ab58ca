//! A pipeline's settings, and where they put each layer.

use std::ops::Range;

use device_api::{ModelOutline, Outline};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::collective::reduction::Pattern;

/// The model's layers are split over the devices, which send each other activations and gradients.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How many times the scenario's training is done.
    #[schemars(range(min = 1))]
    pub rounds: u64,
    /// The order of each stage's work.
    pub schedule: Schedule,
    /// The pieces that `gpipe` cuts a batch into. One, the default, is plain model parallelism.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub micro_batches: Option<u32>,
    /// The pipelines that work side by side, each on its own devices' data.
    #[schemars(range(min = 1))]
    pub replicas: u32,
    /// How the replicas of a stage sum their gradients; `ring` by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<Pattern>,
}

impl Default for Settings {
    fn default() -> Self {
        let schedule = Schedule::GPipe;
        Self { rounds: 10, schedule, micro_batches: None, replicas: 1, pattern: None }
    }
}

/// The order of a stage's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// All of a batch's micro-batches go forward, then all go back, and then the weights move.
    GPipe,
    /// One batch forward, then an earlier one back with the weights that it went forward with. The
    /// weights move after each.
    PipeDream,
}

impl Settings {
    pub(super) fn check(&self, outline: &Outline) -> Result<(), Diagnostic> {
        crate::collective::check_passes_suffice(outline)?;
        let is_pipedream = self.schedule == Schedule::PipeDream;
        crate::refuse(
            &[("micro_batches", self.micro_batches.is_some() && is_pipedream)],
            "pipedream moves whole batches; remove it, and lower training.batch_size",
        )?;
        crate::refuse(
            &[("pattern", self.pattern.is_some() && self.replicas == 1)],
            "one pipeline has nothing to sum; remove it, or raise algorithm.replicas",
        )?;
        let (devices, most) = (outline.devices, possible_starts(&outline.model).len());
        let fits = |replicas: usize| devices.is_multiple_of(replicas) && devices / replicas <= most;
        if !fits(self.replicas as usize) {
            let fewest = (1..devices).find(|&replicas| fits(replicas)).unwrap_or(devices);
            return Err(diagnostic!(
                "algorithm.replicas" => "{devices} devices do not make {} equal pipeline(s) of at \
                 most {most} stages, one for each layer with weights", self.replicas;
                "set it to {fewest}, or change the number of devices"
            ));
        }
        if outline.training.clip_norm.is_some() && devices > self.replicas as usize {
            return Err(diagnostic!(
                "training.clip_norm" => "needs the whole gradient's norm, which no stage of a \
                 pipeline has"; "remove it"
            ));
        }
        Ok(())
    }
}

/// A layer without weights stays with the one before it, or else joins the first with weights.
fn possible_starts(model: &ModelOutline) -> Vec<usize> {
    let weighted = (0..model.layers.len()).filter(|&at| !model.layers[at].weights.is_empty());
    std::iter::once(0).chain(weighted.skip(1)).collect()
}

/// Each stage's layers, cut so that the slowest stage is as fast as it can be.
pub(super) fn cut(model: &ModelOutline, stages: usize) -> Vec<Range<usize>> {
    let mut bounds = possible_starts(model);
    bounds.push(model.layers.len());
    let flops = |layers: Range<usize>| model.layers[layers].iter().map(|it| it.flops).sum::<u64>();
    // For each bound, the best way to cut all that lies before it into the stages so far.
    let mut best = vec![None; bounds.len()];
    best[0] = Some((0, Vec::new()));
    for _ in 0..stages {
        let up_to = |end: usize| {
            let ways = (0..end).filter_map(|start| {
                let (slowest, cuts): &(u64, Vec<_>) = best[start].as_ref()?;
                let layers = bounds[start]..bounds[end];
                Some((flops(layers.clone()).max(*slowest), cuts, layers))
            });
            let (slowest, cuts, layers) = ways.min_by_key(|way| way.0)?;
            Some((slowest, [&cuts[..], &[layers]].concat()))
        };
        best = (0..bounds.len()).map(up_to).collect();
    }
    best.pop().flatten().expect("the plan allows no more stages than layers").1
}

#[cfg(test)]
mod tests {
    use device_api::LayerOutline;

    use super::*;

    #[test]
    fn the_slowest_stage_is_as_fast_as_it_can_be() {
        let layer = |flops: u64| LayerOutline::new(0..flops as usize, flops, 0, 0);
        let layers = [0, 5, 0, 1, 3, 0, 2, 2].map(layer).to_vec();
        let model = ModelOutline::new(layers, Default::default(), 0);
        assert_eq!(cut(&model, 2), [0..4, 4..8]);
        assert_eq!(cut(&model, 3), [0..3, 3..6, 6..8]);
        assert_eq!(cut(&model, 5), [0..3, 3..4, 4..6, 6..7, 7..8]);
    }
}

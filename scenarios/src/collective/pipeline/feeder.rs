//! The first stage's supply of micro-batches.

use std::collections::{BTreeMap, VecDeque};

use device_api::{Context, Samples};

use super::Pipeline;
use crate::collective::progress::Progress;

/// What a micro-batch is part of.
#[derive(Clone, Copy)]
pub(super) struct Header {
    /// Its place among all micro-batches.
    pub number: u64,
    /// The epochs before it.
    pub epochs: u64,
    /// How many pieces its batch is cut into.
    pub pieces: usize,
    pub ends_batch: bool,
    pub ends_round: bool,
}

#[derive(Default)]
pub(super) struct Feeder {
    /// By stage, so that their order of arrival does not matter.
    shares: BTreeMap<usize, Samples>,
    /// All of them, in this epoch's order.
    samples: Option<Samples>,
    /// The samples of the largest pipeline, which decide how long an epoch is for all.
    pub most: Option<usize>,
    progress: Progress,
    cut: VecDeque<(Header, Samples)>,
    issued: u64,
}

impl Feeder {
    /// With the last of the stages' shares, it gives the number of samples in all.
    pub fn add(&mut self, stage: usize, share: Samples, stages: usize) -> Option<usize> {
        self.shares.insert(stage, share);
        if self.shares.len() == stages {
            let shares = std::mem::take(&mut self.shares).into_values();
            self.samples = shares.reduce(|all, share| all.join(&share));
        }
        self.samples.as_ref().map(Samples::len)
    }

    /// `None` before the start and after the end.
    pub fn next(&mut self, cx: &mut Context<Pipeline>) -> Option<(Header, Samples)> {
        if self.cut.is_empty() && self.progress.rounds < cx.settings().rounds {
            self.cut_batch(cx)?;
        }
        self.cut.pop_front()
    }

    fn cut_batch(&mut self, cx: &mut Context<Pipeline>) -> Option<()> {
        let (most, samples) = (self.most?, self.samples.as_mut()?);
        if self.progress.begins_epoch() {
            *samples = samples.shuffled(&mut cx.random());
        }
        let (positions, epochs) = (self.progress.batch(cx.training(), most), self.progress.epochs);
        let ends_round = self.progress.advance(cx.training(), positions.end >= most);
        let batch = samples.range(positions);
        let pieces = batch.len().clamp(1, cx.settings().micro_batches.unwrap_or(1) as usize);
        for piece in 0..pieces {
            let (number, ends_batch) = (self.issued, piece + 1 == pieces);
            let header =
                Header { number, epochs, pieces, ends_batch, ends_round: ends_round && ends_batch };
            let positions = batch.len() * piece / pieces..batch.len() * (piece + 1) / pieces;
            self.cut.push_back((header, batch.range(positions)));
            self.issued += 1;
        }
        Some(())
    }
}

//! The jobs that run the model, as requests to one child.

use jobs::{Draw, Floats, Metric, Op, Passage, SampleSet, Split, Value, Values};
use keyed_random::Random;
use models::data::{NO_TARGET, Targets};
use native::Workload;
use native::workload::{Batch, Batches};

use crate::child::{Child, Fault, Request};

/// In inference. They depend on the model alone, since the size of a batch chooses PyTorch's kernels.
const PIECE_SAMPLES_MAX: usize = 256;
const PIECE_OUTPUTS_MAX: usize = 1 << 24;
/// PyTorch's `ignore_index`.
const IGNORED: f32 = -100.0;

pub(crate) struct Learner<'a> {
    pub workload: &'a Workload,
    pub child: &'a mut Child,
    pub has_own_loss: bool,
}

impl Learner<'_> {
    pub fn run(mut self, op: &Op, inputs: &Values) -> Result<Values, Fault> {
        let workload = self.workload;
        let mut inputs: Vec<Floats> =
            inputs.iter().cloned().map(Value::into_floats).collect::<Result<_, _>>()?;
        workload.check_inputs(op, &Vec::from_iter(inputs.iter().map(|it| it.len())))?;
        let output = match op {
            Op::Train(train) => {
                return workload.train(train, inputs, |weights, gradient, batch, soft| {
                    self.step(weights, gradient, batch, train.draw, soft)
                });
            }
            Op::TrainUnfrozen(train) => {
                return Learner { workload: &workload.unfrozen(), ..self }.run(
                    &Op::Train(train.clone()),
                    &inputs.into_iter().map(Value::from).collect(),
                );
            }
            Op::Gradient { samples, batch_size, draw } => {
                let (phases, order) = (Batches::single(*batch_size), &mut Vec::new());
                let mut gradient = Floats::filled(inputs[0].len(), 0.0);
                if let Some(batch) = workload.batches(samples, &phases, *draw, order)?.next_batch()
                {
                    self.step(&mut inputs[0], &mut gradient, &batch, *draw, None)?;
                }
                gradient
            }
            Op::Score { samples, metrics } => self.score(&inputs[0], samples, metrics)?,
            Op::Forward(passage) | Op::Backward(passage) => self.run_passage(passage, &inputs)?,
            other => unreachable!("{other:?} does not run the model"),
        };
        Ok(Values::from_iter([output.into()]))
    }

    /// Writes one batch's gradient, and the running statistics that it leaves in `weights`.
    fn step(
        &mut self,
        weights: &mut [f32],
        gradient: &mut [f32],
        batch: &Batch,
        draw: Draw,
        soft: Option<&[f32]>,
    ) -> Result<(), Fault> {
        let (workload, Batch { split, rows, .. }) = (self.workload, *batch);
        self.child.set_weights(weights)?;
        let mut outputs = self.forward(batch, draw)?;
        if self.has_own_loss {
            self.own_loss(split, rows, soft)?;
        } else {
            let (objective, all) = (workload.objective(), &workload.dataset().split(split).targets);
            objective.to_gradient(all, rows, soft, objective.divisor(all, rows).0, &mut outputs);
            self.child.ask(Request::Backward, 0, &outputs, 0)?;
        }
        self.child.read_gradient(gradient)?;
        for run in workload.outline().statistics.runs() {
            weights[run.clone()].copy_from_slice(&gradient[run]);
        }
        self.clear_untrained(gradient);
        Ok(())
    }

    fn clear_untrained(&self, gradient: &mut [f32]) {
        let outline = self.workload.outline();
        outline
            .statistics
            .runs()
            .chain(outline.frozen.runs())
            .for_each(|run| gradient[run].fill(0.0));
    }

    fn forward(
        &mut self,
        Batch { step, split, rows, shifts, .. }: &Batch,
        draw: Draw,
    ) -> Result<Vec<f32>, Fault> {
        let seed = Random::new(self.workload.seed(), "PyTorch", draw).substream(*step).bits();
        let wanted = rows.len() * self.workload.network().outputs();
        self.child.ask(
            Request::Forward,
            seed,
            &self.workload.features(*split, rows, shifts),
            wanted,
        )
    }

    fn predict(&mut self, split: Split, rows: &[u32]) -> Result<Vec<f32>, Fault> {
        let wanted = rows.len() * self.workload.network().outputs();
        self.child.ask(Request::Predict, 0, &self.workload.features(split, rows, &[]), wanted)
    }

    fn piece_len(&self) -> usize {
        (PIECE_OUTPUTS_MAX / self.workload.network().outputs()).clamp(1, PIECE_SAMPLES_MAX)
    }

    /// That of the last outputs. After a pass in training mode it is taken back too.
    fn own_loss(&mut self, split: Split, rows: &[u32], soft: Option<&[f32]>) -> Result<f32, Fault> {
        let dataset = self.workload.dataset();
        let each = dataset.goal.targets();
        let places = rows.iter().flat_map(|&row| row as usize * each..(row as usize + 1) * each);
        let number = |label: u32| if label == NO_TARGET { IGNORED } else { label as f32 };
        let (request, targets) = match (soft, &dataset.split(split).targets) {
            (Some(soft), _) => (Request::LossOfValues, soft.to_vec()),
            (None, Targets::Values(values)) => {
                (Request::LossOfValues, places.map(|at| values[at]).collect())
            }
            (None, Targets::Labels(labels)) => {
                (Request::LossOfLabels, places.map(|at| number(labels[at])).collect())
            }
        };
        Ok(self.child.ask(request, 0, &targets, 1)?[0])
    }

    fn score(
        &mut self,
        weights: &[f32],
        samples: &SampleSet,
        metrics: &[Metric],
    ) -> Result<Floats, Fault> {
        let (workload, wants_own_loss) =
            (self.workload, self.has_own_loss && metrics.contains(&Metric::Loss));
        let (split, rows) = workload.rows(samples)?;
        let (rows, mut scorer, mut own_loss) =
            (Vec::from_iter(rows.iter()), workload.scorer(split, metrics), 0.0);
        self.child.set_weights(weights)?;
        for piece in rows.chunks(self.piece_len()) {
            scorer.add(piece.iter().copied(), &self.predict(split, piece)?);
            if wants_own_loss {
                own_loss += f64::from(self.own_loss(split, piece, None)?) * piece.len() as f64
                    / rows.len() as f64;
            }
        }
        let mut scores = scorer.finish();
        for (score, &metric) in scores.iter_mut().zip(metrics) {
            if wants_own_loss && metric == Metric::Loss && !rows.is_empty() {
                *score = own_loss as f32;
            }
        }
        Ok(scores)
    }

    /// A module is one layer, so the inputs are its weights and, on the way back, a gradient.
    fn run_passage(&mut self, passage: &Passage, inputs: &[Floats]) -> Result<Floats, Fault> {
        let ((split, rows), mut outputs) = (self.workload.passage_rows(passage)?, Vec::new());
        let shifts = &self.workload.passage_shifts(passage, rows.len());
        self.child.set_weights(&inputs[0])?;
        match passage.draw.filter(|_| !rows.is_empty()) {
            Some(draw) => {
                outputs = self.forward(
                    &Batch { step: 0, split, rows: &rows, shifts, learning_rate: 0.0 },
                    draw,
                )?
            }
            None => {
                for piece in rows.chunks(self.piece_len()) {
                    outputs.extend(self.predict(split, piece)?);
                }
            }
        }
        let Some(given) = inputs.get(1) else { return Ok(Floats::from(&outputs[..])) };
        let mut gradient = Floats::filled(inputs[0].len(), 0.0);
        if !rows.is_empty() {
            self.child.ask(Request::Backward, 0, given, 0)?;
            self.child.read_gradient(&mut gradient)?;
            self.clear_untrained(&mut gradient);
        }
        Ok(gradient)
    }
}

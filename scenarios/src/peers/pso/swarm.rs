//! The particles of one device, and how they move.

use device_api::{Context, Metric, Model, Samples, Scalar, Tensor};
use serde::Serialize;

use super::{Pso, Variant};

/// A position and its loss on this device's samples.
#[derive(Clone, Serialize)]
pub(super) struct Best {
    pub position: Model,
    loss: Scalar,
}

impl Best {
    pub fn scored(cx: &mut Context<Pso>, position: Model, samples: &Samples) -> Self {
        Self { loss: cx.score(&position, Metric::Loss, samples), position }
    }

    /// The pool makes the choice, so the event loop need not wait for the losses.
    pub fn keep_better(&mut self, rival: &Self) {
        self.position = rival.loss.if_less(&self.loss, &rival.position, &self.position);
        self.loss = rival.loss.min(&self.loss);
    }
}

#[derive(Serialize)]
struct Particle {
    position: Model,
    velocity: Tensor,
    pbest: Best,
}

impl Particle {
    /// Moves to `position`, which may be a new best.
    fn move_to(&mut self, cx: &mut Context<Pso>, position: Model, gbest: &mut Best, own: &Samples) {
        let here = Best::scored(cx, position, own);
        self.pbest.keep_better(&here);
        gbest.keep_better(&here);
        self.position = here.position;
    }

    fn pull(&self, cx: &mut Context<Pso>, towards: &Best) -> Tensor {
        let distance = &towards.position - &self.position;
        if cx.settings().random_factors {
            &cx.uniform_like(&distance) * &distance
        } else {
            distance
        }
    }

    fn gradient(&self, cx: &mut Context<Pso>, own: &Samples) -> Tensor {
        if own.len() == cx.samples().len() {
            return cx.gradient(&self.position);
        }
        let size = cx.training().batch_at(own.len(), self.position.age_epochs());
        let batch = own.shuffled(&mut cx.random()).range(0..size);
        cx.gradient_on(&self.position, &batch)
    }

    fn step(&mut self, cx: &mut Context<Pso>, gbest: &mut Best, own: &Samples, taken: u64) {
        let settings = cx.settings();
        let (cognitive, social) = (self.pull(cx, &self.pbest), self.pull(cx, gbest));
        let gradient = settings.descends().then(|| self.gradient(cx, own));
        let terms = [
            (settings.inertia.after(taken), &self.velocity),
            (settings.cognitive.after(taken), &cognitive),
            (settings.social.after(taken), &social),
        ];
        let rate = settings.gradient_rate.map_or(cx.training().rate(), |rate| rate.after(taken));
        let descent = gradient.as_ref().map(|gradient| (-rate, gradient));
        self.velocity =
            Tensor::combine(terms.into_iter().chain(descent).map(|(w, term)| (w as f32, term)));
        self.move_to(cx, &self.position + &self.velocity, gbest, own);
    }
}

/// A device's particles, and the best position that it has found or heard of.
#[derive(Serialize)]
pub(super) struct Swarm {
    particles: Vec<Particle>,
    pub gbest: Best,
    /// The swarm steps that each particle has taken, which schedules run on.
    steps_taken: u64,
    /// What its losses are measured on.
    #[serde(skip)]
    samples: Samples,
}

impl Swarm {
    pub fn new(cx: &mut Context<Pso>, samples: Samples) -> Self {
        let settings = cx.settings();
        let count =
            settings.particles.unwrap_or(if settings.variant == Variant::Multi { 4 } else { 1 });
        let particle = |number| {
            let position = if number == 0 { cx.initial_model() } else { cx.random_model() };
            let pbest = Best::scored(cx, position.clone(), &samples);
            Particle { velocity: position.filled_like(0.0), position, pbest }
        };
        let particles: Vec<_> = (0..count).map(particle).collect();
        let mut gbest = particles[0].pbest.clone();
        particles[1..].iter().for_each(|particle| gbest.keep_better(&particle.pbest));
        Self { particles, gbest, steps_taken: 0, samples }
    }

    /// The first particle's best position.
    pub fn pbest(&self) -> &Model {
        &self.particles[0].pbest.position
    }

    /// Weighs a received best against its own, and moves.
    pub fn take_best(&mut self, cx: &mut Context<Pso>, theirs: Model) {
        let Self { particles, gbest, steps_taken, samples } = self;
        let theirs = Best::scored(cx, theirs, samples);
        if samples.is_empty() {
            // It cannot judge, but it can pass on what it hears.
            *gbest = theirs;
            return;
        }
        gbest.keep_better(&theirs);
        let settings = cx.settings();
        if settings.variant == Variant::Hybrid {
            let trained = cx.train(&particles[0].position);
            particles[0].move_to(cx, trained, gbest, samples);
        }
        for _ in 0..settings.local_steps() {
            particles.iter_mut().for_each(|it| it.step(cx, gbest, samples, *steps_taken));
            *steps_taken += 1;
        }
        if settings.variant == Variant::Multi {
            let refined = cx.train(&gbest.position);
            gbest.keep_better(&Best::scored(cx, refined, samples));
        }
        cx.log_scalar("pbest_loss", &particles[0].pbest.loss);
    }
}

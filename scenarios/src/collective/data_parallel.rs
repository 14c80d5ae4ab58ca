//! Synchronous data-parallel SGD, whichever way the gradients are brought together.
//!
//! ```text
//! every device: θ ← step(θ, Σ ni ∇i / Σ ni), with ni samples in its batch
//! ```
//!
//! An epoch lasts until the largest share is used up, and smaller shares add nothing to its last
//! steps. Each connected component is a team of its own. A team waits for a member that is off, and
//! stops for good if one is gone, as in MPI.

use device_api::{
    Context, Device, DeviceId, KeptState, Model, Outline, Plan, Samples, Stepper, Tensor, Time,
};
use diagnostic::{Diagnostic, diagnostic};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::progress::Progress;
use super::reduction::Tally;
use super::routing::Routed;

/// One member's part in finding the mean gradient of each step.
pub trait Exchange: Sized + 'static {
    type Settings: Serialize + DeserializeOwned + 'static;
    type Body: Serialize + 'static;

    fn rounds(settings: &Self::Settings) -> u64;

    fn check(_: &Outline) -> Result<(), Diagnostic> {
        Ok(())
    }

    fn new(cx: &Context<DataParallel<Self>>) -> Self;

    /// `gradient` is the mean over this member's batch.
    fn begin(&mut self, cx: &mut Context<DataParallel<Self>>, gradient: &Tensor, tally: Tally);

    fn take(&mut self, from: DeviceId, body: Self::Body);

    /// Goes as far as it can, and at the end gives what all members step against.
    fn advance(&mut self, cx: &mut Context<DataParallel<Self>>) -> Option<(Tensor, Tally)>;
}

/// A member of a team.
#[derive(Serialize)]
#[serde(bound = "")]
pub struct DataParallel<E> {
    model: Model,
    #[serde(flatten)]
    progress: Progress,
    optimizer: Stepper,
    /// Its samples in this epoch's order.
    #[serde(skip)]
    samples: Samples,
    /// Its own of this step, if there are private layers.
    #[serde(skip)]
    gradient: Option<Tensor>,
    #[serde(skip)]
    exchange: E,
}

impl<E: Exchange> DataParallel<E> {
    fn go_on(&mut self, cx: &mut Context<Self>) {
        let Some((mean, tally)) = self.exchange.advance(cx) else { return };
        let mean =
            self.gradient.take().into_iter().fold(mean, |mean, own| mean.with_private_of(&own));
        if tally.samples > 0 {
            let epochs = self.progress.epochs as f64;
            self.model = cx.apply_gradient(&mut self.optimizer, &self.model, &mean, epochs);
        }
        if self.progress.advance(cx.training(), !tally.has_more) {
            cx.end_round();
            if cx.training().optimizer_state == KeptState::Reset {
                self.optimizer = Stepper::default();
            }
        }
        if self.progress.rounds < E::rounds(cx.settings()) {
            // In a hook of its own, since a round that this hook ends would include its work.
            cx.set_timer(Time::ZERO, 0);
        }
    }
}

impl<E: Exchange> Device for DataParallel<E> {
    type Settings = E::Settings;
    type Message = Routed<E::Body>;

    fn try_plan(settings: &E::Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        if !outline.links_last {
            return Err(diagnostic!(
                "algorithm" => "all-reduce needs a static topology";
                "use one without redraw_seconds, such as {{ \"kind\": \"ring\", \"devices\": 8 }}"
            ));
        }
        crate::refuse_compression_momentum(outline)?;
        super::refuse_a_missing_device(outline)?;
        crate::unsuited::refuse_rules(outline, "an all-reduce passes on only partial sums")?;
        E::check(outline)?;
        Ok(Plan::default().with_rounds(E::rounds(settings)).with_one_course())
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self {
            model: cx.initial_model(),
            progress: Progress::default(),
            optimizer: Stepper::default(),
            samples: cx.samples(),
            gradient: None,
            exchange: E::new(cx),
        }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        cx.set_timer(Time::ZERO, 0);
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, _: u64) {
        if self.progress.begins_epoch() {
            self.samples = self.samples.shuffled(&mut cx.random());
        }
        let positions = self.progress.batch(cx.training(), self.samples.len());
        let has_more = positions.end < self.samples.len();
        let batch = self.samples.range(positions);
        let gradient = cx.gradient_on(&self.model, &batch);
        let contribution = cx.contribute(&gradient);
        self.exchange.begin(cx, &contribution, Tally { samples: batch.len(), has_more });
        self.gradient = Some(gradient).filter(|_| !cx.model_outline().private.is_empty());
        self.go_on(cx);
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Self::Message) {
        if let Some(body) = message.open(cx) {
            self.exchange.take(from, body);
            self.go_on(cx);
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

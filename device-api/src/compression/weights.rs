//! Coding a model against the newest of its ancestors that both ends hold exactly.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use smallvec::smallvec;

use super::averaging::{Sent, Spare};
use super::code::{Code, Selection, WORD, fit};
use super::codec::{Codec, Coded, Repeats};
use super::memory::{Origin, Pair, Reference, Series};
use super::trail::{Request, Trail};
use super::updates::Channel;
use crate::engine::Simulator;
use crate::message_path::Hop;
use crate::tensor::facts::{Facts, Role};
use crate::{Keys, Scalar, Tensor};
use jobs::Op;

/// Weights as the receiver decodes them.
struct Decoded {
    tensor: Tensor,
    bits: Option<u64>,
    sent: Option<Sent>,
}

impl Decoded {
    fn whole(weights: &Tensor) -> Self {
        Self { tensor: weights.bare(), bits: None, sent: None }
    }
}

impl Codec {
    /// Codes weights, or a tensor that may be some.
    pub(super) fn encode_weights(
        &self,
        simulator: &mut dyn Simulator,
        hop: Hop,
        code: Option<Code>,
        weights: &Tensor,
        repeats: &mut Repeats,
    ) -> Coded {
        let trail = weights.trail().unwrap_or_default();
        let origin = trail.origin.unwrap_or_else(|| Origin {
            maker: hop.from,
            kind: hop.kind,
            repeat: repeats.count(weights, false),
        });
        let arrived = Trail { line: trail.line.clone(), origin: Some(origin), ..Trail::default() };
        let answered = trail.request.as_ref().filter(|it| (it.from, it.to) == (hop.to, hop.from));
        if let Some(request) = answered
            && let Some(models) = request.models.borrow().clone()
            && is_laid_out_as(&models[0], weights)
            && request.reply.get().is_none_or(|reply| reply == weights.id())
        {
            request.reply.set(Some(weights.id()));
            let channel = Channel::new(hop, weights, repeats.count(weights, true));
            let Coded { decoded, bits, receipt } =
                self.encode_reply(simulator, channel, code, weights, &models);
            let decoded = decoded.with_trail(Trail { request: request.outer.clone(), ..arrived });
            let request = Rc::clone(request);
            let conclude = move |has_arrived: bool| {
                receipt.into_iter().for_each(|receipt| receipt(has_arrived));
                request.models.borrow_mut().take_if(|_| has_arrived);
            };
            return Coded { decoded, bits, receipt: Some(Box::new(conclude)) };
        }

        let is_start = simulator.shared_start().is_some_and(|start| start.id() == weights.id());
        let (mut decoded, mut receipt) = (Decoded::whole(weights), None);
        match code.zip(weights.facts().start) {
            None => {}
            // The receiver has it, so there is no difference to code.
            Some((code, _)) if is_start => decoded.bits = code.bits().or(Some(0)),
            Some((code, start)) => {
                let (trained, len) = (weights.trained(), weights.trained_len());
                let series = Series { origin, start, len };
                let coded =
                    self.encode_in_series(simulator, hop, code, [weights, &trained], series);
                let held;
                (decoded, held) = coded.unwrap_or((decoded, trained));
                let (memory, new) = (Rc::clone(&self.memory), Reference::new(weights, held));
                // A lost model needs nothing: the next is coded against the same reference.
                receipt = Some(Box::new(move |has_arrived: bool| {
                    if has_arrived {
                        memory.borrow_mut().keep_reference(Pair::of(hop.from, hop.to), series, new);
                    }
                }) as _);
            }
        }
        let Decoded { tensor, bits, sent } = decoded;
        let passed_on = trail.request.as_ref().filter(|_| trail.origin.is_some());
        let request = Rc::new(Request {
            from: hop.from,
            to: hop.to,
            models: RefCell::new(Some([weights.bare(), tensor.bare()])),
            reply: Cell::new(None),
            outer: passed_on.map(Request::as_outer),
        });
        self.memory.borrow_mut().track(&request);
        let decoded = tensor.with_trail(Trail { request: Some(request), sent, ..arrived });
        Coded { decoded, bits, receipt }
    }

    /// A reply is a change to the request as it arrived. The asker adds that to the request as it was
    /// sent, so that what the request's own code left out is not lost to it.
    fn encode_reply(
        &self,
        simulator: &mut dyn Simulator,
        channel: Channel,
        code: Option<Code>,
        reply: &Tensor,
        [sent, arrived]: &[Tensor; 2],
    ) -> Coded {
        if code.is_none() && sent.id() == arrived.id() {
            return Coded::whole(&reply.bare());
        }
        let change = difference(&reply.trained(), &arrived.trained());
        let coded = match code {
            Some(code) => self.encode_change(simulator, channel, code, &change, reply.id()),
            None => Coded::whole(&change),
        };
        let decoded = reply.with_trained(|facts| sum(&sent.trained(), &coded.decoded, facts));
        Coded { decoded, ..coded }
    }

    /// Also gives the decoded tensor's trained elements. `None` if the weights go whole.
    fn encode_in_series(
        &self,
        simulator: &mut dyn Simulator,
        hop: Hop,
        code: Code,
        [weights, trained]: [&Tensor; 2],
        series: Series,
    ) -> Option<(Decoded, Tensor)> {
        let (pair, sender) = (Pair::of(hop.from, hop.to), Pair::of(hop.from, hop.from));
        let (role, selection, shared) =
            (weights.role(), code.selection(), simulator.shared_start());
        let of_pair = self.memory.borrow().reference(pair, series, weights);
        let (base, scale_bits) = match &of_pair {
            Some(reference) => scaled_like(trained, role, &reference.trained, reference.role),
            None => {
                let start = stretch(shared.as_ref()?, series.start as usize, weights.elements());
                scaled_like(trained, role, &weights.trained_of(&start), Role::MODEL)
            }
        };
        let ranks = selection == Selection::Largest;
        let ranking = self.memory.borrow().reference(sender, series, weights);
        let ranking = ranking.filter(|it| ranks && of_pair.is_none() && it.role == role);
        let candidates = match selection {
            Selection::Random => base.filled_like(1.0),
            _ => difference(trained, ranking.as_ref().map_or(&base, |it| &it.trained)),
        };
        let draw = self.next_draw(simulator);
        let (mut coded, bits) = code.apply(simulator, &candidates, draw)?;
        // A model that is handed on without averaging gathers each hop's noise, which grows with
        // the differences that it causes. The best scale, which is part of the bounds, stops that.
        if code.is_unbiased() && weights.trail().is_some_and(|trail| trail.request.is_some()) {
            coded = &coded * &fit(&candidates, &coded);
        }
        let overlaid = |base: &Tensor, facts| {
            base.ledger().make(Op::Overlay, &[base, trained, &coded], 0, facts)
        };
        if let Some(mut ranking) = ranking {
            ranking.trained = overlaid(&ranking.trained, Facts::plain(series.len));
            self.memory.borrow_mut().keep_reference(sender, series, ranking);
        }
        let mut held = None;
        let tensor = weights.with_trained(|facts| {
            let decoded = match selection {
                Selection::All | Selection::Estimated => sum(&base, &coded, facts),
                Selection::Random | Selection::Largest | Selection::Large => overlaid(&base, facts),
            };
            held.insert(decoded).clone()
        });
        let sent = (selection != Selection::All).then(|| {
            let is_spare = shared.is_some() && (ranks || selection == Selection::Random);
            let spare =
                Spare { codec: self.clone(), pair, series, ranking: ranks.then_some(sender) };
            Sent { mask: mask_of(weights, &coded), spare: is_spare.then_some(spare) }
        });
        Some((Decoded { tensor, bits: Some(bits + scale_bits), sent }, held?))
    }
}

fn stretch(model: &Tensor, start: usize, len: usize) -> Tensor {
    let keys = Keys::from_iter(std::iter::once(start..start + len));
    if len == model.elements() { model.clone() } else { model.pick_flat(&keys) }
}

fn is_laid_out_as(one: &Tensor, other: &Tensor) -> bool {
    let shape = |it: &Tensor| (it.facts().start, it.elements(), it.trained_len(), it.role());
    shape(one) == shape(other) && one.facts().start.is_some() && one.role() != Role::Unknown
}

fn difference(one: &Tensor, other: &Tensor) -> Tensor {
    let (op, len) = (Op::Combine(smallvec![1.0, -1.0]), one.elements());
    one.ledger().make(op, &[one, other], 4 * len as u64, Facts::plain(len))
}

/// A receiver's decoding is free.
fn sum(base: &Tensor, change: &Tensor, facts: Facts) -> Tensor {
    base.ledger().make(Op::Combine(smallvec![1.0, 1.0]), &[change, base], 0, facts)
}

/// Zero at the trained elements of `weights` that a sparse code has left out, and nowhere else.
fn mask_of(weights: &Tensor, coded: &Tensor) -> Tensor {
    let Some(kinds) = weights.kinds() else { return coded.clone() };
    weights.filled_like(1.0).put_flat(
        &kinds.layout.trained,
        coded,
        Facts::plain(weights.elements()),
    )
}

/// The multiple of `reference` that `trained` is coded against, and the bits that say which.
fn scaled_like(trained: &Tensor, role: Role, reference: &Tensor, its: Role) -> (Tensor, u64) {
    if let (Role::Weights(multiple), Role::Weights(its)) = (role, its) {
        let is_alike = (multiple / its - 1.0).abs() < Role::MARGIN;
        return (if is_alike { reference.clone() } else { reference * (multiple / its) }, 0);
    }
    // Nobody knows whether this is a model, a sum of several or a change. It is taken for a model,
    // unless the multiple that fits best is nearer to none, or leaves less than half as much to code.
    let fitted = fit(trained, reference);
    let number = |value| Scalar(fitted.0.filled_like(value));
    let left = |base: &Tensor| difference(trained, base).norm();
    let (as_fitted, as_model) = (&left(&(reference * &fitted)) * 2.0, left(reference));
    let scale = as_fitted.if_less(&as_model, &fitted.0, &number(1.0).0);
    (reference * &Scalar(fitted.if_less(&number(0.5), &fitted.0, &scale)), WORD)
}

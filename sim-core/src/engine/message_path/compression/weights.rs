//! Encoding a model against the newest of its ancestors that both ends hold exactly.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use device_api::engine::{Facts, OnFill, Provenance, Request, Role, Source, SparseMask};
use device_api::{Scalar, Tensor};
use jobs::Op;
use smallvec::smallvec;

use super::memory::{Pair, Reference, Series};
use super::scheme::{Scheme, Selection, WORD, fit};
use super::updates::Channel;
use super::{Encoded, Encoder, scheme_for};

/// Weights as the receiver decodes them.
struct Decoded {
    tensor: Tensor,
    bits: Option<u64>,
    sparse: Option<SparseMask>,
}

impl Decoded {
    fn whole(weights: &Tensor) -> Self {
        Self { tensor: weights.bare(), bits: None, sparse: None }
    }
}

impl Encoder<'_, '_> {
    /// Encodes weights, or a tensor that may be some.
    pub(super) fn encode_weights(&mut self, weights: &Tensor) -> Encoded {
        let (hop, scheme) = (self.hop, scheme_for(self.settings, weights));
        let provenance = weights.provenance().unwrap_or_default();
        let source = provenance.source.unwrap_or_else(|| Source {
            maker: hop.from,
            kind: hop.kind,
            repeat: self.count_repeat(weights, false),
        });
        let arrived = Provenance {
            family: provenance.family.clone(),
            source: Some(source),
            ..Provenance::default()
        };
        let answered = provenance.request.as_ref().filter(|it| it.ends == [hop.to, hop.from]);
        if let Some(request) = answered
            && let Some(models) = request.models.borrow().clone()
            && is_laid_out_as(&models[0], weights)
            && request.reply.get().is_none_or(|reply| reply == weights.id())
        {
            request.reply.set(Some(weights.id()));
            let channel = self.next_channel(weights);
            let Encoded { decoded, bits, receipt } =
                self.encode_reply(channel, scheme, weights, &models);
            let decoded =
                decoded.with_provenance(Provenance { request: request.outer.clone(), ..arrived });
            let request = Rc::clone(request);
            let conclude = move |has_arrived: bool| {
                receipt.into_iter().for_each(|receipt| receipt(has_arrived));
                request.models.borrow_mut().take_if(|_| has_arrived);
            };
            return Encoded { decoded, bits, receipt: Some(Box::new(conclude)) };
        }

        let is_start =
            self.world.shared_start.as_ref().is_some_and(|start| start.id() == weights.id());
        let (mut decoded, mut receipt) = (Decoded::whole(weights), None);
        match scheme.zip(weights.facts().start) {
            None => {}
            // The receiver has it, so there is no difference to encode.
            Some((scheme, _)) if is_start => decoded.bits = scheme.bits().or(Some(0)),
            Some((scheme, start)) => {
                let (trained, len) = (weights.trained(), weights.trained_len());
                let series = Series { source, start, len };
                let encoded = self.encode_in_series(scheme, [weights, &trained], series);
                let held;
                (decoded, held) = encoded.unwrap_or((decoded, trained));
                let (memory, new) = (Rc::clone(&self.memory), Reference::new(weights, held));
                // A lost model needs nothing: the next is encoded against the same reference.
                receipt = Some(Box::new(move |has_arrived: bool| {
                    if has_arrived {
                        memory.borrow_mut().keep_reference(Pair::of(hop.from, hop.to), series, new);
                    }
                }) as _);
            }
        }
        let Decoded { tensor, bits, sparse } = decoded;
        let passed_on = provenance.request.as_ref().filter(|_| provenance.source.is_some());
        let request = Rc::new(Request {
            ends: [hop.from, hop.to],
            models: RefCell::new(Some([weights.bare(), tensor.bare()])),
            reply: Cell::new(None),
            outer: passed_on.map(as_outer),
        });
        self.memory.borrow_mut().track(&request);
        let decoded =
            tensor.with_provenance(Provenance { request: Some(request), sparse, ..arrived });
        Encoded { decoded, bits, receipt }
    }

    /// A reply is a change to the request as it arrived. The asker adds that to the request as it was
    /// sent, so that what the request's own encoding left out is not lost to it.
    fn encode_reply(
        &mut self,
        channel: Channel,
        scheme: Option<Scheme>,
        reply: &Tensor,
        [sent, arrived]: &[Tensor; 2],
    ) -> Encoded {
        if scheme.is_none() && sent.id() == arrived.id() {
            return Encoded::whole(&reply.bare());
        }
        let change = difference(&reply.trained(), &arrived.trained());
        let encoded = match scheme {
            Some(scheme) => self.encode_change(channel, scheme, &change, reply.id()),
            None => Encoded::whole(&change),
        };
        let decoded = reply.with_trained(|facts| sum(&sent.trained(), &encoded.decoded, facts));
        Encoded { decoded, ..encoded }
    }

    /// Also gives the decoded tensor's trained elements. `None` if the weights go whole.
    fn encode_in_series(
        &mut self,
        scheme: Scheme,
        [weights, trained]: [&Tensor; 2],
        series: Series,
    ) -> Option<(Decoded, Tensor)> {
        let (from, to) = (self.hop.from, self.hop.to);
        let (pair, sender) = (Pair::of(from, to), Pair::of(from, from));
        let (role, selection) = (weights.role(), scheme.selection());
        let of_pair = self.memory.borrow().reference(pair, series, weights);
        let (base, scale_bits) = match &of_pair {
            Some(reference) => scaled_like(trained, role, &reference.trained, reference.role),
            None => {
                let start =
                    weights.trained_in(self.world.shared_start.as_ref()?, series.start as usize);
                scaled_like(trained, role, &start, Role::MODEL)
            }
        };
        let ranks = selection == Selection::Largest;
        let ranking = self.memory.borrow().reference(sender, series, weights);
        let ranking = ranking.filter(|it| ranks && of_pair.is_none() && it.role == role);
        let candidates = match selection {
            Selection::Random => base.filled_like(1.0),
            _ => difference(trained, ranking.as_ref().map_or(&base, |it| &it.trained)),
        };
        let (mut encoded, bits) = self.apply(scheme, &candidates)?;
        // A model that is handed on without averaging gathers each hop's noise, which grows with
        // the differences that it causes. The best scale stops that, and is free: it can be
        // folded into the bounds that are sent.
        if scheme.is_unbiased() && weights.provenance().is_some_and(|it| it.request.is_some()) {
            encoded = &encoded * &fit(&candidates, &encoded);
        }
        let overlaid = |base: &Tensor, facts| {
            base.job_log().make(Op::Overlay, &[base, trained, &encoded], 0, facts)
        };
        if let Some(mut ranking) = ranking {
            ranking.trained = overlaid(&ranking.trained, Facts::plain(series.len));
            self.memory.borrow_mut().keep_reference(sender, series, ranking);
        }
        let mut held = None;
        let tensor = weights.with_trained(|facts| {
            let decoded = match selection {
                Selection::All | Selection::Estimated => sum(&base, &encoded, facts),
                Selection::Random | Selection::Largest | Selection::Large => overlaid(&base, facts),
            };
            held.insert(decoded).clone()
        });
        let sparse = (selection != Selection::All).then(|| {
            // These schemes need no reference for a receiver that fills in its own weights.
            let can_drop =
                self.world.shared_start.is_some() && (ranks || selection == Selection::Random);
            let (memory, sender) = (Rc::clone(&self.memory), ranks.then_some(sender));
            let on_fill = move |model: &Tensor| {
                memory.borrow_mut().drop_references(pair, series, sender, model)
            };
            SparseMask::new(weights, &encoded, can_drop.then(|| Rc::new(on_fill) as OnFill))
        });
        Some((Decoded { tensor, bits: Some(bits + scale_bits), sparse }, held?))
    }
}

/// Without its own outer one, so that a model that is passed on for ever keeps no history.
fn as_outer(request: &Rc<Request>) -> Rc<Request> {
    if request.outer.is_none() {
        return Rc::clone(request);
    }
    let (models, reply) = (request.models.clone(), request.reply.clone());
    Rc::new(Request { ends: request.ends, models, reply, outer: None })
}

fn is_laid_out_as(one: &Tensor, other: &Tensor) -> bool {
    let shape = |it: &Tensor| (it.facts().start, it.elements(), it.trained_len(), it.role());
    shape(one) == shape(other) && one.facts().start.is_some() && one.role() != Role::Unknown
}

fn difference(one: &Tensor, other: &Tensor) -> Tensor {
    let (op, len) = (Op::Combine(smallvec![1.0, -1.0]), one.elements());
    one.job_log().make(op, &[one, other], 4 * len as u64, Facts::plain(len))
}

/// A receiver's decoding is free.
fn sum(base: &Tensor, change: &Tensor, facts: Facts) -> Tensor {
    base.job_log().make(Op::Combine(smallvec![1.0, 1.0]), &[change, base], 0, facts)
}

/// The multiple of `reference` that `trained` is encoded against, and the bits that say which.
fn scaled_like(trained: &Tensor, role: Role, reference: &Tensor, its: Role) -> (Tensor, u64) {
    if let (Role::Weights(multiple), Role::Weights(its)) = (role, its) {
        let is_alike = (multiple / its - 1.0).abs() < Role::MARGIN;
        return (if is_alike { reference.clone() } else { reference * (multiple / its) }, 0);
    }
    // Nobody knows whether this is a model, a sum of several or a change. It is taken for a model,
    // unless the multiple that fits best is nearer to none, or leaves less than half as much to encode.
    let fitted = fit(trained, reference);
    let number = |value| Scalar::new(fitted.as_tensor().filled_like(value));
    let left = |base: &Tensor| difference(trained, base).norm();
    let (as_fitted, as_model) = (&left(&(reference * &fitted)) * 2.0, left(reference));
    let scale = as_fitted.if_less(&as_model, fitted.as_tensor(), number(1.0).as_tensor());
    (reference * &Scalar::new(fitted.if_less(&number(0.5), fitted.as_tensor(), &scale)), WORD)
}

//! The mean of one gradient from each member of a team, reached without a server.

use std::collections::BTreeMap;
use std::ops::Range;

use device_api::{Context, Device, Tensor};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Who sends what to whom in an all-reduce among N devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// N chunks go round a ring twice: 2(N − 1) phases, and the fewest bytes.
    #[default]
    Ring,
    /// Whole gradients go up a binomial tree, and their sum comes down: 2⌈log₂ N⌉ phases.
    Tree,
    /// Pairs swap halves, quarters and so on, and then back: 2 log₂ N phases with a ring's bytes.
    /// Devices beyond a power of two hand their gradient to a partner.
    Butterfly,
}

/// What one member does in one phase: it sends some chunks to a member, then waits for others.
#[derive(Clone, Debug)]
struct Phase {
    /// Whether chunks are added, as opposed to copied.
    adds: bool,
    send: Option<(usize, Range<usize>)>,
    receive: Option<Range<usize>>,
}

impl Pattern {
    fn chunks(self, members: usize) -> usize {
        match self {
            Self::Ring => members,
            Self::Tree => 1,
            Self::Butterfly => 1 << members.ilog2(),
        }
    }

    /// `None` after the last.
    fn phase(self, members: usize, rank: usize, number: usize) -> Option<Phase> {
        let half = match self {
            Self::Ring => members - 1,
            Self::Tree => members.next_power_of_two().ilog2() as usize,
            Self::Butterfly => 1 + members.ilog2() as usize,
        };
        let (adds, level) = (number < half, number.min((2 * half).checked_sub(number + 1)?));
        if self == Self::Ring {
            let chunk = |back| (rank + 2 * members - back) % members;
            let (sent, awaited) = (chunk(number), chunk(number + 1));
            let send = Some(((rank + 1) % members, sent..sent + 1));
            return Some(Phase { adds, send, receive: Some(awaited..awaited + 1) });
        }
        // The way down mirrors the way up: a member is sent what it gave, and sends what it kept.
        let (partner, given, kept) = self.pairing(members, rank, level);
        let (send, receive) = if adds { (given, kept) } else { (kept, given) };
        Some(Phase { adds, send: send.map(|chunks| (partner, chunks)), receive })
    }

    /// On the way up a tree or a butterfly: a member's partner, what it gives, and what it keeps.
    fn pairing(self, members: usize, rank: usize, level: usize) -> Pairing {
        let chunks = self.chunks(members);
        let distance = match (self, level) {
            (Self::Tree, _) => 1 << level,
            (_, level) => chunks >> level,
        };
        let partner = rank ^ distance;
        let takes_part = match (self, level) {
            (Self::Tree, _) => rank.is_multiple_of(distance) && partner < members,
            (_, 0) => partner < members,
            _ => rank < chunks,
        };
        let share = |rank: usize| rank - rank % distance..rank - rank % distance + distance;
        match (takes_part, self == Self::Tree || level == 0) {
            (false, _) => (partner, None, None),
            (true, true) if partner < rank => (partner, Some(0..chunks), None),
            (true, true) => (partner, None, Some(0..chunks)),
            (true, false) => (partner, Some(share(partner)), Some(share(rank))),
        }
    }
}

type Pairing = (usize, Option<Range<usize>>, Option<Range<usize>>);

/// What is known of the batches behind a sum.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub samples: usize,
    /// Whether any of their devices has more samples in this epoch.
    pub has_more: bool,
}

impl Tally {
    pub(super) fn with(self, other: Self) -> Self {
        Self { samples: self.samples + other.samples, has_more: self.has_more || other.has_more }
    }
}

/// What a reduction does with the chunks.
pub(super) trait Arithmetic {
    /// Each comes with the samples behind it.
    fn add<D: Device>(
        cx: &mut Context<D>,
        own: (&Tensor, usize),
        theirs: (&Tensor, usize),
    ) -> Tensor;

    /// What is sent of `chunks`, which are `is_complete` once all members are in them.
    fn encode<D: Device>(cx: &mut Context<D>, chunks: &Tensor, is_complete: bool) -> Tensor;
}

struct Sums;

impl Arithmetic for Sums {
    fn add<D: Device>(
        _: &mut Context<D>,
        own: (&Tensor, usize),
        theirs: (&Tensor, usize),
    ) -> Tensor {
        own.0 + theirs.0
    }

    fn encode<D: Device>(cx: &mut Context<D>, chunks: &Tensor, is_complete: bool) -> Tensor {
        // The owner must step with what the others will decode, or the models would part.
        if is_complete { cx.compress(chunks) } else { chunks.clone() }
    }
}

/// A run of chunks of a sum. All else is framing, and costs no bits.
#[derive(Serialize)]
pub struct Chunks {
    sum: Tensor,
    #[serde(skip)]
    tally: Tally,
    #[serde(skip)]
    reduction_and_phase: (u64, usize),
}

/// The two halves of an all-reduce.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Transfer {
    /// Partial sums, to be added to.
    Reduce(Chunks),
    /// Complete sums.
    Gather(Chunks),
}

/// One member's part in one all-reduce after another.
pub struct Reduction {
    pattern: Pattern,
    members: usize,
    rank: usize,
    finished: u64,
    phase: usize,
    has_sent: bool,
    /// The length of the sum.
    elements: usize,
    /// Runs of chunks, by their first. A run is one tensor, so that a phase takes a few jobs however
    /// many chunks it moves. Empty between two reductions.
    runs: BTreeMap<usize, (Tensor, Tally)>,
    /// Other members can be ahead.
    early: BTreeMap<(u64, usize), Chunks>,
}

impl Reduction {
    pub fn new(pattern: Pattern, members: usize, rank: usize) -> Self {
        let (finished, phase, has_sent, elements, runs, early) = Default::default();
        Self { pattern, members, rank, finished, phase, has_sent, elements, runs, early }
    }

    /// `sum` is the sum, not the mean, of the samples' gradients.
    pub fn begin(&mut self, sum: &Tensor, tally: Tally) {
        self.elements = sum.elements();
        // A ring moves single chunks, and cutting them off one by one would copy the rest each time.
        let each = if self.pattern == Pattern::Ring { 1 } else { self.chunks() };
        let run = |at| (at, (sum.slice(self.start_of(at)..self.start_of(at + each)), tally));
        self.runs = (0..self.chunks()).step_by(each).map(run).collect();
    }

    pub fn take(&mut self, transfer: Transfer) {
        let (Transfer::Reduce(chunks) | Transfer::Gather(chunks)) = transfer;
        self.early.insert(chunks.reduction_and_phase, chunks);
    }

    /// Goes as far as it can, and at the end gives the mean over all members' samples.
    pub fn advance<D: Device>(
        &mut self,
        cx: &mut Context<D>,
        send: impl FnMut(&mut Context<D>, usize, Transfer),
    ) -> Option<(Tensor, Tally)> {
        let (sum, tally) = self.advance_by::<Sums, D>(cx, send)?;
        Some((&sum * (1.0 / tally.samples.max(1) as f32), tally))
    }

    /// Likewise, and gives what `A` has made of all members' tensors.
    pub(super) fn advance_by<A: Arithmetic, D: Device>(
        &mut self,
        cx: &mut Context<D>,
        mut send: impl FnMut(&mut Context<D>, usize, Transfer),
    ) -> Option<(Tensor, Tally)> {
        if self.runs.is_empty() {
            return None;
        }
        while let Some(phase) = self.pattern.phase(self.members, self.rank, self.phase) {
            if !std::mem::replace(&mut self.has_sent, true)
                && let Some((rank, places)) = phase.send
            {
                let transfer = self.transfer::<A, D>(cx, places, phase.adds);
                send(cx, rank, transfer);
            }
            if let Some(places) = phase.receive {
                let Chunks { sum, tally, .. } = self.early.remove(&(self.finished, self.phase))?;
                let own = self.run(places);
                *own = match phase.adds {
                    true => (
                        A::add(cx, (&own.0, own.1.samples), (&sum, tally.samples)),
                        own.1.with(tally),
                    ),
                    false => (sum, tally),
                };
            }
            (self.phase, self.has_sent) = (self.phase + 1, false);
        }
        (self.finished, self.phase) = (self.finished + 1, 0);
        let whole = self.run(0..self.chunks()).clone();
        self.runs.clear();
        Some(whole)
    }

    fn transfer<A: Arithmetic, D: Device>(
        &mut self,
        cx: &mut Context<D>,
        places: Range<usize>,
        adds: bool,
    ) -> Transfer {
        let reduction_and_phase = (self.finished, self.phase);
        let (sum, tally) = self.run(places);
        *sum = A::encode(cx, sum, !adds);
        let chunks = Chunks { sum: sum.clone(), tally: *tally, reduction_and_phase };
        if adds { Transfer::Reduce(chunks) } else { Transfer::Gather(chunks) }
    }

    fn chunks(&self) -> usize {
        self.pattern.chunks(self.members)
    }

    fn start_of(&self, chunk: usize) -> usize {
        self.elements * chunk / self.chunks()
    }

    /// Makes these chunks one run.
    fn run(&mut self, places: Range<usize>) -> &mut (Tensor, Tally) {
        self.cut_before(places.start);
        self.cut_before(places.end);
        let parts: Vec<_> = self.runs.extract_if(places.clone(), |_, _| true).collect();
        let (sum, (_, (_, tally))) = (Tensor::join(parts.iter().map(|(_, run)| &run.0)), &parts[0]);
        self.runs.entry(places.start).or_insert((sum, *tally))
    }

    fn cut_before(&mut self, chunk: usize) {
        let last = self.runs.range(..=chunk).next_back().expect("a run starts with chunk 0");
        let (&first, (sum, tally)) = last;
        if first < chunk && chunk < self.chunks() {
            let middle = self.start_of(chunk) - self.start_of(first);
            let halves = [(first, 0..middle), (chunk, middle..sum.elements())];
            let halves = halves.map(|(at, elements)| (at, (sum.slice(elements), *tally)));
            self.runs.extend(halves);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_member_ends_with_each_members_part_once_in_every_chunk() {
        for pattern in [Pattern::Ring, Pattern::Tree, Pattern::Butterfly] {
            for members in 1..=20 {
                // A digit in base 4 for each member, so that a double count shows.
                let chunks = pattern.chunks(members);
                let mut held: Vec<_> =
                    (0..members).map(|at| vec![1u64 << (2 * at); chunks]).collect();
                let all: u64 = held.iter().map(|chunks| chunks[0]).sum();
                for number in 0.. {
                    let phases = (0..members).map(|rank| pattern.phase(members, rank, number));
                    let Some(phases) = phases.collect::<Option<Vec<_>>>() else { break };
                    let (before, mut awaited) = (held.clone(), Vec::new());
                    awaited.extend(phases.iter().map(|phase| phase.receive.clone()));
                    for (rank, phase) in phases.into_iter().enumerate() {
                        let Some((to, places)) = phase.send else { continue };
                        assert_eq!(awaited[to].take(), Some(places.clone()));
                        for at in places {
                            held[to][at] = u64::from(phase.adds) * held[to][at] + before[rank][at];
                        }
                    }
                    assert!(awaited.iter().all(Option::is_none), "{pattern:?} of {members}");
                }
                assert_eq!(held, vec![vec![all; chunks]; members], "{pattern:?} of {members}");
            }
        }
    }
}

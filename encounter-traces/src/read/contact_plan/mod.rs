//! Contact plans, which list each direction of a link by itself.

pub(super) mod hdtn;
pub(super) mod ion;

use super::LabelReader;
use super::row_error::RowError;
use super::time_reader::Clock;
use crate::link::Links;
use crate::report::{Report, Tally, counted};
use crate::{Encounter, Link, Trace};

/// One direction of a link for a time, or the distance between two nodes.
#[derive(Clone, Copy)]
struct Entry {
    /// From `a` to `b`, whichever is lower.
    span: Encounter,
    bits_per_second: Option<f64>,
    latency_seconds: Option<f64>,
}

#[derive(Default)]
struct Plan {
    labels: LabelReader,
    clock: Clock,
    contacts: Vec<Entry>,
    ranges: Vec<Entry>,
    loops: usize,
}

impl Plan {
    /// `None` for a node's link to itself.
    fn span(
        &mut self,
        [from, to]: [&str; 2],
        [start, end]: [i128; 2],
    ) -> Result<Option<Encounter>, RowError> {
        if end < start {
            return Err(RowError::new("the end lies before the start", "correct it"));
        }
        memory_limit::reserve(&mut self.contacts, 1)?;
        memory_limit::reserve(&mut self.ranges, 1)?;
        let (a, b) = (self.labels.read(from)?, self.labels.read(to)?);
        let (start_nanos, end_nanos) = (self.clock.rebase(start)?, self.clock.rebase(end)?);
        Ok((a != b).then_some(Encounter { a, b, start_nanos, end_nanos, link: 0 }))
    }

    fn into_trace(self, report: &mut Report) -> Trace {
        let Self { labels, mut contacts, mut ranges, loops, .. } = self;
        let (labels, devices) = labels.finish(false, report);
        for entries in [&mut contacts, &mut ranges] {
            for Entry { span, .. } in entries.iter_mut() {
                (span.a, span.b) = (devices[span.a as usize], devices[span.b as usize]);
            }
            entries.sort_by_key(|entry| entry.both_ways().pair_order());
        }
        let (mut encounters, mut links, mut rest) = (Vec::new(), Links::default(), &contacts[..]);
        let (mut one_way, mut unequal) = (0, 0);
        while let Some(first) = rest.first() {
            // Contacts that only touch stay apart, since that is how a plan changes a rate.
            let mut whole = first.both_ways();
            let joins = |entry: &&Entry| {
                let next = entry.both_ways();
                let joins = next.pair() == whole.pair()
                    && (next.start_nanos < whole.end_nanos || next == whole);
                whole.end_nanos = whole.end_nanos.max(if joins { next.end_nanos } else { 0 });
                joins
            };
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(joins).count());
            let ways = [whole.a, whole.b]
                .map(|from| Vec::from_iter(own.iter().filter(|it| it.span.a == from)));
            let rates = ways.each_ref().map(|way| mean_rate(way));
            let covers = |way: &Vec<&Entry>| {
                way.iter().map(|it| u128::from(it.span.duration_nanos())).sum::<u128>()
                    >= whole.duration_nanos().into()
            };
            let is_one_way = ways.iter().any(Vec::is_empty);
            one_way += usize::from(is_one_way);
            unequal += usize::from(!is_one_way && !ways.iter().all(covers));
            let latencies = own.iter().filter_map(|it| it.latency_seconds);
            whole.link = links.number(Link {
                bits_per_second: if is_one_way { [rates[0].or(rates[1]); 2] } else { rates },
                latency_seconds: latencies.reduce(f64::max).or_else(|| light_time(&ranges, whole)),
            });
            encounters.push(whole);
        }
        encounters.sort_unstable_by_key(Encounter::time_order);
        let (before, after) =
            (counted(contacts.len(), "contact"), counted(encounters.len(), "encounter"));
        report.note(format!("joined the directions of {before} into {after}"));
        report.fixed("dropped", Tally::of(loops), "contact", "of a node with itself");
        report.fixed("opened", Tally::of(one_way), "one-way contact", "both ways");
        report.fixed(
            "opened",
            Tally::of(unequal),
            "encounter",
            "both ways for as long as either direction lasts",
        );
        Trace { links: links.all, ..Trace::of(labels, encounters) }
    }
}

impl Entry {
    fn both_ways(&self) -> Encounter {
        Encounter::between(self.span.a, self.span.b, self.span.start_nanos, self.span.end_nanos)
    }
}

/// Weighted by time; `None` if one contact gives no rate.
fn mean_rate(way: &[&Entry]) -> Option<f64> {
    let first = way.first()?.bits_per_second?;
    let weight = |entry: &&Entry| entry.span.duration_nanos().max(1) as f64;
    let excess: Option<f64> =
        way.iter().map(|it| Some((it.bits_per_second? - first) * weight(it))).sum();
    Some(first + excess? / way.iter().map(weight).sum::<f64>())
}

/// That of the pair's range at the encounter's start, or else of its first within the encounter.
fn light_time(ranges: &[Entry], encounter: Encounter) -> Option<f64> {
    let place =
        ranges.partition_point(|it| it.both_ways().pair_order().0 <= encounter.pair_order().0);
    let overlaps = |range: &&Entry| {
        let range = range.both_ways();
        range.pair() == encounter.pair()
            && range.end_nanos > encounter.start_nanos
            && range.start_nanos <= encounter.end_nanos
    };
    ranges[place.saturating_sub(1)..].iter().take(2).find(overlaps)?.latency_seconds
}

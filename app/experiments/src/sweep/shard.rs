//! Assigns a sweep's points to machines that do not talk to each other.

use std::collections::HashMap;
use std::str::FromStr;

use diagnostic::{Diagnostic, diagnostic};

use super::Point;
use crate::loading::Choice;

/// Looking at no more shards than this for each point keeps the time linear.
const CANDIDATES_MAX: usize = 64;

/// The `index`-th of `count` shards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        (numbers.map(|(index, count)| Self { index, count }))
            .filter(|shard| shard.index < shard.count)
            .ok_or_else(|| {
                diagnostic!("give K/N with K from 0 to N − 1, as in 0/4 for the first of four")
            })
    }
}

/// The shard of each point, of `count` shards.
pub fn assign_shards(points: &[Point], count: usize) -> Vec<usize> {
    assign_choices(points.iter().map(|point| &point.choice), count.min(points.len()))
}

/// Each shard gets one point a round, and a point goes to the one that has had its variant and
/// values least often. Plain turns would give one shard every large model, whenever the number
/// of shards and an axis's length share a factor. Further seeds move no earlier point.
fn assign_choices<'a>(choices: impl Iterator<Item = &'a Choice>, count: usize) -> Vec<usize> {
    let mut held: HashMap<(usize, &str), usize> = HashMap::new();
    let mut waiting = Vec::new();
    let place = |choice: &'a Choice| {
        if waiting.is_empty() {
            waiting.extend((0..count).rev());
        }
        let values = || choice.variant.iter().chain(&choice.varied).map(String::as_str);
        let overlap = |shard| values().filter_map(|value| held.get(&(shard, value))).sum::<usize>();
        let candidates = (0..waiting.len()).rev().take(CANDIDATES_MAX);
        let best = candidates.min_by_key(|&at| overlap(waiting[at])).expect("there is a shard");
        let shard = waiting.remove(best);
        values().for_each(|value| *held.entry((shard, value)).or_default() += 1);
        shard
    };
    choices.map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two variants by four sizes, in a sweep's order.
    fn grid(seeds: usize) -> Vec<Choice> {
        let choice = |at: usize| Choice {
            variant: Some(["a", "b"][at / 4 % 2].to_owned()),
            varied: vec![format!("size={}", at % 4), format!("seed={}", at / 8)],
        };
        (0..8 * seeds).map(choice).collect()
    }

    #[test]
    fn each_shard_gets_its_part_of_every_value() {
        let grid = grid(4);
        for count in [2, 4, 8] {
            let shards = assign_choices(grid.iter(), count);
            for (shard, size) in (0..count).flat_map(|shard| (0..4).map(move |size| (shard, size)))
            {
                let held = (0..32).filter(|&at| shards[at] == shard && at % 4 == size).count();
                assert_eq!(held, 8 / count, "size {size} in shard {shard}/{count}");
            }
        }
    }

    #[test]
    fn shards_differ_by_one_point_at_most_and_further_seeds_move_none() {
        let shards = assign_choices(grid(4).iter(), 5);
        let mut sizes: Vec<_> =
            (0..5).map(|shard| shards.iter().filter(|&&it| it == shard).count()).collect();
        sizes.sort_unstable();
        assert_eq!(sizes, [6, 6, 6, 7, 7]);
        assert_eq!(assign_choices(grid(2).iter(), 5), shards[..16]);
    }
}

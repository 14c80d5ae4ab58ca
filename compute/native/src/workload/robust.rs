//! The passes over whole tensors that aggregation rules take.

use jobs::{Floats, Ranking};

use crate::Instructions;

/// Blocks of many tensors stay in cache together.
const BLOCK_LEN: usize = 512;

fn blocks(len: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..len).step_by(BLOCK_LEN).map(move |start| start..len.min(start + BLOCK_LEN))
}

/// Those of `tensors` whose share is not zero.
fn chosen<'a>(shares: &[f32], tensors: &[&'a [f32]]) -> Vec<(f32, &'a [f32])> {
    shares.iter().copied().zip(tensors.iter().copied()).filter(|it| it.0 != 0.0).collect()
}

pub(super) fn distances(on: Instructions, from: usize, tensors: &[&[f32]]) -> Floats {
    let count = tensors.len();
    let mut sums = vec![0.0_f64; from * count];
    for block in blocks(tensors[0].len()) {
        for one in 0..from {
            for other in one..count {
                let pair = [one, other].map(|it| &tensors[it][block.clone()]);
                sums[one * count + other] += on.vectorized(
                    #[inline(always)]
                    move || squared_distance(pair),
                );
            }
        }
    }
    let entry = |at: usize| {
        let (one, other) = (at / count, at % count);
        let sum = sums[one.min(other) * count + one.max(other)] as f32;
        if sum.is_finite() { sum } else { f32::INFINITY }
    };
    Floats::appended(sums.len(), |out| out.extend((0..sums.len()).map(entry)))
}

/// Thirty-two interleaved sums, and then those in order.
#[inline(always)]
fn squared_distance([one, other]: [&[f32]; 2]) -> f64 {
    let ((ones, one_rest), (others, other_rest)) = (one.as_chunks::<32>(), other.as_chunks::<32>());
    let mut sums = [0.0_f32; 32];
    for (one, other) in ones.iter().zip(others) {
        for at in 0..32 {
            let gap = one[at] - other[at];
            sums[at] = gap.mul_add(gap, sums[at]);
        }
    }
    for (sum, (one, other)) in sums.iter_mut().zip(one_rest.iter().zip(other_rest)) {
        *sum = (one - other).mul_add(one - other, *sum);
    }
    for half in [16, 8, 4] {
        for at in 0..half {
            sums[at] += sums[at + half];
        }
    }
    sums[..4].iter().map(|&sum| f64::from(sum)).sum()
}

pub(super) fn mix(on: Instructions, shares: &[f32], tensors: &[&[f32]]) -> Floats {
    let (chosen, mut sums) = (chosen(shares, tensors), Floats::filled(tensors[0].len(), 0.0));
    for block in blocks(sums.len()) {
        for (share, tensor) in &chosen {
            on.add_scaled(&mut sums[block.clone()], *share, &tensor[block.clone()]);
        }
    }
    sums
}

pub(super) fn ranked(
    on: Instructions,
    ranking: Ranking,
    shares: &[f32],
    tensors: &[&[f32]],
) -> Floats {
    let (chosen, mut means) = (chosen(shares, tensors), Floats::filled(tensors[0].len(), 0.0));
    let (count, exchanges) = (chosen.len(), sorting_network(chosen.len()));
    let mut rows = vec![[0.0; BLOCK_LEN]; count];
    for block in blocks(means.len()).filter(|_| count > 0) {
        for (row, (_, tensor)) in rows.iter_mut().zip(&chosen) {
            row[..block.len()].copy_from_slice(&tensor[block.clone()]);
        }
        let len = block.len();
        on.vectorized(
            #[inline(always)]
            || {
                for &pair in &exchanges {
                    let [low, high] = rows.get_disjoint_mut(pair).expect("they are two");
                    for (low, high) in low[..len].iter_mut().zip(&mut high[..len]) {
                        (*low, *high) = if *high < *low { (*high, *low) } else { (*low, *high) };
                    }
                }
            },
        );
        let means = &mut means[block];
        match ranking {
            Ranking::Trimmed(each) => {
                let each = (each as usize).min((count - 1) / 2);
                let kept = &rows[each..count - each];
                kept.iter().for_each(|row| on.add_scaled(means, 1.0 / kept.len() as f32, row));
            }
            Ranking::AroundMedian(dropped) => {
                let kept = count.saturating_sub(dropped as usize).max(1);
                for (at, mean) in means.iter_mut().enumerate() {
                    let median = 0.5 * rows[(count - 1) / 2][at] + 0.5 * rows[count / 2][at];
                    let is_too_low =
                        |first: &usize| median - rows[*first][at] > rows[first + kept][at] - median;
                    let first = (0..count - kept).take_while(is_too_low).count();
                    *mean = rows[first..first + kept].iter().map(|row| row[at] / kept as f32).sum();
                }
            }
        }
    }
    means
}

/// Batcher's odd-even merge sort. Its exchanges depend on no value, so coordinates can fill vectors.
fn sorting_network(count: usize) -> Vec<[usize; 2]> {
    let mut exchanges = Vec::new();
    for run in (0..count.next_power_of_two().ilog2()).map(|level| 1_usize << level) {
        for gap in (0..=run.ilog2()).rev().map(|level| 1_usize << level) {
            let lows = (gap % run..count).step_by(2 * gap).flat_map(|first| first..first + gap);
            let is_within_a_merge =
                |low: &usize| low + gap < count && low / (2 * run) == (low + gap) / (2 * run);
            exchanges.extend(lows.filter(is_within_a_merge).map(|low| [low, low + gap]));
        }
    }
    exchanges
}

#[cfg(test)]
mod tests {
    /// A network that sorts all lists of zeros and ones sorts any list.
    #[test]
    fn the_network_sorts_every_list_of_bits() {
        for count in 0..=13 {
            let exchanges = super::sorting_network(count);
            for bits in 0..1_u32 << count {
                let mut list = Vec::from_iter((0..count).map(|at| bits >> at & 1));
                for &[low, high] in &exchanges {
                    (list[low], list[high]) =
                        (list[low].min(list[high]), list[low].max(list[high]));
                }
                assert!(list.is_sorted(), "{count}: {bits:b}");
            }
        }
    }
}

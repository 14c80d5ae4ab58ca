//! The compression schemes. Each turns a tensor into what its receiver would decode.

use jobs::Compressor;
use keyed_random::Random;

/// Returns how many elements a threshold kept.
pub(super) fn compress(
    compressor: Compressor,
    values: &mut [f32],
    mut random: Random,
) -> Option<usize> {
    match compressor {
        Compressor::TopK(kept) => keep_largest(values, kept as usize),
        Compressor::RandomK(kept) => {
            let mut places: Vec<u32> = (0..values.len() as u32).collect();
            random.choose(&mut places, kept as usize);
            places[kept as usize..].iter().for_each(|&at| values[at as usize] = 0.0);
        }
        Compressor::Quantize { bits } => {
            values
                .chunks_mut(Compressor::BLOCK_LEN)
                .for_each(|block| quantize(block, bits, &mut random));
        }
        Compressor::Sign => {
            let total: f64 = values.iter().map(|value| f64::from(value.abs())).sum();
            let scale = (total / values.len() as f64) as f32;
            values.iter_mut().for_each(|value| *value = if *value < 0.0 { -scale } else { scale });
        }
        Compressor::Sketch { rows, columns, kept } => {
            sketch(values, rows.into(), columns as usize, &random);
            keep_largest(values, kept as usize);
        }
        Compressor::Threshold(threshold) => {
            let small = values.iter_mut().filter(|value| value.abs() <= threshold);
            let dropped = small.map(|value| *value = 0.0).count();
            return Some(values.len() - dropped);
        }
    }
    None
}

/// A NaN counts as the largest, so that compression never hides a divergence.
fn keep_largest(values: &mut [f32], kept: usize) {
    let magnitude = |value: f32| value.abs().to_bits();
    let Some(last) = kept.checked_sub(1) else { return values.fill(0.0) };
    let mut magnitudes: Vec<u32> = values.iter().map(|&value| magnitude(value)).collect();
    let (larger, &mut least, _) = magnitudes.select_nth_unstable_by(last, |a, b| b.cmp(a));
    let mut ties = 1 + larger.iter().filter(|&&other| other == least).count();
    for value in values {
        if magnitude(*value) == least && ties > 0 {
            ties -= 1;
        } else if magnitude(*value) <= least {
            *value = 0.0;
        }
    }
}

fn quantize(block: &mut [f32], bits: u8, random: &mut Random) {
    let widen = |(low, high): (f32, f32), &value: &f32| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    };
    let (low, high) = block.iter().fold((block[0], block[0]), widen);
    let (low, intervals) = (f64::from(low), f64::from((1u32 << bits) - 1));
    let spacing = (f64::from(high) - low) / intervals;
    if spacing == 0.0 {
        return;
    }
    for value in block {
        let level = ((f64::from(*value) - low) / spacing + f64::from(random.unit_f32())).floor();
        *value = (low + spacing * if level > intervals { intervals } else { level }) as f32;
    }
}

/// Replaces each element by its estimate from a count sketch (Charikar, Chen and Farach-Colton, 2002).
fn sketch(values: &mut [f32], rows: usize, columns: usize, hashes: &Random) {
    // A copy of the stream gives the same counters and signs again, so they need not be stored.
    let hash = |random: &mut Random, row: usize| {
        let word = random.bits();
        let column = (u64::from(word >> 1) * columns as u64) >> 31;
        (row * columns + column as usize, if word & 1 == 0 { 1.0 } else { -1.0 })
    };
    let (mut counters, mut random) = (vec![0.0_f32; rows * columns], hashes.clone());
    for value in values.iter() {
        for (counter, sign) in (0..rows).map(|row| hash(&mut random, row)) {
            counters[counter] += sign * value;
        }
    }
    let (mut estimates, mut random) = (vec![0.0_f32; rows], hashes.clone());
    for value in values {
        for (row, estimate) in estimates.iter_mut().enumerate() {
            let (counter, sign) = hash(&mut random, row);
            // Processors differ in the sign of a NaN, which would decide where it is sorted to.
            *estimate =
                if counters[counter].is_nan() { f32::NAN } else { sign * counters[counter] };
        }
        estimates.sort_unstable_by(f32::total_cmp);
        *value = estimates[(rows - 1) / 2].midpoint(estimates[rows / 2]);
    }
}

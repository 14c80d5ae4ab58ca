//! Each device's privacy loss, by Rényi differential privacy (Mironov, Talwar and Zhang, 2019), and its
//! conversion to ε of Balle et al. (2020). Opacus and `dp-accounting` have the same two.

use std::collections::{BTreeMap, BTreeSet};

use crate::{DeviceId, Privacy};

/// Below this noise the integral takes too many points, and sampling is given no credit.
const SAMPLED_NOISE_MIN: f64 = 0.1;

/// For each sampling rate, as its bits, the steps that were taken at it.
type Steps = BTreeMap<u64, u64>;

pub struct Accountant {
    pub settings: Privacy,
    noise: f64,
    /// For each sampling rate, one step's divergence at each order.
    divergences: BTreeMap<u64, Vec<f64>>,
    /// What the conversion adds at each order.
    offsets: Vec<f64>,
    steps: BTreeMap<DeviceId, Steps>,
    /// Those that their budget has held back.
    pub stopped: BTreeSet<DeviceId>,
}

fn orders() -> impl Iterator<Item = f64> {
    let fine = (11..110).map(|tenths| f64::from(tenths) / 10.0);
    fine.chain((12..64).chain([128, 256, 512, 1024]).map(f64::from))
}

impl Accountant {
    pub fn new(settings: Privacy, noise: f64) -> Self {
        let offset = |order: f64| {
            libm::log1p(-1.0 / order) - libm::log(settings.delta * order) / (order - 1.0)
        };
        let (divergences, steps, stopped) = Default::default();
        Self {
            settings,
            noise,
            divergences,
            offsets: orders().map(offset).collect(),
            steps,
            stopped,
        }
    }

    /// The noise multiplier.
    pub fn noise(&self) -> f64 {
        self.noise
    }

    /// That of the noise on a sum of clipped terms.
    pub(crate) fn deviation(&self) -> f32 {
        (self.noise * self.settings.clip_norm) as f32
    }

    /// Counts as many of `wanted` steps as the budget has room for, and returns how many those are.
    pub fn spend(&mut self, device: DeviceId, rate: f64, wanted: u64) -> u64 {
        self.prepare(rate.to_bits());
        let mut steps = self.steps.remove(&device).unwrap_or_default();
        let before = steps.get(&rate.to_bits()).copied().unwrap_or(0);
        let mut fits = |more: u64| {
            steps.insert(rate.to_bits(), before + more);
            self.settings.budget.is_none_or(|budget| self.epsilon_of(&steps) <= budget)
        };
        let (mut allowed, mut refused) =
            if fits(wanted) { (wanted, wanted + 1) } else { (0, wanted) };
        while allowed + 1 < refused {
            let middle = allowed.midpoint(refused);
            *if fits(middle) { &mut allowed } else { &mut refused } = middle;
        }
        steps.insert(rate.to_bits(), before + allowed);
        steps.retain(|_, count| *count > 0);
        self.steps.insert(device, steps);
        self.stopped.extend((allowed < wanted).then_some(device));
        allowed
    }

    /// Of each device that has wanted to take a step.
    pub fn epsilons(&self) -> impl Iterator<Item = (DeviceId, f64)> {
        let mut known = BTreeMap::new();
        self.steps.iter().map(move |(&device, steps)| {
            (device, *known.entry(steps).or_insert_with(|| self.epsilon_of(steps)))
        })
    }

    /// The least noise multiplier, to a part in ten thousand, with which the same steps of the `counted` devices
    /// cost at most `target`. `None` if they took none, or no noise is enough.
    pub fn noise_for(&self, target: f64, counted: impl Fn(DeviceId) -> bool) -> Option<f64> {
        let all = self.steps.iter().filter(|it| counted(*it.0) && !it.1.is_empty());
        let mut noise: Option<f64> = None;
        // The highest rates first, which most often need the most, and then spare the others their search.
        for steps in BTreeSet::from_iter(all.map(|it| it.1)).into_iter().rev() {
            let suffices = |noise: f64| {
                let mut trial = Self::new(self.settings, noise);
                steps.keys().for_each(|&rate| trial.prepare(rate));
                trial.epsilon_of(steps) <= target
            };
            if noise.is_some_and(suffices) {
                continue;
            }
            let (mut low, mut high) =
                (noise.unwrap_or(1e-3), Some(1e6).filter(|&it| suffices(it))?);
            while high > 1.0001 * low {
                let middle = (low * high).sqrt();
                *if suffices(middle) { &mut high } else { &mut low } = middle;
            }
            noise = Some(high);
        }
        noise
    }

    fn prepare(&mut self, rate: u64) {
        let of_order = |order| divergence(f64::from_bits(rate), self.noise, order);
        self.divergences.entry(rate).or_insert_with(|| orders().map(of_order).collect());
    }

    fn epsilon_of(&self, steps: &Steps) -> f64 {
        let mut sums = self.offsets.clone();
        for (rate, &count) in steps {
            sums.iter_mut()
                .zip(&self.divergences[rate])
                .for_each(|(sum, it)| *sum += count as f64 * it);
        }
        if steps.is_empty() { 0.0 } else { sums.into_iter().fold(f64::INFINITY, f64::min).max(0.0) }
    }
}

/// Of one step of the sampled Gaussian mechanism: ln E[(1 − q + q e^((2z − 1) / 2σ²))^α] / (α − 1), for z from
/// N(0, σ²). The integrand is smooth and has its mass between 0 and α, so the trapezoid rule is exact to rounding.
fn divergence(rate: f64, noise: f64, order: f64) -> f64 {
    let variance = noise * noise;
    if rate >= 1.0 || noise < SAMPLED_NOISE_MIN {
        return order / (2.0 * variance);
    }
    let (width, [left_out, taken]) =
        (noise.min(variance) / 2.0, [libm::log1p(-rate), libm::log(rate)]);
    let places = (-10.0 * noise / width) as i64..=((order + 10.0 * noise) / width) as i64;
    let logarithms = Vec::from_iter(places.map(|place| {
        let z = place as f64 * width;
        let moved = taken + (2.0 * z - 1.0) / (2.0 * variance);
        let ratio = left_out.max(moved) + libm::log1p(libm::exp(-(left_out - moved).abs()));
        order * ratio - z * z / (2.0 * variance)
    }));
    let highest = logarithms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let sum: f64 = logarithms.iter().map(|it| libm::exp(it - highest)).sum();
    let logarithm = highest + libm::log(sum * width / (std::f64::consts::TAU * variance).sqrt());
    logarithm.max(0.0) / (order - 1.0)
}

//! Devices that move about a square in straight legs, with a pause after each.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use keyed_random::{Draw, Random};

use crate::error::setting;
use crate::labels::Labels;
use crate::limits::{ENCOUNTERS_MAX, LINKS_MAX, POSITIONS_MAX};
use crate::movement::{
    self, Movement, Proximity, RANGE_METERS_DEFAULT, Space, WithFixed, WithMovement,
};
use crate::trace::{to_nanos, to_seconds};
use crate::{Encounter, Generator, Trace, TraceError, TraceSettings};

/// A device starts at a random moment of these legs of its walk. Started on its first, every device
/// would set off at once, and from places unlike those where the model later puts them.
const WARM_UP_LEGS: std::ops::Range<u64> = 8..40;

/// After this many encounters, their rate is extrapolated to the whole trace.
const RATE_SAMPLE_ENCOUNTERS: usize = 100_000;

type Point = [f64; 2];

struct Mobility {
    kind: Generator,
    seed: u64,
    side_meters: f64,
    meters_per_second: f64,
    max_pause_seconds: f64,
    step_seconds: f64,
    leg_meters: f64,
    exponent: f64,
    communities: usize,
    home_probability: f64,
    /// By device. They are numbered after the moving ones.
    fixed: BTreeMap<u32, movement::Point>,
}

#[derive(Clone, Copy)]
struct Leg {
    number: u64,
    from: Point,
    /// May lie beyond the walls, which [`Mobility::reflect`] accounts for.
    to: Point,
    leaves_seconds: f64,
    arrives_seconds: f64,
    next_leaves_seconds: f64,
}

pub(super) fn generate(
    settings: &TraceSettings,
    kind: Generator,
    devices: usize,
    seed: u64,
) -> Result<WithMovement, TraceError> {
    let mut model = Mobility::new(settings, kind, devices, seed);
    let range_meters = settings.range_meters.unwrap_or(RANGE_METERS_DEFAULT);
    let span_nanos = to_nanos(settings.span_seconds.unwrap_or(3600.0));
    let step_nanos = to_nanos(model.step_seconds);
    let steps = span_nanos.div_ceil(step_nanos);
    if steps.saturating_mul(devices as u64) > POSITIONS_MAX {
        let complaint = format!(
            "takes {steps} steps of {devices} devices, over the limit of {POSITIONS_MAX} positions. \
             Shorten it, or raise {}",
            setting("step_seconds")
        );
        return Err(TraceError::in_key("span_seconds", complaint));
    }
    let covered = PI * range_meters * range_meters / (model.side_meters * model.side_meters);
    if covered.min(1.0) * devices as f64 * devices as f64 / 2.0 > LINKS_MAX as f64 {
        let complaint = format!(
            "would keep more than {LINKS_MAX} pairs in contact at once. Shorten it, or raise {}",
            setting("side_meters")
        );
        return Err(TraceError::in_key("range_meters", complaint));
    }

    TraceError::check_memory(
        "devices",
        devices,
        "devices",
        size_of::<Leg>() + Proximity::DEVICE_BYTES,
    )?;

    let mut is_rate_known = false;
    let mut legs: Vec<Leg> = (0..devices as u32).map(|device| model.first_leg(device)).collect();
    let mut labels = Labels::Numbers(devices);
    if let Some(WithFixed { labels: all, fixed, .. }) =
        WithFixed::new(&labels, Space::Straight, settings)?
    {
        (labels, model.fixed) = (all, fixed.into_iter().collect());
    }
    let is_flat = model.fixed.values().all(|point| point[2] == 0.0);
    let mut proximity = Proximity::new(labels.count(), range_meters, is_flat);
    model.fixed.iter().for_each(|(&device, &point)| proximity.place(device, Some(point)));
    for now_nanos in (0..steps).map(|step| step * step_nanos) {
        let now_seconds = to_seconds(now_nanos);
        for (device, leg) in (0..).zip(&mut legs) {
            proximity.place(device, Some(model.advance(device, leg, now_seconds)));
        }
        proximity.update_contacts(now_nanos)?;
        if !is_rate_known && proximity.closed() >= RATE_SAMPLE_ENCOUNTERS {
            is_rate_known = true;
            check_expected(proximity.closed() as f64 * span_nanos as f64 / now_nanos as f64)?;
        }
    }
    Ok((Trace::of(labels, proximity.finish(span_nanos)), Some(Box::new(model))))
}

impl Movement for Mobility {
    fn space(&self) -> Space {
        Space::Straight
    }

    fn follow(&self, device: u32) -> Box<dyn FnMut(u64) -> Option<movement::Point> + '_> {
        if let Some(&point) = self.fixed.get(&device) {
            return Box::new(move |_| Some(point));
        }
        let mut leg = self.first_leg(device);
        Box::new(move |nanos| Some(self.advance(device, &mut leg, to_seconds(nanos))))
    }
}

/// Refuses a trace early that would otherwise meet a limit only after minutes.
fn check_expected(encounters: f64) -> Result<(), TraceError> {
    // The margin is for the error of the estimate.
    let least = (0.9 * encounters) as usize;
    if least > ENCOUNTERS_MAX {
        let complaint = format!(
            "gives about {encounters:.1e} encounters, over the limit of {ENCOUNTERS_MAX}. Shorten it"
        );
        return Err(TraceError::in_key("span_seconds", complaint));
    }
    TraceError::check_memory("span_seconds", least, "encounters or more", size_of::<Encounter>())
}

impl Mobility {
    fn new(settings: &TraceSettings, kind: Generator, devices: usize, seed: u64) -> Self {
        let usual_leg_meters = if kind == Generator::LevyWalk { 5.0 } else { 50.0 };
        Self {
            kind,
            seed,
            side_meters: settings.side_meters.unwrap_or(50.0 * (devices as f64).sqrt()),
            meters_per_second: settings.meters_per_second.unwrap_or(1.0),
            max_pause_seconds: settings.max_pause_seconds.unwrap_or(60.0),
            step_seconds: settings.step_seconds.unwrap_or(1.0),
            leg_meters: settings.leg_meters.unwrap_or(usual_leg_meters),
            exponent: settings.exponent.unwrap_or(1.5),
            communities: settings.communities.unwrap_or(4),
            home_probability: settings.home_probability.unwrap_or(0.9),
            fixed: BTreeMap::new(),
        }
    }

    /// The leg that a device is on at time zero.
    fn first_leg(&self, device: u32) -> Leg {
        let mut random = Random::new(self.seed, "trace start", Draw { device, counter: 0 });
        let point = self.anywhere(&mut random);
        let mut leg = Leg {
            number: 0,
            from: point,
            to: point,
            leaves_seconds: 0.0,
            arrives_seconds: 0.0,
            next_leaves_seconds: 0.0,
        };
        // Reservoir sampling of one leg, weighted by duration.
        let (mut chosen, mut total_seconds) = (leg, 0.0);
        for count in 0..WARM_UP_LEGS.end {
            leg = self.next_leg(device, &leg.shifted(leg.next_leaves_seconds));
            if WARM_UP_LEGS.contains(&count) {
                total_seconds += leg.next_leaves_seconds;
                if random.unit() * total_seconds < leg.next_leaves_seconds {
                    chosen = leg;
                }
            }
        }
        chosen.shifted(random.unit() * chosen.next_leaves_seconds)
    }

    fn next_leg(&self, device: u32, last: &Leg) -> Leg {
        let number = last.number + 1;
        let random = &mut Random::new(self.seed, "trace leg", Draw { device, counter: number });
        let from = last.to.map(|meters| self.reflect(meters));
        let to = match self.kind {
            Generator::RandomWalk => any_direction(random, from, self.leg_meters),
            Generator::LevyWalk => {
                let meters = self.power_law(random, self.leg_meters, self.side_meters);
                any_direction(random, from, meters)
            }
            Generator::Community => self.community_point(random, device),
            Generator::RandomWaypoint | Generator::Random => self.anywhere(random),
        };
        let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
        let speed = self.meters_per_second * (0.5 + random.unit());
        let pause_seconds = match self.kind {
            Generator::LevyWalk if self.max_pause_seconds > 1.0 => {
                self.power_law(random, 1.0, self.max_pause_seconds)
            }
            _ => random.unit() * self.max_pause_seconds,
        };
        let leaves_seconds = last.next_leaves_seconds;
        let arrives_seconds = leaves_seconds + (dx * dx + dy * dy).sqrt() / speed;
        // At most ten legs a step, which bounds the work whatever the speed.
        let earliest_seconds = leaves_seconds + self.step_seconds / 10.0;
        let next_leaves_seconds = (arrives_seconds + pause_seconds).max(earliest_seconds);
        Leg { number, from, to, leaves_seconds, arrives_seconds, next_leaves_seconds }
    }

    /// Moves on to the leg of this time, and gives the place.
    fn advance(&self, device: u32, leg: &mut Leg, now_seconds: f64) -> movement::Point {
        while leg.next_leaves_seconds <= now_seconds {
            *leg = self.next_leg(device, leg);
        }
        let [x, y] = self.position(leg, now_seconds);
        [x, y, 0.0]
    }

    fn position(&self, leg: &Leg, now_seconds: f64) -> Point {
        if now_seconds >= leg.arrives_seconds {
            return leg.to.map(|meters| self.reflect(meters));
        }
        let done = (now_seconds - leg.leaves_seconds) / (leg.arrives_seconds - leg.leaves_seconds);
        [0, 1].map(|axis| self.reflect(leg.from[axis] + done * (leg.to[axis] - leg.from[axis])))
    }

    /// Folds a coordinate into the square, as a ball bounces off its walls.
    fn reflect(&self, meters: f64) -> f64 {
        if (0.0..=self.side_meters).contains(&meters) {
            return meters;
        }
        self.side_meters - (meters.rem_euclid(2.0 * self.side_meters) - self.side_meters).abs()
    }

    fn anywhere(&self, random: &mut Random) -> Point {
        [random.unit() * self.side_meters, random.unit() * self.side_meters]
    }

    /// Communities take the cells of a square grid. Each one's area is the middle of its cell,
    /// half as wide, so that neighbours do not meet across the border.
    fn community_point(&self, random: &mut Random, device: u32) -> Point {
        let mut community = device as usize % self.communities;
        if self.communities > 1 && random.unit() >= self.home_probability {
            community = (community + 1 + random.below(self.communities - 1)) % self.communities;
        }
        let across = (self.communities - 1).isqrt() + 1;
        let cell_meters = self.side_meters / across as f64;
        [community % across, community / across]
            .map(|cell| (cell as f64 + 0.25 + 0.5 * random.unit()) * cell_meters)
    }

    /// A Pareto draw, truncated to `low..=high`.
    fn power_law(&self, random: &mut Random, low: f64, high: f64) -> f64 {
        let beyond = libm::pow(low / high.max(low), self.exponent);
        low * libm::pow(1.0 - random.unit() * (1.0 - beyond), -1.0 / self.exponent)
    }
}

impl Leg {
    /// The same leg on a clock whose zero is `seconds`.
    fn shifted(self, seconds: f64) -> Self {
        Self {
            leaves_seconds: self.leaves_seconds - seconds,
            arrives_seconds: self.arrives_seconds - seconds,
            next_leaves_seconds: self.next_leaves_seconds - seconds,
            ..self
        }
    }
}

fn any_direction(random: &mut Random, from: Point, meters: f64) -> Point {
    let (sine, cosine) = libm::sincos(TAU * random.unit());
    [from[0] + meters * cosine, from[1] + meters * sine]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn model(kind: Generator, side_meters: f64) -> Mobility {
        let settings = TraceSettings { side_meters: Some(side_meters), ..Default::default() };
        Mobility::new(&settings, kind, 1, 1)
    }

    #[test]
    fn a_wall_sends_a_device_back_as_far_as_it_overshot() {
        let model = model(Generator::RandomWalk, 100.0);
        assert_eq!([-10.0, 30.0, 120.0, 230.0].map(|x| model.reflect(x)), [10.0, 30.0, 80.0, 30.0]);
    }

    #[test]
    fn devices_stay_inside_and_never_jump() {
        use Generator::*;
        for kind in [RandomWalk, RandomWaypoint, LevyWalk, Community] {
            let model = model(kind, 40.0);
            let mut leg = model.first_leg(3);
            let mut last = model.position(&leg, 0.0);
            for second in (1..3000).map(f64::from) {
                while leg.next_leaves_seconds <= second {
                    leg = model.next_leg(3, &leg);
                }
                let [x, y] = model.position(&leg, second);
                assert!((0.0..=40.0).contains(&x) && (0.0..=40.0).contains(&y));
                assert!((x - last[0]).hypot(y - last[1]) <= 1.5, "{kind:?} at {second} s");
                last = [x, y];
            }
        }
    }

    #[test]
    fn levy_legs_have_a_power_law_tail() {
        // With exponent 1.5, one leg in 8 is over 4 times the shortest: 2,500 of 20,000, ± 47.
        let (model, mut random) = (model(Generator::LevyWalk, 1e6), Random::shared(1, "test"));
        let long = (0..20_000).filter(|_| model.power_law(&mut random, 5.0, 1e6) > 20.0).count();
        assert!((2300..2700).contains(&long), "{long}");
    }

    #[test]
    fn waypoint_devices_start_gathered_towards_the_middle() {
        // The middle quarter of the area holds about 45% of a steady state, and 25% of a cold start.
        let model = model(Generator::RandomWaypoint, 10_000.0);
        let is_central = |point: Point| point.iter().all(|x| (2500.0..7500.0).contains(x));
        let starts = (0..1000).map(|device| model.position(&model.first_leg(device), 0.0));
        assert!((390..520).contains(&starts.filter(|&point| is_central(point)).count()));
    }
}

//! Refuses a scenario that would evaluate or tick without end.
//!
//! Each count here is the least that the settings promise, so no run that would keep to the limits
//! is refused. The engine finds the rest as it goes.

use device_api::{DeviceId, Time};
use diagnostic::{Diagnostic, diagnostic};
use sim_core::{Availability, Cadence, EvaluationPlan, Extent};

use super::Experiment;

/// The most rounds, scores or changes of presence, each over all devices.
const TICKS_MAX: f64 = 1e9;

impl Experiment {
    pub(super) fn check_length(&self) -> Result<(), Diagnostic> {
        self.check_rounds()?;
        self.check_evaluations()?;
        self.check_churn()
    }

    fn check_rounds(&self) -> Result<(), Diagnostic> {
        // A server counts the rounds for all.
        let counters = if self.plan.server.is_some() { 1 } else { self.contacts().devices() };
        let rounds = self.least_rounds();
        if rounds as f64 * counters as f64 <= TICKS_MAX {
            return Ok(());
        }
        let (key, remedy) = match (self.plan.period, self.contacts().trace_end()) {
            (Some(period), Some(end)) if period * (rounds - 1) <= end => {
                ("period_seconds", "raise it")
            }
            _ => ("rounds", "lower it"),
        };
        let each =
            if counters > 1 { format!(" on each of {counters} devices") } else { String::new() };
        Err(diagnostic!(
            "algorithm.{key}" => "makes {rounds} rounds{each}, and a run may have {TICKS_MAX} in \
             all"; "{remedy}"
        ))
    }

    fn check_evaluations(&self) -> Result<(), Diagnostic> {
        let (key, evaluations) = match self.evaluation_plan.cadence {
            Cadence::Rounds(every) => ("every_rounds", self.least_rounds() / every),
            Cadence::Encounters(every) => {
                let end = self.stop_time().nanos();
                let opened =
                    self.contacts().encounters().partition_point(|it| it.start_nanos <= end);
                ("every_encounters", opened as u64 / u64::from(every))
            }
            Cadence::Time(every) => {
                ("every_seconds", self.least_duration().nanos() / every.nanos())
            }
            Cadence::AtEnd => return Ok(()),
        };
        let (most, scored) =
            (u64::from(EvaluationPlan::EVALUATIONS_MAX) - 2, self.evaluation_plan.scorings());
        if evaluations > most {
            return Err(diagnostic!(
                "evaluation.{key}" => "makes {evaluations} evaluations or more, and a run may have \
                 {most}"; "raise it"
            ));
        }
        if evaluations as f64 * scored as f64 > TICKS_MAX {
            return Err(diagnostic!(
                "evaluation.{key}" => "makes {evaluations} evaluations of {scored} devices, and a \
                 run may have {TICKS_MAX} scores"; "raise it, or set evaluation.devices"
            ));
        }
        Ok(())
    }

    fn check_churn(&self) -> Result<(), Diagnostic> {
        let cycle = |group: &sim_core::Group| match group.availability {
            Some(Availability::Drawn { on_seconds, off_seconds: Some(off_seconds) }) => {
                on_seconds + off_seconds
            }
            _ => f64::INFINITY,
        };
        let seconds = self.least_duration().seconds();
        for (group, size) in self.fleet.groups.iter().zip(self.group_sizes()) {
            let changes = 2.0 * f64::from(size) * seconds / cycle(group);
            if changes > TICKS_MAX {
                let is_own = cycle(group) != cycle(&self.fleet.groups[0]);
                let name = group.name.as_ref().filter(|_| is_own);
                let section = name.map(|name| format!("groups.{name}.")).unwrap_or_default();
                return Err(diagnostic!(
                    "{section}churn" => "turns devices on and off about {changes:.0} times, and a \
                     run may have {TICKS_MAX}"; "raise on_seconds or off_seconds"
                ));
            }
        }
        Ok(())
    }

    pub(crate) fn extent(&self) -> Extent {
        let stop = self.scenario.stop.unwrap_or_default();
        Extent {
            encounters: self.contacts().encounters().len(),
            rounds: self.plan.rounds,
            stop_seconds: stop.seconds,
            stop_bytes: stop.bytes,
        }
    }

    /// Where `stop` may end the run at any round, `rounds` is only a cap. A trace's length still counts.
    fn least_rounds(&self) -> u64 {
        let Some(rounds) = self.plan.rounds else { return 0 };
        let end = match self.may_stop_early() {
            true => self.contacts().trace_end().unwrap_or(Time::ZERO).min(self.stop_time()),
            false => self.stop_time(),
        };
        match self.plan.period {
            _ if end == Time::NEVER => rounds,
            Some(period) => rounds.min(end.nanos() / period.nanos().max(1) + 1),
            None => 1,
        }
    }

    fn may_stop_early(&self) -> bool {
        self.scenario.stop.is_some_and(|stop| stop.score.is_some() || stop.bytes.is_some())
    }

    fn stop_time(&self) -> Time {
        self.scenario.stop.and_then(|stop| stop.seconds).map_or(Time::NEVER, Time::from_seconds)
    }

    fn least_duration(&self) -> Time {
        // Where only the clock stops it, every round is due until then.
        let rounds =
            if self.may_stop_early() { self.least_rounds() } else { self.plan.rounds.unwrap_or(0) };
        let by_period = self.plan.period.unwrap_or(Time::ZERO) * rounds.saturating_sub(1);
        // A server may end a round with each device's reply.
        let at_once = if self.plan.server.is_some() { self.contacts().devices() } else { 1 };
        let by_work = self.quickest_step() * rounds.div_ceil(at_once as u64);
        let trace = self.contacts().trace_end().unwrap_or(Time::ZERO);
        trace.max(by_period).max(by_work).min(self.stop_time())
    }

    fn quickest_step(&self) -> Time {
        let forward_flops = self.loaded_inputs.workload.network().forward_flops();
        let seconds = (0..self.contacts().devices() as u32).map(DeviceId).map(|device| {
            let hardware = &self.fleet.group(device).hardware;
            let arithmetic = hardware.flops_per_second.map(|rate| forward_flops as f64 / rate);
            let step = hardware.seconds_per_step.unwrap_or(0.0) + arithmetic.unwrap_or(0.0);
            step / self.fleet.speed(device)
        });
        Time::from_seconds(seconds.reduce(f64::min).unwrap_or(0.0))
    }
}

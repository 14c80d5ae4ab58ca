//! `swarm-sim events`.

use experiments::running::{ComputeOptions, Runner};
use experiments::{Cancel, Error, Registry};
use sim_core::{Event, Record, Recorder, RunError, Simulation, Telemetry};

use super::arguments::UnrecordedRun;
use super::output::{self, Output};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    run: UnrecordedRun,
    /// The device's label in the trace, its number in a topology, or `server`
    #[arg(long, value_name = "D", allow_hyphen_values = true)]
    device: String,
    /// Stop after this many of its events
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
}

struct Log<'a> {
    device: &'a str,
    left: u64,
    /// `Some` if they are printed together at the end, as JSON.
    gathered: Option<Vec<Event>>,
}

impl Recorder for Log<'_> {
    fn record(&mut self, record: Record) -> Result<(), RunError> {
        let Record::Telemetry(Telemetry::Transcript(event)) = record else { return Ok(()) };
        if event.device != self.device {
            return Ok(());
        }
        match &mut self.gathered {
            Some(events) => events.push(*event),
            None => match output::print(&event.to_string()) {
                Ok(true) => {}
                Ok(false) => return Err(RunError::Interrupted),
                Err(error) => return Err(RunError::Store(error.to_string())),
            },
        }
        self.left -= 1;
        if self.left == 0 { Err(RunError::Interrupted) } else { Ok(()) }
    }
}

pub(super) fn log(registry: &Registry, arguments: &Arguments, output: Output) -> Result<(), Error> {
    let UnrecordedRun { file, threads, backend } = &arguments.run;
    let experiment = file.load(registry)?;
    experiment.device(&arguments.device)?;
    let (threads, backend) = (threads.given(), backend.options());
    let options = ComputeOptions { threads, backend, ..ComputeOptions::default() };
    let mut pool = Runner::new(&options, Cancel::new())?.pool(&experiment)?;
    let mut log = Log {
        device: &arguments.device,
        left: arguments.limit.unwrap_or(u64::MAX),
        gathered: output.json.then(Vec::new),
    };
    let ended =
        Simulation { is_transcribed: true, ..experiment.simulation() }.run(&mut *pool, &mut log);
    log.gathered.map_or(Ok(()), |events| output::json(&events))?;
    match ended {
        Ok(_) | Err(RunError::Interrupted) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

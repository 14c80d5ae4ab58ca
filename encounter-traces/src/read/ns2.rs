//! The movement commands of ns-2, which `setdest`, BonnMotion, SUMO and ns-3 write or read too.

use std::collections::BTreeMap;

use input_files::{DecimalMark, InputError, Lines, excerpt};

use super::LabelReader;
use super::coordinates::confirm_meters;
use super::row_error::RowError;
use super::samples::median;
use super::text::{amount, coordinate, for_each_line, seconds};
use crate::error::setting;
use crate::limits::SPAN_NANOS_MAX;
use crate::movement::{Fix, Point, Space, Tracks, Visit, WithMovement, distance};
use crate::report::{Report, format_nanos};
use crate::settings::OF_RADIOS;
use crate::trace::to_nanos;
use crate::{TraceError, TraceSettings};

/// Fewer gaps between commands than this may be equal by chance.
const REGULAR_GAPS_MIN: usize = 10;

#[derive(Clone, Copy)]
enum Command {
    Set { axis: usize, meters: f64 },
    Head { to: [f64; 2], meters_per_second: f64 },
}

#[derive(Default)]
struct Node {
    start: [Option<f64>; 3],
    commands: Vec<(u64, Command)>,
    first_line: u64,
}

pub(super) fn read(
    mut lines: Lines,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<WithMovement, TraceError> {
    let path = &lines.path().to_owned();
    settings.check_fit(
        path,
        "the movements of ns-2",
        &[OF_RADIOS, &["stale_seconds", "coordinates"]],
    )?;
    let range_meters = super::range_meters(path, settings)?;
    let (mut labels, mut nodes) = (LabelReader::default(), BTreeMap::<u32, Node>::new());
    for_each_line(&mut lines, |number, line| {
        let Some((nanos, label, command)) = parse(line)? else { return Ok(()) };
        let node = nodes
            .entry(labels.read(label)?)
            .or_insert_with(|| Node { first_line: number, ..Node::default() });
        match (nanos, command) {
            (None, Command::Set { axis, meters }) => node.start[axis] = Some(meters),
            _ => {
                memory_limit::reserve(&mut node.commands, 1)?;
                node.commands.push((nanos.unwrap_or(0), command));
            }
        }
        Ok(())
    })?;
    nodes.values_mut().for_each(|node| node.commands.sort_by_key(|(nanos, _)| *nanos));
    report.note("read as the movements of ns-2, in meters");
    let stale_nanos =
        settings.stale_seconds.map(to_nanos).or_else(|| sampling_period(&nodes, report));
    let last_command =
        nodes.values().filter_map(|node| Some(node.commands.last()?.0)).max().unwrap_or(0);

    let (labels, devices) = labels.finish(false, report);
    let mut visits = Vec::new();
    for (&token, node) in &nodes {
        let own_times = node.commands.first().zip(node.commands.last()).zip(stale_nanos);
        let [from, until] =
            own_times.map_or([0, u64::MAX], |((first, last), stale)| [first.0, last.0 + stale]);
        let mut fixes =
            node.waypoints(from).map_err(|fault| fault.at_line(path, node.first_line))?;
        stop_at(&mut fixes, until);
        visits.push(Visit { device: devices[token as usize], fixes, until_nanos: until });
    }
    confirm_meters(path, &visits, settings.coordinates, range_meters)?;
    let end_nanos =
        visits.iter().map(|it| it.fixes[it.fixes.len() - 1].nanos).fold(last_command, u64::max);
    if visits.is_empty() {
        return Err(InputError::new(
            path,
            "the file places no node",
            "check that it is the right one",
        )
        .into());
    } else if end_nanos > last_command && stale_nanos.is_none() {
        report.note(format!(
            "the trace ends when the last node arrives, {} after the last command; {} cuts it",
            format_nanos(end_nanos - last_command),
            setting("until_seconds")
        ));
    }
    visits.iter_mut().for_each(|visit| visit.until_nanos = visit.until_nanos.min(end_nanos));
    visits.sort_by_key(|visit| visit.device);
    Tracks { visits, space: Space::Straight, interpolates: true, end_nanos }.into_trace(
        labels,
        range_meters,
        settings,
    )
}

/// A time, a node and its command.
type Line<'a> = (Option<u64>, &'a str, Command);

/// `None` if it is about no node.
fn parse(line: &str) -> Result<Option<Line<'_>>, RowError> {
    let text = line.split(['#', ';']).next().unwrap_or_default();
    let words = Vec::from_iter(text.split([' ', '\t', '"', '\\']).filter(|word| !word.is_empty()));
    let (nanos, words) = match words[..] {
        ["$ns_" | "$ns", "at", time, ref rest @ ..] => (Some(seconds(time)?), rest),
        ref all => (None, all),
    };
    let meters = |cell| coordinate(cell, DecimalMark::Point);
    let command = match *words {
        // The routing oracle's hop counts.
        [] | ["$god_", ..] | ["set", "god_", ..] => return Ok(None),
        [_, "set", "X_", cell] => Some(Command::Set { axis: 0, meters: meters(cell)? }),
        [_, "set", "Y_", cell] => Some(Command::Set { axis: 1, meters: meters(cell)? }),
        [_, "set", "Z_", cell] => Some(Command::Set { axis: 2, meters: meters(cell)? }),
        [_, "setdest", x, y, speed] => Some(Command::Head {
            to: [meters(x)?, meters(y)?],
            meters_per_second: amount(speed, "speed")?,
        }),
        _ => None,
    };
    let label = words[0].strip_prefix("$node_(").and_then(|rest| rest.strip_suffix(')'));
    let (label, command) = label.zip(command).ok_or_else(|| {
        let remedy =
            "keep only `$node_(0) set X_ 1.5` and `$ns_ at 2 \"$node_(0) setdest x y speed\"`";
        RowError::new(format!("{} is no movement of a node", excerpt(line)), remedy)
    })?;
    Ok(Some((nanos, label, command)))
}

/// SUMO's exporter gives each vehicle a command at every step for which it is on the road.
fn sampling_period(nodes: &BTreeMap<u32, Node>, report: &mut Report) -> Option<u64> {
    let gaps =
        nodes.values().flat_map(|node| node.commands.windows(2)).map(|two| two[1].0 - two[0].0);
    let gaps = Vec::from_iter(gaps.filter(|&gap| gap > 0));
    let period = median(gaps.clone())?;
    let regular = gaps.iter().filter(|&&gap| gap == period).count();
    (regular >= REGULAR_GAPS_MIN && regular * 10 >= gaps.len() * 9).then(|| {
        report.note(format!(
            "nodes get a command every {}, so each is there only from its first until one step after its last; {} changes that",
            format_nanos(period),
            setting("stale_seconds")
        ));
        period
    })
}

impl Node {
    fn waypoints(&self, from_nanos: u64) -> Result<Vec<Fix>, RowError> {
        let mut start = self.start;
        for &(_, command) in self.commands.iter().take_while(|(nanos, _)| *nanos == from_nanos) {
            if let Command::Set { axis, meters } = command {
                start[axis] = Some(meters);
            }
        }
        let [Some(x), Some(y), z] = start else {
            return Err(RowError::new(
                "this node has no place to start from",
                "add its `set X_` and `set Y_`",
            ));
        };
        let mut fixes = vec![Fix { nanos: from_nanos, point: [x, y, z.unwrap_or(0.0)] }];
        for &(nanos, command) in &self.commands {
            // A command ends whatever movement is under way.
            let mut point = stop_at(&mut fixes, nanos);
            if fixes[fixes.len() - 1].nanos < nanos {
                fixes.push(Fix { nanos, point });
            }
            match command {
                Command::Set { axis, meters } => {
                    point[axis] = meters;
                    fixes.push(Fix { nanos, point });
                }
                Command::Head { to: [x, y], meters_per_second } if meters_per_second > 0.0 => {
                    let to = [x, y, point[2]];
                    let arrival =
                        nanos.saturating_add(to_nanos(distance(point, to) / meters_per_second));
                    if arrival > SPAN_NANOS_MAX {
                        return Err(RowError::new(
                            "this node would be under way for over 253 years",
                            "correct its speeds",
                        ));
                    }
                    fixes.push(Fix { nanos: arrival, point: to });
                }
                Command::Head { .. } => {}
            }
        }
        Ok(fixes)
    }
}

/// Cuts the last way short if it goes on after this time, and gives the place then.
fn stop_at(fixes: &mut [Fix], nanos: u64) -> Point {
    if let [.., from, to] = fixes
        && to.nanos > nanos
    {
        let share = (nanos - from.nanos) as f64 / (to.nanos - from.nanos) as f64;
        *to = Fix { nanos, point: Space::Straight.along(from.point, to.point, share) };
    }
    fixes[fixes.len() - 1].point
}

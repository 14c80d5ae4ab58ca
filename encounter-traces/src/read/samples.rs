//! Sampled positions, and when their devices come and go.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use input_files::InputError;

use super::coordinates::CoordinateCheck;
use super::device_column::name_it;
use super::row_error::RowError;
use super::time_reader::Clock;
use super::values::PATTERN_ROWS_MIN;
use super::{LabelReader, NOBODY};
use crate::error::setting;
use crate::limits::ENCOUNTERS_MAX;
use crate::movement::{Fix, Point, Tracks, Visit, WithMovement};
use crate::report::{Report, Tally, counted, format_nanos};
use crate::trace::to_nanos;
use crate::{NegativeLabels, TraceError, TraceSettings};

/// A device with fewer gaps than this between its samples goes by the whole file's.
const OWN_GAPS_MIN: usize = 4;
/// A position holds for so many usual gaps, so that samples may be late or missing.
const STALE_GAPS: u64 = 3;
const MEMORY_CHECK_EVERY: usize = 1 << 20;

pub(super) struct Samples {
    pub clock: Clock,
    pub check: CoordinateCheck,
    path: PathBuf,
    range_meters: f64,
    labels: LabelReader,
    by_token: HashMap<u32, Listing>,
    count: usize,
    tables: usize,
    /// Whether a column is taken for the device's that the user has not named.
    is_device_guessed: bool,
}

/// One device's rows.
#[derive(Default)]
struct Listing {
    fixes: Vec<Fix>,
    /// The number of each table that has the device, and the first and last time there.
    spans: Vec<(usize, [u64; 2])>,
}

impl Samples {
    pub fn new(path: &Path, settings: &TraceSettings) -> Result<Self, InputError> {
        let (range_meters, check) =
            (super::range_meters(path, settings)?, CoordinateCheck::new(settings.coordinates));
        let (clock, labels, by_token, count, tables, is_device_guessed) = Default::default();
        Ok(Self {
            clock,
            check,
            path: path.to_owned(),
            range_meters,
            labels,
            by_token,
            count,
            tables,
            is_device_guessed,
        })
    }

    /// Counts a position, and says whether it is to be added.
    pub fn admits(&mut self, point: Point, path: &Path, line: u64) -> Result<bool, RowError> {
        self.count += 1;
        if self.count > ENCOUNTERS_MAX {
            return Err(RowError::new(
                format!("there are over {ENCOUNTERS_MAX} positions"),
                "use a part of them",
            ));
        } else if self.count.is_multiple_of(MEMORY_CHECK_EVERY) {
            memory_limit::check(self.count, size_of::<Fix>())?;
        }
        Ok(self.check.admits(point, path, line))
    }

    pub fn add(&mut self, label: &str, fix: Fix) -> Result<(), RowError> {
        let Listing { fixes, spans } =
            self.by_token.entry(self.labels.read_subject(label)?).or_default();
        fixes.push(fix);
        match spans.last_mut().filter(|(table, _)| *table == self.tables) {
            Some((_, [first, last])) => {
                (*first, *last) = (fix.nanos.min(*first), fix.nanos.max(*last))
            }
            None => spans.push((self.tables, [fix.nanos; 2])),
        }
        Ok(())
    }

    pub fn end_table(&mut self, is_device_guessed: bool) {
        self.tables += 1;
        self.is_device_guessed |= is_device_guessed;
    }

    /// Refuses a column of devices that seems to number rows, or each file's trips.
    fn check_devices(&mut self) -> Result<(), InputError> {
        let all = &mut self.by_token;
        let times = || all.values().map(|it| it.fixes[0].nanos);
        if all.len() >= PATTERN_ROWS_MIN
            && all.values().all(|it| it.fixes.len() == 1)
            && times().min() < times().max()
        {
            let problem = "no device is listed twice, so the column that was taken for it may number the rows";
            return Err(InputError::new(&self.path, problem, name_it()));
        }
        all.values_mut().for_each(|it| it.spans.sort_unstable_by_key(|(_, span)| *span));
        if all.values().any(|it| it.spans.windows(2).any(|two| two[1].1[0] < two[0].1[1])) {
            let problem =
                "two files list one id at the same time, so it may be a trip's and not a device's";
            let remedy = format!(
                "set {} to go by the files' names, or {}",
                setting("device_per"),
                name_it()
            );
            return Err(InputError::new(&self.path, problem, remedy));
        }
        Ok(())
    }

    /// Adds those of a file that is one device's.
    pub fn add_unnamed(&mut self, label: &str, fixes: Vec<Fix>) -> Result<(), InputError> {
        let added = fixes.into_iter().try_for_each(|fix| self.add(label, fix));
        added.map_err(|fault| fault.within(&self.path, "a file's name"))
    }

    /// `steps` are the times at which the file lists all that are there, if it does.
    pub fn into_trace(
        mut self,
        steps: Option<Vec<u64>>,
        settings: &TraceSettings,
        report: &mut Report,
    ) -> Result<WithMovement, TraceError> {
        if self.is_device_guessed {
            self.check_devices()?;
        }
        let Self { check, path, range_meters, labels, by_token, .. } = self;
        let negative = settings.negative_labels.or(steps.as_ref().map(|_| NegativeLabels::Devices));
        let (labels, devices) = labels.finish_or_ask(&path, negative, report)?;
        let (mut by_device, mut repeats) = (vec![Vec::new(); labels.count()], 0);
        for (token, Listing { mut fixes, .. }) in
            by_token.into_iter().filter(|(token, _)| devices[*token as usize] != NOBODY)
        {
            let listed = fixes.len();
            fixes.sort_by_key(|fix| fix.nanos);
            fixes.dedup_by(|later, kept| {
                (later.nanos == kept.nanos).then(|| *kept = *later).is_some()
            });
            repeats += listed - fixes.len();
            by_device[devices[token as usize] as usize] = fixes;
        }
        report.fixed(
            "dropped",
            Tally::of(repeats),
            "position",
            "with a later row for that device and time",
        );
        let space = check.finish(&path, &by_device, range_meters, report)?;
        let first_nanos = by_device.iter().map(|fixes| fixes[0].nanos).min().unwrap_or(0);
        for fix in by_device.iter_mut().flatten() {
            *fix = Fix { nanos: fix.nanos - first_nanos, point: space.point(fix.point) };
        }
        let steps = steps
            .map(|all| Vec::from_iter(all.iter().filter_map(|it| it.checked_sub(first_nanos))));
        let last_fix =
            by_device.iter().map(|fixes| fixes[fixes.len() - 1].nanos).max().unwrap_or(0);
        let end_nanos = steps.iter().flatten().copied().fold(last_fix, u64::max);
        let lapse = match (settings.stale_seconds, steps) {
            (Some(seconds), _) => Lapse::After(to_nanos(seconds)),
            (None, Some(steps)) => Lapse::AtNextStep(steps),
            (None, None) => Lapse::by_sampling(&by_device),
        };
        let interpolates = settings.interpolate == Some(true);
        let mut tracks = Tracks { visits: Vec::new(), space, interpolates, end_nanos };
        for (device, fixes) in (0..).zip(by_device) {
            lapse.add_visits(device, &fixes, &mut tracks);
        }
        lapse.report(&tracks, labels.count(), report);
        if settings.interpolate.is_none() {
            warn_of_strides(&tracks, range_meters, report);
        }
        tracks.into_trace(labels, range_meters, settings)
    }
}

/// When a position no longer holds.
enum Lapse {
    After(u64),
    AtNextStep(Vec<u64>),
    BySampling {
        /// The file's usual gap between two samples of a device.
        gap_nanos: Option<u64>,
        /// Each time at which a device is last seen, in order, and the file's next.
        farewells: Vec<[u64; 2]>,
    },
}

impl Lapse {
    fn by_sampling(by_device: &[Vec<Fix>]) -> Self {
        let mut farewells =
            Vec::from_iter(by_device.iter().map(|fixes| [fixes[fixes.len() - 1].nanos, u64::MAX]));
        farewells.sort_unstable();
        farewells.dedup();
        for fix in by_device.iter().flatten() {
            if let Some(place) =
                farewells.partition_point(|[last, _]| *last < fix.nanos).checked_sub(1)
            {
                farewells[place][1] = farewells[place][1].min(fix.nanos);
            }
        }
        Self::BySampling {
            gap_nanos: median(by_device.iter().flat_map(|it| gaps(it)).collect()),
            farewells,
        }
    }

    fn add_visits(&self, device: u32, fixes: &[Fix], tracks: &mut Tracks) {
        let last_nanos = fixes[fixes.len() - 1].nanos;
        let (stale_nanos, gone_nanos) = match self {
            Self::After(nanos) => (*nanos, u64::MAX),
            Self::AtNextStep(_) => (0, u64::MAX),
            Self::BySampling { gap_nanos, farewells } => {
                let gap_nanos = if fixes.len() > OWN_GAPS_MIN {
                    median(gaps(fixes).collect())
                } else {
                    *gap_nanos
                };
                let place = farewells.partition_point(|[last, _]| *last < last_nanos);
                (
                    gap_nanos.map_or(u64::MAX, |gap| gap.saturating_mul(STALE_GAPS)),
                    farewells[place][1],
                )
            }
        };
        let lapses = |fix: &Fix| match self {
            Self::AtNextStep(steps) => {
                *steps.get(steps.partition_point(|&step| step <= fix.nanos)).unwrap_or(&u64::MAX)
            }
            _ => fix.nanos.saturating_add(stale_nanos),
        };
        for fixes in fixes.chunk_by(|fix, next| next.nanos <= lapses(fix)) {
            let last = &fixes[fixes.len() - 1];
            let until_nanos = if tracks.interpolates && !matches!(self, Self::After(_)) {
                last.nanos
            } else {
                lapses(last).min(gone_nanos).min(tracks.end_nanos)
            };
            tracks.visits.push(Visit { device, fixes: fixes.to_vec(), until_nanos });
        }
    }

    fn report(&self, tracks: &Tracks, devices: usize, report: &mut Report) {
        let Self::BySampling { gap_nanos, .. } = self else { return };
        let staying = tracks
            .visits
            .iter()
            .filter(|it| it.fixes[it.fixes.len() - 1].nanos == tracks.end_nanos)
            .count();
        if staying < devices {
            report.note(format!(
                "took {} that the file stops listing to have left",
                counted(devices - staying, "device")
            ));
        }
        if let Some(gap) = gap_nanos.filter(|_| tracks.visits.len() > devices) {
            report.note(format!(
                "took devices to be away in {} of over {STALE_GAPS} times their usual one, which is mostly {}; {} changes that",
                counted(tracks.visits.len() - devices, "gap"),
                format_nanos(gap),
                setting("stale_seconds")
            ));
        }
    }
}

fn gaps(fixes: &[Fix]) -> impl Iterator<Item = u64> {
    fixes.windows(2).map(|two| two[1].nanos - two[0].nanos)
}

/// The lower of two.
pub(super) fn median(mut numbers: Vec<u64>) -> Option<u64> {
    let middle = numbers.len().checked_sub(1)? / 2;
    Some(*numbers.select_nth_unstable(middle).1)
}

fn warn_of_strides(tracks: &Tracks, range_meters: f64, report: &mut Report) {
    let steps = || tracks.visits.iter().flat_map(|visit| visit.fixes.windows(2));
    let long = steps()
        .filter(|two| crate::movement::distance(two[0].point, two[1].point) > range_meters)
        .count();
    if long * 10 > steps().count() {
        report.warn(format!(
            "devices move further than the range between {}% of their samples, and may pass each other unseen: set {}",
            100 * long / steps().count(),
            setting("interpolate")
        ));
    }
}

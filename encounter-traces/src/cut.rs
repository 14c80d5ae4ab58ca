//! Chooses devices, cuts a window, drops short encounters and repeats, in that order.

use diagnostic::diagnostic;
use input_files::excerpt;

use crate::error::setting;
use crate::labels::{Labels, whole_number};
use crate::limits::{DEVICES_MAX, ENCOUNTERS_MAX, SPAN_NANOS_MAX};
use crate::report::{Report, counted, format_nanos};
use crate::trace::to_nanos;
use crate::{DeviceLabel, Encounter, Trace, TraceError, TraceSettings};

/// The part of the uncut trace that is played.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub start_nanos: u64,
    pub length_nanos: u64,
}

pub(crate) fn apply(
    trace: &mut Trace,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<Window, TraceError> {
    let mut start_nanos = start_at_zero(&mut trace.encounters);
    let uncut_end_nanos = trace.end_nanos();
    fill_devices(trace, report.counted_devices.unwrap_or(0));
    remove_devices(trace, settings, report)?;
    add_devices(trace, settings)?;
    cut_window(trace, settings, uncut_end_nanos, report)?;
    if let Some(seconds) = settings.min_duration_seconds {
        let (before, shortest_nanos) = (trace.encounters.len(), to_nanos(seconds));
        trace.encounters.retain(|encounter| encounter.duration_nanos() >= shortest_nanos);
        let dropped = counted(before - trace.encounters.len(), "encounter");
        report.note(format!("left out {dropped} shorter than {seconds} s"));
    }
    if let shift_nanos @ 1.. = start_at_zero(&mut trace.encounters) {
        start_nanos += shift_nanos;
        let shift = format_nanos(shift_nanos);
        report.note(format!("time zero is now the first encounter that is left, {shift} later"));
    }
    let length_nanos = trace.end_nanos();
    repeat(trace, settings.repeat.unwrap_or(1))?;
    trace.encounters.shrink_to_fit();
    Ok(Window { start_nanos, length_nanos })
}

/// Returns how far the times have moved.
fn start_at_zero(encounters: &mut [Encounter]) -> u64 {
    let first_nanos = encounters.first().map_or(0, |first| first.start_nanos);
    if first_nanos > 0 {
        for encounter in encounters {
            encounter.start_nanos -= first_nanos;
            encounter.end_nanos -= first_nanos;
        }
    }
    first_nanos
}

fn remove_devices(
    trace: &mut Trace,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<(), TraceError> {
    let TraceSettings { keep_devices, drop_devices, labels_below, .. } = settings;
    if keep_devices.is_none() && drop_devices.is_none() && labels_below.is_none() {
        return Ok(());
    }
    let mut kept = vec![keep_devices.is_none(); trace.devices()];
    for (key, labels, keep) in
        [("keep_devices", keep_devices, true), ("drop_devices", drop_devices, false)]
    {
        for label in labels.iter().flatten() {
            kept[find_device(trace, key, label)?] = keep;
        }
    }
    if let Some(bound) = *labels_below {
        for (kept, label) in kept.iter_mut().zip(trace.labels.iter()) {
            *kept &= whole_number(&label).is_some_and(|number| number < bound);
        }
    }
    if !kept.contains(&true) && trace.devices() > 0 {
        let keys = ["keep_devices", "drop_devices", "labels_below"].map(setting).join(", ");
        return Err(TraceError::Setting(diagnostic!("no device is left. Check {keys}")));
    }
    let (devices, encounters) = (trace.devices(), trace.encounters.len());
    relabel(trace, &kept, Vec::new());
    report.note(format!(
        "left out {} and {} with them",
        counted(devices - trace.devices(), "device"),
        counted(encounters - trace.encounters.len(), "encounter")
    ));
    Ok(())
}

fn find_device(trace: &Trace, key: &str, label: &DeviceLabel) -> Result<usize, TraceError> {
    let label = label.to_string();
    trace.device(&label).map(|device| device as usize).ok_or_else(|| {
        let some: Vec<_> = trace.labels.iter().take(5).map(|label| excerpt(&label)).collect();
        let (label, some) = (excerpt(&label), some.join(", "));
        let complaint =
            format!("names {label}, which the trace does not. Use its own labels, such as {some}");
        TraceError::in_key(key, complaint)
    })
}

fn add_devices(trace: &mut Trace, settings: &TraceSettings) -> Result<(), TraceError> {
    if let Some(labels) = &settings.extra_devices {
        let mut added: Vec<Box<str>> = labels.iter().map(|l| l.to_string().into()).collect();
        added.retain(|label| trace.device(label).is_none());
        added.sort_unstable();
        added.dedup();
        if added.iter().any(|label| label.is_empty()) {
            return Err(TraceError::in_key("extra_devices", "has an empty label. Remove it"));
        }
        if trace.devices() + added.len() > DEVICES_MAX {
            let complaint = format!("makes more than {DEVICES_MAX} devices. List fewer");
            return Err(TraceError::in_key("extra_devices", complaint));
        }
        relabel(trace, &vec![true; trace.devices()], added);
    }
    // A generator's count is of those that move.
    match settings.devices.filter(|_| settings.generate.is_none()) {
        Some(total) if total < trace.devices() => {
            let complaint = format!(
                "is {total}, but the trace has {}. Remove it, or choose devices with {} or {}",
                trace.devices(),
                setting("keep_devices"),
                setting("labels_below")
            );
            return Err(TraceError::in_key("devices", complaint));
        }
        Some(total) => fill_devices(trace, total),
        None => {}
    }
    Ok(())
}

fn fill_devices(trace: &mut Trace, total: usize) {
    if total > trace.devices() {
        let added = trace.labels.unused_numbers(total).collect();
        relabel(trace, &vec![true; trace.devices()], added);
    }
}

/// Keeps some devices and adds others. Those kept stay in order, and so do their encounters.
fn relabel(trace: &mut Trace, kept: &[bool], added: Vec<Box<str>>) {
    let staying = trace.labels.iter().zip(kept).filter(|(_, kept)| **kept);
    let texts = staying.map(|(label, _)| label.into()).chain(added).collect();
    let (labels, numbers) = Labels::sort(texts);
    let mut numbers = numbers.into_iter();
    let renumbered: Vec<Option<u32>> =
        kept.iter().map(|&kept| if kept { numbers.next() } else { None }).collect();
    trace.labels = labels;
    trace.encounters.retain_mut(|encounter| {
        let pair = renumbered[encounter.a as usize].zip(renumbered[encounter.b as usize]);
        pair.inspect(|&(a, b)| (encounter.a, encounter.b) = (a, b)).is_some()
    });
}

fn cut_window(
    trace: &mut Trace,
    settings: &TraceSettings,
    uncut_end_nanos: u64,
    report: &mut Report,
) -> Result<(), TraceError> {
    if settings.from_seconds.is_none() && settings.until_seconds.is_none() {
        return Ok(());
    }
    let from = settings.from_seconds.map_or(0, to_nanos);
    let until = settings.until_seconds.map_or(u64::MAX, to_nanos);
    if from > uncut_end_nanos {
        let complaint = format!(
            "lies after the trace, which lasts {}. Count from its first start, not by its clock",
            format_nanos(uncut_end_nanos)
        );
        return Err(TraceError::in_key("from_seconds", complaint));
    }
    let (before, mut clipped) = (trace.encounters.len(), 0);
    trace.encounters.retain_mut(|encounter| {
        let Encounter { start_nanos, end_nanos, .. } = *encounter;
        let inside = start_nanos < until && (start_nanos >= from || end_nanos > from);
        clipped += usize::from(inside && (start_nanos < from || end_nanos > until));
        (encounter.start_nanos, encounter.end_nanos) =
            (start_nanos.max(from), end_nanos.min(until));
        inside
    });
    let dropped = counted(before - trace.encounters.len(), "encounter");
    report.note(format!("the window leaves out {dropped} and shortens {clipped}"));
    Ok(())
}

fn repeat(trace: &mut Trace, times: usize) -> Result<(), TraceError> {
    let (count, period_nanos) = (trace.encounters.len(), trace.end_nanos());
    if times == 1 || count == 0 {
        return Ok(());
    }
    let most = (ENCOUNTERS_MAX / count).min((SPAN_NANOS_MAX / period_nanos.max(1)) as usize);
    if times > most {
        let complaint = format!(
            "is {times}, which passes {ENCOUNTERS_MAX} encounters or 253 years. Give at most {most}"
        );
        return Err(TraceError::in_key("repeat", complaint));
    }
    TraceError::check_memory("repeat", count * times, "encounters", size_of::<Encounter>())?;
    trace.encounters.reserve_exact(count * (times - 1));
    for previous in 0..count * (times - 1) {
        let mut again = trace.encounters[previous];
        again.start_nanos += period_nanos;
        again.end_nanos += period_nanos;
        trace.encounters.push(again);
    }
    Ok(())
}

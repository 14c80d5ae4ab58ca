//! `swarm-sim trace stats`, `convert` and `generate`.

mod flags;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encounter_traces::{
    Generator, LoadedTrace, Trace, TraceSettings, TraceStats, counted, write_csv,
};
use experiments::Error;
use experiments::destination;
use flate2::Compression;
use flate2::write::GzEncoder;
use input_files::one_line;
use serde_json::json;

use self::flags::{Keys, of_file};
use super::output::{self, Output};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Show a trace's durations, inter-contact times, degrees and components
    #[command(allow_negative_numbers = true)]
    Stats {
        /// The trace, in any known layout: a file, a folder or an archive; or the name of a public one
        file: PathBuf,
        #[command(flatten)]
        keys: Keys<false>,
    },
    /// Write a trace in any layout as an encounter CSV
    #[command(allow_negative_numbers = true)]
    Convert {
        /// The CSV to write; `.gz` compresses it, and `-` is standard output
        #[arg(long, short, value_name = "FILE.csv")]
        output: PathBuf,
        /// The trace, in any known layout: a file, a folder or an archive; or the name of a public one
        file: PathBuf,
        #[command(flatten)]
        keys: Keys<false>,
    },
    /// Write a synthetic trace as an encounter CSV
    #[command(allow_negative_numbers = true)]
    Generate {
        /// The CSV to write; `.gz` compresses it, and `-` is standard output
        #[arg(long, short, value_name = "FILE.csv")]
        output: PathBuf,
        /// The generator
        #[arg(value_parser = crate::flags::choice::<Generator>())]
        kind: Generator,
        #[command(flatten)]
        keys: Keys<true>,
    },
}

pub(super) fn trace(command: Command, output: Output) -> Result<(), Error> {
    let (settings, file) = match command {
        Command::Stats { file, keys } => (of_file(keys, file), None),
        Command::Convert { file, keys, output } => (of_file(keys, file), Some(output)),
        Command::Generate { kind, keys, output } => {
            (TraceSettings { generate: Some(kind), ..keys.0 }, Some(output))
        }
    };
    let is_piped = file.as_deref() == Some(Path::new("-"));
    if is_piped && output.json {
        let message = "--json and `--output -` both need standard output. Name a file.";
        return Err(Error::bad_input(message));
    }
    destination::check(file.iter().filter(|_| !is_piped), settings.path.as_deref())?;
    let LoadedTrace { trace, files, mut notes, warning, .. } =
        settings.load(1, &|name| datasets::fetch_trace(name).map_err(Into::into))?;
    destination::check(file.iter().filter(|_| !is_piped), files.iter().map(PathBuf::as_path))?;
    notes.extend(file.as_ref().and_then(|_| unlisted_note(&trace)));
    notes.iter().for_each(|note| output::note(note));
    warning.iter().for_each(|warning| output::warn(warning));

    let Some(path) = file else {
        let stats = TraceStats::of(&trace);
        return output.result(&stats, || stats.to_string());
    };
    if is_piped {
        return output::stream(|standard| write_csv(&trace, standard)).map(drop);
    }
    destination::save_with(&path, |file| write(&trace, &path, file))?;
    let (devices, encounters) = (trace.devices(), trace.encounters().len());
    let path = path.to_string_lossy();
    output.result(&json!({"output": path, "devices": devices, "encounters": encounters}), || {
        let (encounters, devices) = (counted(encounters, "encounter"), counted(devices, "device"));
        format!("Wrote {encounters} of {devices} to {}", one_line(&path))
    })
}

/// The encounter CSV, gzipped if the name ends in `.gz`.
fn write(trace: &Trace, path: &Path, file: &mut dyn Write) -> io::Result<()> {
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")) {
        let mut packed = GzEncoder::new(file, Compression::default());
        write_csv(trace, &mut packed)?;
        return packed.try_finish();
    }
    write_csv(trace, file)
}

fn unlisted_note(trace: &Trace) -> Option<String> {
    let mut meets = vec![false; trace.devices()];
    for encounter in trace.encounters() {
        (meets[encounter.a as usize], meets[encounter.b as usize]) = (true, true);
    }
    let unlisted = meets.iter().filter(|&&meets| !meets).count();
    (unlisted > 0).then(|| {
        format!(
            "the CSV has no row for {} that met nobody; when you read it, set `trace.devices` \
             (--devices) to {}",
            counted(unlisted, "device"),
            trace.devices()
        )
    })
}

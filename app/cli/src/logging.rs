//! Prints what the other crates log through `tracing`.

use std::fmt;

use input_files::one_line;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::fmt::format::{Writer, debug_fn};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use crate::output;

/// The crates whose `info` and `warn` are for every user to read.
pub const OUR_CRATES: [&str; 6] =
    ["clusters", "datasets", "experiments", "input_files", "run_store", "workers"];

/// `verbosity` counts `-v`. Both it and `RUST_LOG` only add to what is printed without them.
pub(super) fn start(verbosity: u8) {
    let level = [Level::INFO, Level::DEBUG, Level::TRACE][usize::from(verbosity).min(2)];
    let ours = Targets::new().with_targets(OUR_CRATES.map(|name| (name, level)));
    let asked = std::env::var("RUST_LOG").ok().filter(|text| !text.is_empty());
    let asked = asked.and_then(|text| {
        let ignore = |error: &_| {
            output::warn(&format!("ignored RUST_LOG: {error}; write it as in workers=debug"))
        };
        text.parse::<Targets>().inspect_err(ignore).ok()
    });
    let is_plain = verbosity == 0 && asked.is_none();
    let filter = filter_fn(move |site| {
        [&ours].into_iter().chain(&asked).any(|it| it.would_enable(site.target(), site.level()))
    });
    // A name in a message must neither command the terminal nor pass for a line of its own.
    let fields = debug_fn(|writer, field, value| match (field.name(), format!("{value:?}")) {
        ("message", text) => write!(writer, "{}", one_line(&text)),
        (name, text) => write!(writer, "{name}={}", one_line(&text)),
    });
    let lines = tracing_subscriber::fmt::layer()
        .fmt_fields(fields.delimited(" "))
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    let lines = if is_plain { lines.event_format(Plain).boxed() } else { lines.boxed() };
    // A program that has set a subscriber of its own keeps it.
    let _ = tracing_subscriber::registry().with(lines).with(filter).try_init();
}

/// A message with no time, level or module.
struct Plain;

impl<S, F> FormatEvent<S, F> for Plain
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    F: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, cx: &FmtContext<S, F>, mut line: Writer, event: &Event) -> fmt::Result {
        if *event.metadata().level() <= Level::WARN {
            line.write_str("warning: ")?;
        }
        cx.format_fields(line.by_ref(), event)?;
        writeln!(line)
    }
}

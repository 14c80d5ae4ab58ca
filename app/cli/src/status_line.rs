//! A progress bar in a terminal, and whole lines now and then in a log file.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use experiments::running::Tally;
use indicatif::{ProgressBar, ProgressStyle};

use super::output;

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
const LINE_INTERVAL: Duration = Duration::from_secs(10);
const BAR_STEPS: u64 = 1000;

/// The bar is cleared when this is dropped.
pub(super) struct StatusLine {
    bar: ProgressBar,
    last_shown: Instant,
}

impl StatusLine {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:12.cyan/blue} {wide_msg}");
        let style = style.expect("the template is valid").progress_chars("━╸─");
        Self { bar: ProgressBar::new(BAR_STEPS).with_style(style), last_shown: Instant::now() }
    }

    pub fn is_due(&self) -> bool {
        self.last_shown.elapsed()
            >= if self.bar.is_hidden() { LINE_INTERVAL } else { REDRAW_INTERVAL }
    }

    /// `done` is from 0 to 1.
    pub fn show(&mut self, done: f64, parts: &[String]) {
        if self.bar.is_hidden() {
            return self.tell(&parts.join(", "));
        }
        self.last_shown = Instant::now();
        self.bar.set_position((done * BAR_STEPS as f64) as u64);
        self.bar.set_message(parts.join(" · "));
    }

    /// Prints a line that stays.
    pub fn tell(&mut self, text: &str) {
        self.last_shown = Instant::now();
        self.bar.suspend(|| output::tell(text));
    }
}

/// Shows how many runs of several have ended, until it is dropped.
pub(super) fn for_runs() -> impl Fn(Tally) + Sync {
    let line = Mutex::new(StatusLine::new());
    move |Tally { ended, all, share }| {
        let mut line = line.lock().unwrap_or_else(PoisonError::into_inner);
        if line.is_due() {
            line.show(
                share,
                &[format!("{ended}/{all} runs done"), format!("{:.0}%", share * 100.0)],
            );
        }
    }
}

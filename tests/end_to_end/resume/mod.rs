//! Runs that break off, and what is kept of runs.
#![cfg(unix)]

mod breaks;
mod refusals;
mod retention;

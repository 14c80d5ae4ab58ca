//! The global allocator, which ends a command that runs out of memory with an error, not an abort.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::io::{Cursor, Write};
use std::sync::OnceLock;

use memory_limit::Limit;
use mimalloc::MiMalloc;

/// Buffers are made on one thread and freed on another all the time, which the system's allocator
/// does slowly. It is set here so that users' programs are as fast as ours.
#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// Unset in a program that only uses the library, which gets its failures as Rust gives them.
static LIMIT: OnceLock<Limit> = OnceLock::new();

struct Allocator;

/// From now on a failed allocation prints its size, and ends the process with status 1.
pub(super) fn report_failures() {
    LIMIT.get_or_init(memory_limit::limit);
}

// SAFETY: every call is passed on as it is, and `checked` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { MiMalloc.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { MiMalloc.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { MiMalloc.realloc(block, layout, bytes) }, bytes)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

#[inline]
fn checked(block: *mut u8, bytes: usize) -> *mut u8 {
    if block.is_null() {
        report(bytes);
    }
    block
}

#[cold]
fn report(bytes: usize) {
    let Some(limit) = LIMIT.get() else { return };
    let (mut line, wanted) = (Cursor::new([0; 512]), indicatif::DecimalBytes(bytes as u64));
    let _ = writeln!(
        line,
        "error: out of memory: {wanted} more do not fit in {limit}. Make the scenario smaller, lower \
         --memory or --threads, or allow more; `resume` goes on with a run that has begun."
    );
    // Standard error's lock and the exit handlers may wait for threads that are out of memory too.
    // SAFETY: the buffer holds that many bytes.
    unsafe { libc::write(2, line.get_ref().as_ptr().cast(), line.position() as _) };
    signal_hook::low_level::exit(1)
}

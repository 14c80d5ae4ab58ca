//! How much memory this process may have, and whether something more fits.
//!
//! Whatever sizes a buffer by a user's input asks here first. A failed allocation could not name the
//! input, and in a cgroup there is none: the kernel kills the process.

use std::fmt;
use std::sync::LazyLock;

pub use indicatif::DecimalBytes;
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// Less than this is not worth asking the system about.
const SMALL_BYTES: u64 = 16 << 20;

/// The most memory that this process may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    /// Its size.
    pub bytes: u64,
    set_by: &'static str,
}

/// What was asked for does not fit. Displays as a clause that follows "needs".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    wanted_bytes: u64,
    used_bytes: u64,
    limit: Limit,
}

/// The least of the machine's memory, the limit of the process's cgroup, and `ulimit -v` and `-d`.
pub fn limit() -> Limit {
    static LIMIT: LazyLock<Limit> = LazyLock::new(|| {
        let mut system = System::new();
        system.refresh_memory();
        let own = own_process(&mut system).and_then(Process::cgroup_limits);
        let cgroups = own.into_iter().chain(system.cgroup_limits());
        let limits = [(system.total_memory(), "the machine")]
            .into_iter()
            .chain(cgroups.map(|cgroup| (cgroup.total_memory, "the cgroup")))
            .chain(resource_limits());
        // A system that cannot tell says zero.
        let least = limits.filter(|&(bytes, _)| bytes > 0).min_by_key(|&(bytes, _)| bytes);
        let (bytes, set_by) = least.unwrap_or((u64::MAX, "the machine"));
        Limit { bytes, set_by }
    });
    *LIMIT
}

/// Whether `count` items of `bytes_each` fit beside all that the process holds already.
pub fn check(count: usize, bytes_each: usize) -> Result<(), Shortage> {
    let wanted_bytes = (count as u64).saturating_mul(bytes_each as u64);
    if wanted_bytes < SMALL_BYTES {
        return Ok(());
    }
    let used_bytes = own_process(&mut System::new()).map_or(0, Process::memory);
    limit().admit(wanted_bytes, used_bytes)
}

/// Makes room for `more` items as [`Vec::reserve`] does, unless the larger buffer would not fit.
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), Shortage> {
    #[cold]
    fn grow<T>(items: &mut Vec<T>, more: usize) -> Result<(), Shortage> {
        check((2 * items.capacity()).max(items.len().saturating_add(more)), size_of::<T>())?;
        items.reserve(more);
        Ok(())
    }
    if items.capacity() - items.len() < more { grow(items, more) } else { Ok(()) }
}

impl Limit {
    fn admit(self, wanted_bytes: u64, used_bytes: u64) -> Result<(), Shortage> {
        if wanted_bytes <= self.bytes.saturating_sub(used_bytes) {
            return Ok(());
        }
        Err(Shortage { wanted_bytes, used_bytes, limit: self })
    }
}

fn own_process(system: &mut System) -> Option<&Process> {
    let own = sysinfo::get_current_pid().ok()?;
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, memory);
    system.process(own)
}

#[cfg(unix)]
fn resource_limits() -> impl Iterator<Item = (u64, &'static str)> {
    let resources =
        [(rlimit::Resource::AS, "`ulimit -v`"), (rlimit::Resource::DATA, "`ulimit -d`")];
    resources.into_iter().filter_map(|(resource, name)| Some((resource.get().ok()?.0, name)))
}

#[cfg(not(unix))]
fn resource_limits() -> impl Iterator<Item = (u64, &'static str)> {
    std::iter::empty()
}

impl fmt::Display for Limit {
    /// As in `the 6.14 GB that the cgroup gives this process`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} that {} gives this process", DecimalBytes(self.bytes), self.set_by)
    }
}

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let left_bytes = self.limit.bytes.saturating_sub(self.used_bytes);
        let (wanted, left) = (DecimalBytes(self.wanted_bytes), DecimalBytes(left_bytes));
        write!(f, "{wanted} of memory, but {left} are left of {}", self.limit)
    }
}

impl std::error::Error for Shortage {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_use_counts_against_the_limit() {
        let limit = Limit { bytes: 6_000_000_000, set_by: "`ulimit -v`" };
        assert_eq!(limit.admit(4_000_000_000, 2_000_000_000), Ok(()));
        assert_eq!(
            limit.admit(4_500_000_000, 2_000_000_000).unwrap_err().to_string(),
            "4.50 GB of memory, but 4.00 GB are left of the 6.00 GB that `ulimit -v` gives this process"
        );
    }

    #[test]
    fn a_list_grows_unless_no_machine_could_hold_it() {
        let mut items = vec![0_u64; 4];
        assert!(reserve(&mut items, 100).is_ok() && items.capacity() >= 104);
        assert_eq!(reserve(&mut items, 1 << 50).unwrap_err().wanted_bytes, (1 << 53) + 32);
    }
}

//! What this process has used, as far as Linux tells.

use std::time::Duration;
use std::{fs, thread};

/// The CPU time this thread has used, where Linux keeps count.
pub fn cpu_time() -> Option<Duration> {
    // The count of a running thread is as old as the last scheduler tick, which is longer than
    // the fastest cells take. Leaving the CPU brings it up to date.
    thread::sleep(Duration::from_micros(1));
    let stats = fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    let nanos = stats.split_whitespace().next()?.parse().ok()?;
    (nanos > 0).then(|| Duration::from_nanos(nanos))
}

/// Resident heap and stack. Code is left out, since it does not grow with the crowd.
pub fn resident_bytes() -> Option<u64> {
    // Counted from the page tables, unlike the cached figures in `status` and `statm`.
    let rollup = fs::read_to_string("/proc/self/smaps_rollup").ok()?;
    let line = rollup.lines().find(|line| line.starts_with("Anonymous:"))?;
    let kibibytes: u64 = line.split_whitespace().nth(1)?.parse().ok()?;
    Some(kibibytes * 1024)
}

/// By how many bytes resident memory has risen since it was `before`.
pub fn growth_since(before: Option<u64>) -> Option<u64> {
    Some(resident_bytes()?.saturating_sub(before?))
}

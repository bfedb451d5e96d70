//! Any bytes are either refused or a snapshot, and whatever that restores can be played and saved.
#![no_main]

use arborway::Snapshot;
use arborway_fuzz::{exercise, mutate, resealed, sow_snapshots};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(init: sow_snapshots(), |bytes: &[u8]| {
    let sealed = resealed(bytes);
    assert!(sealed == bytes || Snapshot::from_bytes(bytes).is_err());
    if let Ok(snapshot) = Snapshot::from_bytes(&sealed) {
        exercise(&snapshot);
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed)
});

//! Any bytes either leave a replica as it was, or move it on to a snapshot that does no harm.
#![no_main]

use arborway::{Delta, Replica};
use arborway_fuzz::{BASES, exercise, mutate, resealed, sow_deltas};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(init: sow_deltas(), |input: &[u8]| {
    let Some((&base, bytes)) = input.split_first() else { return };
    let (base, sealed) = (&BASES[usize::from(base) % BASES.len()], resealed(bytes));
    assert!(sealed == bytes || Delta::from_bytes(bytes).is_err());
    if let Ok(delta) = Delta::from_bytes(&sealed) {
        let mut replica = Replica::new(base.clone());
        match replica.apply(&delta) {
            Ok(()) => exercise(replica.snapshot()),
            Err(_) => assert_eq!(replica.snapshot(), base),
        }
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed)
});

//! Any messages either leave a peer's copy as it was, or give it one that does no harm.
#![no_main]

use arborway_fuzz::{play_peers, sow_messages};
use libfuzzer_sys::fuzz_target;

fuzz_target!(init: sow_messages(), |input: &[u8]| play_peers(input));

//! What a crowd costs on each workload, with its sums checked.
#![allow(unreachable_pub, reason = "the harness is also a module of the side-by-side run")]

mod workloads;

use workloads::measure::Entry;
use workloads::stage::OnStage;

fn main() -> std::process::ExitCode {
    workloads::main(&[Entry::of::<OnStage>()])
}

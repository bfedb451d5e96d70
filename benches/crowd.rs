//! What a crowd costs on each workload, with its sums checked.
#![allow(unreachable_pub, reason = "the harness is also a module of the side-by-side run")]

mod workloads;

fn main() -> std::process::ExitCode {
    workloads::main(workloads::OWN_RUNNERS)
}

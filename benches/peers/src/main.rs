//! Runs the same behaviour-tree workloads on each runner, and prints what they cost as Markdown.

mod runners;
#[path = "../../workloads/mod.rs"]
mod workloads;

fn main() -> std::process::ExitCode {
    workloads::main(&[workloads::OWN_RUNNERS, runners::ALL].concat())
}

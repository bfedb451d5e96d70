//! The boss, on a stage that is stepped by hand: `cargo test --example arena`.

mod boss;
mod fight;

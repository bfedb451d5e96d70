//! The arena, as real processes: `cargo test --test arena`.

mod boss;
mod clients;
mod drill;
mod flags;
mod inspector;
mod inspector_past;
mod inspector_tools;
mod page;
mod phone;
mod soak;
mod support;

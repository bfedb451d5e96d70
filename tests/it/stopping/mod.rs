//! The rules of stopping, in the order of docs/stopping.md.

mod calls;
mod combinators;
mod deadlines;
mod hearing;
mod order;
mod panics;

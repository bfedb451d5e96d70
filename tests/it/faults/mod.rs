//! Faults that other behaviour tree and async libraries have shipped, and others of each kind.

mod choosing;
mod engine;
mod runtime;
mod stops;

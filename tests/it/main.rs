//! The integration tests: one binary, so that it links once, with a module for each topic.

mod draw;
mod migration;

mod stopping;
mod support;
mod time;

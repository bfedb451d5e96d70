//! The integration tests: one binary, so that it links once, with a module for each topic.

mod migration;

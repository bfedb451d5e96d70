//! Imports point one way.

mod table;

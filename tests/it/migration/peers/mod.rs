//! Games that a player hosts.

mod bad_bytes;
mod cave;
mod forged;
mod hosts;
mod preparing;
mod session;
mod simulation;
mod streams;

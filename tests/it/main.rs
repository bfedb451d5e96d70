//! The integration tests: one binary, so that it links once, with a module for each topic.

mod board;
mod building;
mod choosing;
mod cli;
mod counting;
mod custom;
mod draw;
mod drivers;
mod events;
mod faults;
mod generate;
mod grid;
mod guards;
mod handlers;
mod inference;
mod inspector;
mod kit;
mod large;
mod layers;
mod manual;
mod migration;
mod misuse;
mod moves;
mod parity;
mod reference;
mod routines;
mod saving;
mod server;
mod shards;
mod stopping;
mod support;
mod time;
mod traits;
mod xml;

use support::scene;

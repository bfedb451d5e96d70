//! Nodes that change their mind, and leaves that work with the game's loop.

mod limit;
mod reactive;
mod step;
mod switch;
mod tickets;
mod utility;

//! The two drivers, and what each adds to the rules that they share.

mod budget;
mod coasting;
mod depth;
mod lists;
mod rate;
mod run;
mod stage;

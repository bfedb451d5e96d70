//! The two drivers, and what each adds to the rules that they share.

mod budget;
mod depth;
mod direct_polls;
mod lists;
mod rate;
mod run;
mod stage;

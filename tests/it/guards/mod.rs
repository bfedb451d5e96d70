//! Guards: the six stop rules, the three kinds of test, and what watching costs.

mod crowd;
mod details;
mod rules;

//! One agent's memory: a [block](block) that its tree lays out, and side tables for what is rare.

pub(crate) mod agent;
pub(crate) mod alarms;
pub(crate) mod answer;
pub(crate) mod block;
pub(crate) mod exits;
pub(crate) mod header;
pub(crate) mod heard_exits;
pub(crate) mod journal;
pub(crate) mod key_watch;
pub(crate) mod mark;
pub(crate) mod own_cues;
pub(crate) mod ports;
pub(crate) mod records;
pub(crate) mod resumption;
pub(crate) mod sensor;
pub(crate) mod tables;
pub(crate) mod wide;

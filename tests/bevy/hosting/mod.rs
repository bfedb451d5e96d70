//! Apps that host a zone, on a paused clock.

mod contents;
mod damage;
mod every_frame;
mod keep;
mod peers;
mod server;
mod terms;

//! Starts arenas and a browser. Each is on a free loopback port, and dies with its handle.

mod arena;
mod browser;
mod client;
#[path = "../../servers/mod.rs"]
mod servers;

pub(crate) use self::arena::{Arena, Build, Status, command};
pub(crate) use self::browser::{Browser, Page};
pub(crate) use self::client::Client;
pub(crate) use self::servers::redis::Server as Redis;
pub(crate) use self::servers::{PATIENCE, eventually, setting};

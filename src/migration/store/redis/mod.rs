//! A store for many machines.

mod connections;
mod failure;
mod script;
mod servers;
mod store;
mod upload;
mod url;

pub use self::store::RedisStore;

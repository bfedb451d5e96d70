//! A store that loses nothing.

mod connection;
mod failure;
mod pool;
mod schema;
mod store;
mod tls;
mod url;

pub use self::store::PostgresStore;

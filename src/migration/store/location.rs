//! Telling a folder from a server's address.
//!
//! An address that was taken for a folder would give each machine a store of its own, and each
//! would host every zone.

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use super::{FolderStore, Store, StoreError};

const SCHEMES: [&str; 9] =
    ["http", "https", "postgres", "postgresql", "redis", "rediss", "tcp", "valkey", "valkeys"];
const DOMAINS: [&str; 6] = [".cluster.local", ".com", ".internal", ".io", ".net", ".svc"];
const SOCKET_SCHEMES: [&str; 3] = ["unix:/", "redis+unix:/", "valkey+unix:/"];

/// Opens a `PostgresStore` or a `RedisStore` if `location` is a URL, and otherwise a [`FolderStore`] at
/// that path.
///
/// This may block while it creates the folder. It does not connect to a server.
///
/// # Errors
///
/// [`StoreError::Location`] for a bad URL, a folder that cannot be made, or something that looks
/// like an address but is no URL, such as `localhost:6379`. To make a folder of such a name, begin
/// it with `./`. One that exists is opened.
pub fn open(location: &str) -> Result<Arc<dyn Store>, StoreError> {
    if location.contains("://") {
        return open_url(location);
    }
    if !Path::new(location).is_dir() {
        if SOCKET_SCHEMES.iter().any(|scheme| location.starts_with(scheme)) {
            return open_url(location);
        }
        // As an environment file may leave it.
        let bare = location.trim().trim_matches(['"', '\'']);
        if looks_like_address(&bare.to_ascii_lowercase()) {
            return Err(misspelt(bare));
        }
    }
    Ok(Arc::new(FolderStore::open(location)?))
}

fn open_url(url: &str) -> Result<Arc<dyn Store>, StoreError> {
    let is_postgres = ["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme));
    #[cfg(feature = "postgres")]
    if is_postgres {
        return Ok(Arc::new(super::PostgresStore::open(url)?));
    }
    #[cfg(feature = "redis")]
    if !is_postgres {
        return Ok(Arc::new(super::RedisStore::open(url)?));
    }
    let feature = if is_postgres { "postgres" } else { "redis" };
    let cause = format!("it needs arborway's `{feature}` feature").into();
    Err(StoreError::Location { place: "the given URL".into(), cause })
}

fn looks_like_address(text: &str) -> bool {
    let is_libpq_settings =
        text.contains(' ') && text.contains("host=") && text.contains("dbname=");
    if text.contains("pass=") || text.contains("password=") || is_libpq_settings {
        return true;
    }
    let is_drive = matches!(text.as_bytes(), [b'a'..=b'z', b':', b'/' | b'\\', ..]);
    if text.starts_with(['/', '\\', '.']) || is_drive {
        return text.starts_with("//") && text.contains(':');
    }
    let has_scheme = SCHEMES.iter().filter_map(|scheme| text.strip_prefix(scheme));
    let (login, server) = text.rsplit_once('@').unwrap_or(("", text));
    has_scheme.into_iter().any(|rest| rest.starts_with(':') || rest.starts_with("//"))
        || text.starts_with("unix:")
        || login.contains(':')
        || server.split(['/', '?', ',', '#']).next().is_some_and(is_server)
}

/// A machine, or a name and a port. Small numbers, as in `zone:1` or a time of day, are no ports.
fn is_server(text: &str) -> bool {
    let is_machine = |name: &str| {
        name == "localhost"
            || DOMAINS.iter().any(|domain| name.ends_with(domain))
            || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    };
    let has_port = |(name, rest): (&str, &str)| {
        let port = rest.split(':').next().unwrap_or(rest);
        is_machine(name) || port.parse::<u16>().is_ok_and(|port| port >= 1024 || name.contains('.'))
    };
    is_machine(text)
        || [text.split_once(':'), text.rsplit_once(':')].into_iter().flatten().any(has_port)
}

fn misspelt(location: &str) -> StoreError {
    // Anything more could hold a password.
    let (name, port) = location.split_once(':').unwrap_or((location, "0"));
    let is_plain = |c: char| c.is_alphanumeric() || ".-_".contains(c);
    let is_bare = name.chars().all(is_plain) && port.parse::<u16>().is_ok();
    let url = if is_bare { location } else { "user:password@host:6379" };
    StoreError::Location {
        place: "the given location".into(),
        cause: format!(
            "it looks like an address; write `redis://{url}` or a `postgres://` URL, or begin a folder's name with `./`"
        )
        .into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn folders_as_people_name_them_are_not_addresses() {
        let folders =
            ["saves", "redis", "redis/saves", "redis-saves", "saves.d", "zone:1", "me@home"];
        let more =
            ["2026-01-02t13:28", "c:\\saves", "c:/me@home", "./localhost:6379", "saves/a:6379"];
        for folder in folders.into_iter().chain(more) {
            assert!(!super::looks_like_address(folder), "{folder}");
        }
    }
}

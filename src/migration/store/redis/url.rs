//! From a URL to its servers. No error here repeats any part of the URL that could be a password.

use redis::{Client, ConnectionInfo, IntoConnectionInfo};

use super::servers::{Servers, split_address};
use crate::migration::BoxError;

/// The files that a `rediss://` URL names, by the names of `redis-cli`'s flags.
struct Certificates {
    cacert: Option<String>,
    cert: Option<String>,
    key: Option<String>,
}

pub(super) fn servers(text: &str) -> Result<Servers, BoxError> {
    let url = redis::parse_redis_url(text).ok_or(
        "write it as `redis://user:password@host:6379/0`, with `%23`, `%2F` and `%3F` for any `#`, `/` and `?` in the password",
    )?;
    // An unescaped `#`, `/` or `?` ends the address early, and part of the password becomes the host.
    let is_cut = if url.scheme().ends_with("unix") {
        url.fragment().is_some() || url.path().contains("pass=")
    } else {
        [Some(url.path()), url.query(), url.fragment()].iter().flatten().any(|it| it.contains('@'))
    };
    if is_cut {
        return Err("a `#`, `/`, `?` or `@` is out of place; in a password, write them as `%23`, `%2F`, `%3F` and `%40`".into());
    }

    let file = |name| url.query_pairs().find(|(key, _)| key == name).map(|(_, path)| path.into());
    let files = Certificates { cacert: file("cacert"), cert: file("cert"), key: file("key") };
    let others = url.query_pairs().filter(|(key, _)| key == "node").map(|(_, address)| {
        let (host, port) = split_address(&address).ok_or("write each node as `node=host:6379`")?;
        Ok((host.to_owned(), port))
    });
    let others = others.collect::<Result<Vec<_>, &str>>()?;
    let has_files = files.cacert.is_some() || files.cert.is_some() || files.key.is_some();
    let is_tls = matches!(url.scheme(), "rediss" | "valkeys");
    let info = url.into_connection_info().map(|info| {
        // Or the tail of a checkpoint could wait for the server to acknowledge the rest.
        let tcp = info.tcp_settings().clone().set_nodelay(true);
        info.set_tcp_settings(tcp)
    });
    let first = match (is_tls, has_files) {
        (false, true) => Err("`cacert`, `cert` and `key` need a `rediss://` URL".into()),
        // A game may have turned on the client's own TLS instead.
        (true, _) if cfg!(feature = "redis-tls") || has_files || info.is_err() => tls(info, files),
        _ => Ok(Client::open(info?)?),
    };
    Ok(Servers::new(first?, &others)?)
}

#[cfg(not(feature = "redis-tls"))]
fn tls(_: redis::RedisResult<ConnectionInfo>, _: Certificates) -> Result<Client, BoxError> {
    Err("TLS needs arborway's `redis-tls` feature".into())
}

#[cfg(feature = "redis-tls")]
fn tls(info: redis::RedisResult<ConnectionInfo>, files: Certificates) -> Result<Client, BoxError> {
    // The client takes the process's provider. If the game has installed one, that one stays.
    #[allow(deprecated, reason = "only for want of post-quantum keys, and it builds anywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();

    let read = |path: Option<String>| {
        let read =
            |path| std::fs::read(&path).map_err(|cause| format!("cannot read {path:?}: {cause}"));
        path.map(read).transpose()
    };
    let client_tls = match (read(files.cert)?, read(files.key)?) {
        (Some(client_cert), Some(client_key)) => {
            Some(redis::ClientTlsConfig { client_cert, client_key })
        }
        (None, None) => None,
        _ => return Err("a client certificate needs both `cert` and `key`".into()),
    };
    let certificates = redis::TlsCertificates { client_tls, root_cert: read(files.cacert)? };
    Ok(Client::build_with_tls(info?, certificates)?)
}

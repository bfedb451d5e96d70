//! From a URL to the settings of a connection. No error here repeats any part of the URL that could
//! be a password.

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::{Check, Tls};
use crate::migration::BoxError;

const FORM: &str = "write it as `postgres://user:password@host:5432/database?sslmode=verify-full`, with `%40` and `%25` for any `@` and `%` in the password";

pub(super) struct Settings {
    /// One for each. The client would try them in turn, and never get past one that hangs.
    pub(super) servers: Vec<Config>,
    pub(super) tls: MakeRustlsConnect,
    /// The servers, as an error names them.
    pub(super) place: String,
}

pub(super) fn settings(url: &str) -> Result<Settings, BoxError> {
    // The client would end the password at the first, and take the rest for the host.
    if url.matches('@').count() > 1 {
        return Err(FORM.into());
    }
    let hosts = url.find('@').map_or(url.find("://").ok_or(FORM)? + 3, |at| at + 1);
    let next = |marks: &[char]| url[hosts..].find(marks).map_or(url.len(), |offset| hosts + offset);
    let (path, query) = (next(&['/', '?']), next(&['?']));
    let (mut tls, mut mode, mut others) = (Tls::default(), SslMode::Prefer, Vec::new());
    // The client knows none of these, or not all their values.
    for pair in url[query..].trim_start_matches('?').split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').ok_or(FORM)?;
        let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
        match key {
            "sslmode" => (mode, tls.check) = ssl_mode(&value)?,
            "sslrootcert" => tls.authorities = Some(value),
            "sslcert" => tls.certificate = Some(value),
            "sslkey" => tls.key = Some(value),
            _ => others.push(pair),
        }
    }
    // With the system's authorities, only a name tells the server from any other.
    if tls.authorities.take_if(|file| file == "system").is_some() {
        (mode, tls.check) = (SslMode::Require, Check::Name);
    }
    let (login, database, options) = (&url[..hosts], &url[path..query], others.join("&"));
    let server = |host| config(&format!("{login}{host}{database}?{options}"), mode);
    let servers: Vec<_> = url[hosts..path].split(',').map(server).collect::<Result<_, _>>()?;
    let place =
        format!("PostgreSQL at {}", Vec::from_iter(servers.iter().flat_map(addresses)).join(","));
    Ok(Settings { servers, tls: tls.connector()?, place })
}

fn config(url: &str, mode: SslMode) -> Result<Config, String> {
    let malformed = |_| format!("it has an option that is not known, or is malformed; {FORM}");
    let mut config: Config = url.parse().map_err(malformed)?;
    if config.get_hosts().is_empty() {
        return Err(format!("it names no host; {FORM}"));
    }
    // As libpq does, which never has TLS on a Unix socket.
    let is_tcp = config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(_)));
    config.ssl_mode(if is_tcp { mode } else { SslMode::Disable });
    config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    config.application_name(config.get_application_name().unwrap_or("arborway").to_owned());
    Ok(config)
}

fn ssl_mode(name: &str) -> Result<(SslMode, Check), &'static str> {
    match name {
        "disable" => Ok((SslMode::Disable, Check::Nothing)),
        "allow" | "prefer" => Ok((SslMode::Prefer, Check::Nothing)),
        "require" => Ok((SslMode::Require, Check::Nothing)),
        "verify-ca" => Ok((SslMode::Require, Check::Authority)),
        "verify-full" => Ok((SslMode::Require, Check::Name)),
        _ => {
            Err("`sslmode` is one of `disable`, `prefer`, `require`, `verify-ca` and `verify-full`")
        }
    }
}

fn addresses(config: &Config) -> impl Iterator<Item = String> {
    let ports = config.get_ports().iter().copied().cycle().chain(std::iter::repeat(5432));
    config.get_hosts().iter().zip(ports).map(|(host, port)| match host {
        Host::Tcp(name) => format!("{name}:{port}"),
        #[cfg(unix)]
        Host::Unix(folder) => format!("{}:{port}", folder.display()),
    })
}

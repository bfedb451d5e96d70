//! URLs, passwords, privileges and TLS.

use std::fs;

use tempfile::tempdir;

use super::servers::certify;
use super::*;

async fn try_out(url: &str) -> Result<(), StoreError> {
    let store = store::open(url)?;
    assert!(!format!("{store:?}").contains("hunter2"));
    store.apply(&zone(), &claim(1, HOUR)).await?;
    store.apply(&zone(), &write(1, 1, 1, b"wolves")).await.map(drop)
}

async fn assert_refused(url: &str, cause: &str) {
    let error = try_out(url).await.expect_err(url);
    assert!(
        matches!(error, StoreError::Refused { .. }) && error.to_string().contains(cause),
        "{error}"
    );
    assert!(!format!("{error:?}").contains("hunter2"));
}

#[test]
fn a_bad_url_is_refused_without_its_password() {
    let urls = [
        "postgres://",
        "postgres://game:a@hunter2@127.0.0.1/realm",
        "postgres://game:hunter2@127.0.0.1:port/realm",
        "postgres://game:hunter2@127.0.0.1/realm?hunter2=1",
        "postgres://game:hunter2@127.0.0.1/realm?sslmode=hunter2",
        "postgres://game:hunter2@127.0.0.1/realm?sslrootcert=none.pem",
        "postgres://game:hunter2@127.0.0.1/realm?sslkey=game.key",
        "postgres:/game:hunter2@127.0.0.1",
        "host=127.0.0.1 dbname=realm",
    ];
    for url in urls {
        let error = store::open(url).expect_err(url);
        assert!(matches!(error, StoreError::Location { .. }));
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{url}: {error}");
    }
}

#[tokio::test]
async fn a_role_needs_its_password_and_no_more_than_the_manuals_privileges() {
    let server = Server::stopped();
    server.write("pg_hba.conf", "local all all trust\nhost all all 127.0.0.1/32 scram-sha-256");
    let server = server.started().await;
    server.ask(
        "CREATE ROLE host LOGIN PASSWORD 'hunter2/?@'; REVOKE CREATE ON SCHEMA public FROM PUBLIC",
    );
    let url = |login: &str, database: &str| {
        format!("postgresql://{login}@127.0.0.1:{}/{database}", server.port)
    };
    let login = "host:hunter2/?%40";
    assert_refused(&url("host:hunter2", "postgres"), "password authentication failed").await;
    assert_refused(&url("host", "postgres"), "password missing").await;
    assert_refused(&url(login, "nowhere"), "does not exist").await;
    assert_refused(&url(login, "postgres"), "permission denied for schema").await;
    assert_refused(&url(login, "postgres?sslmode=require"), "does not support TLS").await;

    store::open(&server.socket_url()).unwrap().load(&zone()).await.unwrap();
    assert_refused(&url(login, "postgres"), "permission denied for table").await;
    let grants =
        include_str!("../../docs/postgres.md").lines().filter(|line| line.starts_with("GRANT"));
    server.ask(&grants.collect::<String>());
    try_out(&url(login, "postgres")).await.unwrap();
}

#[tokio::test]
async fn tls_checks_as_much_as_the_url_asks() {
    let (dir, server) = (tempdir().unwrap(), Server::stopped());
    for (name, authority) in
        [("ca", None), ("stranger", None), ("server", Some("ca")), ("game", Some("ca"))]
    {
        certify(dir.path(), name, authority);
    }
    for (name, source) in
        [("server.crt", "server.pem"), ("server.key", "server.key"), ("ca.pem", "ca.pem")]
    {
        server.write(name, fs::read(dir.path().join(source)).unwrap());
    }
    server.write("postgresql.auto.conf", "ssl = on\nssl_ca_file = 'ca.pem'");
    server.write(
        "pg_hba.conf",
        "hostssl template1 all 127.0.0.1/32 cert\nhostssl all all 127.0.0.1/32 trust",
    );
    let server = server.started().await;
    let url = |rest: &str| {
        let rest = rest.replace("DIR", dir.path().to_str().unwrap());
        format!("postgres://game@{}", rest.replace("PORT", &server.port.to_string()))
    };

    for good in [
        "127.0.0.1:PORT/postgres",
        "127.0.0.1:PORT/postgres?sslmode=require",
        "127.0.0.1:PORT/postgres?sslmode=verify-full&sslrootcert=DIR/ca.pem",
        "127.0.0.1:PORT/postgres?sslmode=verify-full&sslrootcert=DIR/server.pem",
        "other.invalid:PORT/postgres?hostaddr=127.0.0.1&sslmode=verify-ca&sslrootcert=DIR/ca.pem",
        "127.0.0.1:PORT/template1?sslcert=DIR/game.pem&sslkey=DIR/game.key",
    ] {
        try_out(&url(good)).await.expect(good);
    }
    for (bad, cause) in [
        ("127.0.0.1:PORT/postgres?sslmode=disable", "no encryption"),
        ("127.0.0.1:PORT/postgres?sslmode=verify-full", "invalid peer certificate"),
        ("127.0.0.1:PORT/postgres?sslrootcert=system", "invalid peer certificate"),
        (
            "127.0.0.1:PORT/postgres?sslmode=require&sslrootcert=DIR/stranger.pem",
            "invalid peer certificate",
        ),
        (
            "other.invalid:PORT/postgres?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=DIR/ca.pem",
            "not valid for name",
        ),
        ("127.0.0.1:PORT/template1", "requires a valid client certificate"),
    ] {
        assert_refused(&url(bad), cause).await;
    }
}

//! A server that speaks only TLS, under an authority of the test's own.

use tempfile::tempdir;

use super::servers::certify;
use super::*;

#[tokio::test]
async fn a_private_authority_and_a_client_certificate_are_honoured() {
    let dir = tempdir().unwrap();
    for (name, authority) in
        [("ca", None), ("stranger", None), ("server", Some("ca")), ("game", Some("ca"))]
    {
        certify(dir.path(), name, authority);
    }
    let file = |name: &str| dir.path().join(name).to_str().unwrap().to_owned();
    let (ca, cert, key) = (file("ca.pem"), file("server.pem"), file("server.key"));
    let flags = [
        "--port",
        "0",
        "--tls-ca-cert-file",
        &ca,
        "--tls-cert-file",
        &cert,
        "--tls-key-file",
        &key,
        "--tls-port",
    ];
    let server = Server::with_flags(&flags).await;
    let open = |files: &[(&str, &str)]| {
        let query =
            Vec::from_iter(files.iter().map(|(role, name)| format!("{role}={}", file(name))));
        store::open(&format!("rediss://127.0.0.1:{}?{}", server.port, query.join("&")))
    };
    let (ca, cert, key) = (("cacert", "ca.pem"), ("cert", "game.pem"), ("key", "game.key"));

    conformance::run(&mut open(&[ca, cert, key]).unwrap()).await.unwrap();

    for untrusting in [&[("cacert", "stranger.pem"), cert, key][..], &[cert, key]] {
        let error = open(untrusting).unwrap().load(&zone()).await.unwrap_err();
        assert!(matches!(error, StoreError::Refused { .. }), "{error}");
    }
    // The server's alert can be lost as it closes the connection.
    open(&[ca]).unwrap().load(&zone()).await.unwrap_err();

    for (files, cause) in
        [(&[ca, cert][..], "both `cert` and `key`"), (&[("cacert", "none.pem")], "none.pem")]
    {
        let error = open(files).unwrap_err();
        assert!(matches!(error, StoreError::Location { .. }) && error.to_string().contains(cause));
    }
}

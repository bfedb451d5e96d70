//! TLS, with as much checking of the server as libpq's settings of the same names ask for.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::migration::BoxError;

/// What is checked of the server's certificate. Each takes in the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Check {
    #[default]
    Nothing,
    Authority,
    Name,
}

/// With the paths of PEM files.
#[derive(Default)]
pub(super) struct Tls {
    pub(super) check: Check,
    pub(super) authorities: Option<String>,
    pub(super) certificate: Option<String>,
    pub(super) key: Option<String>,
}

impl Tls {
    pub(super) fn connector(self) -> Result<MakeRustlsConnect, BoxError> {
        let (check, trusted) = match (self.check, &self.authorities) {
            (check, Some(path)) => (check.max(Check::Authority), certificates(path)?),
            (Check::Nothing, None) => (Check::Nothing, Vec::new()),
            (_, None) => (Check::Name, rustls_native_certs::load_native_certs().certs),
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());

        #[allow(deprecated, reason = "only for want of post-quantum keys, and it builds anywhere")]
        let ring = || Arc::new(crypto::ring::default_provider());
        let provider = CryptoProvider::get_default().cloned().unwrap_or_else(ring);
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier {
                check,
                trusted,
                roots,
                algorithms,
            }));
        let config = match (self.certificate, self.key) {
            (Some(certificate), Some(path)) => {
                let key = PrivateKeyDer::from_pem_file(&path)
                    .map_err(|cause| format!("cannot read a key from {path:?}: {cause}"))?;
                builder.with_client_auth_cert(certificates(&certificate)?, key)?
            }
            (None, None) => builder.with_no_client_auth(),
            _ => return Err("a client certificate needs both `sslcert` and `sslkey`".into()),
        };
        Ok(MakeRustlsConnect::new(config))
    }
}

fn certificates(path: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(all) if all.is_empty() => Err(format!("{path:?} has no certificate in PEM")),
        all => all.map_err(|cause| format!("cannot read {path:?}: {cause}")),
    }
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        // A server that signs its own certificate is trusted by naming that very one.
        if self.check >= Check::Authority && !self.trusted.contains(own) {
            let (own, algorithms) = (ParsedCertificate::try_from(own)?, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(&own, &self.roots, chain, now, algorithms)?;
        }
        if self.check == Check::Name {
            verify_server_name(&ParsedCertificate::try_from(own)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

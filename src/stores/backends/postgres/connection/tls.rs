//! libpq's `sslmode`s, on rustls.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use postgres::config::SslMode;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use strum::EnumString;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::Address;
use crate::base::error::Kind;

#[derive(Clone, Copy, PartialEq, PartialOrd, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Mode {
    pub fn of(address: &Address) -> Result<Self> {
        let invalid = |problem| Kind::InvalidInput.because(problem).field("path");
        let unknown = |_| invalid("sslmode is one of disable, allow, prefer, require, verify-ca and verify-full");
        let stated = address.get("sslmode").map(|mode| mode.parse()).transpose().map_err(unknown)?;
        if !trusts_system(address) {
            return Ok(stated.unwrap_or(Self::Prefer));
        }
        // Anyone can get a certificate for some name from a public authority, so trusting those is
        // safe only if the name is checked.
        let checks_name = stated.is_none_or(|mode| mode == Self::VerifyFull);
        ensure!(checks_name, invalid("sslrootcert=system needs sslmode=verify-full"));
        Ok(Self::VerifyFull)
    }

    /// What to try first, and what to try if the server turns that down.
    pub fn attempts(self) -> (SslMode, Option<SslMode>) {
        match self {
            Self::Disable => (SslMode::Disable, None),
            Self::Allow => (SslMode::Disable, Some(SslMode::Require)),
            Self::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
            Self::Require | Self::VerifyCa | Self::VerifyFull => (SslMode::Require, None),
        }
    }
}

fn trusts_system(address: &Address) -> bool {
    address.get("sslrootcert").is_some_and(|roots| roots == "system")
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    read.with_context(|| format!("cannot read the certificates in {}", path.display()))
}

/// `None` if the server's certificate is not to be checked.
fn roots(address: &Address, mode: Mode) -> Result<Option<Vec<CertificateDer<'static>>>> {
    if mode < Mode::Require {
        return Ok(None);
    }
    if trusts_system(address) {
        return Ok(Some(rustls_native_certs::load_native_certs().certs));
    }
    let file = address.file("sslrootcert", ".postgresql/root.crt");
    ensure!(
        file.is_some() || mode == Mode::Require,
        "no root certificate to verify the server by: give sslrootcert=FILE, or sslrootcert=system"
    );
    file.as_deref().map(certificates).transpose()
}

pub fn connector(address: &Address, mode: Mode) -> Result<MakeRustlsConnect> {
    #[expect(deprecated, reason = "the other provider builds a second, much larger C library")]
    let provider = ring::default_provider();
    let verifier = Verifier {
        roots: roots(address, mode)?,
        checks_name: mode == Mode::VerifyFull,
        algorithms: provider.signature_verification_algorithms,
    };
    let config = ClientConfig::builder_with_provider(Arc::new(provider)).with_safe_default_protocol_versions()?;
    let config = config.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let client_certificate =
        if mode == Mode::Disable { None } else { address.file("sslcert", ".postgresql/postgresql.crt") };
    let Some(certificate) = client_certificate else { return Ok(MakeRustlsConnect::new(config.with_no_client_auth())) };
    let path = address.file("sslkey", ".postgresql/postgresql.key").context("sslcert needs sslkey")?;
    let key = PrivateKeyDer::from_pem_file(&path).ok().with_context(|| format!("no key in {}", path.display()))?;
    Ok(MakeRustlsConnect::new(config.with_client_auth_cert(certificates(&certificate)?, key)?))
}

/// rustls's own verifier knows only `verify-full`.
#[derive(Debug)]
struct Verifier {
    roots: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(server)?;
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(roots.iter().cloned());
        match verify_server_cert_signed_by_trust_anchor(&parsed, &anchors, intermediates, now, self.algorithms.all) {
            // Accept a self-signed certificate that is itself a trusted root. Web PKI rules forbid
            // a server to present an authority's certificate, but libpq allows it.
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if roots.contains(server) => {}
            verdict => verdict?,
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

//! libpq's `sslmode`s, on rustls.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use postgres::config::SslMode;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature,
    verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    SupportedProtocolVersion,
};
use strum::EnumString;
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::der::Encode;

use super::address::{Address, invalid};
use super::certificate;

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
        let unknown = |_| invalid("sslmode is one of disable, allow, prefer, require, verify-ca and verify-full");
        let stated = address.get("sslmode").map(|mode| mode.parse()).transpose().map_err(unknown)?;
        if !trusts_system(address) {
            let is_required = address.get("requiressl").is_some_and(|flag| flag.starts_with('1'));
            let mode = stated.unwrap_or(if is_required { Self::Require } else { Self::Prefer });
            let is_direct = address.get("sslnegotiation").is_some_and(|way| way == "direct");
            ensure!(!is_direct || mode >= Self::Require, invalid("sslnegotiation=direct needs sslmode=require"));
            return Ok(mode);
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

/// `None` if the server's certificate is not to be checked. As in libpq, it is checked in any mode if there are roots.
fn roots(address: &Address, mode: Mode) -> Result<Option<Vec<CertificateDer<'static>>>> {
    if mode == Mode::Disable {
        return Ok(None);
    }
    if trusts_system(address) {
        return Ok(Some(rustls_native_certs::load_native_certs().certs));
    }
    let file = address.file("sslrootcert", ".postgresql/root.crt");
    ensure!(
        file.is_some() || mode <= Mode::Require,
        "no root certificate to verify the server by: give sslrootcert=FILE, or sslrootcert=system"
    );
    file.as_deref().map(certificates).transpose()
}

/// libpq would refuse a revoked certificate, so connecting without that check would be less safe than psql.
fn require_no_revocation_list(address: &Address) -> Result<()> {
    ensure!(
        address.file("sslcrl", ".postgresql/root.crl").is_none() && address.get("sslcrldir").is_none(),
        "forgetctl cannot check a revocation list (sslcrl, sslcrldir, PGSSLCRL or ~/.postgresql/root.crl); \
         unset it, and give an sslrootcert that vouches for no revoked certificate"
    );
    Ok(())
}

fn protocol_versions(address: &Address) -> Result<Vec<&'static SupportedProtocolVersion>> {
    let minor_version = |name: &str, default: usize| {
        let Some(value) = address.get(name) else { return Ok(default) };
        let known =
            ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"].iter().position(|known| known.eq_ignore_ascii_case(&value));
        known.ok_or_else(|| invalid(format!("{name} is no version of TLS, such as TLSv1.3")))
    };
    let allowed = minor_version("ssl_min_protocol_version", 2)?..=minor_version("ssl_max_protocol_version", 3)?;
    let versions = [(3, &TLS13), (2, &TLS12)].into_iter().filter(|(minor, _)| allowed.contains(minor));
    let versions = Vec::from_iter(versions.map(|(_, version)| version));
    ensure!(!versions.is_empty(), "the settings allow neither TLSv1.2 nor TLSv1.3");
    Ok(versions)
}

/// As in libpq, the file must be private. One that root owns may also be read by its group.
fn client_key(address: &Address) -> Result<PrivateKeyDer<'static>> {
    let path = address.file("sslkey", ".postgresql/postgresql.key").context("sslcert needs sslkey")?;
    if let Ok(file) = path.metadata()
        && file.mode() & (if file.uid() == 0 { 0o037 } else { 0o077 }) != 0
    {
        bail!("other accounts have access to the key {}; give it mode 0600", path.display());
    }
    PrivateKeyDer::from_pem_file(&path).ok().with_context(|| format!("no key in {}", path.display()))
}

pub fn connector(address: &Address, mode: Mode) -> Result<MakeRustlsConnect> {
    #[expect(deprecated, reason = "the other provider builds a second, much larger C library")]
    let provider = ring::default_provider();
    let verifier = Verifier {
        roots: roots(address, mode)?,
        checks_name: mode == Mode::VerifyFull,
        algorithms: provider.signature_verification_algorithms,
    };
    if verifier.roots.is_some() {
        require_no_revocation_list(address)?;
    }
    let keys = provider.key_provider;
    let builder = ClientConfig::builder_with_provider(Arc::new(provider));
    let builder = builder.with_protocol_versions(&protocol_versions(address)?)?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let may_send_certificate = mode != Mode::Disable && address.get("sslcertmode").is_none_or(|mode| mode != "disable");
    let mut config = match address.file("sslcert", ".postgresql/postgresql.crt") {
        Some(path) if may_send_certificate => {
            // `with_client_auth_cert` would parse the certificate, and refuse one of version 1.
            let key = CertifiedKey::new(certificates(&path)?, keys.load_private_key(client_key(address)?)?);
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key)))
        }
        _ => builder.with_no_client_auth(),
    };
    config.enable_sni = address.get("sslsni").is_none_or(|flag| flag.starts_with('1'));
    // A server accepts `sslnegotiation=direct` only from a client that names this protocol.
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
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
        let fields = certificate::parse(server);
        let has_common_name = || {
            fields.as_ref().is_some_and(|fields| certificate::has_common_name(fields, name))
                && !certificate::any_limits_names(roots.iter().chain(intermediates))
        };
        if let Some(fields) = fields.as_ref().filter(|fields| certificate::is_version_1(fields)) {
            certificate::verify_chain(fields, intermediates, roots, now, self.algorithms.all)?;
            if self.checks_name && !has_common_name() {
                return Err(CertificateError::NotValidForName.into());
            }
            return Ok(ServerCertVerified::assertion());
        }
        let parsed = ParsedCertificate::try_from(server)?;
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(roots.iter().cloned());
        match verify_server_cert_signed_by_trust_anchor(&parsed, &anchors, intermediates, now, self.algorithms.all) {
            // Accept a self-signed certificate that is itself a trusted root. Web PKI rules forbid
            // a server to present an authority's certificate, but libpq allows it.
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if roots.contains(server) => {}
            verdict => verdict?,
        }
        if self.checks_name && !has_common_name() {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(fields) = certificate::parse(server).filter(certificate::is_version_1) else {
            return verify_tls12_signature(message, server, signature, &self.algorithms);
        };
        let is_valid = self.algorithms.mapping.iter().any(|(scheme, algorithms)| {
            *scheme == signature.scheme && certificate::has_signed(&fields, algorithms, message, signature.signature())
        });
        if is_valid { Ok(HandshakeSignatureValid::assertion()) } else { Err(CertificateError::BadSignature.into()) }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(fields) = certificate::parse(server).filter(certificate::is_version_1) else {
            return verify_tls13_signature(message, server, signature, &self.algorithms);
        };
        let key = fields.tbs_certificate.subject_public_key_info.to_der().map_err(|_| CertificateError::BadEncoding)?;
        verify_tls13_signature_with_raw_key(message, &SubjectPublicKeyInfoDer::from(key), signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
